"""The docs' batch tables, as Markdown: speed against a script, memory, and live searches beside a batch.

python -m benchmarks.batch COLLECTION [--upstream URL] [--section NAME]

COLLECTION is a folder with corpus.jsonl(.gz) and queries.jsonl.
"""

import argparse
import asyncio
import json
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import psutil
import uvloop
from redis import Redis

from benchmarks.peers import SignificantText
from benchmarks.speed import Run
from benchmarks.timing import Client
from bordex import stack
from bordex.batches import Batch, Pace, open_batches
from bordex.formats import read_queries
from bordex.stack.services import BORDEX, clean_environment
from middleware.settings import load

FIELD = "text"
PEER = SignificantText(documents=15, terms=30, source_fields=(FIELD,))
BATCH_WORKERS = ("--queue", "batch", "--processes")
_WARM_UP = 500
_TURNS, _SECONDS_A_TURN, _LIVE_RATE = 3, 10, 40


@dataclass
class Bench:
    run: Run
    scratch: Path
    options: argparse.Namespace

    def file_of(self, lines: int, distinct: bool = False) -> Path:
        """Past the collection's own queries it repeats them or, with `distinct`, joins two."""
        queries, path = self.run.queries, self.scratch / "queries.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for line in range(lines):
                turn, place = divmod(line, len(queries))
                more = f" {queries[(place + turn) % len(queries)]}" if distinct and turn else ""
                print(json.dumps({"id": line, "query": queries[place] + more}), file=file)
        return path

    def batch(self, *flags: object) -> list[str]:
        return [
            "batch",
            "--upstream",
            self.run.upstream,
            "--expand",
            f"{self.run.index}:{FIELD}",
            *map(str, flags),
        ]


def start(arguments: Sequence[str], output: int = subprocess.DEVNULL) -> psutil.Popen:
    return psutil.Popen(
        [*BORDEX, *arguments], env=clean_environment(), stdout=output, stderr=subprocess.DEVNULL
    )


def finish(process: psutil.Popen) -> None:
    if code := process.wait():
        raise SystemExit(f"{' '.join(process.args)} exited with {code}")


def script(upstream: str, index: str, queries: Path, out: Path) -> None:
    """What one would write without Bordex. Its own start-up is not counted, and it has the lightest client."""
    with (
        closing(HTTPConnection(urlsplit(upstream).netloc)) as http,
        queries.open() as lines,
        out.open("w") as file,
    ):
        for query in map(json.loads, lines):
            body = json.dumps(PEER.first(FIELD, query["query"]))
            http.request(
                "POST", f"/{index}/_search?request_cache=false", body, {"Content-Type": "application/json"}
            )
            dsl = PEER.second(FIELD, query["query"], json.load(http.getresponse()))
            print(json.dumps(query | {"dsl": dsl}), file=file)


async def speed(bench: Bench) -> None:
    run, out = bench.run, bench.scratch / "out.jsonl"

    def timed(queries: Path, *flags: str) -> float:
        began = time.perf_counter()
        finish(start(bench.batch("--force", "--out", out, *flags, queries)))
        return time.perf_counter() - began

    few = bench.file_of(_WARM_UP)  # until the JVM has compiled both sides' code
    script(run.upstream, run.index, few, out)
    timed(few)
    count = min(bench.options.queries or len(run.queries), len(run.queries))
    queries, began = bench.file_of(count), time.perf_counter()
    script(run.upstream, run.index, queries, out)
    seconds = {
        "A loop over `significant_text`": time.perf_counter() - began,
        "`bordex batch`": timed(queries),
    }
    with stack.redis() as redis, stack.worker(redis.url, *BATCH_WORKERS, "2"):
        seconds["`bordex batch --broker`, two idle workers"] = timed(queries, "--broker", redis.url)
    print(f"| {count:,} queries, from cold | seconds | queries a second | ÷ the loop |\n|---|---|---|---|")
    loop = next(iter(seconds.values()))
    for name, taken in seconds.items():
        print(f"| {name} | {taken:.1f} | {count / taken:.0f} | {loop / taken:.1f}× |")


def peaks(process: psutil.Popen, worker: stack.Service | None = None) -> list[float]:
    """The highest resident megabytes of the command and of the worker's process, until the command ends."""
    watched = [process, *(psutil.Process(worker.pid).children() if worker else ())]
    highest = [0.0] * len(watched)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            highest = [
                max(top, one.memory_info().rss / 2**20) for top, one in zip(highest, watched, strict=True)
            ]
        time.sleep(0.1)
    finish(process)
    return highest


async def memory(bench: Bench) -> None:
    print("| Peak MB | lines | command | worker | Redis, above idle |\n|---|---|---|---|---|")
    for lines in bench.options.lines or (10_000, 1_000_000):
        queries = bench.file_of(lines, bench.options.distinct)
        [command] = peaks(start(bench.batch("--out", "-", queries)))
        print(f"| In process | {lines:,} | {command:.0f} | | |", flush=True)
        for name in ("Attached", "Detached"):
            with (
                stack.redis() as redis,
                stack.worker(redis.url, *BATCH_WORKERS, "1") as worker,
                Redis.from_url(redis.url) as client,
            ):
                idle, broker = client.info()["used_memory"], ("--broker", redis.url)
                if name == "Attached":
                    command, working = peaks(start(bench.batch(*broker, "--out", "-", queries)), worker)
                else:
                    submitter = start(bench.batch(*broker, "--detach", queries), subprocess.PIPE)
                    [submitting] = peaks(submitter)
                    id = submitter.stdout.read().decode().strip()
                    command, working = peaks(
                        start(["jobs", "fetch", id, "--wait", "--out", "-", *broker]), worker
                    )
                    command = max(command, submitting)
                held = (client.info()["used_memory_peak"] - idle) / 2**20
            print(f"| {name} | {lines:,} | {command:.0f} | {working:.0f} | {held:.1f} |", flush=True)


async def live_searches(search, queries: list[str]) -> list[float]:
    """Milliseconds for searches that arrive at a steady rate, however slowly they are answered."""

    async def one(place: int, query: str) -> float:
        await asyncio.sleep(place / _LIVE_RATE)
        began = time.perf_counter()
        await search(query)
        return 1000 * (time.perf_counter() - began)

    return await asyncio.gather(*(one(place, query) for place, query in enumerate(queries)))


async def neighbour(bench: Bench) -> None:
    """Turns with and without the batch alternate. Each batch starts cold, on queries that are all distinct."""
    run, rates = bench.run, bench.options.rate or (50, 200)
    client, queries = (
        Client(run.http, run.index),
        bench.file_of(10 * max(rates) * _SECONDS_A_TURN, distinct=True),
    )
    times: dict[int, list[float]] = {rate: [] for rate in (0, *rates)}
    done = dict.fromkeys(times, 0.0)
    with (
        stack.redis() as redis,
        stack.worker(redis.url, "--processes", "1"),
        run.proxy("--broker", redis.url) as proxy,
    ):
        search, settings = (
            client.plain(proxy.url),
            load(None, [f"{run.index}:{FIELD}"], upstream=[run.upstream], broker=redis.url),
        )
        await live_searches(search, run.sample(_LIVE_RATE * _SECONDS_A_TURN))
        async with open_batches(settings) as batches:
            for rate in list(times) * _TURNS:
                job = rate and await batches.submit(Batch(read_queries(queries), pace=Pace(rate=rate)))
                began = time.perf_counter()
                await asyncio.sleep(1)
                times[rate] += await live_searches(search, run.sample(_LIVE_RATE * _SECONDS_A_TURN))
                if job:
                    done[rate] += (
                        (await batches.jobs.status(job.id)).done / (time.perf_counter() - began) / _TURNS
                    )
                    await batches.jobs.delete(job.id)
    print(
        f"| {_LIVE_RATE} live searches a second | batch rate, in finished chunks | p50 / p95 ms | p95 ÷ alone |"
    )
    print("|---|---|---|---|")
    for rate, taken in times.items():
        p50, p95 = np.percentile(taken, [50, 95])
        name = f"Beside `--rate {rate}`" if rate else "Alone"
        print(
            f"| {name} | {done[rate]:.0f} | {p50:.1f} / {p95:.1f} | {p95 / np.percentile(times[0], 95):.2f}× |"
        )
    print(f"\nThe live searches: {dict(client.outcomes)}")


SECTIONS = {"speed": speed, "neighbour": neighbour, "memory": memory}


async def measure(upstream: str, scratch: Path, options: argparse.Namespace) -> None:
    async with aiohttp.ClientSession() as http:
        run = Run(upstream, options.collection, options.index, 0, http)
        await run.load("", run.documents())
        for name in options.section or SECTIONS:
            print(f"\n## {name}\n", flush=True)
            await SECTIONS[name](Bench(run, scratch, options))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("collection", type=Path)
    parser.add_argument("--upstream", help="a cluster to use, rather than start one")
    parser.add_argument("--index", default="bordex-speed", help="it is loaded unless it exists")
    parser.add_argument("--section", action="append", choices=SECTIONS)
    parser.add_argument("--queries", type=int, help="for speed; by default all")
    parser.add_argument("--rate", type=int, action="append", help="for neighbour; by default 50 and 200")
    parser.add_argument(
        "--lines", type=int, action="append", help="for memory; by default 10,000 and 1,000,000"
    )
    parser.add_argument(
        "--distinct", action="store_true", help="for memory: no line repeats, which is slower"
    )
    options = parser.parse_args()
    with ExitStack() as resources:
        upstream = options.upstream or resources.enter_context(stack.engine(heap="3g")).url
        uvloop.run(measure(upstream, Path(resources.enter_context(TemporaryDirectory())), options))


if __name__ == "__main__":
    main()
