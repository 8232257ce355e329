"""`bordex demo`, with all its real parts."""

import json
import re
import signal
import subprocess

import psutil

from bordex.stack import wait_for
from bordex.stack.services import BORDEX, clean_environment
from tests.support import QUERIES, bordex, corpus, http
from tests.support.programs import alive


def test_the_demo_shows_searches_serves_and_cleans_up_after_ctrl_c(tmp_path):
    file = tmp_path / "corpus.jsonl"
    documents = [document | {"title": f"[bold]\x1b[2J{document['title']}"} for document in corpus()]
    file.write_text("".join(json.dumps(document) + "\n" for document in documents))
    command = [*BORDEX, "demo", "--corpus", file, "--query", QUERIES["aviation"], "--serve"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=clean_environment()) as demo:
        try:
            shown = ""
            while "Ctrl-C" not in shown:
                line = demo.stdout.readline()
                assert line, shown
                shown += line
            family = psutil.Process(demo.pid).children(recursive=True)
            answer = http("GET", re.search(r"curl -i '(.*)'", shown)[1].replace("gold+mine", "violin"))
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
        finally:
            demo.kill()

    assert re.search(r"Weighted terms: .*pilot", shown)
    assert re.search(r'"aircraft wing", hit \d+: ', shown)
    assert "[bold]" in shown
    assert "\x1b" not in shown
    assert answer.headers["Bordex-Status"] == "expanded"
    wait_for(lambda: not any(map(alive, family)), "the demo's processes to end", 20)


def test_a_missing_corpus_gets_one_line():
    result = bordex("demo", "--corpus", "absent.jsonl")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "absent.jsonl" in result.stderr
