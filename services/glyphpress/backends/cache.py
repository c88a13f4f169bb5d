"""Results in Redis, for all gateways to share.

The cache keeps to its own budget, the oldest going first, so that it never needs Redis to evict.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from redis import RedisError

from glyphpress.backends.redis import connect
from glyphpress.runtime.cache import Entry
from glyphpress.runtime.metrics import CACHE_LOOKUPS

_PREFIX = "glyphpress:cache:"
_KEPT_SECONDS = 3600
_LEASE_MS = 3000  # renewed while the work goes on, so that a dead gateway delays others little
_POLL_SECONDS = 0.02
_OVERHEAD = 512  # bytes charged to an entry beyond its value

# Gives the value; or 1 if the caller is to compute it, and 0 if another is doing so.
_LOOK = """
return redis.call('GET', KEYS[1]) or redis.call('SET', KEYS[2], '', 'NX', 'PX', ARGV[1]) and 1 or 0
"""
_STORE = """
local entry, lease, order, total = unpack(KEYS)
local size, budget = tonumber(ARGV[2]), tonumber(ARGV[3])
redis.call('DEL', lease)
while tonumber(redis.call('GET', total) or 0) + size > budget do
  local oldest = redis.call('LPOP', order)
  if not oldest then return end
  local bytes, name = oldest:match('(%d+) (.+)')
  redis.call('UNLINK', name)
  redis.call('DECRBY', total, bytes)
end
redis.call('SET', entry, ARGV[1], 'EX', ARGV[4])
redis.call('RPUSH', order, ARGV[2] .. ' ' .. entry)
redis.call('INCRBY', total, ARGV[2])
"""


class RedisCache:
    def __init__(self, url: str, megabytes: int) -> None:
        self._redis: Any = connect(url, seconds=1)
        self._budget, self._up, self._tasks = megabytes << 20, True, set[asyncio.Task[None]]()
        for outcome in ("hit", "shared", "miss", "error"):
            CACHE_LOOKUPS.labels(outcome)

    async def is_up(self) -> bool:
        """After a failure, calls pass the cache by until this finds it up again."""
        try:
            self._up = await self._redis.ping()
        except RedisError:
            self._up = False
        return self._up

    async def _look(self, names: tuple[str, str], entry: Entry) -> str:
        outcome = "hit"
        while self._up:
            try:
                found = await self._redis.eval(_LOOK, 2, *names, _LEASE_MS)
            except RedisError:
                self._up = False
                break
            if isinstance(found, bytes):
                entry.value = found
                return outcome
            if found:
                return "miss"
            outcome = "shared"
            await asyncio.sleep(_POLL_SECONDS)
        return "error"

    async def _hold(self, names: tuple[str, str], entry: Entry, done: asyncio.Future[None]) -> None:
        with contextlib.suppress(RedisError):
            while not (await asyncio.wait([done], timeout=_LEASE_MS / 3000))[0]:
                await self._redis.pexpire(names[1], _LEASE_MS)
            if entry.value is None or (size := len(entry.value) + _OVERHEAD) > self._budget:
                await self._redis.delete(names[1])
            else:
                keys = *names, f"{_PREFIX}order", f"{_PREFIX}bytes"
                await self._redis.eval(
                    _STORE, 4, *keys, entry.value, size, self._budget, _KEPT_SECONDS
                )

    @contextlib.asynccontextmanager
    async def entry(self, key: str) -> AsyncIterator[Entry]:
        names, entry = (f"{_PREFIX}{key}", f"{_PREFIX}{key}:lease"), Entry()
        CACHE_LOOKUPS.labels(outcome := await self._look(names, entry)).inc()
        done = asyncio.Future[None]()
        if outcome == "miss":  # in a task of its own, so that the caller does not wait for Redis
            self._tasks.add(task := asyncio.create_task(self._hold(names, entry, done)))
            task.add_done_callback(self._tasks.discard)
        try:
            yield entry
        finally:
            done.set_result(None)

    async def aclose(self) -> None:
        await asyncio.gather(*self._tasks)
        await self._redis.aclose()
