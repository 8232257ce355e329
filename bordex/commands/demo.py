"""`bordex demo`: the whole product on loopback, on a real corpus."""

import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bordex.commands.load import load_file
from middleware.settings import Settings, UserError

if TYPE_CHECKING:
    from bordex.stack import Proxy

INDEX = "articles"
_GRACE = 5  # seconds for the proxy and the worker to end their own children
# A cold engine is slow, and the demo is not about deadlines.
_PATIENT = {"BORDEX_DEADLINE_MS": "10000", "BORDEX_WORKER_WAIT_MS": "5000"}


def demo(
    corpus: Annotated[
        Path | None, typer.Option(help="JSON Lines, as for `bordex load`, in place of the Reuters stories.")
    ] = None,
    query: Annotated[list[str] | None, typer.Option(help="A search to show. Repeats.")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Keep serving, also without a terminal.")] = False,
) -> None:
    """Start OpenSearch, Redis, a worker and the proxy, load a corpus, and show searches before and after."""
    from rich.console import Console

    from bordex import demo as show
    from bordex import stack

    if corpus and not corpus.is_file():
        raise UserError(f"--corpus {corpus} is not a file")
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 120)
    enrolment = ("--expand", f"{INDEX}:{show.FIELD}")

    with ExitStack() as running:
        console.print("Starting OpenSearch, Redis, a worker and the proxy on loopback.")
        file = corpus or stack.reuters()
        engine = running.enter_context(stack.engine()).url
        broker = running.enter_context(stack.redis()).url
        worker = running.enter_context(stack.worker(broker, "--queue", "search"))
        running.callback(worker.stop, _GRACE)
        load_file(Settings.model_validate({"upstream": engine}), INDEX, file)  # not the user's BORDEX_*
        proxy = running.enter_context(stack.proxy(engine, *enrolment, "--broker", broker, env=_PATIENT))
        running.callback(proxy.stop, _GRACE)

        plain = show.Index(f"{engine}/{INDEX}")
        queries = query or (show.sample_queries(plain) if corpus else list(show.REUTERS_QUERIES))
        console.print()
        for words in queries:
            show.show_search(console, plain, show.Index(f"{proxy.url}/{INDEX}"), words)
        with stack.proxy(engine, *enrolment, "--broker", broker, "--matching", "widen", env=_PATIENT) as wide:
            show.show_widening(console, plain, show.Index(f"{wide.url}/{INDEX}"), queries)
            wide.stop(_GRACE)

        if serve or (sys.stdin.isatty() and sys.stdout.isatty()):
            _serve_on(engine, proxy, show.FIELD)


def _serve_on(engine: str, proxy: "Proxy", field: str) -> None:
    with suppress(KeyboardInterrupt):
        print(
            f"Playground  {proxy.admin}/\n"
            f"Proxy       {proxy.url}\n"
            f"Engine      {engine}\n"
            f"Try         curl -i '{proxy.url}/{INDEX}/_search?q=gold+mine&df={field}&_source=title&pretty'\n"
            "Ctrl-C stops everything.",
            flush=True,
        )
        proxy.process.wait()
        raise UserError(f"the proxy ended by itself: {proxy.log.read_text()[-500:]}")
