"""Some of a field's real documents, read the way a search's feedback is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from middleware.cluster import ClusterError, Hit
from middleware.cluster.evidence import Evidence
from middleware.cluster.sources import texts_of
from middleware.cluster.view import View
from middleware.dsl import Search, Skip
from middleware.expansion import is_candidate

DOCUMENTS = 30
_LOOK_UP_NAME = re.compile(
    r"(^|_)(e?mails?|tenants?|owners?|authors?|users?|usernames?|acl|roles?|permissions?|passwords?|secrets?|tokens?"
    r"|ids?|uuid|sku|urls?|path|phones?|address(es)?|ssn|iban|status|(first|last|full|sur|customer|account|org)_?name)$"
)
_WORD = re.compile(r"\W*[^\W\d_]+([-'’][^\W\d_]+)*\W*")


@dataclass(frozen=True)
class Sample:
    texts: list[str]  # from `_source`, one for each document that has any
    evidence: Evidence | None  # None where the pipeline can take no terms from the field
    documents: int

    @property
    def terms(self) -> list[str]:
        """Those in the most documents first."""
        if self.evidence is None:
            return []
        counts = Counter(number for vector in self.evidence.documents for number in vector.ids.tolist())
        return [self.evidence.vocabulary.terms[number] for number, _ in counts.most_common()]

    @property
    def query(self) -> str:
        """Words that one of the documents is sure to match."""
        words = filter(is_candidate, re.findall(r"[^\W\d_]{3,}", " ".join(self.texts[:1]).lower()))
        return " ".join(list(dict.fromkeys(words))[:3] or self.terms[:2])


async def sample_of(view: View, name: str) -> Sample:
    field = view.target.fields[name]
    query: dict[str, Any] = {"exists": {"field": name}}
    if field.nested:
        query = {"nested": {"path": field.nested, "query": query}}
    # The first documents of an index tend to be alike.
    query = {"function_score": {"query": query, "random_score": {"seed": 1, "field": "_seq_no"}}}
    body = {"query": query, "size": DOCUMENTS, "_source": False, "track_total_hits": False}
    try:
        hits = await view.first_pass(Search(view.target.name, {}, body))
    except Skip:
        return Sample([], None, 0)
    try:
        evidence: Evidence | None = (await view.read([name], hits, ""))[0]
    except Skip as skip:
        if skip.reason != "no_usable_field":
            raise
        evidence = None
    return Sample(
        await _texts(view, hits, view.target.profile.text_from.get(name, [field.source])), evidence, len(hits)
    )


async def _texts(view: View, hits: Sequence[Hit], sources: Sequence[str]) -> list[str]:
    try:
        found = await texts_of(view.session, view.target, [(hit, sources) for hit in hits])
    except ClusterError as error:
        if error.status == 0:
            raise
        return []  # the index keeps no `_source`
    return [" ".join(parts) for parts in found if parts]


def is_named_as_look_up(field: str) -> bool:
    """`ownerEmail`, `tenant.name` and `user_id` are; `user_review` and `product.name` are not."""
    *parents, last = re.sub("(?<=[a-z])(?=[A-Z])|-", "_", field).lower().split(".")
    if last in ("name", "names", "text", "value") and parents:
        last = parents[-1]
    return bool(_LOOK_UP_NAME.search(last.removesuffix("_name")) or _LOOK_UP_NAME.search(last))


def is_prose(texts: Sequence[str]) -> bool:
    """Mostly different values, of several words. Scripts without spaces count by their letters."""
    tokens = [text.split() for text in texts]
    if not any(tokens):
        return False
    lengths = (len(words) + sum(c >= "\u2e80" for c in "".join(words)) / 2 for words in tokens)
    words = [bool(_WORD.fullmatch(token)) or token >= "\u2e80" for words in tokens for token in words]
    return median(lengths) >= 3 and sum(words) > 0.6 * len(words) and 2 * len(set(texts)) > len(texts)
