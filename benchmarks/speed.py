"""The docs' speed tables, as Markdown: the faster peer's time over ours, in one run.

python -m benchmarks.speed COLLECTION [--upstream URL] [--section NAME] [--queries N]

COLLECTION is a folder with corpus.jsonl(.gz) and queries.jsonl.
"""

import argparse
import asyncio
import json
import random
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import aiohttp
import msgspec
import numpy as np
import psutil
import uvloop
from redis import Redis

import es_mappings
from benchmarks.peers import PEERS
from benchmarks.timing import Client, Searcher, latencies, throughputs
from bordex import stack
from bordex.stack.services import BORDEX
from workers.embedding_depot import OLDEST_FIRST
from workers.queues import EMBED

HEAD = "| | ours, p50 / p95 ms | peer, p50 / p95 ms | peer ÷ ours | outcomes |\n|---|---|---|---|---|"
COLD = {"BORDEX_CACHE_MB": "0"}


@dataclass
class Run:
    upstream: str
    folder: Path
    index: str
    count: int
    http: aiohttp.ClientSession

    def __post_init__(self) -> None:
        lines = (self.folder / "queries.jsonl").read_text(encoding="utf-8").splitlines()
        self.queries = [json.loads(line)["text"] for line in lines]
        self.shuffled = random.Random(1)

    def sample(self, count: int) -> list[str]:
        return self.shuffled.sample(self.queries, min(count, len(self.queries)))

    def documents(self) -> Iterator[es_mappings.Document | es_mappings.Rejected]:
        [path] = self.folder.glob("corpus.jsonl*")
        with path.open("rb") as file:
            yield from es_mappings.read_documents(file, gzipped=path.suffix == ".gz")

    async def load(self, suffix: str, documents, shards: int = 1, vectors: bool = True) -> str:
        """An index that is there already is used as it is."""
        index = self.index + suffix
        with es_mappings.connect((self.upstream,), None, None, True) as client:
            if not client.indices.exists(index=index):
                if not vectors:
                    text = {"type": "text", "analyzer": "english"}
                    body = {"mappings": {"properties": {"title": text, "text": text}}}
                    client.indices.create(index=index, body=body)
                existing = "refuse" if vectors else "append"
                es_mappings.load(client, index, documents, print, shards=shards, existing=existing)
        async with self.http.post(
            f"{self.upstream}/{index}/_forcemerge?max_num_segments=5&flush=true"
        ) as merged:
            merged.raise_for_status()
        return index

    @contextmanager
    def proxy(self, *flags: str, index: str = "", fields: str = "text", warm: bool = True, env=None):
        expand = "--expand", f"{index or self.index}:{fields}"
        with stack.proxy(self.upstream, *expand, *flags, env=env) as proxy:
            if warm:
                command = [*BORDEX, "warm", "--upstream", self.upstream, *expand, "--proxy", proxy.admin]
                subprocess.run([*command, "--rate", "100000"], check=True, capture_output=True)
            yield proxy

    async def rows(
        self, client: Client, ours: Mapping[str, Searcher], queries: list[str], peers=tuple(PEERS)
    ) -> None:
        """The first tenth of the queries only warms up."""
        searchers = {**ours, **client.peers(self.upstream)}
        await latencies(searchers, queries[: len(queries) // 10 + 1])
        client.outcomes.clear()
        times = await latencies(searchers, queries[len(queries) // 10 + 1 :])
        peer = np.min([times[name] for name in peers], axis=0)
        for name in ours:
            cells = name, pair(times[name]), pair(peer), pair(peer / times[name], "×"), tally(client)
            print(f"| {' | '.join(cells)} |")


def pair(values, unit: str = "") -> str:
    return " / ".join(f"{value:.2f}{unit}" if unit else f"{value:.1f}" for value in values)


def tally(client: Client) -> str:
    return ", ".join(f"{name} {count}" for name, count in client.outcomes.most_common(3))


def megabytes(proxy: stack.Proxy) -> str:
    supervisor = psutil.Process(proxy.pid)
    return (
        " + ".join(f"{p.memory_info().rss / 2**20:.0f}" for p in (supervisor, *supervisor.children())) + " MB"
    )


async def main_table(run: Run) -> None:
    client = Client(run.http, run.index)
    print(HEAD)
    for matching in ("keep", "widen"):
        with run.proxy("--matching", matching) as proxy:
            queries, search = run.sample(run.count), client.plain(proxy.url)
            await run.rows(client, {f"New query, warm, `{matching}`": search}, queries)
            await run.rows(client, {f"Repeated query, `{matching}`": search}, queries)
    with run.proxy(warm=False, env=COLD) as proxy:
        await run.rows(client, {"New query, `cache_mb = 0`": client.plain(proxy.url)}, run.sample(run.count))
    with stack.redis() as redis, stack.worker(redis.url), run.proxy("--broker", redis.url) as proxy:
        await run.rows(client, {"New query, warm, workers": client.plain(proxy.url)}, run.sample(run.count))


async def load_table(run: Run) -> None:
    client = Client(run.http, run.index)
    print(
        "| 16 clients, warm | ours, a second | peer | ours ÷ peer | proxy CPU a search |\n|---|---|---|---|---|"
    )
    for processes in (1, 2):
        with run.proxy("--processes", str(processes)) as proxy:
            children, queries = psutil.Process(proxy.pid).children(), run.sample(3 * run.count)
            start = sum(sum(child.cpu_times()[:2]) for child in children)
            rates = await throughputs(
                {"ours": client.plain(proxy.url), **client.peers(run.upstream)}, queries, 16
            )
            cpu = (sum(sum(child.cpu_times()[:2]) for child in children) - start) / len(queries)
        ours, peer = rates.pop("ours"), max(rates.values())
        print(
            f"| `--processes {processes}` | {ours:.0f} | {peer:.0f} | {ours / peer:.2f}× | {cpu * 1000:.1f} ms |"
        )


async def relay_table(run: Run) -> None:
    client = Client(run.http, run.index)
    start = time.perf_counter()
    with run.proxy(fields="title", warm=False) as proxy:
        print(f"Ready in {time.perf_counter() - start:.2f} s, with {megabytes(proxy)}.")
        searchers = {"direct": client.plain(run.upstream), "relayed": client.plain(proxy.url)}
        times = await latencies(searchers, run.sample(3 * run.count))
    ratio = pair(times["relayed"] / times["direct"], "×")
    print(f"A relayed search: {pair(times['relayed'])} ms, against {pair(times['direct'])} direct: {ratio}.")
    with run.proxy() as proxy:
        await throughputs({"ours": client.plain(proxy.url)}, run.sample(3 * run.count), 4)
        print(f"Warm and used: {megabytes(proxy)}.")


async def skew_table(run: Run) -> None:
    """Zipf's law: the nth most popular query is asked 1/n as often as the first."""
    client = Client(run.http, run.index)
    weights = [1 / rank for rank in range(1, len(run.queries) + 1)]
    print(HEAD)
    for size in (256, 26):
        traffic = random.Random(2).choices(run.queries, weights, k=6 * run.count)
        with run.proxy(warm=False, env={"BORDEX_CACHE_MB": str(size)}) as proxy:
            search = client.plain(proxy.url)
            await throughputs({"ours": search}, traffic[run.count :], 4)
            await run.rows(
                client, {f"Skewed, `cache_mb = {size}`, {megabytes(proxy)}": search}, traffic[: run.count]
            )


async def wide_table(run: Run) -> None:
    print(HEAD)
    few = run.count // 3
    texts = [json.loads(document.source)["text"] for document in islice(run.documents(), 12_000)]
    long = [
        es_mappings.Document(n, str(n), json.dumps({"text": " ".join(texts[n::40])[: 2**20]}))
        for n in range(40)
    ]
    indices = {
        "No stored vectors": (await run.load("-unstored", run.documents(), vectors=False), few),
        "Five shards": (await run.load("-five", run.documents(), shards=5), few),
        "1 MB documents": (await run.load("-long", iter(long)), 12),
    }
    for name, (index, count) in indices.items():
        client = Client(run.http, index)
        with run.proxy(index=index) as warm, run.proxy(index=index, warm=False, env=COLD) as cold:
            ours = {
                f"{name}, warm": client.plain(warm.url),
                f"{name}, `cache_mb = 0`": client.plain(cold.url),
            }
            await run.rows(client, ours, run.sample(count))

    client = Client(run.http, run.index)
    with run.proxy(fields="title,text") as proxy:
        two = client.plain(
            proxy.url, lambda _, text: {"multi_match": {"query": text, "fields": ["title^2", "text"]}}
        )
        await run.rows(client, {"Two fields (the peer has one), warm": two}, run.sample(few))
        passages = [" ".join(text.split()[:200]) for text in texts if len(text.split()) > 200][: few // 3]
        await run.rows(client, {"200-word queries, warm": client.plain(proxy.url)}, passages)
        phrases = [" ".join(text.split()[30:40]) for text in texts[:few]]
        await run.rows(client, {"10-word queries, warm": client.plain(proxy.url)}, phrases)
        with run.proxy("--matching", "widen") as wide:
            await run.rows(client, {"200-word queries, warm, `widen`": client.plain(wide.url)}, passages)
        await _msearch_and_neighbours(run, client, proxy, passages)


async def _msearch_and_neighbours(run: Run, client: Client, proxy: stack.Proxy, heavy: list[str]) -> None:
    async def msearch(texts: list[str]) -> None:
        items = [{"query": {"match": {"text": text}}, "_source": False} for text in texts]
        await client.post(
            proxy.url, b"".join(b"{}\n" + msgspec.json.encode(item) + b"\n" for item in items), "_msearch"
        )

    search = client.plain(proxy.url)
    times = await latencies({"msearch": lambda _: msearch(run.sample(50)), "alone": search}, run.sample(40))
    print(f"\nAn `_msearch` of 50 takes {pair(times['msearch'])} ms; one search, {pair(times['alone'])}.")
    burden = asyncio.ensure_future(latencies({"heavy": lambda text: search(f"{text} more")}, heavy * 50))
    times = await latencies({"light": search}, run.sample(run.count // 3))
    burden.cancel()
    print(f"Beside a stream of 200-word queries, a search takes {pair(times['light'])} ms.")


async def semantic_table(run: Run) -> None:
    """Only these queries' hits get embedded. A full stop gives the same hits, and leaves the query itself new."""
    client, queries = Client(run.http, run.index), run.sample(run.count // 3)
    with (
        stack.redis() as redis,
        stack.worker(redis.url),
        run.proxy("--method", "semantic", "--broker", redis.url) as proxy,
        Redis.from_url(redis.url) as store,
    ):
        search, start = client.plain(proxy.url), time.perf_counter()
        for _ in range(2):
            for query in queries:
                await search(f"{query}.")
                while store.llen(EMBED) > 8:
                    await asyncio.sleep(0.05)
        rate = store.llen(OLDEST_FIRST) / (time.perf_counter() - start)
        await asyncio.sleep(5)
        print(f"The workers embedded {rate:.0f} documents a second.\n\n{HEAD}")
        await run.rows(client, {"`semantic`, new query, warm": search}, queries, ["significant_text"])
        print(f"\nThe proxy, warm: {megabytes(proxy)}.")


SECTIONS = {
    "main": main_table,
    "load": load_table,
    "relay": relay_table,
    "skew": skew_table,
    "wide": wide_table,
    "semantic": semantic_table,
}


async def measure(upstream: str, arguments: argparse.Namespace) -> None:
    async with aiohttp.ClientSession() as http:
        run = Run(upstream, arguments.collection, arguments.index, arguments.queries, http)
        await run.load("", run.documents())
        client = Client(http, run.index)
        with run.proxy(warm=False) as proxy:  # until the JVM has compiled everyone's code
            await throughputs(
                {"ours": client.plain(proxy.url), **client.peers(upstream)}, run.sample(run.count), 2
            )
        for name in arguments.section or SECTIONS:
            print(f"\n## {name}\n", flush=True)
            await SECTIONS[name](run)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("collection", type=Path)
    parser.add_argument("--upstream", help="a cluster to use, rather than start one")
    parser.add_argument("--index", default="bordex-speed", help="the indices' prefix")
    parser.add_argument("--section", action="append", choices=SECTIONS)
    parser.add_argument("--queries", type=int, default=1000, help="for each row")
    arguments = parser.parse_args()
    with ExitStack() as resources:
        upstream = arguments.upstream or resources.enter_context(stack.engine(heap="3g")).url
        uvloop.run(measure(upstream, arguments))


if __name__ == "__main__":
    main()
