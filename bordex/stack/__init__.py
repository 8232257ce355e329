"""A local stack without Docker: an engine, Redis, workers and the proxy, on free loopback ports.

Each starter is a context manager that yields a running `Service` and leaves no process behind.
"""

from bordex.stack.corpora import nltk_data, reuters
from bordex.stack.engines import FLAVOURS, engine
from bordex.stack.process import Service, free_port, wait_for
from bordex.stack.services import Proxy, proxy, redis, worker

__all__ = [
    "FLAVOURS",
    "Proxy",
    "Service",
    "engine",
    "free_port",
    "nltk_data",
    "proxy",
    "redis",
    "reuters",
    "wait_for",
    "worker",
]
