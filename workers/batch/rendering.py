"""From stored outcomes to the lines of a result file."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from middleware.dsl import Search, Skip, dump, parse, plan
from middleware.settings import UserError
from middleware.store.lru import ByteCache
from workers.batch.records import Found, LineStatus, Outcome, Record
from workers.batch.spec import Spec

Format = Literal["jsonl", "csv", "msearch", "trec"]

_MEMO_BYTES, _BYTES_PER_MEMO = 8 * 2**20, 400
_FOUND = msgspec.json.Decoder(Found)
_ENCODER = msgspec.json.Encoder()
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NOTHING = b'{"query":{"match_none":{}}}'


class Term(Struct, frozen=True, gc=False):
    term: str
    field: str
    weight: float


class _Line(Struct, gc=False):
    id: str
    query: str
    status: LineStatus
    reason: str | None
    line: int | UnsetType
    terms: Raw
    dsl: Raw


class _Search(NamedTuple):
    words: str = ""
    terms: bytes = b"[]"
    dsl: bytes = b"null"


class Renderer:
    def __init__(self, spec: Spec, format: Format) -> None:
        if format == "trec" and not spec.depth:
            raise UserError("this job kept no search results; submit it with the format trec")
        self.header = _csv_row("id", "query", "status", "reason", "line", "terms", "dsl") * (format == "csv")
        self._spec = spec
        self._memo: ByteCache[tuple[bytes, bytes], _Search] = ByteCache(_MEMO_BYTES)
        formats = {"jsonl": self._json, "csv": self._csv, "msearch": self._msearch, "trec": self._trec}
        self.render: Callable[[Record, Outcome], bytes] = formats[format]

    def _json(self, record: Record, outcome: Outcome) -> bytes:
        words, terms, dsl = self._search(record, outcome)
        line = record.line if outcome.status == "error" else UNSET
        fields = (record.id, record.text or words, outcome.status, outcome.reason)
        return _ENCODER.encode(_Line(*fields, line, Raw(terms), Raw(dsl))) + b"\n"

    def _csv(self, record: Record, outcome: Outcome) -> bytes:
        words, _, dsl = self._search(record, outcome)
        found = _FOUND.decode(outcome.found)
        terms = zip(found.fields, found.terms, found.weights, strict=True)
        is_error = outcome.status == "error"
        return _csv_row(
            record.id,
            record.text or words,
            outcome.status,
            outcome.reason or "",
            str(record.line) if is_error else "",
            " ".join(f"{field}:{term}^{weight}" for field, term, weight in terms),
            "" if is_error else dsl.decode(),
        )

    def _msearch(self, record: Record, outcome: Outcome) -> bytes:
        """A bad line keeps its place, so that the nth response belongs to the nth query."""
        body = _NOTHING if outcome.status == "error" else self._search(record, outcome).dsl
        return b"%s\n%s\n" % (dump({"index": self._spec.index}), body)

    def _trec(self, record: Record, outcome: Outcome) -> bytes:
        return trec_lines(
            record.id, _FOUND.decode(outcome.found).ranking, str(self._spec.profile.method)
        ).encode()

    def _search(self, record: Record, outcome: Outcome) -> _Search:
        if outcome.status == "error":
            return _Search()
        key = record.body, outcome.found
        if not (search := self._memo.get(key)):
            search = self._rewrite(record.body, _FOUND.decode(outcome.found))
            self._memo.put(key, search, _BYTES_PER_MEMO + sum(map(len, (*key, *search))))
        return search

    def _rewrite(self, body: bytes, found: Found) -> _Search:
        profile = self._spec.profile
        try:
            planned = plan(Search(self._spec.index, {}, parse(body)), profile, profile.matching or "keep")
        except Skip:
            if found.terms:
                raise UserError(
                    "the job was run by another release of Bordex; fetch it with that one"
                ) from None
            return _Search(dsl=body)
        if not found.terms:
            return _Search(planned.words, dsl=body)
        boosts = list(zip(found.fields, found.terms, found.weights, strict=True))
        terms = _ENCODER.encode(list(map(Term, found.terms, found.fields, found.weights)))
        return _Search(planned.words, terms, dump(planned.rewrite(found.original_boost, boosts).body))


def trec_lines(query: str, ranking: Sequence[str], name: str) -> str:
    """Scores count down with the rank, since trec_eval would reorder the engine's ties."""
    query = _token(query)
    return "".join(
        f"{query} Q0 {_token(document)} {rank} {len(ranking) - rank + 1} {name}\n"
        for rank, document in enumerate(ranking, 1)
    )


def _token(id: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), id)


def _csv_row(*cells: str) -> bytes:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_ALL).writerow(
        "'" + cell if _FORMULA.match(cell) else cell for cell in cells
    )
    return row.getvalue().encode()
