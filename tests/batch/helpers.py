"""Queries, and ways to run them."""

import json
import signal
import subprocess
from contextlib import contextmanager
from itertools import islice, permutations

from bordex.batches import Batch, Pace, open_batches
from bordex.stack.services import BORDEX, clean_environment
from middleware.settings import load
from tests.support import TOPICS

_PAIRS = zip(*(permutations(words, 2) for words in TOPICS.values()), strict=False)
TEXTS = list(dict.fromkeys(" ".join(pair) for pairs in islice(_PAIRS, 200) for pair in pairs))[:450]
ONE_WORKER = ("--queue", "batch", "--processes", "1")


def settings_for(upstream, index, **flags):
    return load(None, [f"{index}:text"], upstream=[upstream], **flags)


async def expand(
    settings, out, queries=TEXTS, format="jsonl", rate=2000, patience=60, progress=None, **options
):
    async with open_batches(settings) as batches:
        batch = Batch(queries, pace=Pace(rate=rate, patience=patience), **options)
        return await batches.run(batch, out, format, progress=progress)


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@contextmanager
def running(*arguments, **options):
    command = [*BORDEX, *map(str, arguments)]
    options["preexec_fn"] = lambda: signal.signal(
        signal.SIGINT, signal.SIG_DFL
    )  # a background shell ignores it
    with subprocess.Popen(
        command, env=clean_environment(), stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


async def until(batches, id, condition):
    async for job in batches.jobs.watch(id, every=0.02):
        if condition(job):
            return job
    raise AssertionError(f"the job ended first: {job}")


async def fetched(batches, id, out):
    assert (await batches.wait(id)).state == "done"
    await batches.fetch(id, out)
    return out.read_bytes()
