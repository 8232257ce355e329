"""What is known about one field's terms: their numbers, and their statistics in the index."""

import time
from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from middleware.expansion import Ints, Vector, is_candidate

# A term's string, number, dictionary slot and statistics, measured on CPython 3.11.
_BYTES_PER_TERM = 160
_serials = count()


class Totals(NamedTuple):
    """A field's sums over the index. Every write to the field moves them."""

    documents: int
    tokens: int
    postings: int


class Statistics:
    """Document and collection frequencies by term number. Replaced whole when the index has changed."""

    def __init__(self, totals: Totals) -> None:
        self.serial = next(_serials)
        self.totals = totals
        self.made = self.checked = time.monotonic()
        self._counts = np.full((2, 0), -1, np.int64)

    def unknown(self, ids: Ints) -> Ints:
        self._reach(ids)
        unknown: Ints = ids[self._counts[0][ids] < 0]
        return unknown

    def put(self, ids: Ints, counts: NDArray[np.int64]) -> None:
        self._reach(ids)
        self._counts[:, ids] = counts

    def of(self, ids: Ints) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self._counts[0][ids], self._counts[1][ids]

    def _reach(self, ids: Ints) -> None:
        if len(ids) and (short := int(ids.max()) + 1 - self._counts.shape[1]) > 0:
            self._counts = np.pad(
                self._counts, ((0, 0), (0, short + self._counts.shape[1] // 4)), constant_values=-1
            )


class Vocabulary(dict[str, int]):
    """Numbers terms as they are met, so that vectors are small arrays. A term that can't be added gets -1."""

    def __init__(self) -> None:
        self.serial = next(_serials)
        self.terms: list[str] = []
        self.statistics: Statistics | None = None
        self._letters = 0

    def __missing__(self, term: str) -> int:
        number = -1
        if is_candidate(term):
            number = len(self.terms)
            self.terms.append(term)
        self[term] = number
        self._letters += len(term)
        return number

    @property
    def size(self) -> int:
        return len(self) * _BYTES_PER_TERM + self._letters

    def vector(self, terms: Mapping[str, object], frequencies: Iterable[int]) -> Vector:
        ids = np.fromiter(map(self.__getitem__, terms), np.int32, len(terms))
        counts = np.fromiter(frequencies, np.int32, len(terms))
        usable = ids >= 0
        return Vector(ids[usable], counts[usable], int(counts.sum()))

    def spell(self, ids: Ints) -> list[str]:
        return list(map(self.terms.__getitem__, ids.tolist()))
