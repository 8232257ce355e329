"""Which credential a worker sends, and where. The gate sees every request."""

from contextlib import aclosing

import pytest
from redis import Redis

from bordex import stack
from bordex.batches import Batch, open_batches
from middleware.cluster import Caller
from middleware.settings import UserError, load
from tests.batch.gate import gate_before
from tests.batch.helpers import TEXTS, settings_for, until
from tests.support import basic, http
from workers.batch.admission import Admission
from workers.batch.store import PREFIX, Store

ALICE = {"username": "alice", "password": "her-own-secret"}


@pytest.fixture(scope="module")
def idle():
    """A Redis with no worker."""
    with stack.redis() as service:
        yield service.url


@pytest.fixture(autouse=True)
def client(idle):
    with Redis.from_url(idle) as client:
        client.flushall()
        yield client


async def submit(upstream, index, idle, **login):
    async with open_batches(settings_for(upstream, index, broker=idle, **login)) as batches:
        return (await batches.submit(Batch(TEXTS[:3]))).id


async def admitted(idle, **worker):
    settings = load(broker=idle, **worker)
    async with aclosing(Store(settings)) as store:
        return [
            (job.caller, job.settings.upstream) for job in await Admission(settings, store).running_jobs()
        ]


async def test_a_job_with_credentials_needs_a_worker_with_the_same(gate, articles, idle):
    await submit(gate.url, articles, idle, **ALICE)
    assert await admitted(idle, upstream=[gate.url], **ALICE) == [(Caller.of(load(**ALICE)), (gate.url,))]
    assert not await admitted(idle, upstream=[gate.url])
    assert not await admitted(idle, upstream=[gate.url], username="alice", password="a-guess")
    assert not await admitted(idle, **ALICE)  # it would have to send them where the job says


async def test_a_job_without_credentials_gets_none(gate, articles, idle):
    await submit(gate.url, articles, idle)
    assert await admitted(idle, upstream=[gate.url], **ALICE) == [(Caller(), (gate.url,))]
    assert await admitted(idle, **ALICE) == [(Caller(), (gate.url,))]


async def test_a_worker_keeps_to_its_own_cluster(gate, engine, articles, idle):
    await submit(gate.url, articles, idle)
    gate.requests.clear()
    with gate_before(engine) as other:
        other.fault = lambda path, _: 404  # for all that the worker can tell, another cluster
        assert not await admitted(idle, upstream=[other.url], **ALICE)
    assert not gate.requests


async def test_a_cluster_is_known_under_another_address(gate, engine, articles, idle):
    if http("GET", f"{engine}/").status != 200:
        pytest.skip("the engine does not say its cluster_uuid")
    await submit(gate.url, articles, idle)
    assert await admitted(idle, upstream=[engine]) == [(Caller(), (engine,))]


async def test_redis_shows_neither_the_credential_nor_the_job(gate, articles, idle, client):
    id = await submit(gate.url, articles, idle, **ALICE)
    stored = b"".join(client.hvals(f"{PREFIX}job:{id}"))
    identity = Caller.of(load(**ALICE)).identity
    header = basic(*ALICE.values())["Authorization"].split()[1]
    for secret in (*ALICE.values(), header, identity.hex(), articles):
        assert secret.encode() not in stored
    assert identity not in stored
    for other in ({}, {"username": "alice", "password": "a-guess"}):
        async with open_batches(load(broker=idle, **other)) as batches:
            assert await batches.jobs.list() == []
            for action in (
                batches.jobs.status,
                batches.jobs.cancel,
                batches.jobs.delete,
                batches.jobs.finished,
            ):
                with pytest.raises(UserError, match="there is no job"):
                    await action(id)


async def test_a_waiting_job_says_why(gate, articles, idle, monkeypatch):
    monkeypatch.setattr("workers.batch.status.SECONDS_UNSEEN", 0.5)
    id = await submit(gate.url, articles, idle, **ALICE)
    async with open_batches(load(broker=idle, **ALICE)) as batches:
        assert "no worker is running" in (await until(batches, id, lambda job: job.reason)).reason
        await admitted(idle)
        assert "no worker has this job's credentials" in (await batches.jobs.status(id)).reason
