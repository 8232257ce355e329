import pytest

from tests.shapes.site import Site, documents, mappings
from tests.support import make_index, serve


@pytest.fixture(scope="session")
def noted(engine):
    """The shared corpus, with a sortable `number` and nested `notes`."""
    return make_index(engine, documents(), mappings(engine))


@pytest.fixture(scope="session", params=["keep", "widen"])
def site(request, engine, noted):
    with serve(engine, "--expand", f"{noted}:title,text,notes.body", "--matching", request.param) as proxy:
        yield Site(engine, proxy.url, noted, request.param)
