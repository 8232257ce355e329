"""`bordex explain`: the whole decision for one query."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from bordex.commands.options import (
    Config,
    Expand,
    Index,
    MatchingOption,
    MethodOption,
    Upstream,
    only_index,
    settings_from,
)
from middleware.settings import Settings, UserError


def explain(
    query: Annotated[str, typer.Argument(help="The words to search for.")],
    upstream: Upstream = None,
    expand: Expand = None,
    index: Index = None,
    method: MethodOption = None,
    matching: MatchingOption = None,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A search body with {{query}} where the words go.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, as _bordex/explain does.")] = False,
    config: Config = None,
) -> None:
    """Show a query's feedback documents, and each term's scores, votes and WordNet verdict."""
    import asyncio

    import msgspec

    from bordex.explanation import show

    settings = settings_from(
        config, expand, enrolled=True, upstream=upstream, method=method, matching=matching
    )
    explanation = asyncio.run(_explain(settings, only_index(settings, index), query, template, bool(method)))
    if detail := explanation.get("detail"):
        raise UserError(detail)
    if as_json:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(explanation)) + b"\n")
    else:
        show(explanation)


async def _explain(
    settings: Settings, index: str, query: str, template: Path | None, is_method_given: bool
) -> dict[str, Any]:
    from bordex.formats import Template
    from bordex.wiring import open_pipeline
    from middleware.cluster import Caller
    from middleware.dsl import Search

    profile = settings.profile_for(index) or next(iter(settings.profiles.values()))
    search = Search(index, {}, Template.load(template, profile.fields).fill(query))
    async with open_pipeline(settings) as pipeline:
        session = pipeline.cluster.session(Caller.of(settings))
        return (
            await pipeline.decide(search, session, settings.method if is_method_given else None)
        ).explain()
