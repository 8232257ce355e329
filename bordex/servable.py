"""What `serve` asks of the settings before it starts. `check` asks the same."""

import ssl

from middleware.settings import Settings, UserError
from middleware.settings.semantic import uses_semantic


def check_servable(settings: Settings) -> None:
    if settings.admin_is_open and not settings.admin_token:
        raise UserError(
            f"admin = {settings.admin!r} is open beyond this machine: set admin_token, or use 127.0.0.1"
        )
    if uses_semantic(settings) and not settings.broker:
        raise UserError("the method semantic needs workers: add --broker redis://…, and run bordex worker")


def server_tls(settings: Settings) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError:
        raise UserError(
            f"tls_cert = '{settings.tls_cert}': it and tls_key must be a matching PEM pair"
        ) from None
    return context
