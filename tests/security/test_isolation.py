"""Nothing learnt under one identity serves another, and no credential is kept."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from tests.security.world import (
    ADMIN,
    MAPPINGS,
    PASSWORD,
    PROFILE,
    SEARCH,
    USERS,
    explain,
    login,
    marks_in,
    search,
)
from tests.support import basic, http, make_index, serve

pytestmark = [pytest.mark.contract, pytest.mark.extended]

VISIBLE = {
    "reader": {"acme", "globex", "initech", "notes"},
    "acme": {"acme", "notes"},
    "globex": {"globex", "notes"},
    "no-notes": {"acme", "globex", "initech"},
}


def page(url, index, headers, start=0):
    """Ids and scores: another user's terms would change them."""
    answer = search(url, index, headers, size=5, **{"from": start}).ok()
    assert answer.headers["Bordex-Status"] == "expanded", answer.headers["Bordex-Reason"]
    return [(hit["_id"], hit["_score"]) for hit in answer.json["hits"]["hits"]]


@pytest.fixture(scope="module")
def alone(secured, index):
    """Each user's first two pages, from a proxy that has served nobody else."""
    pages = {}
    for user in USERS:
        with serve(secured, config=PROFILE) as fresh:
            pages[user] = {start: page(fresh.url, index, login(user), start) for start in (0, 5)}
    assert len({tuple(own[0]) for own in pages.values()}) == len(USERS)
    return pages


def test_a_later_page_does_not_repeat_another_users_decision(proxy, index, alone):
    page(proxy.url, index, ADMIN)
    for user in USERS:
        assert page(proxy.url, index, login(user), 5) == alone[user][5], user
        assert page(proxy.url, index, login(user)) == alone[user][0], user


def test_explanations_hold_only_what_the_user_may_read(proxy, index):
    for user in [*USERS, *reversed(USERS)]:  # each after the others have warmed the caches
        assert marks_in(explain(proxy.url, index, login(user)).ok()) == VISIBLE[user], user


def test_the_engines_own_explanation_shows_no_foreign_term(proxy, index):
    page(proxy.url, index, ADMIN)
    for user in USERS:
        answer = search(proxy.url, index, login(user), explain=True, _source=False).ok()
        assert marks_in(answer) <= VISIBLE[user], user


def test_users_at_the_same_moment(proxy, index, alone):
    turns = [(user, start) for start in (0, 5) for user in USERS] * 8
    with ThreadPoolExecutor(8) as pool:
        pages = list(pool.map(lambda turn: page(proxy.url, index, login(turn[0]), turn[1]), turns))
    assert pages == [alone[user][start] for user, start in turns]


def test_msearch_runs_as_its_caller(proxy, index, alone):
    for user in USERS:
        lines = [{"index": index}, SEARCH | {"size": 5}]
        [answer] = http("POST", f"{proxy.url}/_msearch", lines, headers=login(user)).ok().json["responses"]
        assert [(hit["_id"], hit["_score"]) for hit in answer["hits"]["hits"]] == alone[user][0], user


def test_run_as_is_an_identity_of_its_own(proxy, index, alone):
    page(proxy.url, index, ADMIN)
    headers = ADMIN | {"es-security-runas-user": "acme"}
    assert page(proxy.url, index, headers, 5) == alone["acme"][5]
    assert marks_in(explain(proxy.url, index, headers)) == VISIBLE["acme"]


def test_a_field_hidden_in_one_index_of_two(realm, proxy, index):
    other = make_index(realm.url, [{"text": "aircraft", "notes": "aircraft cabin"}], MAPPINGS, headers=ADMIN)
    realm.put_user("half", whole=[other], **USERS["no-notes"])
    both = f"{index},{other}"
    assert marks_in(search(realm.url, both, login("half"), size=100)) == VISIBLE["no-notes"]
    assert "notes" in marks_in(explain(proxy.url, both, ADMIN))
    assert "notes" not in marks_in(explain(proxy.url, both, login("half")).ok())


def test_withdrawn_documents_stop_giving_terms_at_once(realm, proxy, index):
    realm.put_user("moved")
    assert marks_in(explain(proxy.url, index, login("moved"))) == VISIBLE["reader"]
    realm.put_user("moved", **USERS["acme"])
    assert marks_in(explain(proxy.url, index, login("moved"))) == VISIBLE["acme"]


def test_a_withdrawn_field_stops_giving_terms_at_once(realm, proxy, index):
    def marks():
        return marks_in(explain(proxy.url, index, login("demoted")))

    realm.put_user("demoted")
    assert marks() == VISIBLE["reader"]
    realm.put_user("demoted", **USERS["no-notes"])
    assert marks() == VISIBLE["no-notes"]


def test_no_credential_reaches_redis_logs_or_metrics(realm, proxy, index, broker, worker):
    realm.put_user("newcomer")
    callers = [login("newcomer") | {"Cookie": "session=cookie-4711"}, basic("newcomer", "wrong-4711")]
    client = Redis.from_url(broker, encoding_errors="replace")
    with client.monitor() as monitor:
        for headers in callers:
            search(proxy.url, index, headers)
            search(proxy.url, index, headers, **{"from": 10})
            explain(proxy.url, index, headers)
        client.echo("the-end")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO the-end"))
    assert any(command.upper().startswith("LPUSH") for command in commands), "the workers were not asked"

    metrics = http("GET", f"{proxy.admin}/metrics").ok().text
    kept = "\n".join([*commands, metrics, proxy.log.read_text(), worker.log.read_text()])
    tokens = [headers["Authorization"].split()[1] for headers in [*callers, ADMIN]]
    for secret in [PASSWORD, "cookie-4711", "wrong-4711", *tokens]:
        assert secret not in kept
