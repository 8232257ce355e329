"""/batches on a real proxy's admin port."""

import gzip
import json

import pytest

from bordex.stack import wait_for
from tests.batch.helpers import TEXTS
from tests.support import basic, http, serve

TOKEN = {"Bordex-Token": "a-token-for-tests"}


@pytest.fixture(scope="module")
def proxy(engine, articles, redis, batch_worker):
    env = {"BORDEX_ADMIN_TOKEN": TOKEN["Bordex-Token"]}
    with serve(engine, "--expand", f"{articles}:text", "--broker", redis.url, env=env) as proxy:
        yield proxy


def finished(proxy, body, headers=TOKEN, **params):
    response = http("POST", f"{proxy.admin}/batches", body, headers=headers, params=params).ok()
    assert response.status == 202
    url = proxy.admin + response.headers["Location"]
    wait_for(lambda: http("GET", url, headers=TOKEN).ok().json["state"] == "done", "the job")
    return url


def test_a_job_from_upload_to_deletion(proxy, expected):
    url = finished(proxy, gzip.compress("\n".join(TEXTS).encode()))
    assert http("GET", f"{url}/results", headers=TOKEN).ok().body == expected
    assert http("GET", f"{url}/results?format=csv", headers=TOKEN).text.count("\r\n") == 1 + len(TEXTS)
    assert url[-16:] in [
        job["id"] for job in http("GET", f"{proxy.admin}/batches", headers=TOKEN).json["jobs"]
    ]
    assert http("GET", f"{url}/results").status == 401
    assert http("GET", f"{url}/results", headers=TOKEN | basic("someone", "else")).status == 404
    assert http("GET", f"{url}/results?format=trec", headers=TOKEN).status == 400
    http("DELETE", url, headers=TOKEN).ok()
    assert http("GET", url, headers=TOKEN).status == 404


@pytest.mark.parametrize("method", ["bordex", "rm3"])
def test_each_line_is_what_the_proxy_gives(proxy, articles, method):
    def body(text):
        words = {"match": {"text": text}}
        return {"query": {"bool": {"must": words, "filter": {"term": {"tenant": "acme"}}}}, "size": 3}

    upload = "query,id\n" + "".join(f"{text},q{place}\n" for place, text in enumerate(TEXTS[:12]))
    template = json.dumps(body("{{query}}"))
    url = finished(proxy, upload, TOKEN | {"Content-Type": "text/csv"}, template=template, method=method)
    lines = [json.loads(line) for line in http("GET", f"{url}/results", headers=TOKEN).body.splitlines()]
    assert [line["query"] for line in lines] == TEXTS[:12]
    for line in lines:
        explain = f"{proxy.url}/{articles}/_bordex/explain"
        live = http("POST", explain, body(line["query"]), headers={"Bordex-Method": method}).ok().json
        assert line["terms"] == [
            {key: term[key] for key in ("term", "field", "weight")} for term in live["terms"]
        ]
        assert (line["status"], line["dsl"]) == (live["status"], live["dsl"])
    http("DELETE", url, headers=TOKEN).ok()


def test_cancel_and_resume(proxy):
    job = http("POST", f"{proxy.admin}/batches?rate=1", "\n".join(TEXTS), headers=TOKEN).ok().json
    url = f"{proxy.admin}/batches/{job['id']}"
    assert http("POST", f"{url}/cancel", headers=TOKEN).json["state"] == "cancelled"
    assert http("GET", f"{url}/results", headers=TOKEN).status == 409
    assert http("POST", f"{url}/resume", headers=TOKEN).json["state"] == "running"
    http("DELETE", url, headers=TOKEN).ok()


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"rate": "nan"}, "?rate"),
        ({"upstream": "elsewhere"}, "?upstream"),
        ({"index": "test-other"}, "not_enrolled"),
        ({"template": "{}"}, "{{query}}"),
        ({"input_format": "csv"}, "the upload has no column"),
    ],
)
def test_a_bad_request_names_its_cause(proxy, params, cause):
    response = http("POST", f"{proxy.admin}/batches", "wing", headers=TOKEN, params=params)
    assert response.status == 400
    assert cause in response.json["error"]["reason"]


def test_it_is_off_without_a_token(engine, articles, redis):
    with serve(engine, "--expand", f"{articles}:text", "--broker", redis.url) as proxy:
        assert http("GET", f"{proxy.admin}/batches").status == 403
        assert http("POST", f"{proxy.admin}/batches", "wing").status == 403
