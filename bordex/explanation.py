"""An explanation, as tables for a terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from bordex.text import printable
from middleware import decision, dsl

_SHORT = {"cooccurrence": "co-occ"}


def show(explanation: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    line = (
        f"{explanation['status']} by {explanation['method']}"
        if explanation["terms"]
        else explanation["status"]
    )
    if reason := explanation["reason"]:
        line += f" ({reason}): {(dsl.REASONS | decision.REASONS)[reason]}"
    console.print(line)
    if explanation["feedback"]:
        console.print(_documents(explanation["feedback"]))
    if explanation["terms"]:
        title = (
            f"Terms, each score with its (votes). The original's boost is {explanation['original_boost']}."
        )
        console.print(_terms(title, explanation["terms"]))
    if explanation["dropped"]:
        console.print(_terms("Dropped", explanation["dropped"]))


def _table(title: str, *columns: str) -> Table:
    table = Table(
        title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for column in columns:
        table.add_column(column, overflow="fold")
    return table


def _documents(feedback: list[dict[str, Any]]) -> Table:
    numbers = [key for key in feedback[0] if not key.startswith("_")]
    table = _table("Feedback documents", "index", "id", *numbers)
    for item in feedback:
        table.add_row(item["_index"], printable(item["_id"]), *(f"{item[key]:.3f}" for key in numbers))
    return table


def _terms(title: str, terms: list[dict[str, Any]]) -> Table:
    names = list(terms[0]["scores"])
    table = _table(
        title, "term", "field", "weight", *(_SHORT.get(name, name) for name in names), "borda", "wordnet"
    )
    for term in terms:
        scores = [f"{term['scores'][name]:.2g} ({term['votes'][name]:.4g})" for name in names]
        similarity = term["wordnet"]["similarity"]
        verdict = term["wordnet"]["verdict"] + ("" if similarity is None else f" {similarity:.2f}")
        weight = term.get("reason") or f"{term['weight']:.3g}"
        table.add_row(
            printable(term["term"]), term["field"], weight, *scores, f"{term['borda']:.4g}", verdict
        )
    return table
