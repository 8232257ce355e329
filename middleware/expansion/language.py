"""Whether a field is in English, the only language that the WordNet filter can judge."""

from collections.abc import Sequence

import numpy as np

from middleware.expansion.wordnet import UNKNOWN, load_wordnet

SAMPLE = 40
KNOWN_SHARE = 0.6  # in WordNet; medical abstracts reach 0.65 or more, and stemmed French stays under 0.5

# By that share unstemmed French comes close to English, but function words give it away.
_FOREIGN = "le les la de des du et en un une est que qui pour dans sur au el los las del por una der die und"
FOREIGN_WORDS = frozenset(_FOREIGN.split())


def is_english(terms: Sequence[str], stemmed: bool) -> bool:
    """Judge by the feedback documents' most used terms, which come first in `terms`."""
    sample = terms[:SAMPLE]
    if len(FOREIGN_WORDS.intersection(sample)) > 3:
        return False
    known = load_wordnet().look_up(sample, stemmed) != UNKNOWN
    return int(np.count_nonzero(known)) >= KNOWN_SHARE * len(sample)
