"""Random search requests, each with a bound on what a widened form of it may match."""

import random

from tests.support import TOPICS

EVERYTHING = {"match_all": {}}


class Generator:
    """Each query comes with its *bound*: a copy in which every scoring OR clause matches everything.

    Whatever the bound leaves out, a filter or a required clause excludes.
    """

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.words = " ".join(self.rng.sample(self.rng.choice(list(TOPICS.values()))[:6], 2))
        self.inner_hits = 0

    def chance(self, probability):
        return self.rng.random() < probability

    def request(self):
        query, bound = self.query(self.rng.randint(0, 3))
        body = {"query": query, "size": 500, "_source": False}
        extras = {
            "post_filter": self.condition(),
            "sort": self.rng.choice([["_score", "year"], {"year": "desc"}]),
            "highlight": {"fields": {"title": {}}},
            "aggs": {"tenants": {"terms": {"field": "tenant"}}},
        }
        body |= {key: value for key, value in extras.items() if self.chance(0.15)}
        if self.chance(0.08):
            body |= self.rng.choice([{"min_score": 1}, {"size": -2}, {"unknown": 1}, {"sort": "title"}])
        return body, bound

    def condition(self):
        return self.rng.choice(
            [
                {"term": {"tenant": self.rng.choice(["acme", "globex"])}},
                {"range": {"year": {"gte": self.rng.randint(2016, 2022)}}},
                {"match": {"tenant": "initech"}},
                {"constant_score": {"filter": {"match": {"text": "report"}}}},
            ]
        )

    def query(self, depth):
        if depth == 0:
            return self.text()
        return self.rng.choice([self.bool, self.bool, self.bool, self.dis_max, self.scored])(depth - 1)

    def child(self, depth):
        if self.chance(0.25):
            return (self.condition(),) * 2
        return self.query(self.rng.randint(0, depth))

    def bool(self, depth):
        body, bound = {}, {}
        for role in self.rng.choice([["must"], ["should"], ["should"], ["must", "should"]]):
            count = self.rng.choice([1, 1, 1, 2] if role == "must" else [1, 2, 3])
            queries, bounds = zip(*(self.child(depth) for _ in range(count)), strict=True)
            body[role] = queries[0] if count == 1 and self.chance(0.5) else list(queries)
            bound[role] = list(bounds)
        shared = {role: self.condition() for role in ("filter", "must_not") if self.chance(0.3)}
        if "should" in body and self.chance(0.4):
            shared["minimum_should_match"] = self.rng.choice([0, 1, 1, "1", 2, "50%", -1])
        if self.chance(0.2):
            shared["boost"] = 2
        return {"bool": body | shared}, {"bool": bound | shared}

    def dis_max(self, depth):
        queries, bounds = zip(self.query(depth), self.child(depth), strict=True)
        return {"dis_max": {"queries": list(queries), "tie_breaker": 0.3}}, {"bool": {"should": list(bounds)}}

    def scored(self, depth):
        query, bound = self.query(depth)
        if self.chance(0.5):
            return {
                "boosting": {"positive": query, "negative": self.condition(), "negative_boost": 0.5}
            }, bound
        return {
            "function_score": {"query": query, "functions": [{"filter": self.condition(), "weight": 3}]}
        }, bound

    def text(self):
        words = self.words.title() if self.chance(0.2) else self.words
        field = self.rng.choice(["title", "text"])
        fields = self.rng.choice([["title^2", "text"], ["t*xt"], ["text", "topic"]])
        loose = [
            {"match": {field: words}},
            {"match": {field: {"query": words, "operator": "OR", "boost": "3", "_name": "words"}}},
            {"match": {field: {"query": words, "fuzziness": 1}}},
            {"multi_match": {"query": words, "fields": fields, "type": "most_fields"}},
            {"query_string": {"query": f"({words})", "fields": fields}},
            {"simple_query_string": {"query": words, "fields": fields}},
        ]
        strict = [
            {"match": {field: {"query": words, "operator": "and"}}},
            {"match": {field: {"query": words, "minimum_should_match": 2}}},
            {"match_phrase": {field: {"query": words, "slop": 5}}},
            {"match_phrase_prefix": {field: words}},
            {"query_string": {"query": words.replace(" ", " AND "), "fields": fields}},
            {"query_string": {"query": words.replace(" ", " -"), "fields": fields}},
            {"match": {"topic": words}},
        ]
        if self.chance(0.08):
            return self.nested(words)
        if self.chance(0.02):
            return ({"match": {field: {"query": words, "operator": "sometimes"}}},) * 2
        return (self.rng.choice(loose), EVERYTHING) if self.chance(0.65) else (self.rng.choice(strict),) * 2

    def nested(self, words):
        self.inner_hits += 1
        approved = {"term": {"notes.approved": True}}
        inner = {"bool": {"must": {"match": {"notes.body": words}}, "filter": approved}}
        query = {
            "nested": {
                "path": "notes",
                "query": inner,
                "inner_hits": {"name": f"n{self.inner_hits}", "size": 0},
            }
        }
        return query, {"nested": {"path": "notes", "query": approved}}
