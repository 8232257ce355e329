"""The caches are right before they are fast."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psutil
import pytest

from tests.proxy.asking import (
    EXPANDED,
    eventually,
    explain,
    match,
    metric,
    scored,
    scorer,
    search,
    terms,
    verdict,
)
from tests.proxy.tap import tap
from tests.support import TOPICS, bordex, corpus, http, make_index, serve, unique_name
from tests.support.indices import default_mappings

pytestmark = pytest.mark.contract
QUERY = match("wing")


def docs_with(word):
    return [{"text": f"wing {word} {word}"}] * 3 + [{"text": "piano violin choir"}] * 20


@pytest.fixture(params=["repeated", "new"])
def sent_terms(request, proxy, wire):
    """Gives the rewrite that the cluster is sent, and leaves all cached. A new query finds only the vectors so."""
    numbers = count()

    def ask(index):
        query = QUERY if request.param == "repeated" else match(f"wing {next(numbers)}")
        assert verdict(search(proxy, index, query)) == EXPANDED
        return [seen for seen in wire.seen if seen.is_rewrite][-1].body.decode()

    return lambda index: [ask(index), ask(index)][0]


def test_a_repeated_query_is_served_from_the_cache_and_alike(engine, proxy, wire):
    index = make_index(engine, corpus())
    first = search(proxy, index, QUERY)
    wire.seen.clear()
    second = search(proxy, index, QUERY)
    assert (scorer(first), scorer(second)) == ("proxy", "cache")
    assert scored(first) == scored(second)
    assert len(wire.seen) == 3


def test_what_was_cached_before_changes_no_result(engine, articles):
    queries = [match(" ".join(words[n : n + 3])) for words in TOPICS.values() for n in range(0, 12, 3)]
    flags = "--expand", f"{articles}:text"
    with serve(engine, *flags) as warm, serve(engine, *flags, env={"BORDEX_CACHE_MB": "0"}) as cold:
        backwards = [explain(warm, articles, query) for query in reversed(queries)]
        assert [explain(cold, articles, query) for query in queries] == backwards[::-1]
        assert scorer(search(cold, articles, QUERY)) == scorer(search(cold, articles, QUERY)) == "proxy"


def test_updates_and_deletions_show_at_once(engine, sent_terms):
    index = make_index(engine, docs_with("rudder"))
    assert "rudder" in sent_terms(index)
    http("PUT", f"{engine}/{index}/_doc/0?refresh", {"text": "wing hangar hangar"}).ok()
    assert "hangar" in sent_terms(index)
    http("DELETE", f"{engine}/{index}/_doc/0?refresh").ok()
    assert "hangar" not in sent_terms(index)


def test_a_recreated_index_shows_at_once(engine, sent_terms):
    """Its ids, sequence numbers and scores are all the same as before."""
    index = unique_name(engine)
    for word, gone in (("rudder", "hangar"), ("hangar", "rudder")):
        http("DELETE", f"{engine}/{index}")
        http("PUT", f"{engine}/{index}", {"mappings": default_mappings(engine)}).ok()
        lines = [x for n, doc in enumerate(docs_with(word)) for x in ({"index": {"_id": str(n)}}, doc)]
        http("POST", f"{engine}/{index}/_bulk?refresh", lines).ok()
        sent = sent_terms(index)
        assert word in sent and gone not in sent


def test_a_moved_alias_shows_at_once(engine, sent_terms):
    old, new, name = (
        make_index(engine, docs_with("rudder")),
        make_index(engine, docs_with("hangar")),
        unique_name(engine),
    )
    http("PUT", f"{engine}/{old}/_alias/{name}").ok()
    assert "rudder" in sent_terms(name)
    move = [{"remove": {"index": old, "alias": name}}, {"add": {"index": new, "alias": name}}]
    http("POST", f"{engine}/_aliases", {"actions": move}).ok()
    assert "rudder" not in sent_terms(name)


def test_statistics_follow_the_index_within_their_age(engine):
    index = make_index(engine, corpus(), shards=2)
    flags = "--expand", f"{index}:text"
    with serve(engine, *flags, env={"BORDEX_STATISTICS_AGE": "0.2"}) as proxy:
        before = terms(explain(proxy, index, QUERY))
        http("POST", f"{engine}/{index}/_bulk?refresh", [{"index": {}}, {"text": "pilot"}] * 20).ok()
        with serve(engine, *flags) as fresh:
            expected = explain(fresh, index, QUERY)
        eventually(lambda: explain(proxy, index, QUERY) == expected)
    assert terms(expected)["pilot"] != before["pilot"]


def test_identical_searches_in_flight_share_one_computation(engine, proxy, wire):
    index = make_index(engine, corpus())
    search(proxy, index, match("violin")).ok()

    async def hold_until_all_are_in(seen, _):
        while "_mtermvectors" in seen.path and sum(other.is_first_pass for other in wire.seen) < 8:
            await asyncio.sleep(0.01)
        if "_mtermvectors" in seen.path:
            await asyncio.sleep(0.5)

    wire.seen.clear()
    wire.fault = hold_until_all_are_in
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda _: search(proxy, index, QUERY), range(8)))
    assert {verdict(response) for response in responses} == {EXPANDED}
    assert len(wire.paths("_mtermvectors")) == 2  # the vectors, and the statistics


def test_the_caches_keep_to_their_budget(engine):
    letters = str.maketrans("0123456789", "bcdfghjklm")
    docs = [
        {"text": f"topic{n % 40} " + " ".join(f"{n:03}{w:03}".translate(letters) for w in range(40))}
        for n in range(600)
    ]
    index = make_index(engine, docs)
    with serve(engine, "--expand", f"{index}:text", env={"BORDEX_CACHE_MB": "1"}) as proxy:
        assert {verdict(search(proxy, index, match(f"topic{n}"))) for n in range(40)} == {EXPANDED}
        eventually(lambda: metric(proxy, "bordex_cache_lookups_total", cache="vectors") == 600)
        assert 0 < metric(proxy, "bordex_cache_bytes") <= 2**20


def test_warm_fills_every_process(engine):
    index = make_index(engine, corpus(), shards=2)
    flags = "--expand", f"{index}:title,text"
    with tap(engine) as wire, serve(wire.url, *flags, "--processes", 2) as proxy:
        done = bordex("warm", "--upstream", engine, *flags, "--proxy", proxy.admin)
        assert "300 documents" in done.stdout and "processes: 2" in done.stdout, done.stderr
        assert len(psutil.Process(proxy.pid).children()) == 2
        wire.seen.clear()
        for words in TOPICS.values():
            for word in words[:4]:  # each on a new connection, and so to either process
                assert verdict(search(proxy, index, match(word))) == EXPANDED
        assert len(wire.paths("_mtermvectors")) == 24
        assert all(seen.body.count(b'"_id"') == 1 for seen in wire.paths("_mtermvectors"))
        assert metric(proxy, "bordex_searches_total", status="expanded") == 24
    unreachable = bordex("warm", "--upstream", engine, *flags, "--proxy", proxy.admin)
    assert unreachable.returncode == 2 and "can't reach" in unreachable.stderr
