"""TREC topics: the classic `<top>` blocks, whose tags needn't close, and the later XML `<topic>`."""

import html
import re
from collections.abc import Iterator
from typing import Literal

from bordex.formats.lines import MAX_LINE, Line
from bordex.formats.query import Query, text_query

TopicField = Literal["title", "desc", "narr"]

OPENING = re.compile(r"<top(?:ic)?(?:\s[^<>]*)?>", re.IGNORECASE)
_BOUNDARY = re.compile(r"(</?top(?:ic)?(?:\s[^<>]*)?>)", re.IGNORECASE)
_NUMBER = re.compile(r"""\s(?:number|id)\s*=\s*["']([^"']*)""", re.IGNORECASE)
_LABEL = re.compile(r"^\s*(?:number|topic|description|narrative)\s*:", re.IGNORECASE)
_TAGS = {"num": "num", "title": "title|query", "desc": "desc|description", "narr": "narr|narrative"}


def read_topics(lines: Iterator[Line], field: TopicField) -> Iterator[Query]:
    for position, (line, block, error) in enumerate(_blocks(lines), 1):
        attribute = _NUMBER.search(block.partition(">")[0])
        number = (attribute[1] if attribute else _element(block, "num") or "").strip()
        text = _element(block, field)
        if error or not number or text is None:
            problem = error or f"the topic has no <{field if number else 'num'}>"
            yield Query(line, number or str(position), error=problem)
        else:
            # Early topics are numbered 051 where their qrels say 51.
            yield text_query(line, re.sub(r"^0+(?=\d+$)", "", number), text)


def _element(block: str, name: str) -> str | None:
    found = re.search(rf"<(?:{_TAGS[name]})(?:\s[^<>]*)?>(.*?)(?=</?[a-z][^<>]*>|\Z)", block, re.I | re.S)
    if not found:
        return None
    text = found[1].strip()
    if text.startswith("<![CDATA[") and text.endswith("]]>"):
        return text[9:-3]
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), _LABEL.sub("", text))


def _blocks(lines: Iterator[Line]) -> Iterator[Line]:
    """Each topic as one long line. A topic ends at its closing tag or where the next begins."""
    block: Line | None = None
    for line in lines:
        if line.error and block:
            block = block._replace(error=f"line {line.number}: {line.error}")
        elif line.error:
            yield line
        for place, part in enumerate(_BOUNDARY.split(line.text + "\n")):
            if place % 2:
                if block:
                    yield block
                block = None if part.startswith("</") else Line(line.number, part)
            elif block and len(block.text) + len(part) > MAX_LINE:
                block = block._replace(error=f"the topic is longer than {MAX_LINE:,} characters")
            elif block:
                block = block._replace(text=block.text + part)
    if block:
        yield block._replace(error=block.error or "the file ends inside this topic")
