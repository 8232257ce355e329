"""Whether a field is in English, the only language that the WordNet filter can judge."""

from collections.abc import Sequence

from middleware.expansion.wordnet import UNKNOWN, load_wordnet

SAMPLE = 40


def is_english(terms: Sequence[str], stemmed: bool) -> bool:
    """Judge by the feedback documents' most used terms, which come first in `terms`."""
    sample = terms[:SAMPLE]
    known = load_wordnet().look_up(sample, stemmed) != UNKNOWN
    return 2 * int(known.sum()) > len(sample)
