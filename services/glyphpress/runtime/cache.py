"""What the gateway needs of a cache. It never fails: one that is down only has nothing in it."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

MAX_BYTES = 32 << 20  # of one value


@dataclass
class Entry:
    value: bytes | None = None


class Cache(Protocol):
    def entry(self, key: str) -> AbstractAsyncContextManager[Entry]:
        """An entry with no value is for this caller to fill; others with its key wait for that."""
