"""The query DSL, without I/O: find a search's text query, build its first pass, and wrap it."""

from middleware.dsl.codec import dump, parse
from middleware.dsl.planning import Plan, plan
from middleware.dsl.reasons import REASONS, Skip
from middleware.dsl.request import Search

__all__ = ["REASONS", "Plan", "Search", "Skip", "dump", "parse", "plan"]
