"""Reads the plain-word cases of the two query string languages."""

import re
from typing import NamedTuple


class Plain(NamedTuple):
    words: str
    field: str | None = None  # from `field:(words)`
    conjunction: bool = False  # some words are joined by AND


_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
# Lucene's classic grammar: + and - are operators only at the start of a term.
_TOKEN = re.compile(
    r"""(?P<term>(?:[^\s+\-!():^\[\]"{}~*?\\/]|\\[^u])(?:[^\s!():^\[\]"{}~*?\\/]|\\[^u])*)(?P<colon>\s*:)?
      | [+\-!](?=\s)  # and so is a sign on its own, which the analyzer then drops
      | (?P<mark>\S)""",
    re.VERBOSE,
)
_SIMPLE_OPERATOR = re.compile(r'[+|"*~]|(?:^|[\s()])-')
_SIMPLE_PARENTHESIS = re.compile(r"\\(.)|[()]", re.DOTALL)
_SPECIAL = re.compile(r'[+\-!():^\[\]"{}~*?\\/|&]')


def escaped(text: str) -> str:
    """What `escape: true` does to a query string."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def read_query_string(text: str) -> Plain | None:
    """The words of a `query_string`, if it has only words on one field, parentheses, AND and OR."""
    words: list[str] = []
    fields: set[str | None] = set()
    groups: list[str | None] = [None]  # the field of each open parenthesis
    named: str | None = None
    conjunction = False
    for term, colon, mark in _TOKEN.findall(text):
        word = _ESCAPE.sub(r"\1", term) if "\\" in term else term
        if mark == "(":
            groups.append(named or groups[-1])
        elif mark == ")" and len(groups) > 1:
            groups.pop()
        elif mark or term == "NOT" or word.startswith(("<", ">")) or (colon and word == "_exists_"):
            return None
        elif term in ("AND", "&&"):
            conjunction = True
        elif term not in ("OR", "||", "") and not colon:
            words.append(word)
            fields.add(named or groups[-1])
        named = word if colon else None
    if len(groups) > 1 or len(fields) > 1:
        return None
    return Plain(" ".join(words), next(iter(fields), None), conjunction)


def read_simple_query_string(text: str, flags: str) -> Plain | None:
    """The words of a `simple_query_string`, if it has no operator but parentheses."""
    if flags.upper() in ("NONE", "WHITESPACE"):
        return Plain(text)
    # Without the ESCAPE flag a backslash protects nothing.
    escapes = "ALL" in flags.upper() or "ESCAPE" in flags.upper() or flags == "-1"
    if _SIMPLE_OPERATOR.search(_ESCAPE.sub("x", text) if escapes else text):
        return None
    return Plain(" ".join(_SIMPLE_PARENTHESIS.sub(lambda found: found[1] or " ", text).split()))
