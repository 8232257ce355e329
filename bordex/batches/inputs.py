"""From the queries that users bring to a batch's records."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from bordex.formats import Query, QueryFormat, Template, TopicField, read_queries
from middleware.dsl import dump
from middleware.settings import UserError
from workers.batch.records import Record


def read_records(
    path: Path,
    fields: Sequence[str],
    format: QueryFormat,
    topic_field: TopicField,
    template: dict[str, Any] | None,
) -> Iterator[Record]:
    return records_of(read_queries(path, format, topic_field), template_of(template, fields))


def template_of(body: dict[str, Any] | None, fields: Sequence[str]) -> Template:
    if body is None:
        return Template.default(fields)
    template = Template(body)
    if template.fill("one") == template.fill("another"):
        raise UserError('the template has no "{{query}}" where the text should go')
    return template


def records_of(queries: Iterable[Query], template: Template) -> Iterator[Record]:
    for query in queries:
        if query.error:
            yield Record(query.line, query.id, query.text, error=query.error)
        else:
            yield Record(query.line, query.id, query.text, dump(template.body_for(query)))
