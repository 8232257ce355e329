"""The batch task, and the lookout that queues it.

The task carries nothing: it tells a worker to lease chunks from whichever jobs it may run. So a lost or repeated
message does no harm, and no job waits for Celery to deliver one again.
"""

import asyncio
import gc
import logging
import mmap
import threading
from contextlib import suppress
from typing import Any

import uvloop
from celery import signals
from pydantic import SecretStr

from middleware.settings import Settings
from workers.batch.store import TASK, Store, Unavailable
from workers.celery import app, worker_settings
from workers.queues import BATCH

_SECONDS_BETWEEN_LOOKS = 0.5
# Shared with a pool's forked processes, so that their tasks end when the worker is told to stop.
_stopping = mmap.mmap(-1, 1)


def _settings() -> Settings:
    return worker_settings().model_copy(update={"broker": SecretStr(app.conf.broker_url)})


@app.task(name=TASK)  # type: ignore[untyped-decorator]
def expand_batches() -> None:
    from workers.batch.shift import work

    gc.set_threshold(50_000, 20, 100)  # the caches hold many objects and no cycles
    uvloop.run(work(_settings(), lambda: bool(_stopping[0])))


@signals.worker_shutting_down.connect  # type: ignore[untyped-decorator]
def _stop(**_: object) -> None:
    _stopping[0] = 1


@signals.worker_ready.connect  # type: ignore[untyped-decorator]
def _post_lookout(sender: Any, **_: object) -> None:
    if sender.task_consumer.consuming_from(BATCH):
        threading.Thread(target=lambda: asyncio.run(_look_out()), daemon=True).start()


async def _look_out() -> None:
    from workers.batch.admission import Admission

    store = Store(_settings())
    admission = Admission(_settings(), store)
    while not _stopping[0]:
        try:
            with suppress(Unavailable):  # Celery reports a broker that is away
                if await admission.running_jobs():
                    await store.call_worker()
        except Exception:
            logging.getLogger("bordex").exception("looking for batch jobs failed")
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
