"""Index templates with BM25 and stored term vectors, and a loader for JSON Lines.

Each JSON file here is also a body for `PUT /_index_template/NAME`: `articles.json` has `title`, `text` and
the catch-all `content`; `any_text.json` stores vectors for every string field.
"""

from es_mappings.client import Client, LoadError, connect
from es_mappings.documents import Document, Rejected, read_documents
from es_mappings.loader import Existing, definition, load

__all__ = [
    "Client",
    "Document",
    "Existing",
    "LoadError",
    "Rejected",
    "connect",
    "definition",
    "load",
    "read_documents",
]
