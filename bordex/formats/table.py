"""Tables as spreadsheets save them: any common separator, notes above the header, empty rows."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bordex.formats.lines import MAX_LINE, Line

Columns = Mapping[str, Sequence[str]]
"""For each column that a format reads, the headings that it may have, the likeliest first."""

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\0"  # no line holds it
_MAX_ROW_LINES = 50


class Header(NamedTuple):
    line: int
    """0 for a table that has none."""
    separator: str
    cells: list[str]
    places: dict[str, int]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    error: str | None = None


@lru_cache(maxsize=256)
def heading(text: str) -> str:
    """`Query ID`, `query_id` and `query-id` are one heading."""
    return re.sub(r"[\W_]", "", text[:100].casefold())


def locate(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """Where each column that is present stands among `names`."""
    headings = [heading(name) for name in names]
    places = {}
    for column, aliases in columns.items():
        if alias := next((alias for alias in aliases if alias in headings), None):
            places[column] = headings.index(alias)
    return places


def find_header(sample: Sequence[Line], columns: Columns, required: Sequence[str]) -> Header | None:
    """The line and separator that name the most columns; of equals, the first."""
    found = []
    for line in sample:
        for separator in _SEPARATORS:
            cells = _cells(line.text, separator) or []
            places = locate(cells, columns)
            if all(column in places for column in required):
                found.append(Header(line.number, separator if len(cells) > 1 else _ONE_COLUMN, cells, places))
    return max(found, key=lambda header: len(header.places), default=None)


def read_rows(lines: Iterator[Line], header: Header) -> Iterator[Row]:
    """The rows below the header. A bad one has an `error` and costs only its own first line."""
    width = len(header.cells)
    for line, cells in _records((line for line in lines if line.number > header.line), header.separator):
        if cells is None:
            yield Row(line.number, {}, line.error or "a quoted cell is never closed")
        elif any(cells[width:]):
            problem = (
                f"the row has {len(cells)} cells, not {width}; quote a cell that holds {header.separator!r}"
            )
            yield Row(line.number, {}, problem)
        elif any(cells) and (width == 1 or cells != header.cells):  # joined files repeat their header
            cells += [""] * (width - len(cells))
            yield Row(line.number, {column: cells[place] for column, place in header.places.items()})


def _records(lines: Iterator[Line], separator: str) -> Iterator[tuple[Line, list[str] | None]]:
    ahead: deque[Line] = deque()
    while line := ahead.popleft() if ahead else next(lines, None):
        if line.error:
            yield line, None
        elif (cells := _cells(line.text, separator)) is not None:
            yield line, cells
        else:
            yield line, _spanning(line.text, ahead, lines, separator)


def _spanning(text: str, ahead: deque[Line], lines: Iterator[Line], separator: str) -> list[str] | None:
    """Finish a row whose quoted cell has line breaks. If it can't be done, its lines stay in `ahead`."""
    for used in range(_MAX_ROW_LINES):
        if used == len(ahead):
            if (line := next(lines, None)) is None:
                break
            ahead.append(line)
        text += "\n" + ahead[used].text
        if ahead[used].error or len(text) > MAX_LINE:
            break
        if '"' in ahead[used].text:
            try:
                cells = _quoted(text, separator)
            except csv.Error:
                break
            if cells is not None:
                for _ in range(used + 1):
                    ahead.popleft()
                return cells
    return None


def _cells(text: str, separator: str) -> list[str] | None:
    """None if the line ends inside quotes."""
    if '"' in text:
        try:
            return _quoted(text, separator)
        except csv.Error:
            pass  # quotes that don't enclose a cell belong to it, as in: "new york" hotels
    return [cell.strip() for cell in text.split(separator)]


def _quoted(text: str, separator: str) -> list[str] | None:
    # The second line closes an open quote, and is only read if there is one.
    reader = csv.reader([text.rstrip(" "), '"'], delimiter=separator, skipinitialspace=True, strict=True)
    cells = next(reader)
    return [cell.strip() for cell in cells] if reader.line_num == 1 else None
