"""The settings that make up a method. `middleware.expansion.methods` gives the named sets of them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

MethodName = Literal[
    "off",
    "bordex",
    "semantic",
    "borda",
    "borda-wordnet",
    "kld",
    "cooccurrence",
    "ig",
    "rsv",
    "aguera-araujo",
    "rm3",
    "bo1",
]

# Each name is a module of `middleware.expansion.scores` with a function `score`.
ScoreName = Literal[
    "kld",
    "cooccurrence",
    "ig",
    "rsv",
    "rm3",
    "bo1",
]


class Method(BaseModel):
    """The defaults are those of the method `bordex`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    documents: int = Field(default=15, ge=1, le=100, description="Feedback documents.")
    terms: int = Field(default=30, ge=1, le=200, description="Terms in the rewrite, over all fields.")
    feedback_weights: Literal["softmax", "score", "equal"] = Field(
        default="softmax", description="How a feedback document's weight follows from its first-pass score."
    )
    temperature: float = Field(
        default=0.24, ge=0.01, le=100, description="Of the softmax: the lower, the more the first hits count."
    )
    refocus: float = Field(
        default=2.5,
        ge=0,
        le=50,
        description="How much more a feedback document counts for matching the query's important terms.",
    )
    semantic_pool: int = Field(
        default=0,
        ge=0,
        le=200,
        description="BM25 hits from which a sentence model chooses the feedback; 0 for no model.",
    )
    semantic_weight: float = Field(
        default=11, ge=0, le=100, description="What a hit's cosine with the query counts for in that choice."
    )
    hub_penalty: float = Field(
        default=5, ge=0, le=100, description="What a hit's mean cosine with the other hits counts against it."
    )
    candidates: int = Field(
        default=200,
        ge=10,
        le=5000,
        description="Terms of a field, besides the query's, that get statistics and scores.",
    )
    max_document_share: float = Field(
        default=1,
        gt=0,
        le=1,
        description="A term in more than this share of the index's documents is never added.",
    )
    reweight_query: bool = Field(default=True, description="The query's own terms are candidates too.")
    scores: tuple[ScoreName, ...] = Field(
        default=("kld", "cooccurrence", "ig", "rsv"), min_length=1, description="The scores that vote."
    )
    cooccurrence: Literal["jaccard", "dice", "cosine"] = Field(
        default="jaccard", description="The coefficient of the co-occurrence score."
    )
    cooccurrence_over_query: Literal["mean", "product"] = Field(
        default="mean",
        description="Co-occurrence takes the geometric mean or the product over the query's terms.",
    )
    ballot: int = Field(
        default=75, ge=1, le=1000, description="Terms on each score's ballot; at least `terms` are."
    )
    fusion: Literal["borda", "condorcet", "reciprocal-rank", "intersection"] = Field(
        default="borda", description="How the ballots become one ranking."
    )
    wordnet: Literal["gentle", "strict", "off"] = Field(
        default="gentle",
        description="`gentle` drops words far from every query word. "
        "`strict` drops words far from the query on average, and those that WordNet lacks.",
    )
    similarity: Literal["leacock-chodorow", "wu-palmer", "resnik"] = Field(
        default="leacock-chodorow", description="The WordNet filter's measure."
    )
    min_similarity: float | None = Field(
        default=None,
        ge=0,
        description="The filter's threshold. Unset: Leacock-Chodorow 0.9, Wu-Palmer 0.3, Resnik 0.5.",
    )
    sentiment: bool = Field(
        default=False,
        description="The query's sentiment words gain related words of the same polarity (SentiWordNet).",
    )
    weighting: Literal["mixture", "rocchio"] = Field(
        default="mixture",
        description="`mixture` gives all terms `expansion_weight`; `rocchio` gives the best one `beta`.",
    )
    expansion_weight: float = Field(
        default=0.53,
        gt=0,
        lt=1,
        description="In a mixture, the terms' share; the original query has the rest.",
    )
    weight_power: float = Field(
        default=0.8,
        ge=0,
        le=4,
        description="In a mixture, the power of a term's mean score; 0 weighs all alike.",
    )
    query_weight: float = Field(
        default=1.25,
        ge=0,
        le=100,
        description="In a mixture, the query's terms weighted by importance, against the original's 1.",
    )
    length_power: float = Field(
        default=0.35,
        ge=0,
        le=1,
        description="In a mixture, how fast a longer query shifts weight from new terms to its own.",
    )
    wordnet_weight: float = Field(
        default=0.6,
        ge=0,
        le=5,
        description="In a mixture, how much a term gains by its WordNet similarity to the query.",
    )
    variant_boost: float = Field(
        default=2,
        ge=1,
        le=10,
        description="In a mixture, the factor for a term whose first five letters are a query word's.",
    )
    exclusive_boost: float = Field(
        default=0.5,
        gt=0,
        le=1,
        description="In a mixture, the factor for a term that only the feedback documents hold.",
    )
    beta: float = Field(
        default=0.1, gt=0, le=10, description="Rocchio's β: the best term's weight against a query word's."
    )

    @field_validator("scores")
    @classmethod
    def _one_vote_each(cls, scores: tuple[ScoreName, ...]) -> tuple[ScoreName, ...]:
        return tuple(dict.fromkeys(scores))
