"""The files that users bring: queries, judgments and query templates."""

from bordex.formats.lines import MAX_LINE
from bordex.formats.queries import QueryFormat, read_queries
from bordex.formats.query import Query
from bordex.formats.template import Template
from bordex.formats.topics import TopicField

__all__ = ["MAX_LINE", "Query", "QueryFormat", "Template", "TopicField", "read_queries"]
