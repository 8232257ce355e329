"""The numbers that the scores are computed from. No text is among them, so they may go to a worker."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from middleware.expansion.arrays import TINY, Floats, Ints
from middleware.expansion.candidates import Shortlist
from middleware.expansion.importance import importance

K1, B = 1.2, 0.75  # Lucene's defaults

# Rows, columns, query terms, query length, documents, tokens, and the width of both kinds of integer.
_HEADER = struct.Struct("<4I2Q2B")


@dataclass(frozen=True, eq=False)
class Table:
    """One field's candidates (columns, the query's terms first) in the feedback documents R (rows)."""

    counts: Ints
    lengths: Ints
    weights: Floats  # p, which sums to 1
    query_counts: Ints
    query_length: int
    df: Ints
    ttf: Ints
    documents: int  # N
    tokens: int

    @classmethod
    def of(cls, shortlist: Shortlist, df: ArrayLike, ttf: ArrayLike, documents: int, tokens: int) -> Self:
        """Add the index's statistics. Stale ones are raised to what the feedback documents prove."""
        counts, lengths = shortlist.counts, shortlist.lengths
        df = np.maximum(np.asarray(df, dtype=np.int64), (counts > 0).sum(axis=0))
        ttf = np.maximum(np.maximum(np.asarray(ttf, dtype=np.int64), counts.sum(axis=0)), df)
        documents = max(int(documents), len(lengths), int(df.max(initial=1)))
        tokens = max(int(tokens), int(lengths.sum()), int(ttf.max(initial=1)))
        query = shortlist.query_counts, shortlist.query_length
        table = cls(counts, lengths, shortlist.weights.copy(), *query, df, ttf, documents, tokens)
        if shortlist.refocus:
            table._refocus(shortlist.refocus)
        return table

    def _refocus(self, strength: float) -> None:
        """Favour the documents that match the query's important terms: p · exp(strength · x / x_top).

        This finishes a new table, before anything is derived from its weights.
        """
        match = (self.bm25[:, : self.query_terms] * self.importance).sum(axis=1)
        weights = self.weights * np.exp(match * (strength / (match.max(initial=0) + 1e-9)))
        self.weights[:] = weights / (weights.sum() + TINY)

    def pack(self) -> bytes:
        """The table as bytes: a bit for each cell, and integers no wider than they need be."""
        held = self.counts > 0
        wide = _narrowed(np.concatenate((self.lengths, self.query_counts, self.df, self.ttf)))
        cells = _narrowed(self.counts[held])
        sizes = *self.counts.shape, self.query_terms, self.query_length, self.documents, self.tokens
        blocks = self.weights.astype("<f8"), wide, np.packbits(held), cells
        return _HEADER.pack(*sizes, wide.itemsize, cells.itemsize) + b"".join(b.tobytes() for b in blocks)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        n, m, own, query_length, documents, tokens, wide_bytes, cell_bytes = _HEADER.unpack_from(data)
        weights = np.frombuffer(data, "<f8", n, _HEADER.size).copy()
        start = _HEADER.size + weights.nbytes
        wide = np.frombuffer(data, f"<u{wide_bytes}", n + own + 2 * m, start).astype(np.int64)
        start += len(wide) * wide_bytes
        bits = np.frombuffer(data, np.uint8, (n * m + 7) // 8, start)
        counts = np.zeros((n, m), dtype=np.int32)
        held = np.unpackbits(bits, count=n * m).view(np.bool_).reshape(n, m)
        counts[held] = np.frombuffer(data[start + len(bits) :], f"<u{cell_bytes}")
        df, ttf = wide[n + own :].reshape(2, m)
        return cls(counts, wide[:n], weights, wide[n : n + own], query_length, df, ttf, documents, tokens)

    @property
    def n(self) -> int:
        return len(self.lengths)

    @property
    def query_terms(self) -> int:
        return len(self.query_counts)

    @cached_property
    def tf(self) -> Floats:
        return self.counts.astype(np.float64)

    @cached_property
    def present(self) -> Floats:
        return np.minimum(self.tf, 1)

    @cached_property
    def holders(self) -> Ints:
        """The feedback documents that hold each term, counted alike."""
        holders: Ints = (self.counts > 0).sum(axis=0)
        return holders

    @cached_property
    def r(self) -> Floats:
        """The feedback documents that hold each term, weighted: n · Σ p · [t in d]."""
        return self.n * self.mean(self.present)

    @cached_property
    def outside(self) -> Floats:
        """The other documents that hold each term."""
        others: Floats = np.minimum(self.df - self.holders, self.documents - self.n)
        return others

    @cached_property
    def bm25(self) -> Floats:
        """A `term` query's scores: idf · tf / (tf + k1 · (1 − b + b · dl / avgdl))."""
        idf = np.log((self.documents + 1) / (self.df + 0.5))
        saturation = K1 * (1 - B) + (K1 * B * self.documents / self.tokens) * self.lengths
        weights: Floats = idf * self.tf / (self.tf + saturation[:, None])
        return weights

    @cached_property
    def mean_bm25(self) -> Floats:
        return self.mean(self.bm25)

    @cached_property
    def importance(self) -> Floats:
        own = self.query_terms
        return importance(self.query_counts, self.holders[:own], self.df[:own], self.ttf[:own])

    def mean(self, cells: Floats) -> Floats:
        """Σ p · cell for each term."""
        # BLAS may round equal columns differently, and that would decide ties.
        means: Floats = np.einsum("d,dt->t", self.weights, cells)
        return means


def _narrowed(values: Ints) -> Ints:
    return values.astype(np.min_scalar_type(values.max(initial=0)).newbyteorder("<"))
