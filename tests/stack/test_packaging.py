"""Installed without extras, outside the checkout, Bordex loads an index and serves an expanded search."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bordex.stack import services
from tests.support import QUERIES, corpus, http, serve, unique_name

pytestmark = pytest.mark.extended
ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder, ROOT], check=True)  # by way of the sdist
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"bordex @ git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_bordex_serves_a_search(source, engine, tmp_path, monkeypatch):
    venv = tmp_path / "venv"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    pins = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([UV, "pip", "install", "--quiet", "--python", venv, *pins, source(tmp_path)], check=True)
    program = venv / "bin/bordex"
    monkeypatch.setattr(services, "BORDEX", (program,))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert subprocess.check_output([program, "--version"], text=True) == f"bordex {version}\n"

    index, file = unique_name(engine), tmp_path / "corpus.jsonl"
    file.write_text("".join(json.dumps(document) + "\n" for document in corpus()))
    load = [program, "load", "--upstream", engine, "--index", index, "--analyzer", "standard", file]
    subprocess.run(load, cwd=tmp_path, check=True)

    with serve(engine, "--expand", f"{index}:content") as proxy:
        assert proxy.command[0] == program
        answer = http(
            "POST", f"{proxy.url}/{index}/_search", {"query": {"match": {"content": QUERIES["music"]}}}
        )
    assert answer.headers["Bordex-Status"] == "expanded"
    assert len(answer.ids) == 10
