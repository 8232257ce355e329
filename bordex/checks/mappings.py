"""What an index's definition says. Reading it takes `view_index_metadata`, so every check can do without."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from middleware.cluster import ClusterError, Session
from middleware.cluster.session import path_of
from middleware.dsl.codec import listed
from middleware.settings import covers

Json = dict[str, Any]


@dataclass(frozen=True)
class Mapped:
    """One field, in one index."""

    definition: Json
    copied_from: tuple[str, ...]
    is_in_source: bool

    @property
    def has_vectors(self) -> bool:
        return bool(self.definition.get("term_vector", "no") != "no")


@dataclass(frozen=True)
class Definitions:
    """By index. Both are empty for a caller who may not read them."""

    mappings: dict[str, Json]
    default_fields: dict[str, tuple[str, ...]]

    def of(self, name: str, source: str) -> list[Mapped]:
        """The field in each index that has it. `source` is where a document holds its text."""
        found = []
        for mapping in self.mappings.values():
            fields = dict(_flatten(mapping))
            if name in fields:
                copied = tuple(other for other in fields if source in listed(fields[other].get("copy_to")))
                found.append(Mapped(fields[name], copied, _is_kept(source, mapping.get("_source", {}))))
        return found


async def read_definitions(session: Session, name: str) -> Definitions:
    key = "index.query.default_field"
    try:
        mappings = await session.call("GET", path_of(name, "_mapping"))
        settings = await session.call("GET", path_of(name, "_settings"), {"flat_settings": "true"})
    except ClusterError as error:
        if error.status != 403:
            raise
        return Definitions({}, {})
    return Definitions(
        {index: found["mappings"] for index, found in mappings.items()},
        {index: _names(found["settings"].get(key, "*")) for index, found in settings.items()},
    )


async def field_types(session: Session, name: str, fields: str) -> tuple[list[str], dict[str, Json]]:
    """The indices behind a name and each field's capabilities by type, which `read` is enough for."""
    answer = await session.call("GET", path_of(name, "_field_caps"), {"fields": fields})
    return answer["indices"], answer["fields"]


def _names(setting: str | list[str]) -> tuple[str, ...]:
    return tuple(map(str.strip, setting.split(",") if isinstance(setting, str) else setting))


def _flatten(parent: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    for name, definition in (parent.get("properties", {}) | parent.get("fields", {})).items():
        yield prefix + name, definition
        yield from _flatten(definition, f"{prefix}{name}.")


def _is_kept(field: str, source: Json) -> bool:
    def is_among(patterns: list[str]) -> bool:
        return any(covers(pattern, field) or covers(f"{pattern}.*", field) for pattern in patterns)

    is_included = is_among(source.get("includes") or ["*"]) and not is_among(source.get("excludes", []))
    return bool(source.get("enabled", True)) and is_included
