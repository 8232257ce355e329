"""The named methods. Each is a set of settings over the one pipeline."""

from typing import Any

from middleware.settings import Method, MethodName

# Singh and Sharan (2015): documents count alike, and the new terms get Rocchio's weights.
_PAPER: dict[str, Any] = {
    "feedback_weights": "equal",
    "refocus": 0,
    "candidates": 2000,
    "reweight_query": False,
    "cooccurrence_over_query": "product",
    "wordnet": "off",
    "weighting": "rocchio",
}


def _paper(**changes: Any) -> Method:
    return Method(**_PAPER | changes)


METHODS: dict[MethodName, Method] = {
    "bordex": Method(),
    "semantic": Method(semantic_pool=50, temperature=0.4, refocus=0.5, expansion_weight=0.65),
    "borda": _paper(),
    "borda-wordnet": _paper(wordnet="strict"),
    "kld": _paper(scores=("kld",)),
    "cooccurrence": _paper(scores=("cooccurrence",)),
    "ig": _paper(scores=("ig",)),
    "rsv": _paper(scores=("rsv",)),
    "aguera-araujo": _paper(scores=("cooccurrence", "kld"), fusion="intersection"),
    "bo1": _paper(reweight_query=True, scores=("bo1",), beta=0.4),
    "rm3": Method(
        scores=("rm3",),
        feedback_weights="score",
        candidates=2000,
        max_document_share=0.1,
        wordnet="off",
        expansion_weight=0.5,
        weight_power=1,
        refocus=0,
        query_weight=0,
        length_power=0,
        variant_boost=1,
        exclusive_boost=1,
    ),
}


def method_for(name: MethodName, tuning: Method | None = None) -> Method:
    """The named method, with the settings that `tuning` sets explicitly."""
    if tuning is None or not tuning.model_fields_set:
        return METHODS[name]
    return METHODS[name].model_copy(update=tuning.model_dump(exclude_unset=True))
