import json

import pytest

from bordex.formats.judgments import read_judged
from middleware.settings import UserError

QRELS = {"wing": {"a": 2, "b": 0}, "flap": {"7": 1.5}}
SAME = {
    "sheet.csv": "query,doc_id,rating\nwing,a,2\nwing,b,no\nflap,7,1.5\n",
    "german.csv": "\ufeffJudgments 2024;;\r\n\r\nGrade;Query;Document\r\n"
    "2;wing;a\r\n0;wing;b\r\n;;\r\n1,5;flap;7\r\n",
    "quepid-detailed.csv": "Team Name,Case Name,Case ID,Query Text,Doc ID,Title,Rating,id\n"
    "t,c,1,wing,a,A,2.0,x\nt,c,1,wing,b,B,0.0,x\nt,c,1,flap,7,C,1.5,x\n",
    "quepid-ratings.json": {
        "queries": [{"query": query, "ratings": grades} for query, grades in QRELS.items()]
    },
    "quepid-case.json": {
        "case_name": "c",
        "queries": [
            {
                "query_text": query,
                "ratings": [{"doc_id": doc, "rating": grade} for doc, grade in grades.items()],
            }
            for query, grades in QRELS.items()
        ],
    },
    "quepid-book.json": {
        "query_doc_pairs": [
            {"query_text": query, "doc_id": doc, "judgements": [{"rating": grade, "unrateable": False}]}
            for query, grades in QRELS.items()
            for doc, grade in grades.items()
        ]
    },
    "quepid-rre.json": {
        "queries": [
            {"placeholders": {"$query": "wing"}, "relevant_documents": {"2": ["a"], "0": ["b"]}},
            {"placeholders": {"$query": "flap"}, "relevant_documents": {"1.5": [7]}},
        ]
    },
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", SAME)
def test_formats_that_hold_their_queries(write, name):
    judged = read_judged(write(name, SAME[name]))
    assert (judged.qrels, judged.notes) == (QRELS, {})
    assert [query.text for query in judged.queries.values()] == ["wing", "flap"]


def test_trec_and_beir_agree(write, tmp_path):
    topics = write("topics", "<top><num> Number: 051 <title> wing </top>")
    trec = read_judged(write("qrels.txt", "51 0 a 2\n\n51  Q0\tb -1\n"), topics)
    write("queries.jsonl", {"_id": "51", "text": "wing"})
    write("qrels/test.tsv", "query-id\tcorpus-id\tscore\n51\ta\t2\n51\tb\t-1\n")
    assert trec == read_judged(tmp_path)
    assert trec.qrels == {"51": {"a": 2, "b": -1}}


def test_rank_eval_requests_and_templates(write):
    ratings = [{"_index": "i", "_id": "a", "rating": 3}]
    search = {"query": {"match": {"text": 'say "wing"'}}}
    body = {
        "templates": [{"id": "t", "template": {"inline": {"query": {"match": {"{{field}}": "{{words}}"}}}}}],
        "requests": [
            {"id": "own", "request": search, "ratings": ratings},
            {
                "id": "filled",
                "template_id": "t",
                "params": {"field": "text", "words": 'say "wing"'},
                "ratings": ratings,
            },
        ],
        "metric": {"dcg": {}},
    }
    judged = read_judged(write("rank_eval.json", body))
    assert [query.body for query in judged.queries.values()] == [search, search]
    assert judged.qrels == {"own": {"a": 3}, "filled": {"a": 3}}


def test_whatever_does_not_join_is_named(write):
    queries = write("q.tsv", "1\twing\n2\tflap\n1\twing\n")
    judged = read_judged(
        write("j.csv", "qid,docid,rating\n1,a,1\n1,a,1\n1,b,1\n1,b,2\n1,c,\n9,a,1\n2\n"), queries
    )
    assert judged.qrels == {"1": {"a": 1, "b": 1.5}}
    assert judged.notes == {
        "Duplicate queries, counted once": ["1"],
        "Documents listed without a grade, ignored": ["1: c"],
        "Duplicate judgments, counted once": ["1: a"],
        "Judgments repeated with different grades, averaged": ["1: b"],
        "Unknown queries named by judgments, left out": ["9"],
        "Queries with no judgment, left out": ["2"],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("1 0 a 1\n", "--queries"),
        ("1 0 a 1\n1 0 7\n", "line 2: expected TREC qrels"),
        ("1 Q0 a 1 9.5 run\n", "expected TREC qrels"),
        ("query,docid,rating\nwing,a,good\n", "line 2: the grade 'good'"),
        ("query,docid,rating\nwing,a,nan\n", "the grade 'nan'"),
        ("query,docid,rating\nwing,a,1\n,b,1\n", "line 3: the row names no query"),
        ("qid,query,docid,rating\n1,wing,a,1\n1,flap,b,1\n", "two different queries"),
        ("query,docid,rating\nwing,,\n", "no query"),
        ('\n{"queries": [\n}', "line 3: not valid JSON"),
        ('{"requests": [{"id": "a"}]}', "ratings"),
        ('{"requests": [{"id": "a", "template_id": "stored", "ratings": []}]}', "stored templates"),
        ('{"hits": []}', "neither"),
    ],
)
def test_bad_judgments_get_a_message(write, content, cause):
    with pytest.raises(UserError, match=cause):
        read_judged(write("judgments", content))
