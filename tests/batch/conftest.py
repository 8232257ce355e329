import asyncio

import pytest

from bordex import stack
from tests.batch.gate import gate_before
from tests.batch.helpers import ONE_WORKER, TEXTS, expand, settings_for


@pytest.fixture(scope="package")
def expected(engine, articles, tmp_path_factory):
    """The file that an undisturbed batch makes of `TEXTS`."""
    out = tmp_path_factory.mktemp("expected") / "out.jsonl"
    summary = asyncio.run(expand(settings_for(engine, articles), out))
    assert summary.lines == len(TEXTS) == 450
    assert summary.expanded > 400
    return out.read_bytes()


@pytest.fixture(scope="package")
def redis():
    """Our own, as these tests restart it."""
    with stack.redis() as service:
        yield service


@pytest.fixture(scope="package")
def batch_worker(redis):
    with stack.worker(redis.url, *ONE_WORKER) as service:
        yield service


@pytest.fixture
def here(engine, articles):
    return settings_for(engine, articles)


@pytest.fixture
def on_workers(engine, articles, redis, batch_worker):
    return settings_for(engine, articles, broker=redis.url)


@pytest.fixture
def gate(engine):
    with gate_before(engine) as gate:
        yield gate


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def queries(tmp_path):
    path = tmp_path / "queries.txt"
    path.write_text("\n".join(TEXTS))
    return path


@pytest.fixture
def command(engine, articles):
    return "batch", "--upstream", engine, "--expand", f"{articles}:text"
