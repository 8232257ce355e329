import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import corpus, http, unique_name


@pytest.mark.needs("analysis-common")
def test_the_relevance_benchmark_makes_its_table(engine, rows, tmp_path):
    folder = tmp_path / "topics"
    (folder / "qrels").mkdir(parents=True)
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, corpus())))
    (folder / "queries.jsonl").write_text("\n".join({json.dumps({"_id": q, "text": q}) for q, _, _ in rows}))
    (folder / "qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\n" + "".join(f"{q}\t{d}\t1\n" for q, d, _ in rows)
    )
    prefix = unique_name(engine)
    flags = ["--upstream", engine, "--prefix", prefix, "--section", "main"]
    flags += [f"--only={text}" for text in ("BM25", "significant", "more_like", "bordex")]
    try:
        command = [sys.executable, "-m", "benchmarks.relevance", tmp_path, *flags]
        done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    finally:
        http("DELETE", f"{engine}/{prefix}-topics-english-1")
    assert done.returncode == 0, done.stderr
    maps = {
        cells[1].strip(): float(cells[2])
        for cells in (line.split("|") for line in done.stdout.splitlines()[3:])
    }
    assert all(maps[name] > maps["BM25"] for name in ("`significant_text`", "`more_like_this`", "`bordex`"))
