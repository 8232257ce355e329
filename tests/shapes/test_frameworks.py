"""The profiles in docs/requests.md, read from that page, on requests like each framework's."""

import re
from pathlib import Path

import pytest

from tests.shapes.frameworks import FACETS, FRAMEWORKS, KEYWORD
from tests.shapes.site import ALL, Site, total
from tests.support import QUERIES, TOPICS, corpus, http, make_index, serve

pytestmark = [pytest.mark.contract, pytest.mark.needs("analysis-common")]

PAGE = Path(__file__).parents[2] / "docs" / "requests.md"
DOCS = corpus(180)
WORDS = QUERIES["aviation"]


@pytest.fixture(scope="module")
def indices(engine):
    made = {}
    for name, one in FRAMEWORKS.items():
        docs = [one.document(doc) | {key: doc[key] for key in ("_id", "tenant", "year")} for doc in DOCS]
        mappings = {"properties": one.properties | {"tenant": KEYWORD}}
        made[name] = make_index(engine, docs, mappings, {"analysis": one.analysis})
    return made


@pytest.fixture(scope="module", params=["keep", "widen"])
def sites(request, engine, indices):
    [config] = re.findall(r"```toml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    for name, one in FRAMEWORKS.items():
        config = config.replace(f'profiles."{one.pattern}"', f'profiles."{indices[name]}"')
    with serve(engine, "--matching", request.param, config=config) as proxy:
        yield {name: Site(engine, proxy.url, index, request.param) for name, index in indices.items()}


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_counts_facets_and_pages_agree(sites, name):
    site, framework = sites[name], FRAMEWORKS[name]
    body, params = framework.request(WORDS) | {"aggs": FACETS}, framework.params
    before, after = site.direct(body, size=ALL, **params), site.expanded(body, size=ALL, **params)
    assert after.ids != before.ids
    if site.widens and framework.widens:
        assert set(after.ids) > set(before.ids)
    else:
        assert set(after.ids) == set(before.ids)
        assert after.json["aggregations"] == before.json["aggregations"]

    assert site.proxied({"query": body["query"]}, "_count").json["count"] == total(after)
    lines = [{"index": site.index}, body | {"size": 0}]
    [facets] = http("POST", f"{site.proxy}/_msearch", lines).ok().json["responses"]
    assert facets["aggregations"] == after.json["aggregations"]
    pages = [site.expanded(body | {"from": at, "size": 8}, **params).ids for at in range(0, total(after), 8)]
    assert [hit for page in pages for hit in page] == after.ids


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_only_whole_words_are_added(sites, name):
    site = sites[name]
    vocabulary = " ".join(
        {word for doc in DOCS for word in re.findall(r"\w+", f"{doc['title']} {doc['text']}")}
    )
    whole = set()
    for filters in (["lowercase"], ["lowercase", "snowball"]):
        request = {"tokenizer": "standard", "filter": filters, "text": vocabulary}
        whole |= {token["token"] for token in site.direct(request, "_analyze").ok().json["tokens"]}
    explained = site.proxied(FRAMEWORKS[name].request(WORDS), "_bordex/explain").ok().json
    added = {term["term"] for term in explained["terms"]}
    assert added <= whole
    assert len(added & set(TOPICS["aviation"][2:])) >= 3
