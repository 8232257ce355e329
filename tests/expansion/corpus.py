"""A small index in memory, to drive the expansion steps as the pipeline does."""

from collections import Counter

import numpy as np

from middleware.expansion import (
    SCORES,
    Candidates,
    Scale,
    Table,
    Vector,
    choose_feedback,
    expand,
    is_candidate,
    shortlist,
)

TEXTS = [
    "the jet engine burns fuel in a turbine and the turbine drives the engine compressor",
    "an engine for a jet aircraft needs fuel a compressor and a nozzle",
    "jet aircraft engine noise comes from the nozzle and the turbine says zorblax with sadness",
    "engines of rockets and a jet both give thrust from fuel",
    "a diesel engine drives the truck and the motor burns fuel",
    "the cook bakes bread with flour water and salt",
    "salt water and wind wear the harbour wall",
    "the aircraft landed at the airport in the wind",
    "noise from the road kept the village awake",
    "the truck carries flour to the village and says so",
    "sadness comes and goes",
    "a good harvest gives the farm bread for the winter",
]


class Field:
    def __init__(self, texts=TEXTS, name="text", boost=1.0, seed=None, **options):
        self.name, self.boost, self.options = name, boost, {"stemmed": False} | options
        self.documents = [text.split() for text in texts]
        self.df = Counter(word for words in self.documents for word in set(words))
        self.ttf = Counter(word for words in self.documents for word in words)
        self._free = iter(range(5000) if seed is None else np.random.default_rng(seed).permutation(5000))
        self._ids, self._terms = {}, {}

    def vector(self, words):
        counts = Counter(filter(is_candidate, sorted(words)))
        for word in counts:
            if word not in self._ids:
                self._ids[word] = int(next(self._free))
                self._terms[self._ids[word]] = word
        ids = np.array([self._ids[word] for word in counts], dtype=np.int32)
        return Vector(ids, np.array(list(counts.values()), dtype=np.int32), len(words))

    def bm25(self, term):
        """The term's score in every document."""
        tf = np.array([words.count(term) for words in self.documents])
        lengths = np.array([len(words) for words in self.documents])
        idf = np.log(1 + (len(tf) - self.df[term] + 0.5) / (self.df[term] + 0.5))
        return idf * tf / (tf + 1.2 * (0.25 + 0.75 * lengths / (lengths.mean() or 1)))

    def match(self, query):
        return sum((self.bm25(word) for word in query.split()), np.zeros(len(self.documents)))

    def candidates(self, query, rows, weights, method):
        vectors = [self.vector(self.documents[row]) for row in rows]
        listed = shortlist(vectors, self.vector(query.split()), weights, method)
        terms = [self._terms[number] for number in listed.ids]
        df, ttf = ([counter[term] for term in terms] for counter in (self.df, self.ttf))
        table = Table.of(listed, df, ttf, len(self.documents), self.ttf.total())
        scores = {name: SCORES[name](table, method) for name in method.scores}
        return Candidates(self.name, self.boost, terms, table, scores, **self.options)


def feedback(query, method, fields):
    """The feedback documents' numbers, weights and scores, by the sum of the fields' matches."""
    scores = sum(field.boost * field.match(query) for field in fields)
    hits = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    rows, weights = choose_feedback(scores[hits], method)
    return hits[rows], weights, scores[hits[rows]]


def expansion(query, method, *fields, scale=Scale):
    fields = fields or [Field()]
    rows, weights, observed = feedback(query, method, fields)
    return expand(
        [field.candidates(query, rows, weights, method) for field in fields], method, scale(observed)
    )


def weights_of(result):
    return {boost.term: boost.weight for boost in result.boosts}
