"""What Bordex does for one index pattern."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from middleware.settings.method import Method, MethodName

Matching = Literal["keep", "widen"]


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    fields: tuple[str, ...] = Field(
        min_length=1, description="The enrolled text fields, by their full names."
    )
    method: MethodName | None = Field(None, description="Replaces the global `method`.")
    matching: Matching | None = Field(None, description="Replaces the global `matching`.")
    tuning: Method = Field(
        default_factory=Method, description="Changes to the settings of this profile's method."
    )
    default_fields: tuple[str, ...] = Field(
        ("*",), description="The index's `index.query.default_field`, for queries that name no field."
    )
    text_from: dict[str, tuple[str, ...]] = Field(
        {},
        description="For a catch-all field without stored vectors: the `_source` fields that are copied to it.",
    )
    language: Literal["auto", "english", "other"] = Field(
        "auto", description="WordNet only filters English. `auto` decides from the feedback documents."
    )
    never_add: tuple[str, ...] = Field(
        (), description="Words that are never added, as the field's analyzer reads them."
    )
    never_expand: tuple[str, ...] = Field(
        (),
        description="A query with one of these words or phrases is left alone. `*` stands for any letters.",
    )
    highlight_added: bool = Field(False, description="Highlight the added terms too.")

    @field_validator("fields")
    @classmethod
    def _whole_names(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        for field in fields:
            if not field or any(mark in field for mark in "*^,"):
                raise ValueError(f"name each field in full, without a pattern or a boost, not {field!r}")
        return tuple(dict.fromkeys(fields))
