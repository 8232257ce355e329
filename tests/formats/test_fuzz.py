import contextlib
import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bordex.formats import read_queries
from bordex.formats.judgments import read_judged
from middleware.settings import UserError

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PIECES = [
    *[b"id,query\n", b"query;docid;rating\n", b"<top>", b"</top>", b"<num>", b"<title>", b"1 0 a 1\n"],
    *[
        b'{"query":',
        b'{"queries":[',
        b'{"requests":[',
        b'"ratings":',
        b"null",
        b"1e999",
        b"\xff",
        b"\x1f\x8b",
    ],
    *[bytes([byte]) for byte in b'{}[]",;\t\r\n a1\0'],
]
words = st.text('ab ,;"\t\n=é', min_size=1, max_size=12).filter(str.strip)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file"


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
def test_any_bytes_give_records_or_a_message(file, content):
    file.write_bytes(content)
    for format in ("auto", "text", "csv", "jsonl", "trec"):
        with contextlib.suppress(UserError):
            for query in read_queries(file, format):
                assert bool(query.error) != bool(query.text or query.body is not None)
    with contextlib.suppress(UserError):
        judged = read_judged(file)
        assert judged.queries.keys() == judged.qrels.keys()


@seeded
@given(st.lists(words, min_size=1, max_size=6), st.sampled_from(",;\t|"), st.sampled_from([0, csv.QUOTE_ALL]))
def test_what_a_spreadsheet_writes_is_read_back(file, texts, separator, quoting):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows([("id", "query"), *enumerate(texts)])
    file.write_bytes(out.getvalue().encode())
    assert [query.text for query in read_queries(file, "csv")] == [" ".join(text.split()) for text in texts]
