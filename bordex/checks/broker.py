"""Redis and the workers. Searches never depend on them, but a broker that is named should work."""

import asyncio
from contextlib import suppress
from typing import Any

import numpy as np
from redis import AuthenticationError, RedisError, ResponseError
from redis.asyncio import Redis

from bordex.checks.findings import Finding
from middleware.expansion import SCORES, Table, Vector, shortlist
from middleware.settings import Method, Settings
from middleware.store.shared import SharedStore
from workers.scorer import CeleryScorer

SECONDS_TO_ANSWER = 5


async def check_broker(settings: Settings) -> list[Finding]:
    if not settings.broker:
        text = "none is named, so the proxy scores by itself, and only it remembers its first pages"
        return [Finding("note", "Redis", text)]
    shared = SharedStore(settings.broker.get_secret_value())
    try:
        async with asyncio.timeout(SECONDS_TO_ANSWER):
            await shared.redis.set("bordex:check", b"", ex=1)  # a replica, or a full Redis, would answer PING
            findings = await _check_storage(shared.redis)
        return [*findings, await _check_workers(shared)]
    except AuthenticationError:
        fix = "Write broker as redis://USER:PASSWORD@HOST:PORT/DB."
        return [Finding("problem", "Redis", "it did not accept the credentials", fix)]
    except (RedisError, OSError) as error:
        fix = "Start Redis, or correct broker. It must be one writable server, not a replica or a Redis Cluster."
        return [Finding("problem", "Redis", str(error) or "it did not answer", fix)]
    finally:
        await shared.close()


async def _check_storage(redis: Redis) -> list[Finding]:
    try:
        info: dict[str, Any] = await redis.info()
    except ResponseError:
        return [Finding("note", "Redis", "it works, but hides its eviction policy and persistence (INFO)")]
    policy, limit = info.get("maxmemory_policy", "noeviction"), info.get("maxmemory", 0)
    text = f"version {info.get('redis_version')}, " + (
        f"{limit / 2**20:,.0f} MB with the eviction policy {policy}" if limit else "no memory limit"
    )
    findings = [Finding("ok", "Redis", text)]
    if limit and not policy.startswith("volatile"):
        harm = "refuse every write" if policy == "noeviction" else "drop queued tasks and batch jobs"
        fix = "Set maxmemory-policy volatile-lru: it only drops what would expire anyway."
        findings = [Finding("warning", "Redis", f"{text}: when full, it will {harm}", fix)]
    if not info.get("aof_enabled"):
        with suppress(ResponseError):  # hosted servers forbid CONFIG
            saves = (await redis.config_get("save")).get("save")
            loss = "since its last snapshot" if saves else "(it saves nothing)"
            text = f"a crash loses batch jobs' progress {loss}; searches are not harmed"
            findings.append(Finding("note", "Redis", text, "If you run batches, set appendonly yes."))
    return findings


async def _check_workers(shared: SharedStore) -> Finding:
    """The proxy's own client sends a small table, and the answer must be what this release computes."""
    method, table = Method(), _small_table()
    scorer = CeleryScorer(shared, SECONDS_TO_ANSWER * 1000)
    listening = asyncio.create_task(scorer.listen())
    try:
        async with asyncio.timeout(SECONDS_TO_ANSWER):
            await scorer.is_listening.wait()
    except TimeoutError:
        fix = "Let this Redis user subscribe and publish to the channels bordex:*."
        return Finding("problem", "workers", "their replies can't be received", fix)
    else:
        answer = await scorer.score([table], method)
    finally:
        listening.cancel()
        await asyncio.wait([listening])
    if answer is None:
        text = f"none answered in {SECONDS_TO_ANSWER} seconds, so the proxy would score by itself"
        return Finding("problem", "workers", text, "Run `bordex worker` with this broker and this release.")
    if not all(np.allclose(answer[0][name], SCORES[name](table, method)) for name in method.scores):
        return Finding("problem", "workers", "their scores are not this release's", "Upgrade the workers.")
    return Finding("ok", "workers", f"they computed {', '.join(method.scores)} correctly")


def _small_table() -> Table:
    def vector(*ids: int) -> Vector:
        return Vector(np.array(ids, np.int32), np.arange(1, len(ids) + 1, dtype=np.int32), 20)

    listed = shortlist([vector(0, 1, 2), vector(0, 2, 3)], vector(0), np.array([0.6, 0.4]), Method())
    return Table.of(listed, 5 + listed.ids, 9 + 2 * listed.ids, 100, 2000)
