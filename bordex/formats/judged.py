"""Judged queries, and the account of all that was left out of them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from bordex.formats.query import Query
from middleware.settings import UserError

MAX_GRADE = 100
_GRADE = re.compile(r"[+-]?(\d{1,9}(\.\d*|,\d{1,2})?|\.\d+)(e[+-]?\d{1,2})?")
_WORDS = {"yes": 1.0, "true": 1.0, "relevant": 1.0, "no": 0.0, "false": 0.0, "irrelevant": 0.0}

Qrels = dict[str, dict[str, float]]
Notes = dict[str, list[str]]
"""For each kind of irregularity, the names of those that have it."""


class Judgment(NamedTuple):
    query: str
    document: str
    grade: float | None


@dataclass(frozen=True)
class Judged:
    """`queries` and `qrels` have the same keys."""

    queries: dict[str, Query]
    qrels: Qrels
    notes: Notes = field(default_factory=dict)


def parse_grade(value: object, where: str) -> float | None:
    """None for a document that is listed but not yet rated."""
    text = "" if value is None else str(value).strip().lower()
    if not text:
        return None
    if text in _WORDS:
        return _WORDS[text]
    if _GRADE.fullmatch(text) and abs(grade := float(text.replace(",", "."))) <= MAX_GRADE:
        return grade
    raise UserError(
        f"{where}: the grade {text[:40]!r} is not a number from -{MAX_GRADE} to {MAX_GRADE}, yes or no"
    )


def assemble(queries: Iterable[Query], judgments: Iterable[Judgment], name: str) -> Judged:
    """Join queries to their judgments, and note whatever doesn't join."""
    notes: Notes = defaultdict(list)
    known = _by_id(queries, name, notes)
    grades: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for query, document, grade in judgments:
        if grade is None:
            notes["Documents listed without a grade, ignored"].append(f"{query}: {document}")
        else:
            grades[query][document].append(grade)
    for query, documents in grades.items():
        if query not in known:
            notes["Unknown queries named by judgments, left out"].append(query)
            continue
        for document, given in documents.items():
            if len(set(given)) > 1:
                notes["Judgments repeated with different grades, averaged"].append(f"{query}: {document}")
            elif len(given) > 1:
                notes["Duplicate judgments, counted once"].append(f"{query}: {document}")
    if unjudged := [id for id in known if id not in grades]:
        notes["Queries with no judgment, left out"] = unjudged
    qrels = {id: {doc: fmean(given) for doc, given in grades[id].items()} for id in known if id in grades}
    if not qrels:
        ids = (
            f"; queries have ids like {next(iter(known))!r}, judgments {next(iter(grades))!r}"
            if known and grades
            else ""
        )
        raise UserError(f"no query in {name} has a judgment{ids}")
    return Judged({id: known[id] for id in qrels}, qrels, dict(notes))


def _by_id(queries: Iterable[Query], name: str, notes: Notes) -> dict[str, Query]:
    known: dict[str, Query] = {}
    for query in queries:
        where = f"{name}, line {query.line}" if query.line else name
        if query.error:
            raise UserError(f"{where}: {query.error}")
        first = known.setdefault(query.id, query)
        if (first.text, first.body) != (query.text, query.body):
            raise UserError(f"{where}: two different queries have the id {query.id!r}")
        if first is not query:
            notes["Duplicate queries, counted once"].append(query.id)
    return known
