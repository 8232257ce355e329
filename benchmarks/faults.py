"""The fault run: searches go through the proxy while everything around it breaks, and every answer is checked.

    python -m benchmarks.faults [--upstream URL] [--searches N] [--soak MINUTES]

The right answers come from the engine itself, asked directly: for the original search, and for the rewrite that
a separate pipeline makes, with no Redis, worker or deadline. The exit code is 1 if any promise was broken.
"""

import argparse
import asyncio
import json
import random
import re
import signal
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import Request
from uuid import uuid4

import aiohttp
import msgspec
import psutil
import uvloop

from bordex import stack
from bordex.commands.load import load_file
from bordex.stack.process import direct, scratch
from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.dsl import Search
from middleware.expansion import is_candidate
from middleware.settings import Settings

STORIES, POPULAR, PAGE, PROCESSES = 2000, 40, 10, 2
NEW_SHARE, PAGED_SHARE = 0.15, 0.15
SECONDS_TO_RECOVER = 60
MAX_GROWTH = 0.1  # of memory and descriptors, from a soak's second quarter to its last


class Seen(NamedTuple):
    words: str
    page: int
    status: str
    hits: int  # a hash of the total, the ids and the scores


def body_of(words: str, page: int, nonce: int = 0) -> dict[str, Any]:
    """The nonce excludes a document that doesn't exist: it makes a search new to every cache, with the same hits."""
    query = {"must": {"match": {"content": words}}, "must_not": {"ids": {"values": [f"none-{nonce}"]}}}
    return {"query": {"bool": query}, "from": page * PAGE, "size": PAGE, "_source": False}


def hash_of(answer: dict[str, Any]) -> int:
    hits = answer["hits"]
    return hash((hits["total"]["value"], *((hit["_id"], hit["_score"]) for hit in hits["hits"])))


class Forwarder:
    """One of the cluster's addresses. When it dies, it cuts its connections, whatever they are carrying."""

    def __init__(self, engine: str) -> None:
        self.port, self.accepted = stack.free_port(), 0
        self._engine = urlsplit(engine)
        self._writers: set[asyncio.StreamWriter] = set()

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._forward, "127.0.0.1", self.port)

    async def die(self) -> None:
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    async def _forward(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.accepted += 1
        self._writers.add(writer)
        back, onward = await asyncio.open_connection(self._engine.hostname, self._engine.port or 80)
        await asyncio.gather(self._pump(reader, onward), self._pump(back, writer))
        self._writers.discard(writer)

    @staticmethod
    async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while (chunk := await reader.read(65536)) and not writer.is_closing():
                writer.write(chunk)
        writer.close()


@dataclass
class Traffic:
    """The clients. Each keeps one connection, and so stays with one of the proxy's processes."""

    url: str
    queries: list[str]
    sent: int = 0
    is_over: bool = False
    seen: Counter[Seen] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    violations: Counter[str] = field(default_factory=Counter)
    scored_by_workers: dict[int, float] = field(
        default_factory=dict
    )  # by client: when such a search last began
    longest: float = 0
    longest_added: float = 0  # beyond the search's own time in the cluster
    nonces: Iterator[int] = field(default_factory=lambda: count(1))

    async def client(self, number: int) -> None:
        rng = random.Random(number)
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(60)) as http:
            while not self.is_over:
                nonce = next(self.nonces) if rng.random() < NEW_SHARE else 0
                words = self.queries[
                    (POPULAR + nonce) % len(self.queries) if nonce else rng.randrange(POPULAR)
                ]
                is_paged = rng.random() < PAGED_SHARE
                headers = {"Bordex-Client": uuid4().hex} if is_paged else {}
                first = await self._search(http, number, words, 0, nonce, headers)
                if is_paged:
                    later = await self._search(http, number, words, rng.choice((1, 2)), nonce, headers)
                    if (first, later) == ("fallback", "expanded"):
                        self.violations["a later page was expanded, and its first page was not"] += 1

    async def _search(
        self,
        http: aiohttp.ClientSession,
        client: int,
        words: str,
        page: int,
        nonce: int,
        headers: dict[str, str],
    ) -> str | None:
        began = time.monotonic()
        try:
            async with http.post(self.url, json=body_of(words, page, nonce), headers=headers) as response:
                answer = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            self.violations[f"a search failed: {error!r}"] += 1
            return None
        finally:
            self.sent += 1
        if response.status != 200:
            self.violations[f"a search got {response.status}: {answer[:200]!r}"] += 1
            return None
        waited, timing = time.monotonic() - began, response.headers["Server-Timing"]
        own = float(re.findall(r"\bsearch;dur=([\d.]+)", timing)[0]) / 1000
        self.longest, self.longest_added = max(self.longest, waited), max(self.longest_added, waited - own)
        status, reason = response.headers["Bordex-Status"], response.headers.get("Bordex-Reason")
        scorer = timing.partition("scored;desc=")[2].partition(",")[0]
        if scorer == "workers":
            self.scored_by_workers[client] = began
        if reason == "internal_error":
            self.violations["the proxy reported an internal error"] += 1
        self.outcomes[f"{status} ({reason or scorer or 'as its first page'})"] += 1
        self.seen[Seen(words, page, status, hash_of(msgspec.json.decode(answer)))] += 1
        return status


@dataclass
class Site:
    """What the faults act on. Each fault lasts for the length of its `async with`."""

    redis: stack.Service
    worker: stack.Service
    proxy: stack.Proxy
    addresses: list[Forwarder]
    traffic: Traffic

    async def until(self, condition: Callable[[], object], failure: str) -> None:
        deadline = time.monotonic() + SECONDS_TO_RECOVER
        while not await asyncio.to_thread(condition):
            if time.monotonic() > deadline:
                self.traffic.violations[failure] += 1
                return
            await asyncio.sleep(0.1)

    @asynccontextmanager
    async def down(self, service: stack.Service, end: Callable[[], None]) -> AsyncIterator[None]:
        await asyncio.to_thread(end)
        yield
        await asyncio.to_thread(service.start)

    @asynccontextmanager
    async def frozen(self, service: stack.Service) -> AsyncIterator[None]:
        service.signal(signal.SIGSTOP)
        yield
        service.signal(signal.SIGCONT)

    @asynccontextmanager
    async def dead_address(self) -> AsyncIterator[None]:
        self.addresses.reverse()
        address = self.addresses[0]
        await address.die()
        yield
        accepted = address.accepted
        await address.start()
        await self.until(lambda: address.accepted > accepted, "a revived address was not used again")

    @asynccontextmanager
    async def reloaded(self, line: str, result: str) -> AsyncIterator[None]:
        def reloads() -> float:
            with direct.open(f"{self.proxy.admin}/metrics") as page:
                found = re.findall(rf'bordex_reloads_total{{result="{result}"}} (\S+)', page.read().decode())
            return sum(map(float, found))

        earlier = await asyncio.to_thread(reloads)
        self.proxy.config.write_text(line)
        self.proxy.process.send_signal(signal.SIGHUP)
        await self.until(lambda: reloads() == earlier + PROCESSES, f"a reload was not counted as {result}")
        yield

    def faults(self) -> dict[str, Callable[[], Any]]:
        return {
            "workers killed": lambda: self.down(self.worker, self.worker.kill),
            "workers frozen": lambda: self.frozen(self.worker),
            "Redis killed": lambda: self.down(self.redis, self.redis.kill),
            "Redis frozen": lambda: self.frozen(self.redis),
            "Redis restarted": lambda: self.down(self.redis, self.redis.stop),
            "one address dead": self.dead_address,
            "bad file reloaded": lambda: self.reloaded('method = "bordx"\n', "failed"),
            "good file reloaded": lambda: self.reloaded("page_age = 300\n", "done"),
        }

    async def recover(self, fault: str, clients: int) -> float:
        """Waits until every client has had a new search expanded, with the workers' scores."""
        healed, scored = time.monotonic(), self.traffic.scored_by_workers
        await self.until(
            lambda: all(scored.get(client, 0) > healed for client in range(clients)),
            f"expansion by the workers did not return after: {fault}",
        )
        return time.monotonic() - healed


async def pass_searches(traffic: Traffic, searches: int, seconds: float = 0) -> None:
    goal = traffic.sent + searches
    await asyncio.sleep(seconds)
    while traffic.sent < goal:
        await asyncio.sleep(0.05)


async def inflict(site: Site, options: argparse.Namespace) -> None:
    traffic, faults = site.traffic, site.faults()
    # A soak repeats the faults, but spares the workers' processes, whose memory it watches.
    names = cycle([name for name in faults if name != "workers killed"]) if options.soak else faults
    stretch, end = options.searches // (2 * len(faults) + 2), time.monotonic() + 60 * options.soak
    await site.recover("the start", options.clients)
    print(f"{'fault':20}{'searches':>9}{'expanded':>10}  all clients on workers again")
    for name in names:
        await pass_searches(traffic, stretch // 2)
        sent, earlier = traffic.sent, traffic.outcomes.copy()
        async with faults[name]():
            await pass_searches(traffic, stretch, seconds=1)
        expanded = sum(n for outcome, n in (traffic.outcomes - earlier).items() if "expanded" in outcome)
        row = f"{name:20}{traffic.sent - sent:9,}{expanded:10,}"
        print(f"{row}  after {await site.recover(name, options.clients):.1f} s", flush=True)
        if options.soak and time.monotonic() > end:
            return
    await pass_searches(traffic, options.searches - traffic.sent)


async def watch(services: list[stack.Service], samples: list[list[float]]) -> None:
    """Once a second: each service's resident MB and descriptors, over all its processes."""
    parents = [psutil.Process(service.pid) for service in services]
    families = [[parent, *parent.children()] for parent in parents]
    while True:
        with suppress(psutil.NoSuchProcess):  # `run` reports it
            sizes = [sum(process.memory_info().rss for process in family) / 2**20 for family in families]
            samples.append([*sizes, *(sum(process.num_fds() for process in family) for family in families)])
        await asyncio.sleep(1)


def growth_in(samples: list[list[float]]) -> list[str]:
    names = ["proxy MB", "workers MB", "proxy descriptors", "workers descriptors"]
    print("\n" + f"{'minute':>6}" + "".join(f"{name:>21}" for name in names))
    step = max(1, len(samples) // 20)
    for start in range(0, len(samples) - step + 1, step):
        columns = zip(*samples[start : start + step], strict=True)
        print(f"{(start + step) / 60:6.1f}" + "".join(f"{median(column):21.0f}" for column in columns))
    quarter, faults = len(samples) // 4, []
    for name, column in zip(names, zip(*samples, strict=True), strict=True):
        early, late = median(column[quarter : 2 * quarter]), median(column[3 * quarter :])
        if late > early * (1 + MAX_GROWTH):
            faults.append(f"{name} grew from {early:.0f} to {late:.0f}")
    return faults


async def verify(engine: str, index: str, traffic: Traffic) -> None:
    settings = Settings.model_validate({"upstream": engine, "profiles": {index: {"fields": ["content"]}}})
    async with open_pipeline(settings) as pipeline:
        session = pipeline.cluster.session(Caller())
        by_words: dict[str, list[Seen]] = {}
        for seen in traffic.seen:
            by_words.setdefault(seen.words, []).append(seen)

        async def judge(queue: Iterator[tuple[str, list[Seen]]]) -> None:
            for words, answers in queue:
                original = body_of(words, 0)
                right = await pipeline.decide(Search(index, {}, original), session)
                for seen in answers:
                    body = right.search.body if seen.status == "expanded" else original
                    hits = await session.call(
                        "POST", f"/{index}/_search", {}, body | {"from": seen.page * PAGE}
                    )
                    if seen.status not in (right.status, "fallback") or seen.hits != hash_of(hits):
                        wrong = f"a wrong result: {words!r}, page {seen.page + 1}, {seen.status}"
                        traffic.violations[wrong] += traffic.seen[seen]

        queue = iter(by_words.items())
        await asyncio.gather(*(judge(queue) for _ in range(8)))


@contextmanager
def reuters_index(engine: str) -> Iterator[tuple[str, list[str]]]:
    """A throw-away index, and a query from each of its headlines."""
    index = f"bordex-faults-{uuid4().hex[:8]}"
    with scratch("faults") as folder, stack.reuters().open() as corpus:
        stories = list(islice(corpus, STORIES))
        (folder / "stories.jsonl").write_text("".join(stories))
        try:
            load_file(Settings.model_validate({"upstream": engine}), index, folder / "stories.jsonl")
            # A later merge, or a replica, could put hits with equal scores in another order.
            alone = Request(
                f"{engine}/{index}/_settings", b'{"auto_expand_replicas":false,"number_of_replicas":0}'
            )
            alone.method, alone.headers["Content-type"] = "PUT", "application/json"
            direct.open(alone).close()
            for action in ("_forcemerge?max_num_segments=1", "_refresh"):
                direct.open(Request(f"{engine}/{index}/{action}", method="POST")).close()
            titles = (re.findall("[a-z]+", json.loads(story)["title"].lower()) for story in stories)
            queries = (" ".join(islice(filter(is_candidate, title), 4)) for title in titles)
            yield index, list(dict.fromkeys(filter(None, queries)))
        finally:
            direct.open(Request(f"{engine}/{index}?ignore_unavailable=true", method="DELETE")).close()


async def run(engine: str, index: str, queries: list[str], options: argparse.Namespace) -> Traffic:
    samples: list[list[float]] = []
    async with AsyncExitStack() as running:
        addresses = [Forwarder(engine), Forwarder(engine)]
        for address in addresses:
            await address.start()
            running.push_async_callback(address.die)
        redis = running.enter_context(stack.redis())
        worker = running.enter_context(stack.worker(redis.url, "--queue", "search"))
        first, second = (f"http://127.0.0.1:{address.port}" for address in addresses)
        flags = ["--expand", f"{index}:content", "--broker", redis.url, "--processes", str(PROCESSES)]
        env = {
            "BORDEX_DEADLINE_MS": str(options.deadline_ms),
            "BORDEX_WORKER_WAIT_MS": str(options.worker_wait_ms),
        }
        proxy = running.enter_context(stack.proxy(first, "--upstream", second, *flags, config="", env=env))
        traffic = Traffic(f"{proxy.url}/{index}/_search", queries)
        async with asyncio.TaskGroup() as tasks:
            for number in range(options.clients):
                tasks.create_task(traffic.client(number))
            watching = tasks.create_task(watch([proxy, worker], samples))
            await inflict(Site(redis, worker, proxy, addresses, traffic), options)
            traffic.is_over = True
            watching.cancel()
        for service in (proxy, worker):
            before, died, _ = service.log.read_text().partition("a process died")
            if died:
                print(*before.splitlines()[-20:], sep="\n", file=sys.stderr)
                traffic.violations[f"a process of {service.name} crashed"] += 1
    if options.soak:
        traffic.violations.update(growth_in(samples))
    await verify(engine, index, traffic)
    return traffic


def main() -> int:
    defaults = Settings()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--upstream", metavar="URL", help="an engine on plain HTTP; by default one is started"
    )
    parser.add_argument("--searches", type=int, default=50_000, metavar="N", help="at least this many")
    parser.add_argument(
        "--soak", type=float, default=0, metavar="MINUTES", help="repeat the faults this long"
    )
    parser.add_argument("--clients", type=int, default=8, metavar="N")
    parser.add_argument("--deadline-ms", type=float, default=defaults.deadline_ms)
    parser.add_argument("--worker-wait-ms", type=float, default=defaults.worker_wait_ms)
    parser.add_argument(
        "--untimed", action="store_true", help="a long wait is no violation, for busy machines"
    )
    options = parser.parse_args()

    with ExitStack() as running:
        engine = (options.upstream or running.enter_context(stack.engine()).url).rstrip("/")
        traffic = uvloop.run(run(engine, *running.enter_context(reuters_index(engine)), options))
    if traffic.longest_added * 1000 > options.deadline_ms and not options.untimed:
        traffic.violations["a search waited longer than the deadline plus its own time"] += 1

    print(f"\n{traffic.sent:,} searches, {len({seen.words for seen in traffic.seen}):,} different queries")
    for outcome, number in traffic.outcomes.most_common():
        print(f"{number:10,}  {outcome}")
    print(
        f"Longest wait: {traffic.longest * 1000:,.0f} ms. Longest beyond the search's own time: "
        f"{traffic.longest_added * 1000:,.0f} ms, against a deadline of {options.deadline_ms:,.0f} ms."
    )
    for violation, number in traffic.violations.most_common(20):
        print(f"VIOLATION ({number:,} times): {violation}")
    print(f"{traffic.violations.total():,} violations")
    return 1 if traffic.violations else 0


if __name__ == "__main__":
    sys.exit(main())
