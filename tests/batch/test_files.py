"""What a batch writes, and when it refuses to."""

import csv
import gzip
import json
import resource
import signal

import pytest

from bordex.batches.output import open_output
from bordex.formats import read_queries
from bordex.stack import wait_for
from middleware.settings import UserError
from tests.batch.helpers import TEXTS, expand, lines_of, running, settings_for
from tests.support import bordex, http


def test_bad_lines_keep_their_place_and_set_the_exit_code(command, out):
    lines = [
        b'{"_id": "a", "text": "aircraft wing"}',
        b"{broken",
        b"",
        b'{"id": "c", "query": "caf\xe9"}',
        b'{"id": "d", "query": "zzzqqq"}',
        b'{"id": "e", "query": {"match": {"text": "aircraft wing"}}, "size": 3}',
        b'{"id": "f", "query": {"bool": {"must": {"match": {"text": "wing"}}, "filter": {"\\u001b[2J": {}}}}}',
        b'{"id": "g", "query": {"term": {"tenant": "acme"}}}',
    ]
    (out.parent / "in").write_bytes(gzip.compress(b"\r\n".join(lines)))
    with (out.parent / "in").open("rb") as source:
        done = bordex(*command, "--out", out, "-", stdin=source)
    a, _, _, _, e, f, g = results = lines_of(out)
    assert [(line["status"], line.get("line")) for line in results] == [
        *(("expanded", None), ("error", 2), ("error", 4), ("skipped", None)),
        *(("expanded", None), ("error", 7), ("skipped", None)),
    ]
    assert (e["query"], e["terms"], e["dsl"]["size"]) == ("aircraft wing", a["terms"], 3)
    assert "the cluster refuses this search" in f["reason"]
    assert (g["reason"], g["dsl"]) == ("no_text_query", {"query": {"term": {"tenant": "acme"}}})
    assert done.returncode == 1
    assert "line 2: not valid JSON" in done.stderr
    assert "2 expanded, 2 skipped, 3 errors" in done.stderr
    assert "\x1b" not in done.stderr


async def test_csv_keeps_formulas_as_text(here, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text('\ufeffID;Query\r\n@1;=aircraft+wing\r\n2;"wing; ""flight"""\r\n3;\r\n', "utf-8")
    await expand(here, out, read_queries(source), "csv")
    first, second, third = csv.DictReader(out.read_text("utf-8").splitlines())
    assert (first["id"], first["query"], second["query"]) == ("'@1", "'=aircraft+wing", 'wing; "flight"')
    assert "=aircraft+wing" in first["dsl"] and "bool" in json.loads(first["dsl"])["query"]
    assert first["terms"].startswith("text:")
    assert (third["status"], third["line"]) == ("error", "4")


async def test_the_msearch_file_gives_the_trec_run(here, engine, tmp_path):
    texts = [TEXTS[0], " ", TEXTS[1]]
    await expand(here, tmp_path / "searches", texts, "msearch")
    await expand(here, tmp_path / "run", texts, "trec", depth=10)
    ndjson = {"Content-Type": "application/x-ndjson"}
    answer = http("POST", f"{engine}/_msearch", (tmp_path / "searches").read_bytes(), headers=ndjson).ok()
    wanted = [
        f"{query} Q0 {hit['_id']} {rank} {11 - rank} bordex"
        for query, response in enumerate(answer.json["responses"], 1)
        for rank, hit in enumerate(response["hits"]["hits"], 1)
    ]
    assert len(wanted) == 20
    assert (tmp_path / "run").read_text().splitlines() == wanted


async def test_gzipped_and_empty_results(here, tmp_path, expected):
    await expand(here, tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == expected
    await expand(here, tmp_path / "empty", [])
    assert (tmp_path / "empty").read_bytes() == b""


async def test_first_passes_are_grouped_and_a_duplicate_is_expanded_once(gate, articles, out):
    await expand(settings_for(gate.url, articles), out, [text for text in TEXTS[:60] for _ in range(7)])
    results = lines_of(out)
    assert [line["id"] for line in results] == [str(number) for number in range(1, 421)]
    searches = b"".join(gate.bodies("search"))
    assert all(searches.count(f'"{text}"'.encode()) == 1 for text in TEXTS[:60])
    assert len(gate.requests) < 40


async def test_a_file_is_never_replaced_by_surprise(here, out):
    out.write_text("precious")
    with pytest.raises(UserError, match="exists"):
        await expand(here, out)
    out.unlink()
    with pytest.raises(UserError, match="exists"):
        await expand(here, out, TEXTS[:5], progress=lambda *_: out.write_text("made meanwhile"))
    assert out.read_text() == "made meanwhile"
    with pytest.raises(UserError, match="not a regular file"), open_output(out.parent, force=True):
        pass


async def test_two_batches_cannot_write_one_file(here, out):
    with open_output(out, force=False), pytest.raises(UserError, match="another batch"):
        await expand(here, out)


@pytest.mark.parametrize(
    ("index", "cause"), [("test-absent", "index_not_found"), ("test-absent*", "no_usable_field")]
)
async def test_a_wrong_index_is_refused_and_leaves_nothing(engine, out, index, cause):
    with pytest.raises(UserError, match=cause):
        await expand(settings_for(engine, index), out)
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
async def test_a_killed_command_resumes(command, here, queries, out, expected, how):
    with running(*command, "--rate", 200, "--out", out, queries) as process:
        wait_for((out.parent / ".out.jsonl.checkpoint").exists, "a checkpoint")
        process.send_signal(how)
        assert process.wait() == (130 if how == signal.SIGINT else -how)
    assert not out.exists()
    with (out.parent / ".out.jsonl.partial").open("ab") as partial:
        partial.write(b'{"id": "half a li')
    with pytest.raises(UserError, match="other queries or settings"):
        await expand(here, out, read_queries(queries), method="rm3")
    reports = []
    await expand(here, out, read_queries(queries), progress=lambda done, _: reports.append(done))
    assert 0 < reports[0] < len(TEXTS)
    assert out.read_bytes() == expected
    assert sorted(path.name for path in out.parent.iterdir()) == ["out.jsonl", "queries.txt"]


def test_a_full_disk_is_an_error_and_the_batch_resumes(command, queries, out, expected):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected) // 2,) * 2)

    failed = bordex(*command, "--out", out, queries, preexec_fn=limit)
    assert (failed.returncode, out.exists()) == (2, False)
    assert "cannot write" in failed.stderr and "the same command resumes" in failed.stderr
    again = bordex(*command, "--out", out, queries)
    assert (again.returncode, out.read_bytes()) == (0, expected)
    assert "resuming after" in again.stderr
