"""What a check found, and how it is printed."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rich.console import Console
from rich.text import Text

from bordex.text import printable
from middleware import decision, dsl
from middleware.cluster import ClusterError

Level = Literal["ok", "note", "warning", "problem"]
MEANINGS = dsl.REASONS | decision.REASONS
_COLOURS = {"ok": "green", "note": "blue", "warning": "yellow", "problem": "bold red"}


class Finding(NamedTuple):
    """A `problem` stops expansion, or the proxy. `lines` are a table, or settings to copy."""

    level: Level
    subject: str
    text: str
    fix: str | None = None
    lines: tuple[str, ...] = ()


def refusal(subject: str, error: ClusterError) -> Finding:
    fixes = {
        401: "Set username and password, or api_key (as variables: BORDEX_USERNAME, BORDEX_API_KEY).",
        403: "Grant the `read` privilege on the index, to this user and to every application that searches it.",
        404: "Correct the index's name, or create the index.",
    }
    return Finding(
        "problem", subject, str(error), fixes.get(error.status, "Look at the cluster's health and log.")
    )


def toml(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def show(findings: Iterable[Finding]) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    levels = []
    for level, subject, text, fix, lines in findings:
        levels.append(level)
        console.print(
            Text.assemble(
                (f"{level:9}", _COLOURS[level]), (printable(subject), "bold"), f": {printable(text)}"
            )
        )
        for line in (*([f"Fix: {fix}"] if fix else []), *lines):
            console.print(f"{'':9}{printable(line)}".rstrip())
    counts = {level: levels.count(level) for level in ("problem", "warning")}
    console.print(
        "\n" + ", ".join(f"{n} {level}{'' if n == 1 else 's'}" for level, n in counts.items()) + "."
    )
