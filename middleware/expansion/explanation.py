"""How each term fared, as JSON. Built only on request."""

from collections.abc import Sequence
from typing import Any

from middleware.expansion.ranking import Ranking
from middleware.expansion.screening import Verdict
from middleware.settings import Method

Entry = dict[str, Any]
Explanation = dict[str, list[Entry]]


def explain(
    rankings: Sequence[Ranking], boosts: Sequence[tuple[str, str, float]], method: Method
) -> Explanation:
    """`terms` are those in the rewrite. `dropped` are those that a filter kept from a place."""
    chosen = {(field, term) for field, term, _ in boosts}
    entries, dropped = {}, []
    for ranking in rankings:
        source = ranking.source
        keys = [(source.field, term) for term in ranking.terms]
        last = max(
            (place for place, key in enumerate(keys) if key in chosen and ranking.elected[place]), default=-1
        )
        for place, key in enumerate(keys):
            entries[key] = _entry(ranking, place, method)
            if not ranking.passed[place] and (place < last or len(chosen) < method.terms):
                reason = "never_add" if key[1] in source.never_add else "wordnet"
                dropped.append(
                    {"term": key[1], "field": key[0], "weight": 0.0, **entries[key], "reason": reason}
                )
    from_sentiment = {
        "scores": dict.fromkeys(method.scores, 0.0),
        "votes": dict.fromkeys(method.scores, 0.0),
        "borda": 0.0,
        "wordnet": {"verdict": "sentiment", "similarity": None},
    }
    terms = [
        {"term": term, "field": field, "weight": weight, **entries.get((field, term), from_sentiment)}
        for field, term, weight in boosts
    ]
    return {"terms": terms, "dropped": dropped}


def _entry(ranking: Ranking, place: int, method: Method) -> Entry:
    similarity = float(ranking.similarities[place])
    return {
        "scores": dict(zip(method.scores, ranking.scores[:, place].tolist(), strict=True)),
        "votes": dict(zip(method.scores, ranking.votes[:, place].tolist(), strict=True)),
        "borda": float(ranking.votes[:, place].sum()),
        "wordnet": {
            "verdict": Verdict(int(ranking.verdicts[place])).name.lower(),
            "similarity": round(similarity, 3) if similarity >= 0 else None,
        },
    }
