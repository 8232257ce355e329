"""opensearch-py, unmodified, with the proxy's URL."""

import pytest
from opensearchpy import NotFoundError, OpenSearch, helpers

from tests.support import corpus, unique_name

pytestmark = pytest.mark.contract


@pytest.mark.parametrize("compress", [False, True])
def test_search_and_msearch_are_expanded(proxy, articles, search, expanded_ids, compress):
    client = OpenSearch(proxy.url, http_compress=compress)
    single = client.search(index=articles, body=search)
    [batched] = client.msearch(body=[{"index": articles}, search])["responses"]
    for answer in (single, batched):
        assert [hit["_id"] for hit in answer["hits"]["hits"]] == expanded_ids


def test_helpers_write_and_scroll(engine, proxy):
    client, index = OpenSearch(proxy.url), unique_name(engine)
    assert helpers.bulk(client, corpus(50), index=index, chunk_size=20, refresh=True) == (50, [])
    assert len({hit["_id"] for hit in helpers.scan(client, index=index, size=7)}) == 50


def test_the_clusters_error_becomes_the_clients_exception(proxy, search):
    with pytest.raises(NotFoundError, match="index_not_found_exception"):
        OpenSearch(proxy.url).search(index="test-absent", body=search)


def test_a_sniffing_client_stays_on_the_proxy(proxy, articles, search, expanded_ids):
    client = OpenSearch(proxy.url, sniff_on_start=True, sniff_timeout=10)
    assert [hit["_id"] for hit in client.search(index=articles, body=search)["hits"]["hits"]] == expanded_ids
