"""Judged queries in JSON: a `_rank_eval` body, and Quepid's exports (ratings, case, book and RRE)."""

from typing import Any

import msgspec

from bordex.formats.judged import Judgment, parse_grade
from bordex.formats.query import Query, text_query
from bordex.formats.template import PLACEHOLDER, parse_object, substitute
from middleware import dsl
from middleware.settings import UserError

Export = tuple[list[Query], list[Judgment]]


class _Rating(msgspec.Struct):
    id: str | int = msgspec.field(name="_id")
    rating: Any


class _Request(msgspec.Struct):
    id: str | int
    ratings: list[_Rating]
    request: dict[str, Any] | None = None
    template_id: str | None = None
    params: dict[str, Any] = {}


class _Template(msgspec.Struct):
    id: str
    template: dict[str, Any]


class _RankEval(msgspec.Struct):
    requests: list[_Request]
    templates: list[_Template] = []


class _Rated(msgspec.Struct):
    rating: Any = None
    doc_id: str | int = ""


class _Entry(msgspec.Struct):
    """A query or, in a book, a query and a document. Each export fills its own few of these."""

    query: str | int = ""
    query_text: str | int = ""
    placeholders: dict[str, str] = {}
    ratings: dict[str, Any] | list[_Rated] | None = None
    relevant_documents: dict[str, list[str | int]] = {}
    doc_id: str | int | None = None
    judgements: list[_Rated] = []


class _Quepid(msgspec.Struct):
    queries: list[_Entry] = []
    query_doc_pairs: list[_Entry] = []


def read_export(text: str, name: str) -> Export:
    document = parse_object(text, name)
    try:
        if "requests" in document:
            return _rank_eval(msgspec.json.decode(text, type=_RankEval), name)
        if "queries" in document or "query_doc_pairs" in document:
            return _quepid(msgspec.json.decode(text, type=_Quepid), name)
    except msgspec.ValidationError as error:
        raise UserError(f"{name}: {error}") from error
    raise UserError(f"{name} is neither a _rank_eval body (`requests`) nor a Quepid export (`queries`)")


def _rank_eval(body: _RankEval, name: str) -> Export:
    templates = {
        entry.id: entry.template.get("inline") or entry.template.get("source") for entry in body.templates
    }
    queries, judgments = [], []
    for request in body.requests:
        id, where = str(request.id), f"{name}, request {request.id!r}"
        search = request.request or _render(templates.get(request.template_id or ""), request.params, where)
        queries.append(Query(0, id, body=search))
        judgments += [
            Judgment(id, str(rated.id), parse_grade(rated.rating, where)) for rated in request.ratings
        ]
    return queries, judgments


def _render(template: object, params: dict[str, Any], where: str) -> dict[str, Any]:
    if isinstance(template, str):
        template = parse_object(template, f"{where}, its template")
    if not isinstance(template, dict):
        raise UserError(f"{where} has no `request` and no inline template; stored templates aren't read")
    source = dsl.dump(template).decode()
    if missing := sorted(set(PLACEHOLDER.findall(source)) - set(params)):
        raise UserError(f"{where} gives no value for {{{{{missing[0]}}}}}")
    if "{{" in PLACEHOLDER.sub("", source):
        raise UserError(f"{where}: its template has Mustache sections; only plain {{{{name}}}} is filled in")
    search: dict[str, Any] = substitute(template, params)
    return search


def _quepid(export: _Quepid, name: str) -> Export:
    queries: dict[str, Query] = {}
    judgments = []
    for entry in export.queries + export.query_doc_pairs:
        query = text_query(
            0, "", str(entry.query or entry.query_text or entry.placeholders.get("$query", ""))
        )
        queries[query.text] = query._replace(id=query.text)
        for document, rating in _ratings(entry):
            judgments.append(
                Judgment(query.text, str(document), parse_grade(rating, f"{name}, {query.text!r}"))
            )
    return list(queries.values()), judgments


def _ratings(entry: _Entry) -> list[tuple[str | int, object]]:
    if entry.doc_id is not None:
        return [(entry.doc_id, judged.rating) for judged in entry.judgements or [_Rated()]]
    if isinstance(entry.ratings, dict):
        return list(entry.ratings.items())
    if entry.ratings:
        return [(rated.doc_id, rated.rating) for rated in entry.ratings]
    return [
        (document, grade) for grade, documents in entry.relevant_documents.items() for document in documents
    ]
