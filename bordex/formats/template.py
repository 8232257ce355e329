"""The search body that a query's text goes into."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bordex.formats.lines import name_of, read_text
from bordex.formats.query import Query
from middleware import dsl
from middleware.settings import UserError

PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
_QUERY = re.compile(r"\{\{\s*query\s*\}\}")


@dataclass(frozen=True)
class Template:
    """A search body with `{{query}}` in one or more of its strings."""

    body: dict[str, Any]

    @classmethod
    def default(cls, fields: Sequence[str]) -> Self:
        if len(fields) == 1:
            return cls({"query": {"match": {fields[0]: "{{query}}"}}})
        return cls({"query": {"multi_match": {"query": "{{query}}", "fields": list(fields)}}})

    @classmethod
    def load(cls, path: Path | None, fields: Sequence[str]) -> Self:
        """The template in the file, or without one the default for these fields."""
        if path is None:
            return cls.default(fields)
        text, name = read_text(path), name_of(path)
        if not _QUERY.search(text):
            raise UserError(f'the template {name} has no "{{{{query}}}}" where the text should go')
        body = parse_object(text, name, hint='; the placeholder goes in quotes: "{{query}}"')
        if not isinstance(body.get("query"), dict):
            raise UserError(f'the template {name} must be a whole search body: {{"query": {{...}}}}')
        if others := sorted(set(PLACEHOLDER.findall(text)) - {"query"}):
            raise UserError(
                f"the template {name} has {{{{{others[0]}}}}}, but only {{{{query}}}} is filled in"
            )
        return cls(body)

    def fill(self, text: str) -> dict[str, Any]:
        body: dict[str, Any] = substitute(self.body, {"query": text})
        return body

    def body_for(self, query: Query) -> dict[str, Any]:
        return self.fill(query.text) if query.body is None else query.body


def substitute(node: Any, values: Mapping[str, Any]) -> Any:
    """Fill placeholders in the parsed JSON, so that no value can change its structure."""
    if isinstance(node, dict):
        return {substitute(key, values): substitute(child, values) for key, child in node.items()}
    if isinstance(node, list):
        return [substitute(child, values) for child in node]
    if isinstance(node, str) and "{{" in node:
        return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), node)
    return node


def parse_object(text: str, name: str, hint: str = "") -> dict[str, Any]:
    """A JSON object, read as strictly as the proxy reads a search."""
    try:
        return dsl.parse(text.encode())
    except dsl.Skip as skip:
        try:
            json.loads(text)  # only to learn where the fault is
        except json.JSONDecodeError as error:
            raise UserError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}){hint}") from error
        except (ValueError, RecursionError):
            pass
        raise UserError(
            f"{name} must be one JSON object, with no NaN and no key repeated ({skip.reason})"
        ) from skip
