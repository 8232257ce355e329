"""`bordex check FILE`: every form of captured searches gives the same account."""

import json

import pytest

from bordex.checks.captures import Unread, read_captures
from bordex.checks.run import run_checks
from middleware.dsl import Search
from middleware.settings import Settings, UserError
from tests.support import bordex

MATCH = {"query": {"match": {"text": "wheat harvest"}}}
BODIES = [MATCH, MATCH | {"from": 10}, MATCH | {"sort": ["year"]}, {"query": {"match": {"text": "zzzz"}}}]


def slow_log_7(index, body, phase):
    entry = {"type": "index_search_slowlog", "component": f"i.s.s.{phase}", "message": f"[{index}][0]"}
    return entry | {"took_millis": "3", "source": json.dumps(body)}


def slow_log_8(index, body, phase):
    return {
        "log.logger": f"index.search.slowlog.{phase}",
        "elasticsearch.slowlog.message": f"[{index}][0]",
        "elasticsearch.slowlog.source": json.dumps(json.dumps(body))[1:-1],
    }


FORMS = {
    "bodies": lambda index, body: [body],
    "index": lambda index, body: [{"index": index, "body": body}],
    "path": lambda index, body: [{"path": f"/{index}/_search?size=5", "body": json.dumps(body)}],
    "url and a write": lambda index, body: [
        {"url": f"http://search.example/{index}/_search", "method": "get", "body": body},
        {"path": f"/{index}/_doc/_search", "body": body},
    ],
    "msearch": lambda index, body: [{"index": [index]}, body],
    "msearch with empty headers": lambda index, body: [{}, body],
    "msearch request": lambda index, body: [{"path": f"/{index}/_msearch", "body": [{}, body]}],
    "slow log": lambda index, body: [slow_log_7(index, body, phase) for phase in ("query", "fetch")],
    "slow log 8": lambda index, body: [slow_log_8(index, body, phase) for phase in ("query", "fetch")],
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "searches.jsonl"


async def account(engine, file, *indices):
    settings = Settings.model_validate(
        {"upstream": engine, "profiles": {i: {"fields": ["text"]} for i in indices}}
    )
    return [f for f in await run_checks(settings, None, None, file) if f.subject == "captured searches"]


@pytest.mark.parametrize("form", FORMS)
async def test_forms(engine, articles, file, form):
    lines = [json.dumps(record) for body in BODIES for record in FORMS[form](articles, body)]
    file.write_text("\ufeff" + "\r\n\r\n".join(lines))
    [finding] = await account(engine, file, articles)
    assert finding.text.startswith("2 of 4 searches (50.0%)")
    assert [line.split()[2] for line in finding.lines] == ["no_hits:", "not_ranked:"]


def test_the_command_names_lines_that_it_cannot_read(engine, articles):
    lines = [
        json.dumps(MATCH),
        "{cut",
        json.dumps({"index": "elsewhere", "body": MATCH}),
        '{"query": "wheat"}',
    ]
    result = bordex(
        "check", "--upstream", engine, "--expand", f"{articles}:text", "-", input="\n".join(lines)
    )
    assert result.returncode == 0, result.stderr
    for words in ("1 of 2 searches", "not_enrolled", "2 of the lines could not be read", "line 2:"):
        assert words in result.stdout


async def test_past_the_limit_only_the_form_is_judged(engine, articles, file, monkeypatch):
    monkeypatch.setattr("bordex.checks.coverage.MAX_EXPANDED", 1)
    file.write_text("\n".join(map(json.dumps, [BODIES[3]] * 3)))
    finding, note = await account(engine, file, articles)
    assert finding.text.startswith("2 of 3")
    assert "1 were really expanded" in note.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no search"),
        (json.dumps([MATCH]), "jq -c"),
        (json.dumps(MATCH, indent=1), "jq -c"),
        ("[2027-01-04][WARN ][i.s.s.query] [a][0] took[3ms], source[{}]", "give the .json file"),
        (json.dumps(MATCH), "--index"),
    ],
)
async def test_a_file_that_cannot_be_used_says_why(engine, articles, file, text, words):
    file.write_text(text)
    with pytest.raises(UserError, match=words):
        await account(engine, file, articles, "another")


def test_url_parameters_and_odd_records(file):
    file.write_text('{"path": "/a/_count?q=red+wine", "params": {"df": "t"}}\n{"path": 3}\n{"index": "a"}')
    search, *unread = read_captures(file)
    assert search == Search("a", {"q": "red wine", "df": "t"}, {}, counting=True)
    assert [(type(record), record.line) for record in unread] == [(Unread, 2), (Unread, 3)]
