"""A fault of the cluster is waited out, or stops the batch. It never becomes a line."""

import random
import time

import pytest

from bordex.formats import Query
from middleware.settings import UserError
from tests.batch.helpers import TEXTS, expand, lines_of, settings_for
from workers.batch import pacing
from workers.batch.spec import Pace


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(pacing, "_FIRST_PAUSE", 0.01)


@pytest.mark.parametrize("status", [429, 503])
async def test_passing_faults_change_nothing(gate, articles, out, expected, status):
    chance = random.Random(1)
    gate.fault = lambda path, _: status if "_field_caps" not in path and chance.random() < 0.15 else None
    await expand(settings_for(gate.url, articles), out)
    assert out.read_bytes() == expected


async def test_groups_shrink_until_a_busy_cluster_takes_them(gate, articles, out, expected):
    gate.fault = lambda path, body: 429 if "_msearch" in path and body.count(b"\n") > 2 * 12 else None
    await expand(settings_for(gate.url, articles), out, TEXTS[:100])
    assert out.read_bytes().splitlines() == expected.splitlines()[:100]


@pytest.mark.parametrize(
    ("status", "patience", "message"),
    [
        (401, 60, "refuses the batch"),
        (403, 60, "refuses the batch"),
        (404, 60, "refuses"),
        (500, 0.3, "tried for"),
    ],
)
async def test_a_lasting_fault_stops_the_batch_and_it_resumes(
    gate, articles, out, expected, status, patience, message
):
    def fail_later(done, _):
        gate.fault = lambda path, body: status if done else None

    settings = settings_for(gate.url, articles)
    with pytest.raises(UserError, match=message):
        await expand(settings, out, patience=patience, progress=fail_later)
    assert not out.exists()
    gate.fault = lambda path, body: None
    await expand(settings, out)
    assert out.read_bytes() == expected


async def test_a_user_who_may_not_read_vectors_is_told(gate, articles, out):
    gate.fault = lambda path, _: 403 if "_mtermvectors" in path else None
    with pytest.raises(UserError, match="forbidden"):
        await expand(settings_for(gate.url, articles), out, TEXTS[:10])


async def test_a_query_that_always_fails_costs_only_its_own_line(here, out):
    lookup = {"terms": {"tenant": {"index": "test-absent", "id": "1", "path": "tenant"}}}
    poison = Query(2, "2", body={"query": {"bool": {"must": {"match": {"text": "wing"}}, "filter": lookup}}})
    await expand(here, out, [TEXTS[0], poison, TEXTS[1]])
    assert [line["status"] for line in lines_of(out)] == ["expanded", "error", "expanded"]
    assert "index_not_found" in lines_of(out)[1]["reason"]


async def test_the_rate_is_kept_in_small_groups(gate, articles, out):
    start = time.monotonic()
    await expand(settings_for(gate.url, articles), out, TEXTS[:105], rate=200)
    assert time.monotonic() - start >= 0.5
    assert max(body.count(b"\n") for body in gate.bodies("_msearch")) <= 2 * 3 * 5


def test_pauses_double_up_to_a_limit():
    backoff = pacing.Backoff(Pace().patience)
    pauses = [backoff.pause_after("busy") for _ in range(2000)]
    assert pauses[:8] == sorted(pauses[:8])
    assert 6 <= pauses[-1] <= 8
