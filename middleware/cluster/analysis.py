"""What a field's analyzer does to words, learnt from what it makes of three known ones."""

from collections.abc import Collection
from dataclasses import dataclass

from middleware.cluster.replies import Term

PROBE = "xylophones running marvellous"


@dataclass(frozen=True)
class Analysis:
    stemmed: bool
    shingles: bool
    ngrams: bool

    @classmethod
    def of(cls, terms: Collection[str]) -> "Analysis":
        terms = {term.lower() for term in terms}
        return cls(
            stemmed="run" in terms and "xylophon" in terms,
            shingles=any("phon" in term and "run" in term for term in terms),
            # A stemmer that keeps the original makes two terms of a word; only n-grams make more, or lose it.
            ngrams=sum(term in "xylophones" for term in terms) > 2
            or not any("lophon" in term for term in terms),
        )

    def words(self, terms: dict[str, Term]) -> dict[str, Term]:
        """Without the shingles: at each position, the shortest token is the word. No positions, no words."""
        if not self.shingles:
            return terms
        shortest: dict[int, str] = {}
        for term in sorted(terms, key=len, reverse=True):
            shortest |= {token.position: term for token in terms[term].tokens if token.position >= 0}
        words = set(shortest.values())
        # "_" stands for a removed stop word in a shingle.
        return {term: found for term, found in terms.items() if term in words and "_" not in term}
