"""Tries the sentence model before a server starts."""

from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context

from middleware.settings import Settings, UserError


def check_model(settings: Settings) -> None:
    """Downloads it if need be. That happens in a child, since a supervisor must stay free of threads to fork."""
    try:
        with ProcessPoolExecutor(1, get_context("fork")) as child:
            child.submit(_load, settings).result()
    except BrokenProcessPool:
        raise UserError("loading semantic_model ended its process: check the file, and the memory") from None


def _load(settings: Settings) -> None:
    from middleware.semantic.model import Model

    Model(settings)
