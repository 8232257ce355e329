"""Short ways to search and to read a decision."""

import re
import time

from tests.support import http


def match(words, field="text", **rest):
    return {"query": {"match": {field: words}}, **rest}


def search(server, index, body, **options):
    return http("POST", f"{getattr(server, 'url', server)}/{index}/_search", body, **options)


def explain(proxy, index, body, **options):
    return http("POST", f"{proxy.url}/{index}/_bordex/explain", body, **options).ok().json


def terms(explanation):
    return {term["term"]: term["weight"] for term in explanation["terms"]}


def verdict(response):
    return response.headers["Bordex-Status"], response.headers["Bordex-Reason"]


def scorer(response):
    return response.headers["Server-Timing"].rpartition("desc=")[2]


def scored(response):
    return [(hit["_id"], hit["_score"]) for hit in response.ok().json["hits"]["hits"]]


def metric(proxy, name, **labels):
    """The sum of the samples that have these labels."""
    samples = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", http("GET", f"{proxy.admin}/metrics").ok().text, re.M)
    return sum(float(value) for own, value in samples if all(f'{k}="{v}"' in own for k, v in labels.items()))


def eventually(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.05)
    return result


EXPANDED = ("expanded", None)
