"""`semantic` through the proxy, with real workers and a Redis of its own."""

import signal
from uuid import uuid4

import psutil
import pytest
from redis import Redis

from bordex import stack, warming
from bordex.stack import wait_for
from middleware.settings import Profile, Settings, UserError
from middleware.store.shared import SharedStore
from tests.semantic.world import (
    CATS,
    PROFILE,
    WORDS,
    documents,
    embedded,
    explain,
    outcome,
    query,
    ranking,
    search,
    similarities,
)
from tests.support import QUERIES, bordex, corpus, http, make_index, serve
from workers import embedding_depot
from workers.embedding_depot import EMBEDDING, OLDEST_FIRST, TEXT, RedisDepot
from workers.queues import EMBED

STANDING_IN = ("expanded", "bordex", "not_embedded")
SEMANTIC = ("expanded", "semantic", None)
ONE_EMBEDDER = ("--queue", "embed", "--processes", "1")


@pytest.fixture(scope="module")
def server():
    with stack.redis() as service:
        yield service


@pytest.fixture
def redis(server):
    with Redis.from_url(server.url) as client:
        yield client


@pytest.fixture(scope="module")
def embedder(server, model):
    with stack.worker(server.url, *ONE_EMBEDDER) as service:
        yield service


@pytest.fixture(scope="module")
def proxy(engine, server, embedder):
    with serve(engine, "--broker", server.url, "--method", "semantic", config=PROFILE) as service:
        yield service


@pytest.fixture
def fresh(engine):
    return make_index(engine, documents(uuid4().hex))


def test_the_default_method_stands_in_and_pages_stay_with_it(proxy, fresh, redis):
    off = {"Bordex-Method": "bordex"}
    first = search(proxy, fresh, query() | {"size": 3})
    assert outcome(first) == STANDING_IN
    embedded(proxy, fresh)
    second = search(proxy, fresh, query() | {"from": 3})
    assert ranking(first) + ranking(second) == ranking(search(proxy, fresh, **off))

    anew = search(proxy, fresh)
    assert outcome(anew) == SEMANTIC
    assert {name[:3] for name in anew.ids[:3]} == {"cat"} != {name[:3] for name in first.ids}
    again = search(proxy, fresh)
    assert "scored;desc=cache" in again.headers["Server-Timing"]
    assert (outcome(again), ranking(again)) == (SEMANTIC, ranking(anew))
    assert not redis.keys(f"{TEXT}*")


def test_an_updated_document_is_embedded_again(engine, proxy, fresh, model):
    before = similarities(embedded(proxy, fresh))
    assert outcome(search(proxy, fresh)) == SEMANTIC
    text = f"Jaguar tyres {uuid4().hex}"
    http("PUT", f"{engine}/{fresh}/_doc/cat0?refresh=true", {"text": text}).ok()
    assert outcome(search(proxy, fresh)) == STANDING_IN
    cosine = model.embed_document(text) @ model.embed_query(WORDS)
    assert similarities(embedded(proxy, fresh)) == pytest.approx(before | {"cat0": cosine}, abs=0.003)


def test_known_content_is_ready_at_once_and_then_not_read_again(engine, proxy, jaguars):
    embedded(proxy, jaguars)
    copy = make_index(engine, documents())
    assert outcome(search(proxy, copy)) == SEMANTIC

    def searches():
        return http("GET", f"{engine}/{copy}/_stats/search").json["_all"]["total"]["search"]["query_total"]

    before = searches()
    assert outcome(search(proxy, copy, query("jaguar prey"))) == SEMANTIC
    assert searches() - before == 2  # the first pass, and the rewrite


def test_a_command_and_the_proxy_agree(engine, proxy, jaguars):
    flags = ("--upstream", engine, "--expand", f"{jaguars}:title,text", "--method", "semantic")
    printed = bordex("explain", *flags, WORDS).stdout
    for similarity in similarities(embedded(proxy, jaguars)).values():
        assert f"{similarity:.3f}" in printed


def test_the_playground_shows_similarities(proxy, jaguars):
    embedded(proxy, jaguars)
    answer = http("POST", f"{proxy.admin}/playground/compare", {"index": jaguars, "query": WORDS}).ok()
    assert similarities(answer.json) == similarities(explain(proxy, jaguars))


def test_an_index_without_its_text_says_so(engine, proxy):
    mappings = {"_source": {"enabled": False}, "properties": {"text": {"type": "text", "term_vector": "yes"}}}
    assert outcome(search(proxy, make_index(engine, documents(), mappings))) == (
        "expanded",
        "bordex",
        "no_text",
    )


def test_warm_returns_when_all_is_embedded(engine, proxy):
    index = make_index(engine, corpus(120, seed=8))
    flags = ("--upstream", engine, "--expand", f"{index}:title,text", "--proxy", proxy.admin)
    assert bordex("warm", *flags, "--method", "semantic").stdout.startswith(
        "Warmed and embedded 120 documents"
    )
    for words in QUERIES.values():
        assert outcome(search(proxy, index, query(words))) == SEMANTIC


async def test_without_workers_searches_go_on_and_warm_says_why_it_stops(
    engine, proxy, embedder, fresh, redis, monkeypatch
):
    embedder.stop()
    try:
        assert [outcome(search(proxy, fresh)) for _ in range(3)] == [STANDING_IN] * 3
        assert redis.llen(EMBED) == 1
        assert b"jaguar" not in redis.lindex(EMBED, 0)
        assert [0 < redis.ttl(key) <= 300 for key in redis.keys(f"{TEXT}*")] == [True] * 6

        monkeypatch.setattr(warming, "SECONDS_WITHOUT_PROGRESS", 0)
        settings = Settings(upstream=(engine,), profiles={fresh: Profile(fields=("text",))})
        with pytest.raises(UserError, match=r"nothing was embedded .* bordex worker"):
            await warming.warm(settings, proxy.admin, 1000, embed=True)
    finally:
        embedder.start()
    embedded(proxy, fresh)


def test_searches_go_on_without_redis(proxy, server, fresh):
    server.kill()
    try:
        assert {outcome(search(proxy, fresh)) for _ in range(3)} == {STANDING_IN}
    finally:
        server.start()
    embedded(proxy, fresh)


async def test_redis_holds_a_bounded_number_and_none_of_another_model(server, embedder, redis, model):
    redis.flushdb()
    shared = SharedStore(server.url)
    depot, texts = RedisDepot(shared, most=2), {model.name_of(text): text for text in CATS}
    await depot.order({"another-model:00": "rain"})
    await depot.order(texts)
    wait_for(lambda: redis.exists(EMBEDDING + list(texts)[-1]) and redis.llen(OLDEST_FIRST) == 2, "the task")
    wait_for(lambda: len(redis.keys(f"{EMBEDDING}*")) == 2, "the oldest to go")
    assert [bool(found) for found in await depot.fetch(["another-model:00", *texts])] == [
        False,
        False,
        True,
        True,
    ]
    assert "the proxy has another model" in embedder.log.read_text()
    await shared.close()


async def test_the_queue_is_bounded(server, monkeypatch):
    monkeypatch.setattr(embedding_depot, "MAX_QUEUED", 3)
    shared = SharedStore(server.url.removesuffix("0") + "1")  # a database that no worker reads
    depot = RedisDepot(shared, most=1000)
    for batch in range(3):
        await depot.order({f"{batch}:{number}": "rain" for number in range(32)})
    assert (await depot.backlog(), len(await shared.redis.keys(f"{TEXT}*"))) == (3, 48)
    await shared.close()


def test_a_proxy_that_is_not_set_up_for_it_loads_nothing(engine, server, jaguars):
    with serve(engine, "--broker", server.url, config=PROFILE) as plain:
        assert outcome(search(plain, jaguars, **{"Bordex-Method": "semantic"})) == (
            "expanded",
            "bordex",
            "no_model",
        )
        flags = ("--upstream", engine, "--expand", f"{jaguars}:text", "--proxy", plain.admin)
        assert (
            "start the proxy with --method semantic" in bordex("warm", *flags, "--method", "semantic").stderr
        )

        plain.config.write_text(f'method = "semantic"\n{PROFILE}')
        plain.signal(signal.SIGHUP)
        wait_for(lambda: "needs a restart" in plain.log.read_text(), "the refusal")
        assert explain(plain, jaguars)["reason"] is None
        assert not any(map(has_model, psutil.Process(plain.pid).children()))


def test_the_supervisor_never_loads_the_model(proxy):
    supervisor = psutil.Process(proxy.pid)
    assert (has_model(supervisor), [has_model(child) for child in supervisor.children()]) == (False, [True])


def has_model(process):
    return any("onnxruntime" in mapped.path for mapped in process.memory_maps())
