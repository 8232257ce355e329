"""The options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from middleware.settings import Settings, UserError, load

Upstream = Annotated[
    list[str] | None, Option("--upstream", metavar="URL", help="The cluster. Repeat it for several nodes.")
]
Expand = Annotated[
    list[str] | None,
    Option("--expand", metavar="INDEX:FIELD[,FIELD]", help="Enrol text fields. Repeats, and takes patterns."),
]
Config = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="The settings. By default bordex.toml, if it is there."),
]
MethodOption = Annotated[
    str | None, Option("--method", metavar="NAME", help="The method. By default bordex.")
]
MatchingOption = Annotated[
    str | None,
    Option("--matching", metavar="keep|widen", help="keep (the default) reorders; widen also finds more."),
]
Broker = Annotated[str | None, Option("--broker", metavar="URL", help="Redis, as redis://HOST:PORT/DB.")]
Index = Annotated[
    str | None, Option("--index", metavar="NAME", help="What to search, if several indices are enrolled.")
]


def settings_from(
    config: Path | None, expand: list[str] | None = None, *, enrolled: bool = False, **flags: object
) -> Settings:
    """Settings for a command that talks to the cluster and, with `enrolled`, expands."""
    settings = load(config, expand or (), **flags)
    if not settings.upstream:
        raise UserError("no cluster is named: add --upstream http://127.0.0.1:9200")
    if enrolled and not settings.profiles:
        raise UserError(
            "no field is enrolled: add --expand INDEX:FIELD[,FIELD], such as --expand articles:title,body "
            "(bordex check proposes one)"
        )
    return settings


def only_index(settings: Settings, index: str | None) -> str:
    """The index that a command searches."""
    if index is None and len(settings.profiles) != 1:
        raise UserError(f"choose what to search with --index; enrolled are: {', '.join(settings.profiles)}")
    return index or next(iter(settings.profiles))
