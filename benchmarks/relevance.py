"""The docs' relevance tables, as Markdown, from a folder of BEIR collections and a real engine.

python -m benchmarks.relevance COLLECTIONS [--upstream URL] [--section NAME] [--only TEXT] [--saved FOLDER]
"""

import argparse
import asyncio
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.hybrid import Hybrid
from benchmarks.peers import PEERS
from benchmarks.trials import FIELD, Bench, Setup, Trial
from bordex import stack
from bordex.evaluation import statistics
from bordex.evaluation.metrics import Floats
from bordex.evaluation.views import p_value
from es_mappings import LoadError
from middleware.settings import UserError

SCORES = ("kld", "cooccurrence", "ig", "rsv")
QUERY = "{{query}}"
TWO = ("title", "text")

MAIN = {
    "BM25": Trial("off"),
    **{f"`{name}`": Trial(peer) for name, peer in PEERS.items()},
    **{
        f"`{name}`": Trial(name)
        for name in (*SCORES, "aguera-araujo", "borda", "borda-wordnet", "bo1", "rm3")
    },
    "`bordex`, `keep`": Trial("bordex", matching="keep"),
    "`bordex`": Trial("bordex"),
    "Hybrid: BM25 and vectors, by reciprocal rank": Trial(Hybrid()),
    "`semantic`, `keep`": Trial("semantic", matching="keep"),
    "`semantic`": Trial("semantic"),
}

_ALL_WORDS = {"match": {FIELD: {"query": QUERY, "operator": "and"}}}
_BOOSTED = {"multi_match": {"query": QUERY, "fields": ["title^3", "text"]}}
_PHRASE = {"match_phrase": {"text": {"query": QUERY, "boost": 2, "slop": 2}}}
_FUZZY = {"match": {"text": {"query": QUERY, "fuzziness": "AUTO", "boost": 0.3}}}
SETUPS = {
    "`standard` analyzer": Setup(analyzer="standard"),
    "`title` and `text` as two fields": Setup(fields=TWO),
    "Five shards": Setup(shards=5),
    "One word": Setup(words=1),
    "Two words": Setup(words=2),
    "Three words": Setup(words=3),
    "Two words, `operator: and`": Setup(words=2, query=_ALL_WORDS),
    "The first two words, `operator: and`": Setup(words=2, rarest=False, query=_ALL_WORDS),
    "Three words, fuzzy": Setup(words=3, query={"match": {FIELD: {"query": QUERY, "fuzziness": "AUTO"}}}),
    "`title^3`, `text` and a phrase": Setup(fields=TWO, query={"bool": {"should": [_BOOSTED, _PHRASE]}}),
    "Three words, `title^3`, `text`, a phrase and fuzzy": Setup(
        words=3, fields=TWO, query={"bool": {"should": [_BOOSTED, _PHRASE, _FUZZY]}}
    ),
}

# Each claim sets a trial against its rivals.
CLAIMS = {
    "Fusion, paper's weights": (Trial("borda"), {f"`{score}` alone": Trial(score) for score in SCORES}),
    "Fusion, in `bordex`": (
        Trial("bordex"),
        {f"`{s}` alone": Trial("bordex", {"scores": (s,)}) for s in SCORES},
    ),
    "WordNet, paper's filter": (Trial("borda-wordnet"), {"no filter": Trial("borda")}),
    "WordNet, in `bordex`": (
        Trial("bordex"),
        {
            "no WordNet": Trial("bordex", {"wordnet": "off", "wordnet_weight": 0}),
            "the filter alone": Trial("bordex", {"wordnet_weight": 0}),
        },
    ),
}
SWEEPS = {"documents": (5, 10, 15, 25, 50), "terms": (10, 20, 30, 50, 75)}

Wanted = Callable[[str], bool]


def line(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


async def gains(bench: Bench, trial: Trial, metric: str = "MAP") -> Floats:
    """Each collection's gain over its own unexpanded run."""
    pairs = zip(await bench.scores(trial), await bench.scores(trial.baseline), strict=True)
    return np.array([statistics.gain(run[metric], base[metric]) or 0 for run, base in pairs])


async def summary(bench: Bench, trial: Trial) -> list[str]:
    pairs = zip(await bench.scores(trial), await bench.scores(trial.baseline), strict=True)
    hurt = np.mean([statistics.hurt(run["MAP"], base["MAP"]) for run, base in pairs])
    by_map, by_ndcg = await gains(bench, trial), await gains(bench, trial, "nDCG@10")
    return [f"{by_map.mean():+.1%}", f"{by_ndcg.mean():+.1%}", f"{hurt:.1%}", f"{by_map.min():+.1%}"]


SUMMARY = ("MAP gain", "nDCG@10 gain", "Hurt", "Worst MAP")


async def main_table(bench: Bench, wanted: Wanted) -> None:
    header("MAP", *(folder.name for folder in bench.folders), *SUMMARY)
    for label, trial in MAIN.items():
        if wanted(label):
            maps = [f"{run['MAP'].mean():.3f}".lstrip("0") for run in await bench.scores(trial)]
            line(label, *maps, *([""] * 4 if trial.system == "off" else await summary(bench, trial)))


async def robustness(bench: Bench, wanted: Wanted) -> None:
    header("Set-up", "Matching", *SUMMARY, "Worst nDCG@10")
    for label, setup in SETUPS.items():
        for matching in ("keep", "widen"):
            if wanted(f"{label}, {matching}"):
                trial = Trial("bordex", matching=matching, setup=setup)
                worst = (await gains(bench, trial, "nDCG@10")).min()
                line(label, f"`{matching}`", *await summary(bench, trial), f"{worst:+.1%}")


async def claims(bench: Bench, wanted: Wanted) -> None:
    header("Claim", "Its MAP gain", "Against", "Whose gain is", "Collections won", "p")
    for label, (trial, rivals) in CLAIMS.items():
        if not wanted(label):
            continue
        ours, pooled = await gains(bench, trial), await _pooled(bench, trial)
        corrected = statistics.holm(
            [statistics.paired_t(pooled, await _pooled(bench, r)) for r in rivals.values()]
        )
        for (name, rival), p in zip(rivals.items(), corrected, strict=True):
            theirs = await gains(bench, rival)
            won = f"{(ours > theirs).sum()} of {len(ours)}"
            line(label, f"{ours.mean():+.1%}", name, f"{theirs.mean():+.1%}", won, p_value(p))


async def _pooled(bench: Bench, trial: Trial) -> Floats:
    """All queries' average precision, scaled so that each collection counts as it does in the mean gain."""
    pairs = zip(await bench.scores(trial), await bench.scores(trial.baseline), strict=True)
    return np.concatenate([run["MAP"] / base["MAP"].sum() for run, base in pairs]) * 100


async def sweeps(bench: Bench, wanted: Wanted) -> None:
    for axis, values in SWEEPS.items():
        header(f"MAP gain by {axis}", *map(str, values))
        for name in ("borda-wordnet", "bordex"):
            if wanted(f"`{name}` {axis}"):
                means = [(await gains(bench, Trial(name, {axis: value}))).mean() for value in values]
                line(f"`{name}`", *(f"{mean:+.1%}" for mean in means))


async def peers(bench: Bench, wanted: Wanted) -> None:
    """Coordinate search for the one setting with the best mean MAP gain, until no change helps."""
    header("Peer", "Best setting", *SUMMARY)
    for name, best in PEERS.items():
        if not wanted(name):
            continue
        previous = None
        while best != previous:
            previous = best
            for axis, values in best.GRID.items():
                rivals = [best, *(replace(best, **{axis: value}) for value in values)]
                best = rivals[np.argmax([(await gains(bench, Trial(rival))).mean() for rival in rivals])]
        setting = ", ".join(f"{axis} {getattr(best, axis)}" for axis in best.GRID)
        line(f"`{name}`", setting, *await summary(bench, Trial(best)))


SECTIONS: Mapping[str, Callable[[Bench, Wanted], Awaitable[None]]] = {
    "main": main_table,
    "claims": claims,
    "sweeps": sweeps,
    "robustness": robustness,
    "peers": peers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("collections", type=Path, help="a folder of BEIR folders")
    parser.add_argument("--upstream", help="the engine; by default one is started")
    parser.add_argument("--section", action="append", choices=SECTIONS, help="repeats; by default all")
    parser.add_argument("--only", action="append", help="rows whose label has this text; repeats")
    parser.add_argument("--collection", action="append", help="repeats; by default all that have judgments")
    parser.add_argument(
        "--prefix", default="bordex-relevance", help="of the indices, which stay and are reused"
    )
    parser.add_argument(
        "--saved", type=Path, help="keep scores here and reuse them; empty it when code changes"
    )
    parser.add_argument(
        "--embeddings", type=Path, help="keep embeddings in this file; by default with the scores"
    )
    options = parser.parse_args()
    folders = sorted(qrels.parent for qrels in options.collections.glob("*/qrels"))
    folders = [folder for folder in folders if folder.name in (options.collection or [folder.name])]
    if not folders:
        parser.error(f"{options.collections} has no such folder with corpus.jsonl, queries.jsonl and qrels/")

    def wanted(label: str) -> bool:
        return any(text.lower() in label.lower() for text in options.only or [""])

    with ExitStack() as held:
        saved = options.saved or Path(held.enter_context(TemporaryDirectory()))
        saved.mkdir(parents=True, exist_ok=True)
        bench = Bench(
            options.upstream or held.enter_context(stack.engine()).url,
            folders,
            options.prefix,
            saved,
            options.embeddings,
        )
        for section in options.section or SECTIONS:
            asyncio.run(SECTIONS[section](bench, wanted))


if __name__ == "__main__":
    try:
        main()
    except (UserError, LoadError) as error:
        sys.exit(str(error))
