import pytest

from tests.proxy.tap import tap
from tests.support import serve


@pytest.fixture(scope="package")
def _tapped(engine):
    with tap(engine) as wire, serve(wire.url, "--expand", "test-*:title,text") as proxy:
        yield wire, proxy


@pytest.fixture
def wire(_tapped):
    """What `proxy` sends to the engine."""
    _tapped[0].seen.clear()
    yield _tapped[0]
    _tapped[0].fault = None


@pytest.fixture
def proxy(_tapped):
    return _tapped[1]
