"""On an Elasticsearch of its own, with security on, which is also stopped for a while."""

import asyncio

import pytest

from bordex import stack
from bordex.batches import Batch, Pace, open_batches
from middleware.settings import UserError
from tests.batch.helpers import ONE_WORKER, TEXTS, expand, fetched, settings_for, until
from tests.security.world import ADMIN, MARKS, PASSWORD, USERS, Realm, documents
from tests.support import make_index

pytestmark = pytest.mark.extended


@pytest.fixture(scope="module")
def secured():
    settings = {"resource.reload.interval.high": "100ms"}
    with stack.engine("elasticsearch-8", heap="512m", password=PASSWORD, settings=settings) as service:
        Realm(service).put_user("acme", **USERS["acme"])
        yield service


@pytest.fixture(scope="module")
def as_user(secured):
    """Settings for a user, on a Redis with one worker for the superuser and one for `acme`."""
    fields = {"text": {"type": "text", "term_vector": "yes"}, "tenant": {"type": "keyword"}}
    index = make_index(secured.url, documents(), {"properties": fields}, shards=2, headers=ADMIN)
    env = {"BORDEX_UPSTREAM": secured.url, "BORDEX_PASSWORD": PASSWORD}
    with (
        stack.redis() as redis,
        stack.worker(redis.url, *ONE_WORKER, env=env | {"BORDEX_USERNAME": "elastic"}),
        stack.worker(redis.url, *ONE_WORKER, env=env | {"BORDEX_USERNAME": "acme"}),
    ):
        defaults = {"password": PASSWORD, "broker": redis.url}
        yield lambda name, **changes: settings_for(secured.url, index, username=name, **defaults | changes)


async def test_a_job_reads_only_what_its_submitter_may(as_user, tmp_path):
    for user, visible in (("elastic", {"acme", "globex", "initech"}), ("acme", {"acme"})):
        await expand(as_user(user), tmp_path / user, ["aircraft wing", "aircraft", "wing"], method="rm3")
        assert {owner for owner, word in MARKS.items() if word in (tmp_path / user).read_text()} == visible
    with pytest.raises(UserError, match="security_exception"):
        await expand(as_user("elastic", password="a-guess"), tmp_path / "guess")


async def test_batches_outlive_a_stopped_engine(secured, as_user, tmp_path):
    here = as_user("elastic", broker=None)
    await expand(here, tmp_path / "undisturbed")
    async with open_batches(as_user("elastic")) as batches:
        id = (await batches.submit(Batch(TEXTS, pace=Pace(rate=100)))).id
        local = asyncio.create_task(expand(here, tmp_path / "here", rate=50, patience=250))
        await until(batches, id, lambda job: job.done)
        await asyncio.to_thread(secured.kill)
        assert not local.done() and (await batches.jobs.status(id)).state == "running"
        await asyncio.to_thread(secured.start)
        await local
        on_workers = await fetched(batches, id, tmp_path / "workers")
    assert on_workers == (tmp_path / "here").read_bytes() == (tmp_path / "undisturbed").read_bytes()
