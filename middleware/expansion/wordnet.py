"""WordNet 3.0 as a few arrays, compiled by `scripts/compile_wordnet.py`.

A word or a stem leads to an *entry*: every synset at or above one of its noun or verb senses, with the fewest
steps up to it. The best pair of senses of two terms is then the best synset that their entries share.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from middleware.expansion.arrays import Floats, Ints

UNKNOWN = -1  # the entry of a term that WordNet lacks
INCOMPARABLE = -1.0  # the similarity of terms with no pair of senses under one root
DEPTH = 12  # the paper's D

_STEP_BITS = 5
_FAR = 64  # more steps than any path has


@dataclass(frozen=True)
class WordNet:
    words: NDArray[np.bytes_]  # sorted, with inflections
    words_entry: Ints
    stems: NDArray[np.bytes_]  # sorted, by Porter and by Snowball
    stems_entry: Ints
    links: Ints  # synset << _STEP_BITS | steps, entry after entry; synset 0 stands for no sense
    sizes: Ints  # of each entry
    ends: Ints  # of each entry in `links`
    depth: Ints  # of each synset, a root's being 1
    information: Floats  # −ln P(synset) in the Brown corpus

    def look_up(self, terms: Sequence[str], stemmed: bool) -> Ints:
        """Each term's entry, or `UNKNOWN`."""
        keys, entries = (self.stems, self.stems_entry) if stemmed else (self.words, self.words_entry)
        # A term too long for the keys is cut to their full width, which no key fills.
        wanted = np.array([term.lower().encode(errors="replace") for term in terms], dtype=keys.dtype)
        places = keys[:-1].searchsorted(wanted)
        return np.where(keys[places] == wanted, entries[places], UNKNOWN)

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
        return WordNet(**arrays, ends=arrays["sizes"].cumsum(dtype=np.int32))


def _leacock_chodorow(wordnet: WordNet, synsets: Ints, paths: Ints) -> Floats:
    """−ln((path + 1) / (2D + 1)), at least 0. Leacock and Chodorow, 1998."""
    similarity: Floats = np.log(np.maximum((2 * DEPTH + 1) / (paths + 1), 1))
    return similarity


def _wu_palmer(wordnet: WordNet, synsets: Ints, paths: Ints) -> Floats:
    """2 · depth / (2 · depth + path), by the depth of the shared synset. Wu and Palmer, 1994."""
    twice = 2.0 * wordnet.depth[synsets]
    return twice / (twice + paths)


def _resnik(wordnet: WordNet, synsets: Ints, paths: Ints) -> Floats:
    """The information content of the shared synset. Resnik, 1995."""
    return wordnet.information[synsets]


class Measure(NamedTuple):
    through: Callable[[WordNet, Ints, Ints], Floats]  # by paths of these lengths through these shared synsets
    threshold: float


MEASURES = {
    "leacock-chodorow": Measure(_leacock_chodorow, 0.9),
    "wu-palmer": Measure(_wu_palmer, 0.3),
    "resnik": Measure(_resnik, 0.5),
}
