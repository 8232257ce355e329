"""The real `bordex` command, in a subprocess."""

import subprocess

import psutil

from bordex import stack
from bordex.stack.services import BORDEX, clean_environment

# A busy test machine must not turn an expansion into a fallback.
PATIENT = {"BORDEX_DEADLINE_MS": "10000"}


def serve(engine, *flags, config=None, env=None):
    """A context manager for `bordex serve`. A variable set to None in `env` is left out."""
    env = {name: value for name, value in (PATIENT | (env or {})).items() if value is not None}
    return stack.proxy(engine, *map(str, flags), config=config, env=env)


def bordex(*arguments, env=None, **options):
    """Runs a command to its end, and returns the CompletedProcess with text output."""
    command = [*BORDEX, *map(str, arguments)]
    return subprocess.run(command, env=clean_environment(env), capture_output=True, text=True, **options)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
