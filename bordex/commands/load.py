"""`bordex load`: create an index and fill it from JSON Lines."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bordex.commands.options import Config, Upstream, settings_from
from bordex.text import printable
from middleware.settings import Settings, UserError

if TYPE_CHECKING:
    from es_mappings import Existing, Rejected


def load(
    file: Annotated[Path, typer.Argument(help='JSON Lines with "_id", "title" and "text". May be .gz.')],
    index: Annotated[str, typer.Option(help="The index to create.")],
    upstream: Upstream = None,
    shards: Annotated[int, typer.Option(min=1, max=1024, help="Primary shards.")] = 1,
    analyzer: Annotated[str, typer.Option(help="The analyzer of the text fields.")] = "english",
    append: Annotated[bool, typer.Option("--append", help="Add new ids to an existing index.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Delete an existing index first.")] = False,
    config: Config = None,
) -> None:
    """Create an index with stored term vectors and load documents. Exits 1 if a line was rejected."""
    if append and replace:
        raise UserError("give --append or --replace, not both")
    existing: Existing = "append" if append else "replace" if replace else "refuse"
    if load_file(settings_from(config, upstream=upstream), index, file, shards, analyzer, existing):
        raise typer.Exit(1)


def load_file(
    settings: Settings,
    index: str,
    path: Path,
    shards: int = 1,
    analyzer: str = "english",
    existing: "Existing" = "refuse",
) -> int:
    """Loads with a progress bar and a report. Returns the number of rejected lines."""
    from rich.console import Console
    from rich.progress import Progress

    import es_mappings
    from middleware.cluster import Caller

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    authorization = dict(Caller.of(settings).headers).get("Authorization")
    ca_certs = str(settings.ca_certs) if settings.ca_certs else None
    rejected = 0

    def report(item: "Rejected") -> None:
        nonlocal rejected
        rejected += 1
        console.print(f"line {item.line}: {printable(item.reason)}")

    try:
        with (
            path.open("rb") as file,
            es_mappings.connect(settings.upstream, authorization, ca_certs, settings.verify_certs) as client,
            Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
        ):
            size = path.stat().st_size  # 0 for a pipe
            watched = progress.wrap_file(file, size, description="Loading") if size else file
            items = es_mappings.read_documents(watched, gzipped=path.suffix.lower() == ".gz")
            loaded = es_mappings.load(
                client, index, items, report, shards=shards, analyzer=analyzer, existing=existing
            )
    except OSError as error:
        raise UserError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except es_mappings.LoadError as error:
        raise UserError(f"loading {path} stopped: {error}") from error
    print(f"Loaded {loaded:,} documents into {index}; {rejected:,} lines rejected.", flush=True)
    return rejected
