"""The embedding task. A worker loads the model at its first one, so one that gets none never does."""

import logging
import time
from functools import cache
from typing import Any

from cachetools.func import ttl_cache
from redis import Redis

from middleware.semantic.model import Model
from middleware.semantic.vectors import pack
from middleware.settings import UserError
from workers.celery import app, worker_settings
from workers.embedding_depot import EMBEDDING, OLDEST_FIRST, TASK, TEXT

log = logging.getLogger("bordex")

_SECONDS_BETWEEN_COMPLAINTS = 30
_MOST_DROPPED_AT_ONCE = 1000


@app.task(name=TASK)  # type: ignore[untyped-decorator]
def embed(names: list[str], most: int) -> None:
    """Embeds the texts that wait under these names, and keeps Redis to `most` embeddings."""
    try:
        model = _model()
    except UserError as error:
        _complain(str(error))
        time.sleep(1)  # leaves the queue to workers that have the model
        return
    with Redis.from_url(app.conf.broker_url, socket_timeout=5) as redis:
        for name in names:
            text: Any = redis.get(TEXT + name)
            if text is None:  # it has expired, or another worker was quicker
                continue
            if model.name_of(text.decode()) != name:
                _complain("the proxy has another model: give both the same semantic_ settings and files")
                return
            _keep(redis, name, pack(model.embed_document(text.decode())), most)


@cache
def _model() -> Model:
    return Model(worker_settings())


@ttl_cache(ttl=_SECONDS_BETWEEN_COMPLAINTS)
def _complain(cause: str) -> None:
    log.error("can't embed", extra={"fields": {"cause": cause}})


def _keep(redis: Any, name: str, embedding: bytes, most: int) -> None:
    """One list holds the names of all models' embeddings, so those of a model that was given up go first."""
    is_new = not redis.exists(EMBEDDING + name)
    with redis.pipeline() as commands:
        commands.set(EMBEDDING + name, embedding).delete(TEXT + name)
        if is_new:
            commands.rpush(OLDEST_FIRST, name)
        excess = commands.llen(OLDEST_FIRST).execute()[-1] - most
    if excess > 0 and (oldest := redis.lpop(OLDEST_FIRST, min(excess, _MOST_DROPPED_AT_ONCE))):
        redis.delete(*(EMBEDDING.encode() + name for name in oldest))
