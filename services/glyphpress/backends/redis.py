"""Libraries in Redis, for replicas to share. Each change is one script, and so is atomic."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from glyphpress.errors import PreconditionError, UnavailableError
from glyphpress.runtime.storage import FORMAT, Example, Name, Shelf, refusal
from glyphpress.specs import limits

_PREFIX = f"glyphpress:libraries:{FORMAT}"
_PARTS = ("order", "layouts", "thumbnails", "keys")

# A shelf is a JSON list: embedder, revision, epoch and size. A string that comes back is a refusal.
_COMMON = """
local clock, shelves, order, layouts, thumbnails, keys = unpack(KEYS)
local name, stored = ARGV[1], redis.call('HGET', shelves, ARGV[1])
local old = stored and cjson.decode(stored)
local function changed(embedder, epoch, more)
  local revision = redis.call('INCR', clock)
  local shelf = {embedder, revision, epoch or revision, redis.call('ZCARD', order) + more}
  redis.call('HSET', shelves, name, cjson.encode(shelf))
  return shelf
end
"""
_ADD = """
local embedder, limit, id = ARGV[2], tonumber(ARGV[3]), ARGV[4]
if old and old[1] ~= embedder then return 'changed' end
local known = redis.call('ZSCORE', order, id)
if old and not known and old[4] >= limit then return 'full' end
local shelf = changed(embedder, old and not known and old[3], known and 0 or 1)
redis.call('ZADD', order, shelf[2], id)
for part = 1, 3 do redis.call('HSET', KEYS[3 + part], id, ARGV[4 + part]) end
return shelf
"""
_EXAMPLES = """
local after, rows = '(' .. ARGV[2], {}
local found = redis.call('ZRANGEBYSCORE', order, after, '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[3])
for at = 1, #found, 2 do
  local id = found[at]
  local thumbnail = ARGV[4] == '1' and redis.call('HGET', thumbnails, id) or ''
  local layout, key = redis.call('HGET', layouts, id), redis.call('HGET', keys, id)
  rows[#rows + 1] = {id, layout, thumbnail, key, tonumber(found[at + 1])}
end
return rows
"""
_DELETE = """
if not old then return 'no library' end
if ARGV[2] == 'all' then
  redis.call('HDEL', shelves, name)
  redis.call('UNLINK', order, layouts, thumbnails, keys)
  return old[4]
end
for at = 3, #ARGV do if not redis.call('ZSCORE', order, ARGV[at]) then return 'no example' end end
for at = 3, #ARGV do
  redis.call('ZREM', order, ARGV[at])
  for part = 4, 6 do redis.call('HDEL', KEYS[part], ARGV[at]) end
end
return old[4] - changed(old[1], false, 0)[4]
"""
_REKEY = """
if (old and old[2] or 0) ~= tonumber(ARGV[2]) then return 'changed' end
for at = 4, #ARGV, 2 do redis.call('HSET', keys, ARGV[at], ARGV[at + 1]) end
return changed(ARGV[3], false, 0)
"""


@contextlib.contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise UnavailableError("the libraries' Redis cannot be used") from error


def _shelves(owner: str) -> str:
    return f"{_PREFIX}:{json.dumps([owner])}"


def connect(url: str, seconds: float) -> Redis:
    """A client that waits no longer than this at any step, and repeats no command."""
    waits = {"timeout": seconds, "socket_timeout": seconds, "socket_connect_timeout": 1}
    return Redis.from_pool(BlockingConnectionPool.from_url(url, max_connections=64, **waits))


class RedisStorage:
    def __init__(self, url: str) -> None:
        self._redis: Any = connect(url, seconds=10)

    async def _run(self, script: str, name: Name, *values: str | bytes | int) -> Any:
        parts = (f"{_PREFIX}:{json.dumps([*name, part])}" for part in _PARTS)
        keys = f"{_PREFIX}:clock", _shelves(name.owner), *parts
        with _reachable():
            reply = await self._redis.eval(
                _COMMON + script, len(keys), *keys, name.library, *values
            )
        if isinstance(reply, bytes):
            raise refusal(reply.decode())
        return reply

    async def _write(self, script: str, name: Name, *values: str | bytes | int) -> Shelf:
        with _reachable():
            facts = await self._redis.info()
        if not facts["aof_enabled"] or facts["maxmemory_policy"].startswith("allkeys"):
            cause = "Redis could lose a library: set appendonly yes, and no allkeys eviction policy"
            raise PreconditionError(cause)
        embedder, *numbers = await self._run(script, name, *values)
        return Shelf(name.library, embedder.decode(), *numbers)

    async def shelves(self, owner: str) -> list[Shelf]:
        with _reachable():
            found = await self._redis.hgetall(_shelves(owner))
        return sorted(Shelf(name.decode(), *json.loads(shelf)) for name, shelf in found.items())

    async def shelf(self, name: Name) -> Shelf | None:
        with _reachable():
            found = await self._redis.hget(_shelves(name.owner), name.library)
        return Shelf(name.library, *json.loads(found)) if found else None

    async def add(self, name: Name, embedder: str, example: Example) -> Shelf:
        return await self._write(_ADD, name, embedder, limits.MAX_EXAMPLES, *example[:4])

    async def examples(self, name: Name, after: int, limit: int, thumbnails: bool) -> list[Example]:
        rows = await self._run(_EXAMPLES, name, after, limit, int(thumbnails))
        return [Example(one.decode(), *rest) for one, *rest in rows]

    async def delete(self, name: Name, ids: Sequence[str] | None) -> int:
        return int(await self._run(_DELETE, name, *(["all"] if ids is None else ["some", *ids])))

    async def rekey(
        self, name: Name, revision: int, embedder: str, keys: Mapping[str, bytes]
    ) -> Shelf:
        pairs: Iterator[Any] = chain.from_iterable(keys.items())
        return await self._write(_REKEY, name, revision, embedder, *pairs)

    async def aclose(self) -> None:
        await self._redis.aclose()
