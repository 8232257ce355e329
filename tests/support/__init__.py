"""What the tests share. tests/conftest.py describes it."""

from tests.support.corpus import QUERIES, TOPICS, corpus
from tests.support.indices import drop_indices, make_index, unique_name
from tests.support.programs import bordex, serve
from tests.support.web import Response, basic, http

__all__ = [
    "QUERIES",
    "TOPICS",
    "Response",
    "basic",
    "bordex",
    "corpus",
    "drop_indices",
    "http",
    "make_index",
    "serve",
    "unique_name",
]
