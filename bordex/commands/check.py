"""`bordex check`: test a configuration against the cluster."""

from pathlib import Path
from typing import Annotated

import typer

from bordex.commands.options import (
    Broker,
    Config,
    Expand,
    MatchingOption,
    MethodOption,
    Upstream,
    settings_from,
)


def check(
    searches: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="Captured searches: JSON Lines, an _msearch body or a JSON slow log."
        ),
    ] = None,
    upstream: Upstream = None,
    expand: Expand = None,
    broker: Broker = None,
    method: MethodOption = None,
    matching: MatchingOption = None,
    index: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="For captured searches that name no index; or where to propose fields."
        ),
    ] = None,
    query: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="The trial expansion's words. By default a document's."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    config: Config = None,
) -> None:
    """Test the cluster, the enrolled fields, Redis and the workers, or propose an enrolment. Exits 1 on a problem."""
    import asyncio
    import json

    from bordex.checks.findings import show
    from bordex.checks.run import run_checks

    settings = settings_from(
        config,
        expand,
        enrolled=bool(searches),
        upstream=upstream,
        broker=broker,
        method=method,
        matching=matching,
    )
    findings = asyncio.run(run_checks(settings, index, query, searches))
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        show(findings)
    raise typer.Exit(1 if any(finding.level == "problem" for finding in findings) else 0)
