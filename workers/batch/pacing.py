"""How fast a batch asks: its rate limit, and its retreat when the cluster is in trouble."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable

from middleware.cluster.grouping import MAX_GROUP
from middleware.settings import UserError
from workers.batch.spec import Pace

log = logging.getLogger("bordex")

Reserve = Callable[[float], Awaitable[float]]
"""Books this many seconds of the batch's time, and returns the seconds until they begin."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
# A group holds the cluster's threads together, so a slow batch must come in small ones.
_SECONDS_IN_A_GROUP = 0.025


class Backoff:
    """Pauses that double while a fault lasts, until patience runs out."""

    def __init__(self, patience: float) -> None:
        self.tries = 0
        self._patience = patience
        self._since = 0.0

    def pause_after(self, cause: str) -> float:
        if not self.tries:
            self._since = time.monotonic()
        left = self._since + self._patience - time.monotonic()
        if left <= 0:
            raise UserError(f"{cause} (tried for {self._patience:g} s)" if self.tries else cause)
        if self.tries == 3:
            log.warning("%s; trying again for up to %g s", cause, self._patience)
        pause = min(_FIRST_PAUSE * 2 ** min(self.tries, 10), _LONGEST_PAUSE)
        self.tries += 1
        return min(float(pause) * random.uniform(0.75, 1), left)


class Throttle:
    """Shared by all of one batch's work in a process. The rate is shared further if `reserve` is."""

    def __init__(self, pace: Pace, reserve: Reserve | None = None) -> None:
        self._rate = pace.rate
        self._reserve = reserve or self._reserve_here
        self._largest = self.group = max(1, min(MAX_GROUP, int(pace.rate * _SECONDS_IN_A_GROUP)))
        self._booked_until = self._paused_until = 0.0

    async def admit(self, queries: int) -> None:
        while (pause := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        await asyncio.sleep(await self._reserve(queries / self._rate))

    def retreat(self, seconds: float) -> None:
        self.group = max(1, self.group // 2)
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def advance(self) -> None:
        self.group = min(self._largest, self.group + 1)

    async def _reserve_here(self, seconds: float) -> float:
        now = time.monotonic()
        start = max(now, self._booked_until)
        self._booked_until = start + seconds
        return start - now
