"""Decides whether a search can be expanded, and how."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from middleware.dsl import request
from middleware.dsl.clauses import Clause
from middleware.dsl.conditions import Opening, is_optional, opening_of
from middleware.dsl.feedback import first_pass
from middleware.dsl.highlights import pinned_highlights
from middleware.dsl.reasons import Skip
from middleware.dsl.request import Search
from middleware.dsl.tree import TextQuery, find_text_query
from middleware.dsl.wrapping import Boosts, in_place, wrap
from middleware.settings import Matching, Profile


@dataclass(frozen=True, slots=True)
class Plan:
    """A search that can be expanded."""

    words: str
    fields: dict[str, float]  # the enrolled fields that may get terms, with the caller's boosts
    nested: str | None  # the path of the `nested` query that holds the text query
    plain_boost: float | None  # the whole boost of a text query that is plain BM25 on one field
    later_page: bool
    _search: Search
    _text: TextQuery
    _opening: Opening | None
    _pin_highlights: bool

    @property
    def widens(self) -> bool:
        """Whether the rewrite can match documents that the original doesn't."""
        return self._opening is not None

    def first_pass(self, size: int) -> Search:
        """The search for the feedback documents. It is the same for every page and facet of one search."""
        return first_pass(self._search, self._text, size, self.widens)

    def rewrite(self, original_boost: float, boosts: Boosts) -> Search:
        """The request to send. Its text query scores `original_boost * original + sum(weight * term)`."""
        if not 0 < original_boost < math.inf:
            raise ValueError(f"the original's boost must be finite and positive, not {original_boost}")
        for field, _, weight in boosts:
            if field not in self.fields or not 0 < weight < math.inf:
                raise ValueError(f"a term can't be added to {field!r} with the weight {weight}")
        search = self._search
        wrapped = wrap(self._text.node, self._opening, original_boost, boosts)
        body = {**search.body, "query": in_place(self._text, wrapped, self._pin_highlights)}
        if self._pin_highlights:
            body = pinned_highlights(body, search.body["query"])
        return Search(search.target, search.params, body, search.counting)


def plan(search: Search, profile: Profile, matching: Matching) -> Plan:
    """Raises `Skip` for a search that has to be relayed as it is."""
    request.check_rewritable(search)
    search = request.with_query_in_body(search)
    text = find_text_query(search.body.get("query"), profile)
    if profile.never_expand and _any_of(profile.never_expand).search(" ".join(text.lead.key)):
        raise Skip("never_expand")
    fields = _boosts(text.clauses)
    opening = (
        opening_of(text.node) if matching == "widen" and not is_optional(text.ancestors, text.node) else None
    )
    if opening is None:
        if not request.is_ranked(search):
            raise Skip("not_ranked")
        if request.has_sampler(search.body):
            raise Skip("sampled")
    paths = [node.body["path"] for node in text.ancestors if node.kind == "nested"]
    plain_boost = None
    if len(text.clauses) == 1 and text.lead.plain and not paths:
        [(field, plain_boost)] = fields.items()
        fields = {field: 1.0}
    return Plan(
        words=text.lead.words,
        fields=fields,
        nested=paths[-1] if paths else None,
        plain_boost=plain_boost,
        later_page=request.is_later_page(search),
        _search=search,
        _text=text,
        _opening=opening,
        _pin_highlights=not profile.highlight_added,
    )


def _boosts(clauses: list[Clause]) -> dict[str, float]:
    """Each field's highest boost. A phrase's rewards word order, so it counts only where it is alone."""
    words: dict[str, float] = {}
    phrases: dict[str, float] = {}
    for clause in clauses:
        if clause.style in ("prefix", "syntax"):
            continue
        boosts = phrases if clause.style == "phrase" else words
        for field, boost in clause.fields.items():
            if boosts.get(field, 0) < boost < math.inf:
                boosts[field] = boost
    if not words and not phrases:
        raise Skip("no_text_query")  # a clause with a boost of 0 is a filter
    return phrases | words


@lru_cache(maxsize=256)
def _any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Finds any of the phrases among lower-case words that are joined by single spaces."""
    spelt = (" ".join(re.findall(r"[\w*]+", phrase.casefold())) for phrase in phrases)
    choices = "|".join(re.sub(r"\*+", r"\\w*", phrase) for phrase in spelt if phrase)
    return re.compile(rf"\b(?:{choices or '(?!)'})\b")
