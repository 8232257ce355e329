"""The Celery app. The broker comes from the settings, unless the command line gives one."""

import os
import socket
from functools import cache

from celery import Celery, signals

from middleware.settings import Settings, load
from workers.queues import QUEUES, SEARCH

app = Celery("bordex", include=["workers.scoring", "workers.batch.tasks", "workers.embedding"])
_given: list[Settings] = []


def _broker() -> dict[str, str]:
    broker = worker_settings().broker
    return {"broker_url": broker.get_secret_value() if broker else "redis://127.0.0.1:6379/0"}


@cache
def worker_settings() -> Settings:
    """Those of `bordex worker`, or, under `celery` itself, those of the environment."""
    return _given[0] if _given else load()


app.add_defaults(_broker)
app.conf.update(
    task_queues={name: {"routing_key": name} for name in QUEUES.values()},
    task_default_queue=SEARCH,
    accept_content=["json"],
    task_ignore_result=True,  # each task delivers its own result
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "priority_steps": [0],  # every further priority is one more list for each BRPOP to watch
        "socket_connect_timeout": 5,
        # No task needs a second delivery. Keeping each in Redis until it is acknowledged costs two trips,
        # and Kombu 5.7 crashes if Redis goes away between them.
        "ack_emulation": False,
    },
    worker_hijack_root_logger=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)


def start_worker(settings: Settings, queue: str) -> None:
    """Works on one queue in this process, until SIGTERM."""
    _given.append(settings)
    signals.setup_logging.connect(_keep_our_logs)
    name = f"{queue}.{os.getpid()}@{socket.gethostname()}"
    quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True, "quiet": True}
    app.Worker(
        hostname=name, queues=[queue], pool="solo", concurrency=1, redirect_stdouts=False, **quiet
    ).start()


def _keep_our_logs(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
