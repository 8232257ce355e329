"""`bordex warm`: fill a running proxy's caches ahead of traffic."""

from typing import Annotated

from typer import Option

from bordex.commands.options import Config, Expand, MethodOption, Upstream, settings_from
from middleware.settings.semantic import uses_semantic


def warm(
    upstream: Upstream = None,
    expand: Expand = None,
    proxy: Annotated[
        str | None,
        Option(metavar="ADMIN_URL", help="The proxy's admin port. By default the one in the settings."),
    ] = None,
    method: MethodOption = None,
    rate: Annotated[float, Option(min=1, help="The most documents a second.")] = 2000,
    config: Config = None,
) -> None:
    """Read the enrolled indices into the caches of every process of a running proxy.

    With the method semantic, also wait until its workers have embedded the documents.
    """
    import asyncio

    from bordex import warming

    settings = settings_from(config, expand, enrolled=True, upstream=upstream, method=method)
    admin = proxy or f"{'https' if settings.admin_has_tls else 'http'}://{settings.admin}"
    embed = settings.method == "semantic" if method else uses_semantic(settings)
    asyncio.run(warming.warm(settings, admin.rstrip("/"), rate, embed))
