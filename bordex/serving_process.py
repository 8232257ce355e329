"""`bordex serve`, in each process: wires the proxy, the admin port and the workers' client, and runs them."""

import asyncio
import gc
import resource
import signal
from contextlib import AsyncExitStack, suppress

import uvloop
from aiohttp import web

from bordex.batches.inputs import read_records
from bordex.serving import Plant
from bordex.supervisor import accept_signals
from middleware.cluster import Cluster
from middleware.expansion import load_wordnet
from middleware.pipeline import Pipeline
from middleware.proxy import metrics
from middleware.proxy.admin import admin_app
from middleware.proxy.app import Proxy
from middleware.proxy.gauges import keep_gauges
from middleware.proxy.playground import add_playground
from middleware.proxy.policy import Policy
from middleware.proxy.server import Server
from middleware.proxy.warming import add_warming
from middleware.semantic.model import Model
from middleware.semantic.served import ServedEmbedder
from middleware.store.pages import Pages
from middleware.store.shared import SharedStore
from workers.batch.routes import add_batches
from workers.embedding_depot import RedisDepot
from workers.queues import QUEUES
from workers.scorer import CeleryScorer

# Each client connection can need two to the cluster, and the rest is for Redis, the admin port and files.
_FILES_PER_CONNECTION, _SPARE_FILES = 3, 256


def run(plant: Plant, number: int) -> None:
    load_wordnet()
    # The caches hold many objects and no cycles: scanning them would pause searches for nothing.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    uvloop.run(_serve(plant, number))


async def _serve(plant: Plant, number: int) -> None:
    settings, loop = plant.settings, asyncio.get_running_loop()
    for other in plant.listeners:
        if other is not plant.listeners[number]:
            other.close()
    async with AsyncExitStack() as stack:
        cluster = Cluster(settings)
        stack.push_async_callback(cluster.close)
        shared = SharedStore(settings.broker.get_secret_value()) if settings.broker else None
        scorer = CeleryScorer(shared, settings.worker_wait_ms) if shared else None
        embedder = None
        if shared and plant.has_model:
            embedder = ServedEmbedder(
                settings, Model(settings), RedisDepot(shared, settings.semantic_documents)
            )
        policy = Policy(Pipeline(settings, cluster, scorer, embedder), Pages(plant.slots, shared))
        files = (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_FILES) // _FILES_PER_CONNECTION
        server = Server(
            Proxy(policy).handle, min(settings.max_connections, max(files, 16)), settings.client_timeout
        )
        chores = [asyncio.create_task(keep_gauges(policy, server, shared, list(QUEUES.values())))]
        if shared and scorer:
            policy.breakers += [shared.breaker, scorer.breaker]
            chores.append(asyncio.create_task(scorer.listen()))
            with suppress(TimeoutError):
                await asyncio.wait_for(scorer.is_listening.wait(), 0.25)

        listener = await loop.create_server(server, sock=plant.listeners[number], ssl=plant.tls, backlog=2048)
        await _open_admin(plant, number, policy, embedder, server, stack)

        def reload() -> None:
            metrics.RELOADS.labels("failed" if plant.reload() else "done").inc()
            policy.pipeline.configure(plant.settings)
            if scorer:
                scorer.wait_ms = plant.settings.worker_wait_ms
            if embedder:
                embedder.deadline_ms = plant.settings.deadline_ms

        stop = asyncio.Event()
        loop.add_signal_handler(signal.SIGHUP, reload)
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        accept_signals()
        await stop.wait()
        listener.close()
        await server.drain(plant.settings.drain_timeout)
        for chore in chores:
            chore.cancel()


async def _open_admin(
    plant: Plant,
    number: int,
    policy: Policy,
    embedder: ServedEmbedder | None,
    server: Server,
    stack: AsyncExitStack,
) -> None:
    sockets = [plant.folder / f"{other}.sock" for other in range(len(plant.listeners))]
    app = admin_app(policy, lambda: server.is_draining)
    add_warming(app, [path for path in sockets if path != sockets[number]], embedder)
    add_playground(app)
    add_batches(app, read_records)
    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=1, keepalive_timeout=plant.settings.client_timeout
    )
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.UnixSite(runner, sockets[number]).start()
    await web.SockSite(
        runner, plant.admin, ssl_context=plant.tls if plant.settings.admin_has_tls else None
    ).start()
