"""Real servers for the tests, started on first use and shared by the whole run.

Fixtures
    engine      The engine's URL. BORDEX_TEST_ENGINE is a URL to use, or a flavour to start: opensearch-3
                (the default), opensearch-2, elasticsearch-8 or elasticsearch-9.
    articles    The name of a shared index of `corpus()`. Only read it.
    broker      Redis's URL.
    worker      A `bordex worker` on that broker.
    nltk_data   A folder with WordNet and its companions, already on `nltk.data.path`.
    chromium    The path of a browser for Playwright's `executable_path`.

Markers
    contract                 Also run on Elasticsearch by .ci/run.
    needs("lang-painless")   Skip where the engine lacks a module. Elasticsearch's minimal build has no
                             analysis-common (stemmers, n-grams), lang-painless, mapper-extras, reindex,
                             parent-join, data-streams or rest-root (`GET /`).
    extended                 Needs Elasticsearch, Node.js, Java or a validator: .ci/run runs these.

From tests.support
    http(method, url, body=None, headers=, params=)   -> .status .headers .body .text .json .ids .ok()
    make_index(engine, docs, mappings=None, settings=None, shards=1)   -> a name, dropped when the run ends.
                The default mapping has `title` and `text` (stored vectors; `english` where the engine has it,
                else `standard`), `tenant`, `topic` and `year`. `unique_name(engine)` only gives the name.
    corpus(size=300, seed=7), TOPICS, QUERIES   Topical documents, each topic's words, and a query for each.
    with serve(engine, *flags, config=toml, env={}) as proxy:   -> .url .admin .pid .log .config (paths)
    bordex(*arguments, env={})   -> the finished command's .returncode .stdout .stderr

For faults, start servers of your own with `bordex.stack.engine()`, `redis()` and `worker(broker)`. Each, like
a proxy, has .url, .pid, .process, .log, .stop(), .kill(), .start() (same port and data) and .signal(number).
"""

import os

import pytest

from bordex import stack
from tests.support import corpus, drop_indices, make_index
from tests.support.indices import modules


def pytest_configure(config):
    config.addinivalue_line("markers", "contract: must hold on every engine")
    config.addinivalue_line("markers", "needs(*modules): skipped where the engine lacks one of these modules")
    config.addinivalue_line("markers", "extended: needs more than `make test` installs")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("needs"):
            item.fixturenames.insert(0, "_needed_modules")  # first, before a wider fixture builds an index


@pytest.fixture
def _needed_modules(request, engine):
    needed = {name for marker in request.node.iter_markers("needs") for name in marker.args}
    if missing := needed - modules(engine):
        pytest.skip(f"the engine lacks {', '.join(sorted(missing))}")


@pytest.fixture(scope="session")
def engine():
    choice = os.environ.get("BORDEX_TEST_ENGINE") or "opensearch-3"
    if "://" in choice:
        yield choice.rstrip("/")
        drop_indices()
    else:
        with stack.engine(choice) as service:
            yield service.url


@pytest.fixture(scope="session")
def articles(engine):
    return make_index(engine, corpus())


@pytest.fixture(scope="session")
def broker():
    with stack.redis() as service:
        yield service.url


@pytest.fixture(scope="session")
def worker(broker):
    with stack.worker(broker) as service:
        yield service


@pytest.fixture(scope="session")
def nltk_data():
    import nltk

    folder = stack.nltk_data()
    nltk.data.path.insert(0, str(folder))
    return folder


@pytest.fixture(scope="session")
def chromium():
    from tests.support.browser import find_chromium

    return find_chromium()
