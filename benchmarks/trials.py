"""One row of the relevance benchmark: a system, in a set-up, on every collection."""

import hashlib
import json
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import es_mappings
from benchmarks.hybrid import EmbeddingFile, Hybrid
from benchmarks.peers import Peer
from bordex.evaluation.audit import audit
from bordex.evaluation.experiment import experiment
from bordex.evaluation.metrics import HEADLINE, Scores
from bordex.evaluation.runs import Rewrite, System, expanding, unexpanded
from bordex.evaluation.target import Target
from bordex.formats import Query, Template
from bordex.formats.judged import Judged
from bordex.formats.judgments import read_judged
from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.dsl import Search
from middleware.expansion import is_candidate, method_for
from middleware.pipeline import Pipeline
from middleware.settings import Matching, Method, MethodName, Profile, Settings, UserError

FIELD = "content"
"""Title and text as one field."""


@dataclass(frozen=True)
class Setup:
    """All that a system shares with its baseline."""

    analyzer: str = "english"
    shards: int = 1
    fields: tuple[str, ...] = (FIELD,)
    query: dict[str, Any] | None = None
    """The template's query, if not the default for the fields."""
    words: int = 0
    """Cut each query to this many words."""
    rarest: bool = True
    """Its rarest words, or else its first."""


@dataclass(frozen=True)
class Trial:
    system: MethodName | Peer | Hybrid
    tuning: dict[str, Any] = field(default_factory=dict)
    matching: Matching = "widen"
    setup: Setup = field(default_factory=Setup)

    @property
    def baseline(self) -> "Trial":
        return Trial("off", setup=self.setup)

    @property
    def key(self) -> str:
        """The same for trials whose settings come to the same."""
        system = self.system
        resolved = (
            method_for(system, Method(**self.tuning))
            if isinstance(system, str) and system != "off"
            else system
        )
        return hashlib.sha256(repr((resolved, self.matching, self.setup)).encode()).hexdigest()[:16]


class Bench:
    def __init__(
        self, upstream: str, folders: list[Path], prefix: str, saved: Path, embeddings: Path | None = None
    ) -> None:
        self.upstream, self.folders, self.prefix, self.saved = upstream, folders, prefix, saved
        self._embeddings = EmbeddingFile(embeddings or saved / "embeddings.sqlite")
        self._loaded: set[str] = set()
        self._counts: dict[tuple[str, str], int] = {}

    async def scores(self, trial: Trial) -> list[Scores]:
        """For each collection, each query's scores. They are kept in `saved`, and not measured twice."""
        results = []
        for folder in self.folders:
            file = self.saved / f"{folder.name}-{trial.key}.json"
            if not file.exists():
                scores = await self._measure(trial, folder)
                file.write_text(json.dumps({metric: scores[metric].tolist() for metric in HEADLINE}))
            results.append(
                {metric: np.array(values) for metric, values in json.loads(file.read_text()).items()}
            )
        return results

    async def _measure(self, trial: Trial, folder: Path) -> Scores:
        setup = trial.setup
        index = f"{self.prefix}-{folder.name.lower()}-{setup.analyzer}-{setup.shards}"
        if index not in self._loaded:
            _load(self.upstream, index, folder / "corpus.jsonl", setup)
            self._loaded.add(index)
        profiles = {index: Profile(fields=setup.fields)}
        settings = Settings(upstream=(self.upstream,), profiles=profiles, matching=trial.matching)
        template = Template({"query": setup.query}) if setup.query else Template.default(setup.fields)
        async with open_pipeline(settings, self._embeddings) as pipeline:
            target = Target(
                pipeline.cluster.session(Caller.of(settings)), index, template, id_field="docno.keyword"
            )
            judged = await audit(read_judged(folder), target)
            if setup.words:
                judged = await self._shortened(judged, target, setup)
            if isinstance(trial.system, Hybrid):
                system = await trial.system.system(settings, folder / "corpus.jsonl", self._embeddings)
            else:
                system = _system(trial, pipeline)
            table = await experiment({"trial": system}, target, judged)
        if table.faulty:
            raise UserError(f"{trial} on {folder.name}: {table.judged.notes}")
        if trial.system != "off" and (share := table.rows[0].share("expanded")) < 0.9:
            print(f"{folder.name}: {share:.0%} of the next row's queries were expanded", file=sys.stderr)
        return table.rows[0].scores

    async def _shortened(self, judged: Judged, target: Target, setup: Setup) -> Judged:
        """The rarest words are taken from those in 10 documents or more. No judgment is consulted."""
        queries = {}
        for id, query in judged.queries.items():
            words = list(dict.fromkeys(w.strip(".,;:?!()\"'") for w in query.text.lower().split()))
            counts = {word: await self._count(target, word) for word in words if is_candidate(word)}
            by_rarity = sorted(counts, key=lambda word: (counts[word] < 10, counts[word] == 0, counts[word]))
            kept = (by_rarity if setup.rarest else list(counts))[: setup.words]
            queries[id] = query._replace(text=" ".join(word for word in words if word in kept) or query.text)
        return replace(judged, queries=queries)

    async def _count(self, target: Target, word: str) -> int:
        if (key := (target.index, word)) not in self._counts:
            body = {"query": {"match": {FIELD: word}}}
            self._counts[key] = (await target.session.call("POST", f"/{target.index}/_count", body=body))[
                "count"
            ]
        return self._counts[key]


def _system(trial: Trial, pipeline: Pipeline) -> System:
    if trial.system == "off":
        return unexpanded
    if isinstance(trial.system, str):
        return expanding(pipeline, trial.system, Method(**trial.tuning))
    peer = trial.system

    async def two_requests(target: Target, query: Query) -> Rewrite:
        answer = await target.send(Search(target.index, {}, peer.first(FIELD, query.text)))
        return Rewrite(Search(target.index, {}, peer.second(FIELD, query.text, answer)))

    return two_requests


def _load(upstream: str, index: str, corpus: Path, setup: Setup) -> None:
    """Load the corpus unless the index holds it. Ids go in a field too, which deep searches read faster."""
    records = [json.loads(line) for line in corpus.read_bytes().splitlines() if line.strip()]
    sources = ({"title": r.get("title", ""), "text": r["text"], "docno": str(r["_id"])} for r in records)
    documents = (
        es_mappings.Document(n, source["docno"], json.dumps(source)) for n, source in enumerate(sources, 1)
    )

    def stop(rejected: es_mappings.Rejected) -> None:
        raise UserError(f"{corpus}, line {rejected.line}: {rejected.reason}")

    with es_mappings.connect([upstream]) as client:
        if client.indices.exists(index=index):
            if client.indices.stats(index=index)["_all"]["primaries"]["docs"]["count"] != len(records):
                raise UserError(f"{index} exists with other documents: delete it, or choose another --prefix")
        else:
            es_mappings.load(client, index, documents, stop, shards=setup.shards, analyzer=setup.analyzer)
            client.indices.forcemerge(index=index, max_num_segments=1)
            client.indices.refresh(index=index)
