"""What the cluster has shown a caller about the feedback documents."""

from dataclasses import dataclass

from middleware.expansion import Vector
from middleware.store.terms import Vocabulary


@dataclass(slots=True)
class Evidence:
    """One field's vectors: a row for each feedback document, and the query's."""

    field: str
    vocabulary: Vocabulary
    documents: list[Vector]
    query: Vector
    stemmed: bool
    # False when it can't be told later whether this still holds, so nothing made from it may be cached.
    lasting: bool
