import pytest

from tests.support import QUERIES, http, serve


@pytest.fixture(scope="module")
def proxy(engine):
    with serve(engine, "--expand", "test-*:title,text") as service:
        yield service


@pytest.fixture(scope="module")
def search():
    return {"query": {"match": {"text": QUERIES["aviation"]}}, "size": 20}


@pytest.fixture(scope="module")
def expanded_ids(engine, proxy, articles, search):
    """The ranking that a client sees only if its search went through the proxy and was expanded."""
    ids = http("POST", f"{proxy.url}/{articles}/_search", search).ids
    assert ids != http("POST", f"{engine}/{articles}/_search", search).ids
    return ids


@pytest.fixture(scope="module")
def elastic(engine):
    if "X-Elastic-Product" not in http("GET", f"{engine}/_cluster/health").headers:
        pytest.skip("Elastic's clients refuse OpenSearch")
