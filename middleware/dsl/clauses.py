"""Reads one full-text clause: its words, its enrolled fields, and how it matches."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from middleware.dsl import syntax
from middleware.dsl.codec import Json, listed, number
from middleware.dsl.reasons import MAX_CHARACTERS, Skip
from middleware.settings import Profile, covers

# any: one of the words is enough. all: several are required. syntax: a query string that isn't plain words.
Style = Literal["any", "all", "phrase", "prefix", "syntax"]

_WORD = re.compile(r"\w+")
_MATCHES: dict[str, Style | None] = {
    "match": None,
    "match_phrase": "phrase",
    "match_phrase_prefix": "prefix",
    "match_bool_prefix": "prefix",
}
_TYPES: dict[str, Style] = {"phrase": "phrase", "phrase_prefix": "prefix", "bool_prefix": "prefix"}
KINDS = frozenset({*_MATCHES, "multi_match", "combined_fields", "query_string", "simple_query_string"})


@dataclass(slots=True)
class Clause:
    words: str
    key: list[str]  # the words without case or punctuation, to compare clauses by
    fields: dict[str, float]  # the enrolled ones, each with its boost times the clause's
    style: Style
    plain: bool  # it scores as BM25 of the words on one field


def read_clause(kind: str, body: Json, profile: Profile) -> Clause | None:
    """None if the clause is not one that the engine would take for a search for words."""
    if kind in _MATCHES:
        if len(body) != 1:
            return None
        [(name, value)] = body.items()
        options = value if isinstance(value, dict) else {"query": value}
        fields, single = ({name: 1.0} if name in profile.fields else {}), True
    else:
        options = body
        names = (
            listed(body.get("fields")) or listed(body.get("default_field")) or list(profile.default_fields)
        )
        fields, single = _enrolled(names, profile)
    text = options.get("query")
    if not isinstance(text, str | int | float):
        return None
    text = str(text)
    if len(text) > MAX_CHARACTERS:
        if fields:
            raise Skip("too_many_words")
        return None
    style = _MATCHES.get(kind) or _style(options)
    if reader := _QUERY_STRINGS.get(kind):
        read = reader(text, options)
        if read is None:
            style = "syntax"
        else:
            text = read.words
            style = "all" if read.conjunction and style == "any" else style
            fields, single = _enrolled([read.field], profile) if read.field else (fields, single)
    boost = boost_of(options)
    fields = {field: weight * boost for field, weight in fields.items()}
    plain = single and style in ("any", "all") and "fuzziness" not in options and "analyzer" not in options
    return Clause(text, _WORD.findall(text.casefold()), fields, style, plain)


def boost_of(options: Json) -> float:
    boost = number(options.get("boost", 1.0))
    return 1.0 if boost is None else boost


def _query_string(text: str, options: Json) -> syntax.Plain | None:
    return syntax.read_query_string(syntax.escaped(text) if options.get("escape") in (True, "true") else text)


def _simple_query_string(text: str, options: Json) -> syntax.Plain | None:
    return syntax.read_simple_query_string(text, str(options.get("flags", "ALL")))


_QUERY_STRINGS: dict[str, Callable[[str, Json], syntax.Plain | None]] = {
    "query_string": _query_string,
    "simple_query_string": _simple_query_string,
}


def _style(options: Json) -> Style:
    if style := _TYPES.get(str(options.get("type"))):
        return style
    operator = str(options.get("operator", options.get("default_operator", "or")))
    minimum = options.get("minimum_should_match")
    return "any" if operator.lower() == "or" and minimum in (None, 0, 1, "0", "1") else "all"


def _enrolled(names: list[Any], profile: Profile) -> tuple[dict[str, float], bool]:
    """The enrolled fields that a list like `["title^2", "body.*"]` covers, and whether it names only one."""
    fields: dict[str, float] = {}
    for name in names:
        pattern, caret, digits = str(name).partition("^")
        boost = number(digits) if caret else 1.0
        if boost is None:
            continue
        for field in profile.fields:
            if covers(pattern, field):
                fields[field] = fields.get(field, 1.0) * boost
    return fields, len(names) == 1 and "*" not in str(names[0])
