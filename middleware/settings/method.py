"""The settings that make up a method. `middleware.expansion.methods` gives the named sets of them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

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


class Method(BaseModel):
    """The defaults are those of the method `bordex`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    documents: int = Field(15, ge=1, le=100, description="Feedback documents.")
    terms: int = Field(30, ge=1, le=200, description="Terms in the rewrite, over all fields.")
    scores: tuple[str, ...] = Field(("kld", "cooccurrence", "ig", "rsv"), description="The scores that vote.")
    semantic_pool: int = Field(
        0, ge=0, le=200, description="BM25 hits from which a sentence model chooses the feedback; 0 for no model."
    )
