"""`bordex batch`: expand a file of queries."""

import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from bordex.commands.evaluate import TemplateFile, TopicPart
from bordex.commands.options import (
    Broker,
    Config,
    Expand,
    Index,
    MatchingOption,
    MethodOption,
    Upstream,
    settings_from,
)
from middleware.settings import UserError

OutFormat = Annotated[
    Literal["jsonl", "csv", "msearch", "trec"] | None,
    Option("--format", help="What to write. By default what --out's name ends in, or else jsonl."),
]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]
OUT = Option(metavar="FILE", help="The results; gzipped if it ends in .gz. - is standard output.")


def batch(
    queries: Annotated[
        Path, Argument(help="Text, CSV, TSV, JSON Lines or TREC topics, gzipped or not. - is standard input.")
    ],
    out: Annotated[Path | None, OUT] = None,
    upstream: Upstream = None,
    expand: Expand = None,
    index: Index = None,
    method: MethodOption = None,
    matching: MatchingOption = None,
    template: TemplateFile = None,
    input_format: Annotated[
        Literal["auto", "text", "csv", "tsv", "jsonl", "trec"], Option(help="What the queries' file is.")
    ] = "auto",
    topic_field: TopicPart = "title",
    format: OutFormat = None,
    depth: Annotated[int, Option(min=1, max=10_000, help="Results for each query of a TREC run.")] = 1000,
    broker: Broker = None,
    detach: Annotated[
        bool, Option("--detach", help="Leave it to the workers, and print the job's id.")
    ] = False,
    rate: Annotated[
        float | None,
        Option(metavar="N", help="The most queries a second, over all workers. By default 2000."),
    ] = None,
    patience: Annotated[
        float | None, Option(metavar="SECONDS", help="How long a fault may last. By default 3600.")
    ] = None,
    force: Force = False,
    quiet: Quiet = False,
    config: Config = None,
) -> None:
    """Expand a file of queries. Exits 1 if a line is an error; run it again to resume."""
    from pydantic import ValidationError

    from bordex.batches import Batch, Pace, Summary, open_batches, terminal
    from bordex.formats import Template, read_queries

    started = time.monotonic()
    settings = settings_from(
        config, expand, enrolled=True, upstream=upstream, method=method, matching=matching, broker=broker
    )
    _check_out(queries, out, detach)
    try:
        given = {"rate": rate, "patience": patience}
        pace = Pace(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"--{first['loc'][0]} {first['input']}: {first['msg']}") from None
    kind = terminal.format_of(out, format)
    work = Batch(
        read_queries(queries, input_format, topic_field),
        index,
        Template.load(template, ()).body if template else None,
        settings.method if method else None,
        settings.matching if matching else None,
        depth if kind == "trec" else 0,
        pace,
    )

    async def submit() -> None:
        async with open_batches(settings, pace.patience) as batches:
            job = await batches.submit(work)
        print(job.id)
        if not quiet:
            terminal.say(
                f"{job.lines:,} queries. Next: bordex jobs fetch {job.id} --wait --out {out or 'FILE'}"
            )

    async def run(out: Path) -> Summary:
        with terminal.progress(quiet, resumes=str(out) != "-") as progress:
            async with open_batches(settings, pace.patience) as batches:
                return await batches.run(work, out, kind, force, progress)

    if out and not detach:
        terminal.conclude(terminal.run(run(out)), out, time.monotonic() - started)
    else:
        terminal.run(submit())


def _check_out(queries: Path, out: Path | None, detach: bool) -> None:
    if not out and not detach:
        raise UserError("name the result file with --out FILE, or add --detach")
    if out and str(out) != "-" and out.resolve() == queries.resolve():
        raise UserError(f"--out {out} is the file of queries; choose another name")
