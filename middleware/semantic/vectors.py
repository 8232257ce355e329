"""Embeddings as they are kept (a byte for each dimension) and as they are compared (unit vectors)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from middleware.expansion import Floats

# The name of a document that has no text. Its embedding is zero, so it resembles nothing.
NO_TEXT = ""


class Unready(Exception):
    """A search can't have its embeddings now. `reason` is one of `middleware.decision.STAND_INS`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Embeddings(NamedTuple):
    query: Floats
    documents: Floats  # a row for each hit

    @property
    def similarities(self) -> Floats:
        return self.documents @ self.query


def pack(vector: Floats) -> bytes:
    """Only the direction matters, so the largest component becomes ±127 and no scale is kept."""
    return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8))


def unpack(packed: Sequence[bytes], dimensions: int) -> Floats:
    joined = b"".join(vector or bytes(dimensions) for vector in packed)
    return unit(np.frombuffer(joined, np.int8).reshape(len(packed), dimensions).astype(np.float64))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
