"""Scoring on real Celery workers."""

import asyncio
import base64
import json
import os
import signal
import subprocess
import sys

import psutil
from redis import Redis

from bordex import stack
from middleware.proxy.policy import Visit
from middleware.store.pages import Pages
from middleware.store.shared import SharedStore
from middleware.store.slots import Slots
from tests.proxy.asking import EXPANDED, eventually, explain, match, scored, scorer, search, verdict
from tests.support import TOPICS, basic, serve
from workers.queues import SEARCH

UNCACHED = {"BORDEX_CACHE_MB": "0"}
QUERY = {"query": {"multi_match": {"query": "aircraft wing", "fields": ["title^2", "text"]}}}


def test_workers_give_the_terms_that_the_proxy_gives(engine, articles, broker, worker, proxy):
    env = {"BORDEX_WORKER_WAIT_MS": "10000"}
    with serve(engine, "--expand", f"{articles}:title,text", "--broker", broker, env=env) as remote:
        eventually(
            lambda: scorer(search(remote, articles, match(f"wing {os.urandom(4).hex()}"))) == "workers"
        )
        for query in [QUERY, *(match(" ".join(words[3:6])) for words in TOPICS.values())]:
            for method in ("bordex", "borda-wordnet", "rm3"):
                headers = {"Bordex-Method": method}
                assert scorer(search(remote, articles, query, headers=headers)) == "workers"
                assert explain(remote, articles, query, headers=headers) == explain(
                    proxy, articles, query, headers=headers
                )


def test_messages_hold_numbers_only_and_plain_celery_runs_them(engine, articles):
    flags, user = ("--expand", f"{articles}:title,text"), basic("ann", "hunter2")
    with stack.redis() as redis, serve(engine, *flags, "--broker", redis.url, env=UNCACHED) as proxy:
        queue = Redis.from_url(redis.url)
        eventually(lambda: queue.pubsub_channels())
        alone = search(proxy, articles, QUERY, headers=user)
        assert (verdict(alone), scorer(alone)) == (EXPANDED, "proxy")
        tasks = [json.loads(base64.b64decode(json.loads(m)["body"]))[0] for m in queue.lrange(SEARCH, 0, -1)]
        assert sorted(task[0] for task in tasks) == ["cooccurrence", "ig", "kld", "rsv"]
        everything = json.dumps(tasks).encode() + b"".join(
            base64.b64decode(t) for task in tasks for t in task[1]
        )
        for text in ("aircraft", "pilot", "hunter2", user["Authorization"][6:], articles):
            assert text.encode() not in everything

        command = [sys.executable, "-m", "celery", "-A", "workers", "worker", "-c", "1", "--without-mingle"]
        with subprocess.Popen(command, env=os.environ | {"BORDEX_BROKER": redis.url}) as celery:
            try:
                eventually(lambda: scorer(search(proxy, articles, QUERY)) == "workers")
            finally:
                celery.terminate()
        commands = queue.info("commandstats")
        assert "cmdstat_brpop" in commands
        assert "cmdstat_hset" not in commands  # no task was kept for a second delivery


def test_frozen_workers_and_a_lost_redis_change_no_result(engine, articles):
    flags = "--expand", f"{articles}:title,text"
    with (
        stack.redis() as redis,
        stack.worker(redis.url, "--queue", "search", "--processes", "1") as worker,
        serve(engine, *flags, "--broker", redis.url, env=UNCACHED) as proxy,
    ):
        expected = scored(search(proxy, articles, QUERY))

        def scored_by():
            response = search(proxy, articles, QUERY)
            assert (verdict(response), scored(response)) == (EXPANDED, expected)
            return scorer(response)

        eventually(lambda: scored_by() == "workers")
        [child] = psutil.Process(worker.pid).children()
        child.send_signal(signal.SIGSTOP)
        assert scored_by() == "proxy"
        child.kill()
        eventually(lambda: scored_by() == "workers")
        redis.kill()
        assert scored_by() == "proxy"
        redis.start()
        eventually(lambda: scored_by() == "workers")


async def test_an_answer_waits_for_redis_only_until_the_deadline():
    with stack.redis() as redis:
        shared = SharedStore(redis.url)
        pages, now = Pages(Slots(), shared), asyncio.get_running_loop().time()
        in_time = Visit(None, writes=[pages.keep(b"", b"wing", b"terms", 60)], deadline=now + 60)
        await in_time.share_pages()
        assert in_time.writes[0].done()

        redis.signal(signal.SIGSTOP)
        late = Visit(None, writes=[pages.keep(b"", b"flap", b"terms", 60)], deadline=now)
        await late.share_pages()
        assert not late.writes[0].done()
        redis.signal(signal.SIGCONT)
        await late.writes[0]
        await shared.close()
