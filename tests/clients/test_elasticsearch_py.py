"""Elastic's Python client, unmodified, with the proxy's URL."""

import pytest
from elasticsearch import AsyncElasticsearch, BadRequestError, Elasticsearch, NotFoundError, helpers

from tests.support import corpus, unique_name

pytestmark = [pytest.mark.contract, pytest.mark.extended, pytest.mark.usefixtures("elastic")]


def ids(answer):
    return [hit["_id"] for hit in answer["hits"]["hits"]]


@pytest.mark.parametrize("compress", [False, True])
def test_search_and_msearch_are_expanded(proxy, articles, search, expanded_ids, compress):
    with Elasticsearch(proxy.url, http_compress=compress) as client:
        answer = client.options(opaque_id="mine").search(index=articles, **search)
        assert ids(answer) == expanded_ids
        assert answer.meta.headers["Bordex-Status"] == "expanded"
        assert answer.meta.headers["X-Opaque-Id"] == "mine"
        assert ids(client.msearch(searches=[{"index": articles}, search])["responses"][0]) == expanded_ids


def test_pages_of_a_point_in_time_join_up(proxy, articles, search, expanded_ids):
    with Elasticsearch(proxy.url) as client:
        pit = {"id": client.open_point_in_time(index=articles, keep_alive="1m")["id"]}
        page = {"query": search["query"], "pit": pit, "size": 10, "sort": ["_score"]}
        first = client.search(**page)
        second = client.search(**page, search_after=first["hits"]["hits"][-1]["sort"])
        assert ids(first) + ids(second) == expanded_ids
        assert client.close_point_in_time(**pit)["succeeded"]


def test_helpers_and_document_calls(engine, proxy):
    index = unique_name(engine)
    with Elasticsearch(proxy.url) as client:
        assert helpers.bulk(client, corpus(50), index=index, chunk_size=20, refresh=True) == (50, [])
        assert len({hit["_id"] for hit in helpers.scan(client, index=index, size=7)}) == 50
        client.index(index=index, id="a/b c", document={"text": "wing"})
        assert client.get(index=index, id="a/b c")["_source"] == {"text": "wing"}
        assert client.exists(index=index, id="d1")
        assert not client.exists(index=index, id="absent")


def test_the_clusters_errors_become_the_clients_exceptions(proxy, articles, search):
    with Elasticsearch(proxy.url) as client:
        with pytest.raises(NotFoundError, match="index_not_found_exception"):
            client.search(index="test-absent", **search)
        with pytest.raises(BadRequestError, match="does not support"):
            client.search(index=articles, query={"match": {"text": {"query": "wing", "colour": 1}}})


def test_a_sniffing_client_stays_on_the_proxy(proxy, articles, search, expanded_ids):
    with Elasticsearch(proxy.url, sniff_on_start=True, sniff_timeout=10) as client:
        for _ in range(4):  # it takes its nodes in turn
            assert ids(client.search(index=articles, **search)) == expanded_ids


async def test_the_async_client_and_its_helpers(engine, proxy, articles, search, expanded_ids):
    index = unique_name(engine)
    async with AsyncElasticsearch(proxy.url, sniff_on_start=True, sniff_timeout=10) as client:
        for _ in range(4):
            assert ids(await client.search(index=articles, **search)) == expanded_ids
        assert await helpers.async_bulk(client, corpus(30), index=index, refresh=True) == (30, [])
        assert len([hit async for hit in helpers.async_scan(client, index=index, size=7)]) == 30
