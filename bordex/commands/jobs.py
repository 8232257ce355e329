"""`bordex jobs`: detached batches. Each command sees the jobs that were submitted with its credentials."""

import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from typer import Argument, Option

from bordex.commands.batch import OUT, Force, OutFormat, Quiet
from bordex.commands.options import Broker, Config, Upstream
from middleware.settings import UserError, load

if TYPE_CHECKING:
    from bordex.batches import Batches, Summary
    from workers.batch.status import Job

T = TypeVar("T")

jobs = typer.Typer(no_args_is_help=True, help="List, watch, cancel, resume, fetch and delete batch jobs.")

Id = Annotated[str, Argument(metavar="JOB", help="The id that bordex batch --detach printed.")]
Json = Annotated[bool, Option("--json", help="Print JSON, one job a line.")]


@jobs.command("list")
def list_jobs(
    json: Json = False, broker: Broker = None, upstream: Upstream = None, config: Config = None
) -> None:
    """Show your jobs, oldest first."""
    found = _run(broker, upstream, config, lambda batches: batches.jobs.list())
    for job in found:
        _show(job, json)
    if not found and not json:
        typer.echo("no jobs were submitted with these credentials", err=True)


@jobs.command()
def status(
    id: Id, json: Json = False, broker: Broker = None, upstream: Upstream = None, config: Config = None
) -> None:
    """Show one job."""
    _show(_run(broker, upstream, config, lambda batches: batches.jobs.status(id)), json)


@jobs.command()
def watch(
    id: Id, json: Json = False, broker: Broker = None, upstream: Upstream = None, config: Config = None
) -> None:
    """Show progress until the job ends. Exits 1 if a line is an error, and 2 if the job has stopped."""
    job = _run(broker, upstream, config, lambda batches: _watch(batches, id, quiet=False))
    _show(job, json)
    if job.state != "done":
        raise UserError(f"the job is {job.state}; bordex jobs resume {id} goes on with it")
    if job.errors:
        raise typer.Exit(1)


@jobs.command()
def cancel(
    id: Id, json: Json = False, broker: Broker = None, upstream: Upstream = None, config: Config = None
) -> None:
    """Stop a job, and keep what is done."""
    _show(_run(broker, upstream, config, lambda batches: batches.jobs.cancel(id)), json)


@jobs.command()
def resume(
    id: Id, json: Json = False, broker: Broker = None, upstream: Upstream = None, config: Config = None
) -> None:
    """Go on with a stopped or cancelled job."""
    _show(_run(broker, upstream, config, lambda batches: batches.jobs.resume(id)), json)


@jobs.command()
def delete(id: Id, broker: Broker = None, upstream: Upstream = None, config: Config = None) -> None:
    """Delete a job and its results."""
    _run(broker, upstream, config, lambda batches: batches.jobs.delete(id))


@jobs.command()
def fetch(
    id: Id,
    out: Annotated[Path, OUT],
    format: OutFormat = None,
    wait: Annotated[bool, Option("--wait", help="Wait for the job to finish.")] = False,
    keep: Annotated[bool, Option("--keep", help="Keep the job in Redis.")] = False,
    force: Force = False,
    quiet: Quiet = False,
    broker: Broker = None,
    upstream: Upstream = None,
    config: Config = None,
) -> None:
    """Write a finished job's results to a file, and then delete the job. Exits 1 if a line is an error."""
    from bordex.batches import terminal

    async def work(batches: "Batches") -> "Summary":
        if wait:
            await _watch(batches, id, quiet)
        with terminal.progress(quiet, resumes=str(out) != "-") as progress:
            return await batches.fetch(id, out, terminal.format_of(out, format), force, keep, progress)

    started = time.monotonic()
    terminal.conclude(_run(broker, upstream, config, work), out, time.monotonic() - started)


def _run(
    broker: str | None,
    upstream: list[str] | None,
    config: Path | None,
    work: Callable[["Batches"], Awaitable[T]],
) -> T:
    """`upstream` only matters for the credentials that its URL may hold."""
    from bordex.batches import open_batches, terminal

    async def main() -> T:
        async with open_batches(load(config, broker=broker, upstream=upstream)) as batches:
            return await work(batches)

    return terminal.run(main())


async def _watch(batches: "Batches", id: str, quiet: bool) -> "Job":
    from bordex.batches import terminal

    told = None
    with terminal.progress(quiet) as progress:
        async for job in batches.jobs.watch(id):
            progress(job.done, job.lines)
            if job.state == "running" and job.reason and job.reason != told:
                terminal.say(f"bordex: waiting, as {job.reason}")
            told = job.reason
    return job


def _show(job: "Job", json: bool) -> None:
    import msgspec

    from bordex.text import printable

    text = (
        f"{job.id}  {job.state:<9}  {job.index}  {job.done:,} of {job.lines:,} queries, {job.errors:,} bad  "
        + ("attached" if job.attached else f"kept until {job.expires:%Y-%m-%d %H:%M} UTC")
        + (f"  ({job.reason})" if job.reason else "")
    )
    print(msgspec.json.encode(job).decode() if json else printable(text))
