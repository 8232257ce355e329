"""Tables, notes and progress bars. Whatever comes from users or the cluster is printed as plain text."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table

from bordex.evaluation.runs import Progress
from bordex.evaluation.views import Grid
from bordex.formats.judged import Notes
from bordex.text import printable

_NAMED = 8


def _console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str, stderr: bool = False) -> None:
    console = _console(stderr)
    console.print(
        printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding), soft_wrap=True
    )


def show_grids(grids: Iterable[Grid]) -> None:
    console = _console()
    console.width = max(console.width, 100)  # a wrapped line is better than a cut figure
    for grid in grids:
        table = Table(
            title=grid.title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, show_edge=False
        )
        for place, heading in enumerate(grid.header):
            table.add_column(heading, justify="right" if place else "left")
        for row in grid.rows:
            table.add_row(*row)
        console.print(table, "")


def show_notes(notes: Notes) -> None:
    for kind, names in notes.items():
        more = f"; and {len(names) - _NAMED} more in the report" if len(names) > _NAMED else ""
        say(f"{kind} ({len(names)}): {'; '.join(name[:200] for name in names[:_NAMED])}{more}", stderr=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = _console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task, stages = bar.add_task("starting", total=None), 0

        def stage(name: str, steps: int) -> Callable[[], None]:
            nonlocal stages
            stages += 1
            bar.reset(task, total=steps, description=f"run {stages}: {name}")
            return lambda: bar.advance(task)

        yield stage
