"""`eval`, `tune` and `batch` embed in their own process."""

import json

import pytest

from tests.support import bordex

_ABOUT = ["habitat", "wildlife", "animal", "diet", "cubs", "zoo", "ecology", "carnivore", "leopard", "forest"]
QUERIES = [f"jaguar {word}" for word in _ABOUT]


@pytest.fixture
def flags(engine, jaguars):
    return "--upstream", engine, "--expand", f"{jaguars}:text", "--method", "semantic"


@pytest.fixture
def judgments(tmp_path):
    rows = [f"{words},cat{number},1" for words in QUERIES for number in range(3)]
    (tmp_path / "judged.csv").write_text("\n".join(["query,doc_id,rating", *rows]))
    return tmp_path / "judged.csv"


def test_eval(flags, judgments):
    finished = bordex("eval", *flags, "--method", "bordex", "--timed", "0", "--json", judgments)
    methods = json.loads(finished.stdout)["methods"]
    assert methods["semantic"]["metrics"]["MAP"] > methods["bordex"]["metrics"]["MAP"] + 0.2


def test_eval_stops_without_its_model(flags, judgments, tmp_path):
    finished = bordex("eval", *flags, judgments, env={"BORDEX_SEMANTIC_MODEL": str(tmp_path)})
    [line] = finished.stderr.splitlines()
    assert (finished.returncode, "there is no model.onnx" in line) == (2, True)


def test_tune(flags, judgments, tmp_path):
    finished = bordex("tune", *flags, "--folds", "2", "--out", tmp_path / "tuned", judgments)
    assert finished.returncode == 0, finished.stderr
    [profile] = (tmp_path / "tuned").glob("*.toml")
    assert 'method = "semantic"' in profile.read_text()


def test_batch(flags, tmp_path):
    (tmp_path / "queries.txt").write_text("\n".join(QUERIES[:3]))
    bordex("batch", *flags, "--out", tmp_path / "out.jsonl", tmp_path / "queries.txt")
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(record["status"], record["reason"]) for record in records] == [("expanded", None)] * 3
    assert all(any(term["term"].startswith("predat") for term in record["terms"][:4]) for record in records)
