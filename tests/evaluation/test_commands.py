import json
import re
import sys

import ir_measures
import pytest
from playwright.sync_api import sync_playwright

from bordex.evaluation import require_extra
from middleware.settings import UserError, load
from tests.support import bordex, http, make_index

HOSTILE = "wheat <img src=x onerror=alert(1)> </title><script>alert(2)</script> [red]\x1b[2J"


@pytest.fixture(scope="module")
def command(engine, articles):
    def command(name, *arguments):
        return bordex(name, "--upstream", engine, "--expand", f"{articles}:text", *map(str, arguments))

    return command


@pytest.fixture(scope="module")
def evaluated(command, engine, articles, sheet, rows, tmp_path_factory):
    # Only BM25's first hit is relevant to the hostile query, so expansion can only lose on it.
    top = http("POST", f"{engine}/{articles}/_search", {"query": {"match": {"text": HOSTILE}}}).ids[0]
    odd = [(HOSTILE, top, 1), rows[0], ("wing", f"gone {HOSTILE}", 1), ("unrated", "", ""), ("dull", "d1", 0)]
    out = tmp_path_factory.mktemp("eval")
    flags = ["--method", "bordex", "--method", "kld", "--matching", "widen", "--timed", "3", "--out", out]
    done = command("eval", sheet(rows + odd), *flags)
    assert done.returncode == 0, done.stderr
    return done, out, json.loads((out / "results.json").read_text())


@pytest.mark.contract
def test_eval_finds_the_gain(evaluated):
    done, _, results = evaluated
    off, default = results["methods"]["off"], results["methods"]["bordex"]
    assert (results["queries"], list(results["methods"])) == (13, ["off", "bordex", "kld"])
    assert default["metrics"]["MAP"] > off["metrics"]["MAP"] + 0.1
    assert default["helped"] > 0.8
    assert default["latency_ms"]["searches"] == 3
    assert len(default["queries"]["wing"]["terms"]) > 5
    assert re.search(rf"bordex +{default['metrics']['MAP']:.3f} +\+", done.stdout)


def test_whatever_is_left_out_is_named_as_plain_text(evaluated):
    done, _, results = evaluated
    assert results["notes"] == {
        "Duplicate judgments, counted once": ["aircraft: d0"],
        "Queries with no judgment, left out": ["unrated"],
        "Judged documents that the index lacks, left out": [f"gone {HOSTILE}"],
        "Queries with no relevant document in the index, left out": ["dull"],
    }
    assert "[red]\\x1b[2J" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_a_run_file_gives_the_same_figures_elsewhere(evaluated, rows):
    _, out, results = evaluated
    qrels = [ir_measures.Qrel(*row) for row in rows]
    run = list(ir_measures.read_trec_run(str(out / "bordex.run")))
    theirs = {metric.query_id: metric.value for metric in ir_measures.iter_calc([ir_measures.AP], qrels, run)}
    ours = results["methods"]["bordex"]["queries"]
    assert theirs == pytest.approx({query: ours[query]["MAP"] for query, _, _ in rows})


def test_the_report_in_a_browser(evaluated, chromium):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((evaluated[1] / "report.html").as_uri())
        assert len(requests) == 1
        assert page.locator("script, img").count() == 0
        assert page.locator("polyline").count() == 3
        assert page.locator("rect").count() == 2 * 13
        worst = page.locator("table.worst tr", has_text="<script>alert(2)</script>").first
        assert worst.locator(".term").count() > 5
        page.set_viewport_size({"width": 380, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_earlier_results_are_not_overwritten(evaluated, command, sheet, rows):
    before = (evaluated[1] / "report.html").read_bytes()
    done = command("eval", sheet(rows), "--out", evaluated[1])
    assert (done.returncode, "--force" in done.stderr) == (2, True)
    assert (evaluated[1] / "report.html").read_bytes() == before


def test_rank_eval_agrees_with_the_engine_s_order_and_a_failure_is_not_scored(
    command, engine, articles, tmp_path
):
    search = {"query": {"match": {"text": "wheat"}}}
    third = http("POST", f"{engine}/{articles}/_search", search).ids[2]
    bodies = {
        "good": search,
        "refused": {"query": {"no_such_query": {}}},
        "sorted": search | {"sort": ["year"]},
    }
    requests = [
        {"id": id, "request": body, "ratings": [{"_id": third, "rating": 1}]} for id, body in bodies.items()
    ]
    (tmp_path / "body.json").write_text(json.dumps({"requests": requests}))
    done = command("eval", tmp_path / "body.json", "--json")
    results = json.loads(done.stdout)
    assert (done.returncode, results["queries"]) == (1, 2)
    assert results["methods"]["off"]["queries"]["good"]["MAP"] == pytest.approx(1 / 3)
    assert results["methods"]["bordex"]["expanded"] == 0.5
    assert re.search(r"failed under off.*refused", done.stderr)
    assert re.search(r"bordex skipped.*sorted", done.stderr)


@pytest.mark.contract
def test_a_hit_without_an_id_keeps_its_rank(engine, sheet):
    index = make_index(
        engine, [{"_id": "a", "text": "wing wing"}, {"_id": "b", "text": "wing rib", "year": 1999}]
    )
    flags = ["--upstream", engine, "--expand", f"{index}:text", "--id-field", "year", "--json"]
    done = bordex("eval", str(sheet([("wing", 1999, 1)])), *flags)
    assert json.loads(done.stdout)["methods"]["off"]["metrics"]["MAP"] == 0.5


def test_a_template_and_another_id_field(command, sheet, tmp_path):
    query = {"bool": {"must": {"match": {"text": "{{query}}"}}, "filter": {"term": {"tenant": "acme"}}}}
    (tmp_path / "template.json").write_text(json.dumps({"query": query}))
    judgments = sheet([("wheat", "acme", 1), ("wheat", "globex", 1)])
    done = command(
        "eval", judgments, "--template", tmp_path / "template.json", "--id-field", "tenant", "--json"
    )
    assert json.loads(done.stdout)["methods"]["bordex"]["metrics"]["R@50"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "document", "cause"),
    [
        (["eval"], "nowhere", "--id-field"),
        (["eval", "--method", "rm4"], "d0", "choose from"),
        (["tune"], "d0", "needs 10 queries"),
    ],
)
def test_bad_input_gets_one_line(command, sheet, arguments, document, cause):
    done = command(*arguments, sheet([("wing", document, 1)]))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


def test_without_the_extra_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ir_measures", None)
    with pytest.raises(UserError, match=r"pip install '\.\[eval\]'"):
        require_extra()


def test_tune_repairs_a_bad_profile_and_eval_confirms_it(command, articles, sheet, rows, tmp_path):
    (tmp_path / "bad.toml").write_text(
        f'[profiles."{articles}"]\nnever_add = ["zeppelin"]\ntuning = {{terms = 1, ballot = 60}}'
    )
    done = command(
        "tune", sheet(rows), "--config", tmp_path / "bad.toml", "--matching", "widen", "--out", tmp_path
    )
    assert "Tuning helps" in done.stdout, done.stderr
    profile = load(tmp_path / "profile.toml").profiles[articles]
    assert profile.tuning.terms >= 10
    assert (profile.never_add, profile.tuning.ballot, profile.matching) == (("zeppelin",), 60, "widen")
    assert (tmp_path / "tuning.html").read_text().count("<polyline") >= 6
    after = json.loads(command("eval", sheet(rows), "--config", tmp_path / "profile.toml", "--json").stdout)
    assert (
        after["methods"]["bordex"]["metrics"]["MAP"]
        > json.loads((tmp_path / "tuning.json").read_text())["current"]
    )


def test_tune_says_when_the_default_is_as_good(command, articles, sheet, rows, tmp_path):
    done = command("tune", sheet(rows), "--metric", "ndcg@10", "--out", tmp_path)
    assert "The default is as good" in done.stdout, done.stderr
    assert not load(tmp_path / "profile.toml").profiles[articles].tuning.model_fields_set
