"""The `bordex` command."""

import os
import sys
from typing import Annotated, NoReturn

import typer

from bordex.commands.batch import batch
from bordex.commands.check import check
from bordex.commands.demo import demo
from bordex.commands.evaluate import evaluate
from bordex.commands.explain import explain
from bordex.commands.jobs import jobs
from bordex.commands.load import load
from bordex.commands.serve import serve
from bordex.commands.tune import tune
from bordex.commands.warm import warm
from bordex.commands.worker import worker
from bordex.text import printable
from middleware.settings import UserError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    help="Relevance feedback for Elasticsearch and OpenSearch, as a proxy.",
)
app.command()(demo)
app.command()(serve)
app.command()(worker)
app.command()(explain)
app.command("eval")(evaluate)
app.command()(tune)
app.command()(warm)
app.command()(check)
app.command()(batch)
app.add_typer(jobs, name="jobs")
app.command()(load)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("bordex", version("bordex"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The arrays are small: more threads only take the cores from other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(app(standalone_mode=False))
    except UserError as error:
        _fail(str(error))
    except typer.TyperException as error:  # a bad flag or argument
        _fail(error.format_message())
    except typer.Abort:
        sys.exit(130)


def _fail(message: str) -> NoReturn:
    if message:  # it is empty when the help has been shown instead
        print("bordex:", printable(message), file=sys.stderr)
    sys.exit(2)
