"""A circuit breaker: stop waiting for something that keeps failing, and try it again by itself."""

import logging
import time

log = logging.getLogger("bordex")

FAILURES_TO_OPEN = 5
SECONDS_OPEN = 2.0


class Breaker:
    def __init__(self, name: str) -> None:
        self.name = name
        self._failures = 0
        self._next_trial = 0.0

    @property
    def is_open(self) -> bool:
        return self._failures >= FAILURES_TO_OPEN

    def allows(self) -> bool:
        """While open, one call goes through every few seconds, as a trial."""
        if not self.is_open:
            return True
        if time.monotonic() < self._next_trial:
            return False
        self._next_trial = time.monotonic() + SECONDS_OPEN
        return True

    def succeeded(self) -> None:
        if self.is_open:
            log.info("breaker closed", extra={"fields": {"breaker": self.name}})
        self._failures = 0

    def failed(self, *, at_once: bool = False) -> None:
        was_open = self.is_open
        self._failures += FAILURES_TO_OPEN if at_once else 1
        self._next_trial = time.monotonic() + SECONDS_OPEN
        if self.is_open and not was_open:
            log.warning("breaker opened", extra={"fields": {"breaker": self.name}})
