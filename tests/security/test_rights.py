"""Bordex has no more rights than its caller."""

import json

import pytest

from tests.security.world import ADMIN, PASSWORD, explain, login, marks_in, search
from tests.support import basic, bordex, http, unique_name

pytestmark = [pytest.mark.contract, pytest.mark.extended]


def test_the_read_privilege_is_enough(secured, proxy, index):
    assert http("GET", f"{secured}/{index}/_mapping", headers=login("reader")).status == 403
    answer = search(proxy.url, index, login("reader"))
    assert answer.headers["Bordex-Status"] == "expanded", answer.headers["Bordex-Reason"]
    assert answer.ids == search(proxy.url, index, ADMIN).ids
    assert answer.ids != search(secured, index, login("reader")).ids


@pytest.mark.parametrize("headers", [basic("reader", "wrong"), {}], ids=["wrong password", "no credentials"])
@pytest.mark.parametrize("start", [0, 10])
def test_a_stranger_gets_the_clusters_own_401(secured, proxy, index, headers, start):
    search(proxy.url, index, login("reader")).ok()
    direct, relayed = (search(url, index, headers, **{"from": start}) for url in (secured, proxy.url))
    assert (relayed.status, relayed.body) == (401, direct.body)
    assert relayed.headers.get_all("WWW-Authenticate") == direct.headers.get_all("WWW-Authenticate")


def test_a_stranger_gets_no_explanation(proxy, index):
    assert marks_in(explain(proxy.url, index, login("reader")))
    for headers in ({}, basic("reader", "wrong")):
        answer = explain(proxy.url, index, headers)
        assert (answer.status, marks_in(answer)) == (401, set())


def test_a_user_of_other_indices_gets_the_clusters_own_403(realm, secured, proxy, index):
    realm.put_user("outsider", names=["elsewhere"])
    search(proxy.url, index, ADMIN).ok()
    direct, relayed = (search(url, index, login("outsider")) for url in (secured, proxy.url))
    assert (relayed.status, relayed.body) == (403, direct.body)
    assert not marks_in(explain(proxy.url, index, login("outsider")))


def test_a_reader_cannot_write(proxy, index):
    assert http("PUT", f"{proxy.url}/{index}/_doc/new", {"text": "a"}, headers=login("reader")).status == 403


def test_load_logs_in_with_the_settings(secured, tmp_path):
    file = tmp_path / "corpus.jsonl"
    file.write_text(json.dumps({"_id": "1", "text": "wing"}))
    arguments = [
        "load",
        "--upstream",
        secured,
        "--index",
        unique_name(secured, ADMIN),
        "--analyzer",
        "standard",
        file,
    ]
    for user, password, code, message in [
        ("elastic", "not-the-password", 2, "401"),
        ("reader", PASSWORD, 2, "403"),
        ("elastic", PASSWORD, 0, "Loaded 1 "),
    ]:
        result = bordex(*arguments, env={"BORDEX_USERNAME": user, "BORDEX_PASSWORD": password})
        output = result.stdout + result.stderr
        assert (result.returncode, message in output, password in output) == (code, True, False), output
