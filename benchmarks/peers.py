"""Relevance feedback as it can be done with the engine alone: two requests, no proxy.

Each peer builds `first(field, text)`, and from its answer `second(field, text, answer)`. The defaults are the
settings that `python -m benchmarks.relevance --section peers` chooses.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

Json = dict[str, Any]


def plain(field: str, text: str) -> Json:
    return {"match": {field: text}}


@dataclass(frozen=True)
class SignificantText:
    """The aggregation on the top hits, then the query with its terms, weighted by their significance."""

    documents: int = 10
    terms: int = 30
    weight: float = 0.25
    """The terms' boosts sum to this for each word of the query."""
    heuristic: str = "mutual_information"
    source_fields: tuple[str, ...] = ("title", "text")
    """Where `_source` has the field's text, which the aggregation analyses again."""

    GRID: ClassVar[dict[str, tuple[Any, ...]]] = {
        "heuristic": ("jlh", "chi_square", "mutual_information"),
        "weight": (0.1, 0.25, 0.5, 1.0),
        "documents": (3, 5, 10, 15, 30),
        "terms": (10, 30, 60),
    }

    def first(self, field: str, text: str) -> Json:
        significant = {
            "field": field,
            "source_fields": list(self.source_fields),
            "size": self.terms,
            "min_doc_count": 2,
            self.heuristic: {},
        }
        sample = {
            "sampler": {"shard_size": self.documents},
            "aggs": {"terms": {"significant_text": significant}},
        }
        return {"size": 0, "track_total_hits": False, "query": plain(field, text), "aggs": {"top": sample}}

    def second(self, field: str, text: str, answer: Json) -> Json:
        buckets = answer["aggregations"]["top"].get("terms", {}).get("buckets", [])
        scale = self.weight * len(text.split()) / (sum(bucket["score"] for bucket in buckets) or 1)
        added = [{"term": {field: {"value": b["key"], "boost": scale * b["score"]}}} for b in buckets]
        return {"query": {"bool": {"should": [plain(field, text), *added]}}}


@dataclass(frozen=True)
class MoreLikeThis:
    """A first pass, then the query with `more_like_this` on its top hits."""

    documents: int = 15
    terms: int = 60
    weight: float = 0.25
    """The clause's boost is this for each word of the query, shared among the terms."""
    min_term_freq: int = 1
    boost_terms: int = 1

    GRID: ClassVar[dict[str, tuple[Any, ...]]] = {
        "weight": (0.1, 0.25, 0.5, 1.0),
        "documents": (3, 5, 10, 15, 30),
        "terms": (10, 30, 60, 120),
        "min_term_freq": (1, 2),
        "boost_terms": (0, 1),
    }

    def first(self, field: str, text: str) -> Json:
        return {
            "size": self.documents,
            "_source": False,
            "track_total_hits": False,
            "query": plain(field, text),
        }

    def second(self, field: str, text: str, answer: Json) -> Json:
        liked = [{"_index": hit["_index"], "_id": hit["_id"]} for hit in answer["hits"]["hits"]]
        like = {
            "fields": [field],
            "like": liked,
            "include": True,
            "max_query_terms": self.terms,
            "min_term_freq": self.min_term_freq,
            "min_doc_freq": 2,
            "minimum_should_match": 1,
            "boost_terms": self.boost_terms,
            "boost": self.weight * len(text.split()) / self.terms,
        }
        return {
            "query": {
                "bool": {"should": [plain(field, text), *([{"more_like_this": like}] if liked else [])]}
            }
        }


Peer = SignificantText | MoreLikeThis
PEERS: dict[str, Peer] = {"significant_text": SignificantText(), "more_like_this": MoreLikeThis()}
