"""Redis, and Bordex's own commands, as local services."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from redis import Redis, RedisError

from bordex.stack.cache import conda_prefix
from bordex.stack.process import Service, answers, free_port, scratch
from workers.queues import QUEUES

BORDEX = (sys.executable, "-m", "bordex")


@dataclass(kw_only=True)
class Proxy(Service):
    admin: str
    config: Path


def clean_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our environment without `BORDEX_*`: settings meant for a real cluster stay out of the local stack."""
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith("BORDEX_")}
    return kept | {"PYTHONUNBUFFERED": "1"} | dict(extra or {})


@contextmanager
def redis(*options: str) -> Iterator[Service]:
    """Redis. It saves its data on `stop`, and loses what is newer on `kill`."""
    server = conda_prefix("redis-8", "redis-server=8") / "bin/redis-server"
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    with scratch("redis") as folder:
        command = [str(server), "--bind", "127.0.0.1", "--port", str(port), "--save", "86400 1", *options]
        service = Service(name="Redis", command=command, folder=folder, ready=lambda: _pongs(url), url=url)
        with service.running():
            yield service


def _pongs(url: str) -> bool:
    try:
        with Redis.from_url(url, socket_timeout=1, retry=None) as client:
            return bool(client.ping())
    except RedisError:
        return False


@contextmanager
def worker(broker: str, *flags: str, env: Mapping[str, str] | None = None) -> Iterator[Service]:
    """`bordex worker`, once all its processes wait for tasks."""
    if "--processes" not in flags:
        flags = (*flags, "--processes", "2")
    processes = int(flags[flags.index("--processes") + 1]) * (flags.count("--queue") or len(QUEUES))
    earlier = _waiting_clients(broker)
    with (
        scratch("worker") as folder,
        Service(
            name="the worker",
            command=[*BORDEX, "worker", "--broker", broker, *flags],
            folder=folder,
            ready=lambda: len(_waiting_clients(broker) - earlier) >= processes,
            url=broker,
            env=clean_environment(env),
        ).running() as service,
    ):
        yield service


def _waiting_clients(broker: str) -> set[str]:
    """The addresses of the connections that block on a queue, as an idle worker's does."""
    with Redis.from_url(broker, socket_timeout=5) as client:
        clients: list[dict[str, str]] = client.client_list()  # type: ignore[assignment,unused-ignore]
    return {entry["addr"] for entry in clients if entry["cmd"] == "brpop"}


@contextmanager
def proxy(
    upstream: str, *flags: str, config: str | None = None, env: Mapping[str, str] | None = None
) -> Iterator[Proxy]:
    """`bordex serve`, once /healthz answers. `config` is the text of its bordex.toml."""
    listen, admin = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    # A killed proxy can't remove its sockets, and `folder` may be too long a path for them.
    with scratch("proxy") as folder, TemporaryDirectory(prefix="bordex-") as temporary:
        file = folder / "bordex.toml"
        if config is not None:
            file.write_text(config, encoding="utf-8")
            flags = ("--config", str(file), *flags)
        with Proxy(
            name="the proxy",
            command=[*BORDEX, "serve", "--upstream", upstream, "--listen", listen, "--admin", admin, *flags],
            folder=folder,
            ready=lambda: answers(f"http://{admin}/healthz"),
            url=f"http://{listen}",
            admin=f"http://{admin}",
            config=file,
            env=clean_environment({"TMPDIR": temporary, **(env or {})}),
        ).running() as service:
            yield service
