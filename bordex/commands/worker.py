"""`bordex worker`: Celery workers, with separate processes for each queue."""

import logging
import os
from functools import partial
from typing import Annotated

from typer import Option

from bordex.commands.options import Broker, Config
from middleware.settings import Settings, UserError, load
from middleware.settings.semantic import uses_semantic
from workers.queues import QUEUES

_MOST_BY_DEFAULT = 4  # a search has four tasks


def worker(
    broker: Broker = None,
    queue: Annotated[
        list[str] | None, Option(metavar="|".join(QUEUES), help="Serve only this queue. Repeats.")
    ] = None,
    processes: Annotated[
        int | None,
        Option(min=1, max=256, metavar="N", help="For each queue. By default one a core, up to 4."),
    ] = None,
    config: Config = None,
) -> None:
    """Run Celery workers."""
    from bordex.logs import start_logging
    from bordex.model_check import check_model
    from bordex.supervisor import Supervisor

    settings = load(config, broker=broker)
    if not settings.broker:
        raise UserError("no broker is named: add --broker redis://127.0.0.1:6379/0")
    if unknown := set(queue or ()) - QUEUES.keys():
        raise UserError(f"--queue {unknown.pop()!r}: choose among {', '.join(QUEUES)}")
    start_logging(settings.log_level)
    names, each = queue or list(QUEUES), processes or min(os.cpu_count() or 1, _MOST_BY_DEFAULT)
    if "embed" in names and uses_semantic(settings):
        check_model(settings)
    logging.getLogger("bordex").info("working", extra={"fields": {"queues": names, "processes": each}})
    Supervisor([partial(_work, settings, name) for name in names for _ in range(each)]).run()


def _work(settings: Settings, queue: str) -> None:
    """One task at a time, in the process that received it: a pool would add a hop to every score."""
    from bordex.supervisor import accept_signals
    from workers.celery import start_worker

    if queue == "embed":
        os.nice(5)  # it can fill every core, and nobody waits for it
    accept_signals()
    start_worker(settings, QUEUES[queue])
