"""`bordex serve`: the proxy."""

from functools import partial
from typing import Annotated

from typer import Option

from bordex.commands.options import (
    Broker,
    Config,
    Expand,
    MatchingOption,
    MethodOption,
    Upstream,
    settings_from,
)


def serve(
    upstream: Upstream = None,
    expand: Expand = None,
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="The proxy. By default 127.0.0.1:9280.")
    ] = None,
    admin: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="Health, metrics, playground. By default 127.0.0.1:9281."),
    ] = None,
    broker: Broker = None,
    method: MethodOption = None,
    matching: MatchingOption = None,
    shadow: Annotated[
        bool | None, Option("--shadow", help="Answer with the original, and record what would have changed.")
    ] = None,
    processes: Annotated[int | None, Option(metavar="N", help="Proxy processes. By default 1.")] = None,
    config: Config = None,
) -> None:
    """Run the proxy. SIGHUP reloads its settings, and SIGTERM drains it."""
    from bordex import serving

    flags = {"upstream": upstream, "listen": listen, "admin": admin, "broker": broker, "method": method}
    more = {"matching": matching, "shadow": shadow, "processes": processes}
    serving.serve(partial(settings_from, config, expand, enrolled=True, **flags, **more))
