"""The scoring task: one score for each field's candidate table. Its message holds numbers, and no text."""

from base64 import b64decode
from functools import cache, lru_cache

import msgspec
from redis import Redis

from middleware.expansion import SCORES, Table
from middleware.settings import Method
from workers.celery import app
from workers.scorer import TASK, Reply


@cache
def _redis() -> Redis:
    return Redis.from_url(app.conf.broker_url, socket_timeout=5)


_method = lru_cache(64)(Method.model_validate_json)


@app.task(name=TASK)  # type: ignore[untyped-decorator]
def score(name: str, tables: list[str], method: str, channel: str, ticket: int) -> None:
    """Publishes the result to the proxy that waits for it, so nothing polls and nothing is left in Redis."""
    scores = [SCORES[name](Table.unpack(b64decode(table)), _method(method)) for table in tables]
    reply = Reply(ticket, name, [values.astype("<f8").tobytes() for values in scores])
    _redis().publish(channel, msgspec.msgpack.encode(reply))
