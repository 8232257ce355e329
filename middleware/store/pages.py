"""Remembers what a search's first page did, so that its later pages do the same."""

import asyncio
import hashlib
from typing import TYPE_CHECKING

from cachetools import LRUCache

from middleware.store.slots import Slots

if TYPE_CHECKING:
    from middleware.store.shared import SharedStore

_PREFIX = b"bordex:page:1:"
_STRETCH_ROUNDS = 20_000


class Pages:
    def __init__(self, slots: Slots, shared: "SharedStore | None") -> None:
        self._slots = slots
        self._shared = shared
        self._stretched: LRUCache[bytes, bytes] = LRUCache(4096)

    async def recall(self, identity: bytes, search: bytes) -> bytes | None:
        if self._shared:
            key = await self._shared_key(identity, search)
            found = await self._shared.attempt(lambda redis: redis.get(key))
            if isinstance(found, bytes):
                return found
        return self._slots.get(_digest(identity, search))

    def keep(
        self, identity: bytes, search: bytes, decision: bytes, seconds: int
    ) -> asyncio.Task[None] | None:
        """Returns the write to Redis, which can run while the cluster searches."""
        self._slots.put(_digest(identity, search), decision, seconds)

        async def share(shared: "SharedStore") -> None:
            key = await self._shared_key(identity, search)
            await shared.attempt(lambda redis: redis.set(key, decision, ex=seconds))

        return asyncio.create_task(share(self._shared)) if self._shared else None

    async def _shared_key(self, identity: bytes, search: bytes) -> bytes:
        """A quick hash of the caller's headers would let a reader of Redis test passwords; a slow one is used."""
        stretched = self._stretched.get(identity) if identity else b""
        if stretched is None:
            stretched = await asyncio.to_thread(
                hashlib.pbkdf2_hmac, "sha256", identity, _PREFIX, _STRETCH_ROUNDS
            )
            self._stretched[identity] = stretched
        return _PREFIX + _digest(stretched, search).hex().encode()


def _digest(identity: bytes, search: bytes) -> bytes:
    return hashlib.blake2b(search, key=identity, digest_size=16).digest()
