"""The manual's commands run, its links lead somewhere, and its new score votes."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from bordex import stack
from bordex.stack.process import answers
from bordex.stack.services import clean_environment
from tests.support import TOPICS, bordex, corpus, make_index, unique_name

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The blocks of shell that a reader with a cluster and Redis on this machine can paste.
BLOCKS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S))
    if re.search(r"^bordex ", block, re.M) and ".internal" not in block
}


@pytest.fixture(scope="module")
def index(engine):
    text = {"type": "text", "analyzer": "english"}
    docs = [{"_id": doc["_id"], "title": doc["title"], "body": doc["text"]} for doc in corpus(120)]
    return make_index(engine, docs, {"properties": {"title": text, "body": text}})


def lay_out(folder, engine, index):
    queries = {" ".join(words[n : n + 2]): topic for topic, words in TOPICS.items() for n in (0, 2)}
    judged = [
        f"{q},{doc['_id']},1" for q, topic in queries.items() for doc in corpus(120) if doc["topic"] == topic
    ]
    files = {
        "bordex.toml": f'upstream = "{engine}"\n[profiles.{index}]\nfields = ["title", "body"]',
        "judgments.csv": "\n".join(["query,doc_id,rating", *judged]),
        "queries.txt": "\n".join(queries),
        "searches.jsonl": "\n".join(json.dumps({"query": {"match": {"body": query}}}) for query in queries),
        "corpus.jsonl": "\n".join(map(json.dumps, corpus(20))),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "log.csv.gz").write_bytes(gzip.compress("\n".join(["query", *queries]).encode()))


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_of_commands_runs(name, engine, index, broker, worker, tmp_path):
    lay_out(tmp_path, engine, index)
    block = re.sub(r"\barticles\b", index, BLOCKS[name]).replace("stories", unique_name(engine))
    block = block.replace("http://127.0.0.1:9200", engine).replace("redis://127.0.0.1:6379/0", broker)
    admin = f"127.0.0.1:{stack.free_port()}"
    ports = {"BORDEX_LISTEN": f"127.0.0.1:{stack.free_port()}", "BORDEX_ADMIN": admin}
    env = clean_environment(
        ports | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    )
    setting, commands = [], []
    with ExitStack() as servers:
        for line in block.splitlines():
            line = line.partition("    #")[0].removesuffix(" &")
            if line.startswith("export"):
                setting.append(line)
            elif line.startswith(("bordex serve", "bordex worker")):
                script = "\n".join([*setting, f"exec {line}"])
                server = servers.enter_context(subprocess.Popen(["sh", "-ec", script], cwd=tmp_path, env=env))
                servers.callback(server.terminate)
                if "serve" in line:
                    stack.wait_for(lambda: answers(f"http://{admin}/readyz"), "the proxy")
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(1)
            elif not line.startswith("pip"):
                commands.append(line)
        script = "\n".join([*setting, *commands])
        done = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_a_new_score_takes_one_file_and_one_line(engine, articles, tmp_path):
    [source] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/contributing.md").read_text("utf-8"), re.S)
    shutil.copytree(ROOT / "middleware", tmp_path / "middleware")
    (tmp_path / "middleware/expansion/scores/frequency.py").write_text(source)
    method = tmp_path / "middleware/settings/method.py"
    method.write_text(
        method.read_text("utf-8").replace("ScoreName = Literal[", 'ScoreName = Literal["frequency", ')
    )
    profile = f'[profiles.{articles}]\nfields = ["text"]\ntuning = {{ scores = ["kld", "frequency"] }}'
    (tmp_path / "bordex.toml").write_text(profile)
    done = bordex("explain", "--upstream", engine, "--json", "wing", cwd=tmp_path, check=True)
    explanation = json.loads(done.stdout)
    assert explanation["terms"][0]["votes"]["frequency"] > 0
    assert explanation["status"] == "expanded"
