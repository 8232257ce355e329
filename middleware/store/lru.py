"""A cache that is bounded in bytes, and whose bound can move."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class ByteCache(Generic[K, V]):
    """Drops the least recently used entries. The caller says what each one weighs."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = self.hits = self.misses = 0
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        if entry is None:
            self.misses += 1
            return None
        self.hits += 1
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: K, value: V, size: int) -> None:
        self.size += size - self._entries.pop(key, (None, 0))[1]
        self._entries[key] = (value, size)
        self.resize(self.capacity)

    def resize(self, capacity: int) -> None:
        self.capacity = capacity
        while self.size > capacity:
            self.size -= self._entries.popitem(last=False)[1][1]

    def drop(self, unwanted: Callable[[K], bool]) -> None:
        for key in [key for key in self._entries if unwanted(key)]:
            self.size -= self._entries.pop(key)[1]
