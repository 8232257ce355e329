import gzip
import io
import sys
import tracemalloc

import pytest

from bordex.formats import MAX_LINE, Template, read_queries
from middleware.settings import UserError

EXPECTED = [("1", "wing flutter"), ("2", 'café, "au lait"')]
SAME = {
    "plain.txt": 'wing flutter\n\n  café, "au lait"  \n',
    "windows.txt": '\ufeffwing flutter\r\ncafé, "au lait"\r\n',
    "comma.csv": 'id,query\n1,wing flutter\n2,"café, ""au lait"""\n',
    "titled.csv": "sep=;\nMy log;;\n;;\nHits;Query Text;Query ID\n"
    '9;wing flutter;1\n;;\n3;"café, ""au lait""";2',
    "broken-lines.csv": 'id,query\n1,"wing\nflutter"\nid,query\n2, "café, ""au lait"""\n',
    "one-column.csv": 'Query\nwing flutter\ncafé, "au lait"\n',
    "marco.tsv": '1\twing flutter\n2\tcafé, "au lait"\n',
    "beir.jsonl": '{"_id": "1", "text": "wing flutter"}\n{"id": 2, "query": "café, \\"au lait\\""}\n',
    "classic.txt": "<top>\n<num> Number: 001\n<title> Topic: wing\n flutter\n<desc> Description:\nNo.\n"
    '</top>\n<TOP><NUM>2</NUM><TITLE>café, "au lait"</TITLE></TOP>',
    "web.xml": '<?xml version="1.0"?>\n<topics>\n<topic number="1"><query>wing flutter</query></topic>\n'
    '<topic number="2">\n<query>caf&#233;, &quot;au lait&quot;</query>\n</topic></topics>',
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_queries(tmp_path / name, **options))

    return read


@pytest.mark.parametrize("name", SAME)
def test_every_format_gives_the_same_queries(read, name):
    assert [(query.id, query.text) for query in read(name, SAME[name])] == EXPECTED
    assert read(f"{name}.gz", gzip.compress(SAME[name].encode())) == read(name, SAME[name])


@pytest.mark.parametrize("name", [name for name in SAME if name != "one-column.csv"])
def test_standard_input_is_recognised_by_content(monkeypatch, tmp_path, name):
    stdin = io.TextIOWrapper(io.BytesIO(gzip.compress(SAME[name].encode())))
    monkeypatch.setattr(sys, "stdin", stdin)
    assert [(query.id, query.text) for query in read_queries(type(tmp_path)("-"))] == EXPECTED
    assert not stdin.closed


@pytest.mark.parametrize("first", ["query", "question, answer", "{curly} braces", "<b>bold", "[1] note"])
def test_plain_queries_that_resemble_other_formats_stay_queries(read, first):
    assert [query.text for query in read("log", f"{first}\nwing\ntext, id\nflap\nrib\n")] == [
        first,
        *["wing", "text, id", "flap", "rib"],
    ]


@pytest.mark.parametrize(
    ("name", "good", "bad", "cause"),
    [
        ("q.txt", b"wing", b"caf\xe9", "not UTF-8"),
        ("q.txt", b"wing", b"x" * (MAX_LINE + 1), "longer than"),
        ("q.jsonl", b'{"text": "wing"}', b'{"text": ', "not valid JSON"),
        ("q.jsonl", b'{"text": "wing"}', b"[" * 100_000, "not valid JSON"),
        ("q.jsonl", b'{"text": "wing"}', b'{"text": " "}', "empty"),
        ("q.jsonl", b'{"text": "wing"}', b'{"words": "a"}', "no `query`"),
        ("q.jsonl", b'{"text": "wing"}', b'{"id": [], "text": "a"}', "the id"),
        ("q.jsonl", b'{"text": "wing"}', b'{"query": {"a": 1, "a": 2}}', "strict JSON"),
        ("q.csv", b"7,wing", b'8,"never closed', "never closed"),
        ("q.csv", b"7,wing", b"8,one,two", "3 cells"),
        ("q.trec", b"<top><num>7<title>wing</top>", b"<top><num>8</top>", "no <title>"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named_and_the_rest_go_on(read, name, good, bad, cause):
    before, wrong, after = read(name, b"\n".join([b"id,query" if name == "q.csv" else b"", good, bad, good]))
    assert (before.text, after.text, wrong.line, after.line) == ("wing", "wing", 3, 4)
    assert cause in wrong.error


def test_a_search_body_is_kept_whole(read):
    bare, wrapped = read(
        "q.jsonl", '{"id": "a", "query": {"match_all": {}}, "size": 3}\n{"body": {"size": 1}}'
    )
    assert (bare.id, bare.body) == ("a", {"query": {"match_all": {}}, "size": 3})
    assert (wrapped.id, wrapped.body) == ("2", {"size": 1})


def test_a_topic_s_description(read):
    assert read("t", SAME["classic.txt"], topic_field="desc")[0].text == "No."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.txt", "wing\n".encode("utf-16"), "not UTF-8"),
        ("q.csv", b"words,hits\nwing,3\n", "no column headed"),
        ("q.json", b'[\n{"text": "wing"}\n]', "not JSON Lines"),
        ("q.txt.gz", gzip.compress(b"wing\n" * 100, mtime=0)[:-9], "cannot read"),
    ],
)
def test_a_fault_of_the_whole_file_is_one_message(read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(name, content)


def test_memory_does_not_grow_with_the_file(tmp_path):
    (tmp_path / "q.csv").write_text('id,query\n0,"open\n' + f"1,{'wing ' * 40}\n" * 20_000)
    tracemalloc.start()
    count = sum(1 for _ in read_queries(tmp_path / "q.csv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_001
    assert peak < 1_000_000


def test_text_stays_text_in_a_template(tmp_path):
    (tmp_path / "t.json").write_text('{"query": {"match": {"a": "{{ query }}"}}, "x": ["the {{query}}", 1]}')
    text = '"}}, "size": 0, \\1 {{query}}'
    filled = Template.load(tmp_path / "t.json", []).fill(text)
    assert filled == {"query": {"match": {"a": text}}, "x": [f"the {text}", 1]}


def test_the_default_template():
    assert Template.load(None, ["a"]).fill("x") == {"query": {"match": {"a": "x"}}}
    assert Template.load(None, ["a", "b"]).fill("x") == {
        "query": {"multi_match": {"query": "x", "fields": ["a", "b"]}}
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"query": {}}', "where the text should go"),
        ('{"query": {"match": {"a": {{query}}}}}', "in quotes"),
        ('{"match": {"a": "{{query}}"}}', "whole search body"),
        ('{"query": {"match": {"{{field}}": "{{query}}"}}}', "field"),
    ],
)
def test_a_bad_template(tmp_path, text, cause):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(UserError, match=cause):
        Template.load(tmp_path / "t.json", [])
