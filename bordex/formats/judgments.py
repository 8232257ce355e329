"""Judged queries from TREC qrels, a BEIR folder, a spreadsheet, Quepid or a `_rank_eval` body."""

from collections.abc import Iterator
from pathlib import Path

from bordex.formats.exports import Export, read_export
from bordex.formats.judged import Judged, Judgment, assemble, parse_grade
from bordex.formats.lines import MAX_DOCUMENT, Line, join, name_of, peek, read_lines, suffix_of
from bordex.formats.queries import QUERY_ID, QUERY_TEXT, read_queries
from bordex.formats.query import Query, text_query
from bordex.formats.table import Header, find_header, read_rows
from bordex.formats.topics import TopicField
from middleware.settings import UserError

_COLUMNS = {
    "id": (*QUERY_ID, "topic"),
    "text": QUERY_TEXT,
    "document": ("docid", "documentid", "corpusid", "docno", "document", "doc", "productid", "pid", "id"),
    "grade": ("rating", "grade", "relevance", "judgment", "judgement", "label", "rel", "relevant", "score"),
}


def read_judged(path: Path, queries: Path | None = None, topic_field: TopicField = "title") -> Judged:
    """Read the judgments at `path`, and the queries from there too unless they have a file of their own."""
    if path.is_dir():
        queries, path = queries or _member(path, "queries.jsonl"), _member(path, "qrels/test.tsv")
    name = name_of(path)
    own, judgments = _read(path, name)
    if queries:
        return assemble(read_queries(queries, topic_field=topic_field), judgments, name_of(queries))
    if judgments and not own:
        raise UserError(f"{name} names queries by id alone; give their text with --queries FILE")
    return assemble(own, judgments, name)


def _member(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise UserError(
        f"{folder} is no BEIR folder: it has no {name}; name the qrels file, and the queries with --queries"
    )


def _read(path: Path, name: str) -> Export:
    sample, lines = peek(read_lines(path, MAX_DOCUMENT))
    if not sample:
        join(lines, name)  # names an undecodable line, if that is why
        raise UserError(f"{name} is empty")
    if suffix_of(path) == ".json" or sample[0].text.lstrip().startswith("{"):
        return read_export("\n" * (sample[0].number - 1) + join(lines, name), name)
    if header := find_header(sample, _COLUMNS, ["document", "grade"]):
        return _from_table(lines, header, name)
    return [], list(_from_qrels(lines, name))


def _from_table(lines: Iterator[Line], header: Header, name: str) -> Export:
    if not {"id", "text"} & set(header.places):
        raise UserError(f"{name}, line {header.line}: no column is headed `query` or `query_id`")
    queries: dict[tuple[str, str], Query] = {}
    judgments = []
    for row in read_rows(lines, header):
        where = f"{name}, line {row.line}"
        if row.error:
            raise UserError(f"{where}: {row.error}")
        query = text_query(row.line, "", row.cells.get("text", ""))
        id = row.cells.get("id", query.text)
        if not id:
            raise UserError(f"{where}: the row names no query; repeat the query on each of its rows")
        if query.text:
            queries.setdefault((id, query.text), query._replace(id=id))
        grade = parse_grade(row.cells["grade"], where)
        if row.cells["document"]:
            judgments.append(Judgment(id, row.cells["document"], grade))
        elif grade is not None:
            raise UserError(f"{where}: the row has a grade but no document")
    return list(queries.values()), judgments


def _from_qrels(lines: Iterator[Line], name: str) -> Iterator[Judgment]:
    """TREC's `query iteration document grade`; the unused iteration may be left out of every line."""
    width = 0
    for line in lines:
        where, cells = f"{name}, line {line.number}", line.text.split()
        if line.error:
            raise UserError(f"{where}: {line.error}")
        if not cells or cells[0].startswith("#"):
            continue
        width = width or len(cells)
        if len(cells) != width or width not in (3, 4) or not cells[-1][-1].isdigit():
            raise UserError(
                f"{where}: expected TREC qrels (query 0 document grade) or a table headed "
                f"query, doc_id and rating, not {line.text[:60]!r}"
            )
        yield Judgment(cells[0], cells[-2], parse_grade(cells[-1], where))
