"""`bordex serve`, in the supervisor: it holds the ports and the last good settings, and forks the processes."""

import logging
import os
import resource
import signal
import socket
import ssl
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bordex.logs import start_logging
from bordex.model_check import check_model
from bordex.servable import check_servable, server_tls
from bordex.supervisor import Supervisor
from middleware.settings import Settings, UserError, host_and_port
from middleware.settings.model import NEED_A_RESTART
from middleware.settings.semantic import uses_semantic
from middleware.store.slots import Slots

log = logging.getLogger("bordex")


@dataclass
class Plant:
    """What the processes inherit."""

    settings: Settings
    load: Callable[[], Settings]
    listeners: list[socket.socket]
    admin: socket.socket
    tls: ssl.SSLContext | None
    slots: Slots
    folder: Path
    has_model: bool = False

    def reload(self) -> str | None:
        """Takes new settings, or keeps the old ones and returns what is wrong."""
        try:
            fresh = self.load()
            fresh = fresh.model_copy(update={key: getattr(self.settings, key) for key in NEED_A_RESTART})
            check_servable(fresh)
            if uses_semantic(fresh) and not self.has_model:
                raise UserError("the method semantic needs a restart, to load its model")
        except UserError as error:
            return str(error)
        self.settings = fresh
        start_logging(fresh.log_level)
        return None

    def close_ports(self) -> None:
        for port in (*self.listeners, self.admin):
            port.close()


def serve(load: Callable[[], Settings]) -> None:
    settings = load()
    check_servable(settings)
    if has_model := uses_semantic(settings):
        check_model(settings)
    start_logging(settings.log_level)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    tls = server_tls(settings)
    listeners = _listen("listen", settings.listen, settings.processes)
    [admin] = _listen("admin", settings.admin, 1)
    with tempfile.TemporaryDirectory(prefix="bordex-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        plant = Plant(settings, load, listeners, admin, tls, Slots(), Path(folder), has_model)
        supervisor = Supervisor([partial(_process, plant, number) for number in range(settings.processes)])
        addresses = {"proxy": _address(listeners[0]), "admin": _address(admin), "upstream": settings.upstream}
        log.info("serving", extra={"fields": addresses | {"enrolled": list(settings.profiles)}})
        supervisor.run(
            on_hangup=partial(_reload, plant, supervisor),
            on_stop=plant.close_ports,
            on_exit=partial(_drop_gauges, plant.folder),
        )


def _process(plant: Plant, number: int) -> None:
    # A process that has started numpy's threads can't fork safely, so the supervisor never imports it.
    from bordex.serving_process import run

    run(plant, number)


def _reload(plant: Plant, supervisor: Supervisor) -> None:
    if fault := plant.reload():
        log.error("the settings were not reloaded", extra={"fields": {"cause": fault}})
    else:
        with suppress(UserError):
            asked = plant.load()
            waiting = [key for key in NEED_A_RESTART if getattr(asked, key) != getattr(plant.settings, key)]
            log.info("the settings were reloaded", extra={"fields": {"need_a_restart": waiting}})
    supervisor.tell(signal.SIGHUP)


def _drop_gauges(folder: Path, pid: int) -> None:
    from prometheus_client.multiprocess import mark_process_dead

    mark_process_dead(pid, str(folder))  # type: ignore[no-untyped-call]


def _listen(key: str, address: str, count: int) -> list[socket.socket]:
    """With a socket for each process, the kernel spreads the connections, and they wait while one is replaced."""
    host, port = host_and_port(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        alone = socket.create_server((host, port), family=family, backlog=2048)
        if count == 1:
            return [alone]
        with alone:  # it has shown that the port is free: sharing sockets would join another proxy's
            port = alone.getsockname()[1]
        return [
            socket.create_server((host, port), family=family, backlog=2048, reuse_port=True)
            for _ in range(count)
        ]
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise UserError(f"can't listen on {address}: {cause}. Choose another with --{key}") from None


def _address(listener: socket.socket) -> str:
    return "{}:{}".format(*listener.getsockname())
