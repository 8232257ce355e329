"""One index, reached both directly and through a proxy."""

from dataclasses import dataclass

from tests.support import corpus, http
from tests.support.indices import default_mappings

ALL = 500  # a size that returns every match


def documents():
    docs = corpus(180)
    for number, doc in enumerate(docs):
        sentences = doc["text"].split(". ")
        notes = [
            {"body": ". ".join(sentences[half::2]), "approved": (number // 6 + half) % 3 > 0}
            for half in (0, 1)
        ]
        doc |= {"number": number, "notes": notes}
    return docs


def mappings(engine):
    fields = default_mappings(engine)["properties"]
    body = {"type": "text", "analyzer": fields["text"]["analyzer"]}
    notes = {"type": "nested", "properties": {"body": body, "approved": {"type": "boolean"}}}
    return {"properties": fields | {"number": {"type": "integer"}, "notes": notes}}


def verdict(response):
    """`expanded`, or the reason why not."""
    status = response.headers["Bordex-Status"]
    return status if status == "expanded" else response.headers["Bordex-Reason"]


def hits(response):
    return response.ok().json["hits"]["hits"]


def total(response):
    return response.ok().json["hits"]["total"]["value"]


def scores(response):
    return {hit["_id"]: hit["_score"] for hit in hits(response)}


def timeless(response):
    return response.status, {key: value for key, value in response.json.items() if key != "took"}


@dataclass
class Site:
    engine: str
    proxy: str
    index: str
    matching: str

    @property
    def widens(self):
        return self.matching == "widen"

    def direct(self, body, endpoint="_search", **params):
        return http("POST", f"{self.engine}/{self.index}/{endpoint}", body, params=params)

    def proxied(self, body, endpoint="_search", **params):
        return http("POST", f"{self.proxy}/{self.index}/{endpoint}", body, params=params)

    def expanded(self, body, endpoint="_search", **params):
        response = self.proxied(body, endpoint, **params).ok()
        assert verdict(response) == "expanded", verdict(response)
        return response

    def matches(self, query):
        return set(self.direct({"query": query, "size": ALL, "_source": False}).ids)
