"""Runs child processes, replaces any that dies, and passes signals on to them."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

log = logging.getLogger("bordex")

_STOP = {signal.SIGTERM, signal.SIGINT}
_SIGNALS = {*_STOP, signal.SIGHUP, signal.SIGCHLD}
# A child that dies sooner than this is not replaced at once, so that a fault at start can't spin.
_SECONDS_BETWEEN_STARTS = 0.5


class Supervisor:
    """A child starts with these signals blocked, and calls `accept_signals` once it has its handlers."""

    def __init__(self, children: Sequence[Callable[[], None]]) -> None:
        self._children = children
        self._running: dict[int, tuple[int, float]] = {}  # by pid: which child, and since when
        self._lifeline, self._held = os.pipe()

    def run(
        self,
        on_hangup: Callable[[], None] = lambda: None,
        on_stop: Callable[[], None] = lambda: None,
        on_exit: Callable[[int], None] = lambda pid: None,
    ) -> None:
        signal.signal(signal.SIGCHLD, lambda *_: None)  # some systems discard it if it has no handler
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        for number in range(len(self._children)):
            self._start(number)
        is_stopping = False
        while self._running:
            received = signal.sigwait(_SIGNALS)
            if received in _STOP:
                self.tell(signal.SIGKILL if is_stopping else signal.SIGTERM)
                is_stopping = True
                on_stop()
            elif received == signal.SIGHUP:
                on_hangup()
            for pid in [pid for pid in self._running if os.waitpid(pid, os.WNOHANG)[0]]:
                number, since = self._running.pop(pid)
                on_exit(pid)
                if not is_stopping:
                    log.warning("a process died, and is replaced", extra={"fields": {"process": pid}})
                    time.sleep(max(0, since + _SECONDS_BETWEEN_STARTS - time.monotonic()))
                    self._start(number)

    def tell(self, number: signal.Signals) -> None:
        for pid in self._running:
            os.kill(pid, number)

    def _start(self, number: int) -> None:
        pid = os.fork()
        if pid == 0:
            self._be_child(number)
        self._running[pid] = number, time.monotonic()

    def _be_child(self, number: int) -> NoReturn:
        os.close(self._held)
        # Ctrl-C reaches the whole group. Only the supervisor acts on it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        threading.Thread(target=self._die_with_parent, daemon=True).start()
        try:
            self._children[number]()
        except Exception:
            log.exception("a process failed")
        finally:
            os._exit(0)

    def _die_with_parent(self) -> None:
        os.read(self._lifeline, 1)  # returns when the supervisor's end closes
        os._exit(1)


def accept_signals() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
