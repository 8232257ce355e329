"""Documents that BM25 can't tell apart and a sentence model can, and ways to search them."""

from bordex.stack import wait_for
from tests.support import http

PROFILE = '[profiles."test-*"]\nfields = ["title", "text"]\n'
WORDS = "jaguar habitat"
CATS = [
    "The jaguar hunts deer and tapirs in the rainforest, where this spotted predator stalks its prey.",
    "A jaguar is a big wild cat of the Amazon jungle, and the predator swims in rivers after prey.",
    "Logging shrinks the rainforest range of the jaguar, an endangered predator of the jungle.",
]
CARS = [
    "The Jaguar sedan has a turbo engine, and the dealer sells this Jaguar with leather seats.",
    "A used Jaguar coupe needs engine repairs, says the Jaguar dealer, and a new gearbox.",
    "Jaguar recalls a sedan over its gearbox, and each Jaguar dealer checks the engine.",
]
_OTHERS = ["Bread needs flour, water and yeast.", "The choir sang a hymn.", "Interest rates rose again."] * 4


def documents(mark=""):
    """A mark makes their content new to Redis."""
    groups = {"cat": CATS, "car": CARS, "other": _OTHERS}
    return [
        {"_id": f"{kind}{number}", "title": f"Note {mark}", "text": text}
        for kind, texts in groups.items()
        for number, text in enumerate(texts)
    ]


def query(words=WORDS, field="text"):
    return {"query": {"match": {field: words}}}


def search(proxy, index, body=None, **headers):
    return http("POST", f"{proxy.url}/{index}/_search", body or query(), headers=headers).ok()


def explain(proxy, index, body=None, **headers):
    return http("POST", f"{proxy.url}/{index}/_bordex/explain", body or query(), headers=headers).ok().json


def similarities(explanation):
    return {item["_id"]: item["similarity"] for item in explanation["feedback"]}


def embedded(proxy, index, body=None, **headers):
    """The explanation, once the workers have done their part."""
    wait_for(lambda: explain(proxy, index, body, **headers)["method"] == "semantic", "the embeddings")
    return explain(proxy, index, body, **headers)


def outcome(response):
    return tuple(response.headers[f"Bordex-{name}"] for name in ("Status", "Arm", "Reason"))


def ranking(response):
    return [(hit["_id"], hit["_score"]) for hit in response.json["hits"]["hits"]]
