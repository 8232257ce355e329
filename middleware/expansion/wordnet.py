"""WordNet 3.0 as a few arrays, compiled by `scripts/compile_wordnet.py`.

A word or a stem leads to an *entry*: every synset at or above one of its noun or verb senses, with the fewest
steps up to it. The best pair of senses of two terms is then the best synset that their entries share.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from middleware.expansion.arrays import Floats, Ints

UNKNOWN = -1  # the entry of a term that WordNet lacks
INCOMPARABLE = -1.0  # the similarity of terms with no pair of senses under one root
DEPTH = 12  # the paper's D

_KEY = "S24"
# One for each four bytes of a key: the first six of SHA-512's initial values, made odd.
_FACTORS = np.array(
    [
        0x6A09E667F3BCC909,
        0xBB67AE8584CAA73B,
        0x3C6EF372FE94F82B,
        0xA54FF53A5F1D36F1,
        0x510E527FADE682D1,
        0x9B05688C2B3E6C1F,
    ],
    dtype=np.uint64,
)
_STEP_BITS = 5
_FAR = 64  # more steps than any path has


class Index(NamedTuple):
    """Terms by a 64-bit hash, which takes a third of their memory and is far quicker to search."""

    hashes: Ints  # sorted
    entries: Ints

    @classmethod
    def of(cls, keys: NDArray[np.bytes_], entries: Ints) -> Self:
        hashes = _hash(keys)
        order = hashes.argsort()
        return cls(hashes[order], entries[order])


def _hash(keys: NDArray[np.bytes_]) -> Ints:
    hashes: Ints = np.einsum("kw,w->k", keys.view("<u4").reshape(-1, len(_FACTORS)), _FACTORS)
    return hashes


@dataclass(frozen=True)
class WordNet:
    words: Index  # with their inflections
    stems: Index  # by Porter and by Snowball
    links: Ints  # synset << _STEP_BITS | steps, entry after entry; synset 0 stands for no sense
    sizes: Ints  # of each entry
    ends: Ints  # of each entry in `links`
    depth: Ints  # of each synset, a root's being 1
    information: Floats  # −ln P(synset) in the Brown corpus

    def look_up(self, terms: Sequence[str], stemmed: bool) -> Ints:
        """Each term's entry, or `UNKNOWN`."""
        hashes, entries = self.stems if stemmed else self.words
        # A term too long for the keys is cut to their full width, which no key fills.
        wanted = _hash(np.array([term.lower().encode("utf-8", "replace") for term in terms], dtype=_KEY))
        places = hashes[:-1].searchsorted(wanted)
        return np.where(hashes[places] == wanted, entries[places], UNKNOWN)

    def similarity(self, entries: Ints, groups: Sequence[Ints], measure: str) -> Floats:
        """Groups × entries: each entry's similarity to the nearest of the group, or `INCOMPARABLE`."""
        synsets, steps, starts = self._ancestors(entries)
        result = np.empty((len(groups), len(entries)))
        for row, group in zip(result, groups, strict=True):
            reach = np.full(len(self.depth), _FAR, dtype=np.int8)
            their_synsets, their_steps, _ = self._ancestors(group)
            np.minimum.at(reach, their_synsets, their_steps.astype(np.int8))
            reach[0] = _FAR
            paths = reach[synsets] + steps
            values = np.where(paths < _FAR, MEASURES[measure].through(self, synsets, paths), INCOMPARABLE)
            np.maximum.reduceat(values, starts, out=row)
        return result

    def _ancestors(self, entries: Ints) -> tuple[Ints, Ints, Ints]:
        """The entries' synsets and steps, end to end, and where each entry starts."""
        entries = np.maximum(entries, 0)
        sizes = self.sizes[entries]
        ends = sizes.cumsum()
        places = (self.ends[entries] - ends).repeat(sizes)
        links = self.links[places + np.arange(len(places))].astype(np.intp)
        return links >> _STEP_BITS, links & (1 << _STEP_BITS) - 1, ends - sizes


@cache
def load_wordnet() -> WordNet:
    """The table, read on first use. A server calls this at start."""
    with (files(__package__) / "data" / "wordnet.npz").open("rb") as file, np.load(file) as arrays:
        words, stems = (Index.of(arrays[name], arrays[f"{name}_entry"]) for name in ("words", "stems"))
        sizes = arrays["sizes"].astype(np.intp)
        return WordNet(
            words, stems, arrays["links"], sizes, sizes.cumsum(), arrays["depth"], arrays["information"]
        )


def _leacock_chodorow(wordnet: WordNet, synsets: Ints, paths: Ints) -> Floats:
    """−ln((path + 1) / (2D + 1)), at least 0. Leacock and Chodorow, 1998."""
    similarity: Floats = np.log(np.maximum((2 * DEPTH + 1) / (paths + 1), 1))
    return similarity


def _wu_palmer(wordnet: WordNet, synsets: Ints, paths: Ints) -> Floats:
    """2 · depth / (2 · depth + path), by the depth of the shared synset. Wu and Palmer, 1994."""
    twice = 2.0 * wordnet.depth[synsets]
    similarity: Floats = twice / (twice + paths)
    return similarity


def _resnik(wordnet: WordNet, synsets: Ints, paths: Ints) -> Floats:
    """The information content of the shared synset. Resnik, 1995."""
    return wordnet.information[synsets]


class Measure(NamedTuple):
    through: Callable[[WordNet, Ints, Ints], Floats]  # by paths of these lengths through these shared synsets
    threshold: float
    usual: float  # about what a feedback term reaches with the nearest query word


MEASURES = {
    "leacock-chodorow": Measure(_leacock_chodorow, 0.9, 1.8),
    "wu-palmer": Measure(_wu_palmer, 0.3, 0.65),
    "resnik": Measure(_resnik, 0.5, 5),
}
