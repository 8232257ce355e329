"""The demo's searches, before and after, through a running proxy."""

import json
import urllib.request
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from bordex.stack.process import direct
from bordex.text import printable

FIELD = "content"
REUTERS_QUERIES = ("coffee quotas", "tanker attack", "drought")
_SHOWN = 6
_DEPTH = 1000


@dataclass(frozen=True)
class Index:
    """One index, reached through the engine's URL or a proxy's."""

    url: str

    def post(self, endpoint: str, body: dict[str, Any]) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/{endpoint}", json.dumps(body).encode(), headers)
        with direct.open(request, timeout=60) as response:
            answer: dict[str, Any] = json.load(response)
        return answer

    def ranking(self, query: dict[str, Any]) -> dict[str, str]:
        """The headline of each hit by its id, best first."""
        body = {"query": query, "size": _DEPTH, "_source": ["title", "text"]}
        return {hit["_id"]: _headline(hit["_source"]) for hit in self.post("_search", body)["hits"]["hits"]}


def match(words: str) -> dict[str, Any]:
    return {"match": {FIELD: words}}


def sample_queries(engine: Index) -> list[str]:
    """For a corpus that we do not know: the first words of three of its documents."""
    headlines = [headline for headline in engine.ranking({"match_all": {}}).values() if headline]
    return [" ".join(headline.split()[:6]) for headline in headlines[:: len(headlines) // 3 or 1][:3]]


def show_search(console: Console, engine: Index, proxy: Index, words: str) -> None:
    console.rule(Text(printable(words), "bold"), align="left")
    explanation = proxy.post("_bordex/explain", {"query": match(words)})
    if explanation["status"] != "expanded":
        console.print(Text(f"Not expanded: {explanation['reason']}\n"))
        return
    terms = ", ".join(term["term"] for term in explanation["terms"])
    console.print(Text.assemble(("Weighted terms: ", "bold"), printable(terms)))

    before, after = engine.ranking(match(words)), proxy.ranking(match(words))
    old_ranks = {id_: rank for rank, id_ in enumerate(before, 1)}
    table = Table(box=None, expand=True, pad_edge=False)
    table.add_column("#", justify="right")
    table.add_column("Before (BM25)", ratio=1)
    table.add_column("After (Bordex)", ratio=1)
    table.add_column("Was", justify="right")
    for rank, (old, new) in enumerate(list(zip(before, after, strict=False))[:_SHOWN], 1):
        was = old_ranks.get(new)
        style = "green" if was is None or was > rank else ""
        table.add_row(str(rank), _cell(before[old]), _cell(after[new], style), str(was or f">{_DEPTH}"))
    console.print(table, "")


def show_widening(console: Console, engine: Index, wide: Index, queries: list[str]) -> None:
    console.rule(
        Text("--matching widen also finds documents without the query's words", "bold"), align="left"
    )
    found = [hit for words in queries for hit in _without_the_words(engine, wide, words)]
    for rank, words, headline in sorted(found)[:3]:
        console.print(Text.assemble(f'"{printable(words)}", hit {rank}: ', (printable(headline), "green")))
    console.print("" if found else f"None is among the first {_DEPTH:,} hits of these searches.\n")


def _without_the_words(engine: Index, wide: Index, words: str) -> list[tuple[int, str, str]]:
    ranking = wide.ranking(match(words))
    matching = engine.ranking({"bool": {"filter": [match(words), {"ids": {"values": list(ranking)}}]}})
    return [(rank, words, ranking[id_]) for rank, id_ in enumerate(ranking, 1) if id_ not in matching]


def _headline(source: dict[str, Any]) -> str:
    return " ".join(str(source.get("title") or source.get("text") or "").split())[:200]


def _cell(text: str, style: str = "") -> Text:
    return Text(printable(text), style, no_wrap=True, overflow="ellipsis")
