import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from middleware.cluster import Caller
from middleware.cluster.grouping import Groups
from middleware.proxy.routes import Route, route_of
from middleware.store.lru import ByteCache
from middleware.store.slots import Slots

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@quick
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 60))))
def test_a_byte_cache_holds_the_newest_that_fit(puts):
    cache = ByteCache(100)
    for key, size in puts:
        cache.put(key, size, size)
        assert cache.get(key) == size
    assert cache.size == sum(cache.get(key) or 0 for key in range(10)) <= 100


def test_slots_expire_pack_long_values_and_never_keep_a_stale_one():
    slots, key = Slots(), b"k" * 16
    for value in (b"", b"short", b"long" * 2000):
        slots.put(key, value, 60)
        assert slots.get(key) == value
    slots.put(key, b"".join(str(n**9).encode() for n in range(500)), 60)  # too long, even packed
    assert slots.get(key) is None
    slots.put(key, b"old", -1)
    assert slots.get(key) is slots.get(b"x" * 16) is None


async def test_groups_answer_each_its_own_and_stop_when_nobody_waits():
    groups, calls = Groups(), []

    async def double(asks):
        calls.append(len(asks))
        return [2 * ask for ask in asks]

    assert await asyncio.gather(*(groups.join("k", n, double) for n in range(60))) == list(range(0, 120, 2))
    assert calls == [50, 10]

    cancelled = asyncio.Event()

    async def never(_):
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(groups.join("k", 1, never), 0.01)
    await asyncio.wait_for(cancelled.wait(), 5)


@pytest.mark.parametrize(
    "header",
    ["Authorization", "Cookie", "es-security-runas-user", "securitytenant", "X-Forwarded-User", "X-Odd"],
)
def test_any_unknown_header_is_identity(header):
    callers = [Caller.of_request([(header, value)], {}) for value in "ab"]
    assert len({caller.identity for caller in [*callers, Caller()]}) == 3


def test_tracing_is_not_identity_and_a_jwt_parameter_is():
    traced = Caller.of_request(
        [("traceparent", "1"), ("X-Request-Id", "2"), ("User-Agent", "3")], {"size": "1"}
    )
    assert (traced.identity, len(traced.headers)) == (b"", 3)
    signed = Caller.of_request([], {"jwt": "secret", "size": "1"})
    assert signed.identity and signed.params == {"jwt": "secret"} and "secret" not in repr(signed)


@pytest.mark.parametrize(
    ("method", "path", "route"),
    [
        ("GET", "/_search", Route("search")),
        ("POST", "/a%2Cb/_search/", Route("search", "a,b")),
        ("POST", "/_all/_count", Route("count", "_all")),
        ("POST", "/a/_doc/_search", Route("other")),
        ("POST", "/_scripts/_search", Route("other")),
        ("POST", "/a/_search/template", Route("other")),
        ("POST", "/_search/scroll", Route("other")),
        ("DELETE", "/a/_search", Route("other")),
        ("GET", "/_nodes/http,settings", Route("nodes")),
        ("GET", "/_nodes/stats/http", Route("other")),
    ],
)
def test_routes(method, path, route):
    assert route_of(method, path) == route


@quick
@given(
    st.lists(
        st.sampled_from(["", "a", "_doc", "_search", "_nodes", "%2F", "%", "..", "_bordex", "http"]),
        max_size=5,
    )
)
def test_only_a_one_or_two_part_path_is_a_search(parts):
    if route_of("POST", "/" + "/".join(parts)).kind == "search":
        named = [part for part in parts if part]
        assert named[-1] == "_search" and len(named) <= 2 and "_doc" not in named
