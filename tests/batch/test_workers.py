"""Batches on real workers and a real Redis, which are killed along the way."""

import asyncio
import json
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from redis import Redis

from bordex import stack
from bordex.batches import Batch, Pace, open_batches
from bordex.stack import wait_for
from bordex.stack.services import clean_environment
from middleware.settings import UserError
from tests.batch.helpers import ONE_WORKER, TEXTS, expand, fetched, running, settings_for, until
from tests.support import bordex
from workers.batch import jobs
from workers.batch.store import PREFIX

SLOWLY = Batch(TEXTS, pace=Pace(rate=250))


@pytest.fixture
def client(redis):
    with Redis.from_url(redis.url) as client:
        yield client


async def test_an_attached_batch_keeps_a_window_in_redis(on_workers, client, out, expected, monkeypatch):
    def count_chunks(*_):
        for key in client.keys(PREFIX + "job:*"):
            held.append(sum(field.startswith((b"in:", b"out:")) for field in client.hkeys(key)))

    held = []
    monkeypatch.setattr(jobs, "WINDOW", 2)
    await expand(on_workers, out, progress=count_chunks)
    assert out.read_bytes() == expected
    assert max(held) <= 2 * 2
    assert not client.keys(PREFIX + "job:*")


def test_detach_list_and_fetch(command, on_workers, redis, queries, out, expected):
    broker = ("--broker", redis.url)
    id = bordex(*command, *broker, "--detach", queries).stdout.strip()
    watched = json.loads(bordex("jobs", "watch", id, "--json", *broker).stdout)
    assert (watched["state"], watched["done"]) == ("done", len(TEXTS))
    assert watched["bytes"] < jobs.BYTES_PER_LINE * len(TEXTS)
    assert bordex("jobs", "list", *broker).stdout.split()[:2] == [id, "done"]
    assert bordex("jobs", "fetch", id, "--out", out, *broker).returncode == 0
    assert out.read_bytes() == expected
    gone = bordex("jobs", "status", id, *broker)
    assert gone.returncode == 2 and "there is no job" in gone.stderr


async def test_cancel_keeps_what_is_done_and_resume_does_the_rest(on_workers, out, expected):
    async with open_batches(on_workers) as batches:
        id = (await batches.submit(SLOWLY)).id
        await until(batches, id, lambda job: job.done)
        assert (await batches.jobs.cancel(id)).state == "cancelled"
        await asyncio.sleep(1)
        assert 0 < (await batches.jobs.status(id)).done < len(TEXTS)
        with pytest.raises(UserError, match="is cancelled at"):
            await batches.fetch(id, out)
        await batches.jobs.resume(id)
        await batches.wait(id)
        first = await anext(batches.results(id))
        assert (first.query, first.terms[0].field) == (TEXTS[0], "text")
        assert await fetched(batches, id, out) == expected


async def test_a_killed_workers_chunks_are_taken_over(on_workers, batch_worker, out, expected):
    async with open_batches(on_workers) as batches:
        id = (await batches.submit(SLOWLY)).id
        await until(batches, id, lambda job: job.done)
        batch_worker.kill()
        assert (await batches.jobs.status(id)).state == "running"
        batch_worker.start()
        assert await fetched(batches, id, out) == expected


async def test_a_worker_stops_mid_job_and_two_others_share_its_rate(engine, articles, out, expected):
    with stack.redis() as redis, stack.worker(redis.url, *ONE_WORKER) as first:
        async with open_batches(settings_for(engine, articles, broker=redis.url)) as batches:
            id = (await batches.submit(Batch(TEXTS, pace=Pace(rate=150)))).id
            await until(batches, id, lambda job: job.done)
            first.stop()
            assert first.process.returncode == 0
            left = len(TEXTS) - (await batches.jobs.status(id)).done
            assert left
            with stack.worker(redis.url, "--queue", "batch", "--processes", "2"):
                start = time.monotonic()
                assert await fetched(batches, id, out) == expected
                assert time.monotonic() - start > left / 150 - 0.5


@pytest.mark.parametrize("data", ["kept", "older", "lost"])
async def test_an_attached_batch_outlives_redis(on_workers, redis, client, out, expected, monkeypatch, data):
    def restart(done, _):
        if done == 100 and data == "older":
            client.save()
        if done == 300:
            redis.stop() if data == "kept" else redis.kill()
            if data == "lost":
                (redis.folder / "dump.rdb").unlink(missing_ok=True)
            redis.start()

    monkeypatch.setattr(jobs, "WINDOW", 2)
    await expand(on_workers, out, progress=restart)
    assert out.read_bytes() == expected


async def test_a_detached_job_outlives_redis_with_its_data(on_workers, redis, out, expected):
    async with open_batches(on_workers) as batches:
        id = (await batches.submit(SLOWLY)).id
        await until(batches, id, lambda job: job.done)
        redis.stop()
        await asyncio.sleep(0.5)
        redis.start()
        assert await fetched(batches, id, out) == expected


def test_a_killed_submitter_resumes(command, on_workers, redis, client, queries, out, expected):
    arguments = (*command, "--broker", redis.url, "--out", out, queries)
    with running(*arguments, "--rate", 150):
        wait_for((out.parent / ".out.jsonl.checkpoint").exists, "a checkpoint")
    assert not out.exists()
    assert "resuming after" in bordex(*arguments).stderr
    assert out.read_bytes() == expected
    client.flushall()


async def test_a_refusal_stops_a_job_until_it_is_resumed(gate, articles, redis, batch_worker, out, expected):
    async with open_batches(settings_for(gate.url, articles, broker=redis.url)) as batches:
        gate.fault = lambda path, _: 403 if "search" in path else None
        job = await batches.wait((await batches.submit(Batch(TEXTS))).id)
        assert (job.state, job.done) == ("stopped", 0)
        assert "forbidden" in job.reason
        gate.fault = lambda path, _: None
        await batches.jobs.resume(job.id)
        assert await fetched(batches, job.id, out) == expected


async def test_results_go_by_age_and_never_by_eviction(on_workers, client):
    async with open_batches(on_workers) as batches:
        job = await batches.wait((await batches.submit(Batch(TEXTS[:3]))).id)
        key = f"{PREFIX}job:{job.id}"
        assert job.expires - job.created >= timedelta(days=14)
        assert client.ttl(key) == -1
        client.zadd(PREFIX + "ages", {key: time.time() - 1})
        assert job.id not in [job.id for job in await batches.jobs.list()]
        assert not client.exists(key)


async def test_a_job_that_redis_cannot_hold_is_refused(on_workers, client):
    client.config_set("maxmemory", client.info()["used_memory"] + 2**20)
    try:
        async with open_batches(on_workers) as batches:
            with pytest.raises(UserError, match="raise its maxmemory"):
                await batches.submit(Batch(TEXTS * 20))
    finally:
        client.config_set("maxmemory", 0)


async def test_a_query_slipped_into_a_job_stops_it(on_workers, client):
    async with open_batches(on_workers) as batches:
        id = (await batches.submit(SLOWLY)).id
        key = f"{PREFIX}job:{id}"
        client.hset(key, "in:4", client.hget(key, "in:0"))
        assert "altered" in (await batches.wait(id)).reason
        await batches.jobs.delete(id)


def test_the_example_in_the_docs(on_workers, engine, articles, redis):
    page = (Path(__file__).parents[2] / "docs/batches.md").read_text("utf-8")
    example = page.partition("```python")[2].partition("```")[0]
    env = {"BORDEX_UPSTREAM": engine, "BORDEX_EXPAND": f"{articles}:text", "BORDEX_BROKER": redis.url}
    printed = subprocess.check_output([sys.executable, "-c", example], env=clean_environment(env), text=True)
    assert printed.startswith("aircraft wing ['")
    assert len(printed.splitlines()) == 2
