"""Child processes that cannot outlive their parent."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any, Self

from bordex.stack.cache import cache_folder
from middleware.settings import UserError

direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # ignores `http_proxy`
_ports_given: set[int] = set()


def free_port() -> int:
    """A loopback port that is free now, and that this process has not been given before."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port: int = probe.getsockname()[1]
        if port not in _ports_given:
            _ports_given.add(port)
            return port


def wait_for(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)


def answers(url: str, headers: Mapping[str, str] | None = None) -> bool:
    """Whether a loopback URL answers 200."""
    try:
        with direct.open(urllib.request.Request(url, headers=dict(headers or {})), timeout=5):
            return True
    except (OSError, HTTPException):
        return False


def as_nobody() -> dict[str, Any]:
    """The `subprocess` arguments that drop root's rights, if we have them."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def give_to_nobody(folder: Path) -> None:
    if nobody := as_nobody():
        for path in (folder, *folder.rglob("*")):
            os.chown(path, nobody["user"], nobody["group"])


def _on_our_death(script: str, argument: str) -> subprocess.Popen[bytes]:
    """A shell that runs `script` when its pipe from us closes, which even SIGKILL brings about."""
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read _; {script}", "bordex-guard", argument],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _dismiss(guard: subprocess.Popen[bytes]) -> None:
    guard.kill()
    guard.communicate()


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """A private folder that goes when we do. It is in the cache, since `nobody` may not reach TMPDIR."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"run-{name}-", dir=cache_folder()))
    guard = _on_our_death('sleep 1; rm -rf -- "$1"', str(folder))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _dismiss(guard)


@dataclass(kw_only=True)
class Service:
    """A program in its own process group. After `stop`, `start` resumes on the same port and data."""

    name: str
    command: Sequence[str | Path]
    folder: Path
    ready: Callable[[], bool]
    url: str = ""
    env: Mapping[str, str] | None = None
    unprivileged: bool = False
    process: subprocess.Popen[bytes] = field(init=False, repr=False)
    _guard: subprocess.Popen[bytes] | None = field(default=None, init=False, repr=False)

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def log(self) -> Path:
        """The file with its standard output and errors."""
        return self.folder / "output.log"

    def start(self) -> None:
        """Starts it, in place of any earlier run, and waits until it is ready."""
        self.kill()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **(as_nobody() if self.unprivileged else {}),
            )
        self._guard = _on_our_death('kill -s KILL -- "-$1"', str(self.pid))
        with suppress(TimeoutError):
            wait_for(lambda: self.process.poll() is not None or self.ready(), self.name, 150)
            if self.process.returncode is None:
                return
        last_words = self.log.read_text(errors="replace").splitlines()[-10:]
        raise UserError("\n".join([f"{self.name} did not start. Its log ends:", *last_words]))

    def signal(self, number: int) -> None:
        """Signals the whole group: SIGSTOP freezes the service and SIGCONT thaws it."""
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(self.pid, number)

    def stop(self, grace: float = 30) -> None:
        """Asks it to end, then kills whatever is left."""
        if self._guard is not None:
            self.signal(signal.SIGCONT)
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(grace)
            self.kill()

    def kill(self) -> None:
        if self._guard is not None:
            self.signal(signal.SIGKILL)
            self.process.wait()
            _dismiss(self._guard)
            self._guard = None

    @contextmanager
    def running(self) -> Iterator[Self]:
        try:
            self.start()
            yield self
        finally:
            self.kill()  # its data is thrown away, so there is nothing to wait for
