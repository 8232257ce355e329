"""What the batch commands show. All of it goes to standard error, as the results may go to standard output."""

import asyncio
import gc
import logging
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import typer
import uvloop

from bordex.batches.output import Summary
from bordex.text import printable
from middleware.settings import UserError
from workers.batch.rendering import Format

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10
_SUFFIXES: dict[str, Format] = {".csv": "csv", ".msearch": "msearch", ".run": "trec", ".trec": "trec"}


def format_of(out: Path | None, given: Format | None) -> Format:
    name = out.name.lower().removesuffix(".gz") if out else ""
    return given or _SUFFIXES.get(Path(name).suffix, "jsonl")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Warnings(logging.Handler):
    """Says each thing once in a row: several groups meet the same fault."""

    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (message := self.format(record)) != self._last:
            self._last = message
            for line in message.splitlines():
                say(f"bordex: {line}")


def run(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels it, so that it can save its place."""
    logging.getLogger("bordex").addHandler(_Warnings())
    # The caches hold many objects and no cycles: scanning them would cost time for nothing.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    try:
        return uvloop.run(work)
    except (KeyboardInterrupt, asyncio.CancelledError):
        say("bordex: interrupted; the same command goes on from here")
        raise typer.Exit(130) from None


class _Meter:
    def __init__(self) -> None:
        self.first: int | None = None
        self.done = 0
        self._start = 0.0

    def describe(self, done: int, lines: int) -> str:
        if self.first is None:
            self.first, self._start = done, time.monotonic()
        self.done = done
        text = f"{done:,} of {lines:,} queries"
        if done == self.first:
            return text
        rate = (done - self.first) / (time.monotonic() - self._start)
        return f"{text}, {rate:,.0f} a second, {timedelta(seconds=round((lines - done) / rate))} left"


@contextmanager
def progress(quiet: bool = False, resumes: bool = False) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    meter = _Meter()
    with _bar() if sys.stderr.isatty() and not quiet else _lines(quiet) as show:

        def report(done: int, lines: int) -> None:
            if resumes and done and meter.first is None:
                say(f"resuming after {done:,} of {lines:,} queries")
            show(meter.describe(done, lines), done, lines)

        try:
            yield report
        except UserError as error:
            if resumes and meter.first is not None:
                raise UserError(
                    f"{error}. Stopped after {meter.done:,} queries; the same command resumes"
                ) from error
            raise


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("reading", total=None)
        yield lambda text, done, lines: bar.update(task, description=text, completed=done, total=lines)


@contextmanager
def _lines(quiet: bool) -> Iterator[Callable[[str, int, int], None]]:
    due = time.monotonic() + 1

    def show(text: str, done: int, lines: int) -> None:
        nonlocal due
        if done and not quiet and time.monotonic() > due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            say(text)

    yield show


def conclude(summary: Summary, out: Path, seconds: float) -> None:
    """Exits with 1 if any line is an error."""
    for line, cause in summary.first_errors:
        say(f"line {line}: {cause[:300]}")
    where = "standard output" if str(out) == "-" else out
    say(
        f"{summary.lines:,} queries in {seconds:.1f} s: {summary.expanded:,} expanded, {summary.skipped:,} skipped, "
        f"{summary.errors:,} error{'s' * (summary.errors != 1)}. Written to {where}"
    )
    if summary.errors:
        raise typer.Exit(1)
