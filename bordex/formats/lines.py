"""A file, gzipped or not, or standard input, as a stream of numbered lines."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple, cast

from middleware.settings import UserError

MAX_LINE = 1_000_000
"""The most characters in one line, and in one record that spans several."""
MAX_DOCUMENT = 200_000_000
"""The most characters in a file that has to be parsed whole."""

_SAMPLE = 30
_UNDECODED = re.compile("[\ud800-\udfff\0]")


class Line(NamedTuple):
    number: int
    text: str
    error: str | None = None


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_lines(path: Path, limit: int = MAX_LINE) -> Iterator[Line]:
    """Yield each line without its ending. One that is too long or not UTF-8 has an `error` and no text."""
    try:
        with ExitStack() as stack:
            yield from _split(_open(path, stack), name_of(path), limit)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(
            f"cannot read {name_of(path)}: {getattr(error, 'strerror', None) or error}"
        ) from error


def read_text(path: Path) -> str:
    """The whole file, for formats that can't be streamed."""
    return join(read_lines(path, MAX_DOCUMENT), name_of(path))


def join(lines: Iterator[Line], name: str) -> str:
    parts, size = [], 0
    for line in lines:
        size += len(line.text) + 1
        if line.error:
            raise UserError(f"{name}, line {line.number}: {line.error}")
        if size > MAX_DOCUMENT:
            raise UserError(f"{name} is longer than {MAX_DOCUMENT:,} characters")
        parts.append(line.text)
    return "\n".join(parts)


def peek(lines: Iterator[Line]) -> tuple[list[Line], Iterator[Line]]:
    """The first lines that hold text, and the stream again from the first of them."""
    first = next((line for line in lines if line.error or line.text.strip()), None)
    head = [first, *islice(lines, _SAMPLE)] if first else []
    return [line for line in head if line.text.strip()], chain(head, lines)


def _open(path: Path, stack: ExitStack) -> IO[str]:
    source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb", buffering=0))
    buffered = io.BufferedReader(cast("io.RawIOBase", source))
    stack.callback(buffered.detach)  # or collecting the wrappers would close standard input
    raw = gzip.GzipFile(fileobj=buffered) if buffered.peek(1)[:1] == b"\x1f" else buffered
    text = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="surrogateescape")
    stack.callback(text.detach)
    return text


def _split(file: IO[str], name: str, limit: int) -> Iterator[Line]:
    number = 0
    while text := file.readline(limit + 1):
        number += 1
        if number == 1 and "\0" in text:
            raise UserError(f"{name} is not UTF-8 text; save it as UTF-8 (in a spreadsheet: CSV UTF-8)")
        if len(text) > limit and not text.endswith("\n"):
            while text and not text.endswith("\n"):
                text = file.readline(limit)
            yield Line(number, "", f"the line is longer than {limit:,} characters")
        elif ("\0" in text) if text.isascii() else _UNDECODED.search(text):
            yield Line(number, "", "the line is not UTF-8 or holds a NUL; save the file as UTF-8 text")
        else:
            yield Line(number, text.rstrip("\n\x1a").lstrip("\ufeff"))  # joined files keep their marks
