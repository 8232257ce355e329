"""From feedback documents to weighted terms. Nothing here talks to a cluster.

`choose_feedback`, `shortlist`, `Table.of`, `SCORES` and `expand` are the steps, in that order.
"""

from middleware.expansion.arrays import Floats, Ints
from middleware.expansion.candidates import Shortlist, Vector, is_candidate, shortlist
from middleware.expansion.expand import Boost, Expansion, expand
from middleware.expansion.feedback import choose_feedback
from middleware.expansion.methods import METHODS, method_for
from middleware.expansion.ranking import Candidates
from middleware.expansion.scaling import Scale
from middleware.expansion.scores import SCORES
from middleware.expansion.table import Table
from middleware.expansion.wordnet import load_wordnet

__all__ = [
    "METHODS",
    "SCORES",
    "Boost",
    "Candidates",
    "Expansion",
    "Floats",
    "Ints",
    "Scale",
    "Shortlist",
    "Table",
    "Vector",
    "choose_feedback",
    "expand",
    "is_candidate",
    "load_wordnet",
    "method_for",
    "shortlist",
]
