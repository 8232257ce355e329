"""The `bordex` command."""

import typer

from bordex.commands.demo import demo
from bordex.commands.load import load

app = typer.Typer(no_args_is_help=True, add_completion=False)
app.command()(demo)
app.command()(load)


def main() -> None:
    app()
