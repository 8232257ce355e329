"""Bordex never fails a search that the cluster would answer, and a later page repeats the first."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from bordex import stack
from tests.proxy.asking import EXPANDED, eventually, match, metric, scored, search, verdict
from tests.proxy.tap import tap
from tests.support import basic, corpus, http, make_index, serve, unique_name

QUERY = match("aircraft wing")


def answering(status, applies, body=None):
    async def fault(seen, _):
        return web.json_response(body or {"error": "no"}, status=status) if applies(seen) else None

    return fault


def feedback(seen):
    return seen.is_first_pass or "_mtermvectors" in seen.path


async def stall(seen, _):
    if feedback(seen):
        await asyncio.sleep(60)


SOME_SHARDS = {"_shards": {"total": 2, "failed": 1}, "hits": {"hits": []}}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (answering(500, feedback), "cluster_error"),
        (answering(403, lambda seen: "_mtermvectors" in seen.path), "forbidden"),
        (answering(200, lambda seen: "_mtermvectors" in seen.path, {"docs": 1}), "internal_error"),
        (answering(200, lambda seen: seen.is_first_pass, SOME_SHARDS), "cluster_error"),
        (answering(400, lambda seen: seen.is_rewrite), "rewrite_refused"),
        (answering(200, lambda seen: seen.is_rewrite, SOME_SHARDS), "rewrite_refused"),
    ],
)
def test_a_fault_sends_the_original_on_every_page(engine, articles, proxy, wire, fault, reason):
    wire.fault = fault
    first = search(proxy, articles, QUERY)
    wire.fault = None
    second = search(proxy, articles, QUERY | {"from": 10})
    assert (verdict(first), verdict(second)) == (("fallback", reason), ("fallback", "first_page"))
    assert scored(first) + scored(second) == scored(search(engine, articles, QUERY | {"size": 20}))
    assert verdict(search(proxy, articles, QUERY)) == EXPANDED


def test_an_unassigned_shard_gives_no_terms_from_the_rest(engine, proxy):
    index = unique_name(engine)
    settings = {"number_of_shards": 2, "routing.allocation.total_shards_per_node": 1}
    http("PUT", f"{engine}/{index}?wait_for_active_shards=0", {"settings": settings}).ok()
    lines = [x for doc in corpus(30) for x in ({"index": {"_id": doc["_id"]}}, {"text": doc["text"]})]
    eventually(lambda: search(engine, index, QUERY).status == 200)
    http("POST", f"{engine}/{index}/_bulk?timeout=500ms&refresh", lines).ok()
    response = search(proxy, index, QUERY)
    assert verdict(response) == ("fallback", "cluster_error")
    assert scored(response) == scored(search(engine, index, QUERY))
    http("DELETE", f"{engine}/{index}").ok()


def test_one_refused_item_leaves_the_others_expanded(articles, proxy, wire):
    items = [{}, match("violin piano"), {}, match("wing", sort=["_score", "nonsense"])]
    response = http("POST", f"{proxy.url}/{articles}/_msearch", items)
    assert verdict(response) == ("expanded, fallback", "-, rewrite_refused")
    assert [item["status"] for item in response.json["responses"]] == [200, 400]
    assert wire.seen[-1].body.splitlines()[3] == json.dumps(items[3]).encode()


def test_deadline_breaker_and_shedding(engine, articles):
    env = {"BORDEX_DEADLINE_MS": "400", "BORDEX_MAX_EXPANSIONS": "5"}
    with tap(engine) as wire, serve(wire.url, "--expand", f"{articles}:text", env=env) as proxy:

        def reason(words="wing", **rest):
            return verdict(search(proxy, articles, match(words, **rest)).ok())[1]

        eventually(lambda: reason() is None)
        wire.fault = stall
        with ThreadPoolExecutor(12) as pool:
            assert {"deadline", "overloaded"} <= set(pool.map(reason, [f"pilot {n}" for n in range(12)]))
        eventually(lambda: reason("pilot") == "breaker_open")
        assert reason(**{"from": 10}) is None  # a later page needs no feedback
        eventually(
            lambda: metric(proxy, "bordex_breaker_open", breaker="feedback") or reason("pilot") is None
        )
        wire.fault = None
        eventually(lambda: reason() is None)

        wire.fault = answering(429, feedback)
        assert [reason(), reason()] == ["cluster_busy", "breaker_open"]


@pytest.mark.parametrize("through_redis", [False, True])
def test_later_pages_repeat_the_first_across_processes_and_changes(engine, through_redis):
    index = make_index(engine, corpus())
    user = basic("ann", "hunter2")
    with stack.redis() as redis, tap(engine) as wire:
        flags = [
            "--expand",
            f"{index}:text",
            *(["--broker", redis.url] if through_redis else ["--processes", 3]),
        ]
        with serve(wire.url, *flags) as proxy, serve(wire.url, *flags[:4]) as other:
            assert verdict(search(proxy, index, QUERY, headers=user)) == EXPANDED
            rewrite = json.loads(wire.seen[-1].body)["query"]
            http("PUT", f"{engine}/{index}/_doc/new?refresh", {"text": "aircraft wing zeppelin " * 9}).ok()
            wire.seen.clear()
            for start in range(1, 9):
                search(other if through_redis else proxy, index, QUERY | {"from": start}, headers=user).ok()
            assert [json.loads(seen.body)["query"] for seen in wire.seen] == [rewrite] * 8
            # Somebody else has no first page.
            search(proxy, index, QUERY | {"from": 1}, headers=basic("bob", "x")).ok()
            assert b"zeppelin" in wire.seen[-1].body
