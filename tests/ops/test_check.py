"""`bordex check` on real indices, each with the fault that it should name."""

import json
import shlex
import tomllib

import pytest

from bordex import stack
from bordex.checks.run import run_checks
from bordex.checks.samples import is_named_as_look_up, is_prose
from middleware.settings import Settings
from tests.support import bordex, corpus, make_index

STORED = {"type": "text", "term_vector": "yes"}
GERMAN = "Flugzeug Flügel Landebahn Triebwerk fliegen Reisende Flughafen Wetter Besatzung Gepäck".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def zoo(engine):
    properties = {
        "title": STORED | {"copy_to": ["all", "mixed"]},
        "text": {"type": "text", "copy_to": "all"},
        "all": {"type": "text"},
        "mixed": STORED,
        "also": {"type": "alias", "path": "text"},
        "unsourced": {"type": "text"},
        "german": STORED,
        "tenant": {"type": "keyword"},
        "ownerEmail": {"type": "text", "copy_to": "mixed"},
        "code": {"type": "text"},
        "notes": {
            "type": "nested",
            "properties": {"stored": STORED | {"fields": {"plain": {"type": "text"}}}},
        },
    }
    documents = [
        {
            **{key: doc[key] for key in ("title", "text", "tenant")},
            "unsourced": doc["text"],
            "german": " ".join(GERMAN[n % 5 :]) + f" {n}",
            "ownerEmail": f"user{n}@example.com",
            "code": f"AB-{n} X{n} 77",
            "notes": [{"stored": doc["text"]}],
        }
        for n, doc in enumerate(corpus(60))
    ]
    mappings = {"_source": {"excludes": ["unsourced"]}, "properties": properties}
    return make_index(engine, documents, mappings, {"index.query.default_field": ["title", "text"]}, shards=2)


async def check(engine, profiles, **more):
    settings = Settings.model_validate({"upstream": engine, "profiles": profiles, **more})
    return await run_checks(settings, None, None, None)


def said(findings, level):
    return "\n".join(f"{f.subject}: {f.text} {f.fix}" for f in findings if f.level == level)


def test_a_sound_configuration_passes(engine, articles, broker, worker):
    result = bordex("check", "--upstream", engine, "--expand", f"{articles}:title,text", "--broker", broker)
    assert result.returncode == 0, result.stdout + result.stderr
    for words in (
        "English; vectors stored",
        "the cluster ran the rewrite",
        "rsv correctly",
        "0 problems, 0 warn",
    ):
        assert words in result.stdout


@pytest.mark.parametrize(
    ("setting", "words"),
    [('admin = "0.0.0.0:9281"', "set admin_token"), ("tls_cert = '{file}'\ntls_key = '{file}'", "PEM pair")],
)
def test_settings_that_serve_refuses_are_a_problem(engine, articles, tmp_path, setting, words):
    file = tmp_path / "bordex.toml"
    file.write_text(setting.format(file=file))
    for command in ("check", "serve"):
        result = bordex(command, "--upstream", engine, "--expand", f"{articles}:text", "--config", str(file))
        assert result.returncode != 0 and words in result.stdout + result.stderr


@pytest.mark.contract
@pytest.mark.parametrize(
    ("field", "level", "words"),
    [
        ("text", "note", '"term_vector": "yes"'),
        ("titel", "problem", "The nearest text field is title"),
        ("tenant", "problem", "its type is keyword"),
        ("all", "problem", "copy_to target"),
        ("also", "problem", "Enrol text"),
        ("unsourced", "problem", "left out of _source"),
        ("notes.stored", "ok", "the cluster ran the rewrite"),
        ("notes.stored.plain", "ok", "the cluster ran the rewrite"),
        ("mixed", "ok", "the cluster ran the rewrite"),
        ("german", "ok", "not English"),
        ("ownerEmail", "warning", "look-ups"),
    ],
)
async def test_each_kind_of_field(engine, zoo, field, level, words):
    findings = await check(engine, {zoo: {"fields": [field]}})
    assert words in said(findings, level)
    assert bool(said(findings, "problem")) == (level == "problem")


@pytest.mark.contract
async def test_the_settings_that_it_prints_cure_the_findings(engine, zoo):
    findings = await check(engine, {zoo: {"fields": ["all"]}})
    profile = {"fields": ["all"]}
    for finding in findings:
        profile |= tomllib.loads("\n".join(finding.lines))["profiles"][zoo] if finding.lines else {}
    assert (profile["text_from"], profile["default_fields"]) == (
        {"all": ["text", "title"]},
        ["title", "text"],
    )
    cured = await check(engine, {zoo: profile})
    assert said(cured, "problem") == said(cured, "warning") == ""
    assert "the cluster ran the rewrite" in said(cured, "ok")


@pytest.mark.needs("analysis-common")
async def test_ngrams_are_a_problem_and_shingles_are_not(engine):
    analyzers = {
        name: {"tokenizer": "standard", "filter": ["lowercase", name]} for name in ("shingle", "ngram")
    }
    fields = {name: {"type": "text", "analyzer": name} for name in analyzers}
    mappings = {"properties": {"text": {"type": "text", "fields": fields}}}
    index = make_index(engine, corpus(30), mappings, {"analysis": {"analyzer": analyzers}})
    findings = await check(engine, {index: {"fields": ["text.shingle", "text.ngram"]}})
    assert "text.shingle: text; shingles" in said(findings, "ok")
    assert "text.ngram: its analyzer makes n-grams" in said(findings, "problem")


async def test_missing_and_empty_indices(engine):
    empty, profile = make_index(engine, []), {"fields": ["text"]}
    findings = await check(engine, {empty: profile, f"{empty}-gone": profile, f"{empty}-gone*": profile})
    assert "no document" in said(findings, "warning")
    assert "no such index" in said(findings, "problem")
    assert "matches no index" in said(findings, "problem")


@pytest.mark.contract
def test_the_proposal_holds_prose_only_and_passes_the_check(engine, zoo, tmp_path):
    result = bordex("check", "--upstream", engine, "--index", f"{zoo}*", "--json")
    assert result.returncode == 1
    [(_, flags, *lines)] = [finding["lines"] for finding in json.loads(result.stdout) if finding["lines"]]
    assert shlex.split(flags) == ["--expand", f"{zoo}:german,notes.stored,notes.stored.plain,text,title"]
    (tmp_path / "bordex.toml").write_text("\n".join(lines))
    again = bordex("check", "--upstream", engine, cwd=tmp_path)
    assert again.returncode == 0, again.stdout
    assert f"{zoo}:all: text" in again.stdout
    assert "0 problems, 0 warnings" in again.stdout


def test_look_ups_and_prose_are_told_apart():
    assert all(map(is_named_as_look_up, ["email", "ownerEmail", "tenant.name", "user_id", "author_name"]))
    assert not any(map(is_named_as_look_up, ["title", "user_review", "product.name", "paid", "body.text"]))
    assert is_prose(["Red running shoes, size 9", "Blue suede boots"])
    assert is_prose(["東京の天気は晴れです", "大阪は雨が降っています"])
    assert not is_prose(["Acme Trading Company"] * 5)
    assert not is_prose(["a@example.com b@example.com c@example.com"])


async def test_a_dead_address_is_named_and_the_rest_goes_on(engine, articles):
    dead = f"http://127.0.0.1:{stack.free_port()}"
    findings = await check([dead, engine], {articles: {"fields": ["text"]}})
    assert f"can't connect to the cluster at {dead}" in said(findings, "problem")
    assert "the cluster ran the rewrite" in said(findings, "ok")


async def test_redis_policy_password_and_absent_workers(engine, articles, monkeypatch):
    monkeypatch.setattr("bordex.checks.broker.SECONDS_TO_ANSWER", 2)
    profiles = {articles: {"fields": ["text"]}}
    with stack.redis("--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru") as redis:
        findings = await check(engine, profiles, broker=redis.url)
        refused = await check(engine, profiles, broker=redis.url.replace("//", "//nobody:hunter2@"))
    assert "volatile-lru" in said(findings, "warning")
    assert "appendonly yes" in said(findings, "note")
    assert "bordex worker" in said(findings, "problem")
    assert "credentials" in said(refused, "problem")
    assert "hunter2" not in repr(refused)
    assert "Start Redis" in said(await check(engine, profiles, broker=redis.url), "problem")
