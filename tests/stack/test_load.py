"""`bordex load`, against the real engine."""

import gzip
import json
from importlib.resources import files

import pytest

from bordex.commands.load import load_file
from bordex.stack import free_port
from middleware.settings import Settings, UserError
from tests.support import bordex, corpus, http, unique_name

pytestmark = pytest.mark.contract
ONE = b'{"_id": "1", "title": "Wing", "text": "A glider"}\n'


@pytest.fixture
def index(engine):
    return unique_name(engine)


@pytest.fixture
def load(engine, index, tmp_path):
    def run(content, name="corpus.jsonl", index=index, analyzer="standard", upstream=engine, **options):
        (tmp_path / name).write_bytes(content)
        return load_file(Settings(upstream=[upstream]), index, tmp_path / name, analyzer=analyzer, **options)

    return run


def sources(engine, index):
    return {
        hit["_id"]: hit["_source"] for hit in http("GET", f"{engine}/{index}/_search").json["hits"]["hits"]
    }


@pytest.mark.needs("analysis-common")
def test_the_command_builds_a_stemmed_index_with_stored_vectors(engine, index, tmp_path):
    file = tmp_path / "corpus.jsonl"
    documents = [*corpus(2500), {"_id": "x", "title": "Gliders", "text": "The landings"}]
    file.write_text("".join(json.dumps(document) + "\n" for document in documents))
    result = bordex("load", "--upstream", engine, "--index", index, "--shards", 3, file)

    assert (result.returncode, result.stdout) == (
        0,
        f"Loaded 2,501 documents into {index}; 0 lines rejected.\n",
    )
    count = http("GET", f"{engine}/{index}/_count").json
    assert (count["count"], count["_shards"]["total"]) == (2501, 3)
    vector = http("GET", f"{engine}/{index}/_termvectors/x?fields=content&realtime=false").json
    assert vector["term_vectors"]["content"]["terms"] == {
        "glider": {"term_freq": 1},
        "land": {"term_freq": 1},
    }


def test_each_rejected_line_is_named_and_the_rest_load(engine, index, tmp_path):
    lines = [
        ONE.strip(),
        b'{"_id": "2", "text": ',
        b'{"text": "no id"}',
        b'{"_id": "1", "text": "a second use of an id"}',
        b'{"_id": "5", "text": {"[red]\\u001b[2J": 1}}',
        b'{"_id": "6", "text": "caf\xe9"}',
        b'{"_id": "", "text": "empty id"}',
        b'{"_id": "8", "body": "wrong key"}',
        b"[1]",
        b'{"_id": 10, "text": "last"}',
    ]
    file = tmp_path / "corpus.jsonl"
    file.write_bytes(b"\n".join(lines))
    result = bordex("load", "--upstream", engine, "--index", index, "--analyzer", "standard", file)

    assert result.returncode == 1
    assert sorted(line.split(":")[0] for line in result.stderr.splitlines()) == [
        f"line {n}" for n in range(2, 10)
    ]
    assert "\x1b" not in result.stderr
    assert sources(engine, index) == {"1": {"title": "Wing", "text": "A glider"}, "10": {"text": "last"}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("windows.jsonl", b"\xef\xbb\xbf\r\n" + ONE.replace(b"\n", b"\r\n \r\n")),
        ("case.jsonl", ONE.replace(b"title", b"Title").replace(b"_id", b"_ID")),
        ("corpus.jsonl.gz", gzip.compress(ONE, mtime=0)),
    ],
    ids=["windows", "case", "gzip"],
)
def test_files_as_people_save_them(engine, index, load, name, content):
    assert load(content, name) == 0
    assert sources(engine, index) == {"1": {"title": "Wing", "text": "A glider"}}


def test_an_existing_index_changes_only_when_asked(engine, index, load):
    other = b'{"_id": "2", "text": "new"}\n'
    load(ONE)
    for content, options, message in [
        (other, {}, "--append or --replace"),
        (b"", {"existing": "replace"}, "empty"),
        (b"id,title,text\n", {"existing": "replace"}, "line 1: not one JSON object"),
        (other, {"existing": "replace", "analyzer": "englsh"}, "englsh"),
        (other, {"existing": "replace", "index": index + "*"}, "cannot name an index"),
    ]:
        with pytest.raises(UserError, match=message):
            load(content, **options)
        assert set(sources(engine, index)) == {"1"}

    assert load(ONE + other, existing="append") == 1
    assert set(sources(engine, index)) == {"1", "2"}
    load(other, existing="replace")
    assert set(sources(engine, index)) == {"2"}


def test_faults_get_one_line(load):
    with pytest.raises(UserError, match="cannot reach the cluster"):
        load(ONE, upstream=f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match="cannot read past line"):
        load(gzip.compress(ONE)[:-12], "cut.gz")


@pytest.mark.needs("analysis-common")
@pytest.mark.parametrize("name", ["articles.json", "any_text.json"])
def test_the_files_are_index_templates(engine, index, name):
    template = json.loads((files("es_mappings") / name).read_bytes()) | {"index_patterns": [index]}
    http("PUT", f"{engine}/_index_template/{index}", template).ok()
    http("PUT", f"{engine}/{index}/_doc/1", {"text": "gliders"}).ok()
    http("DELETE", f"{engine}/_index_template/{index}").ok()
    mappings = http("GET", f"{engine}/{index}/_mapping").json[index]["mappings"]
    assert mappings["properties"]["text"]["term_vector"] == "yes"
