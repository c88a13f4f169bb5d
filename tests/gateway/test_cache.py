"""Real gateways and a real Redis, in front of a service that counts its work."""

import asyncio
import contextlib
import shutil

import cluster
import grpc
import pytest
import redis
from stand_ins import client_of, gateway, replica, run

from glyphpress import key_files
from glyphpress.client import AsyncClient, Style, materials
from glyphpress.errors import InvalidInputError
from glyphpress.runtime import health
from glyphpress.v1 import glyph_service_pb2 as pb
from glyphpress.v1 import layout_service_pb2 as layout_pb


@pytest.fixture
def store(needs, tmp_path):
    needs(shutil.which("redis-server"), "redis-server is not installed")
    yield (part := cluster.store(tmp_path).start().wait())
    part.stop(kill=True)


class Counting:
    def __init__(self, seconds=0, padding=0):
        self.count, self.seconds, self.padding = 0, seconds, "x" * padding

    async def __call__(self, request):
        self.count += 1
        reply = pb.GenerateGlyphsResponse(missing=str(self.count), doubtful=self.padding)
        await asyncio.sleep(self.seconds)
        if request.characters == "bad":
            raise InvalidInputError("characters", "bad")
        return reply


async def ask(client, characters="a"):
    return int((await client.generate_glyphs(Style(), characters)).missing)


@run
async def test_a_result_is_for_one_owner_one_request_and_one_edition(store, tmp_path):
    file, work = tmp_path / "keys", Counting()
    keys = [key_files.add(file, owner, 99, False, 0) for owner in "ab"]
    for edition, wanted in (("one", [1, 1, 2, 3]), ("one", [1, 1, 2, 3]), ("two", [4, 4, 5, 6])):
        async with (
            replica(work, edition=edition) as inner,
            gateway(inner, redis=store.address, keys=file) as (address, _),
            AsyncClient(address, key=keys[0]) as a,
            AsyncClient(address, key=keys[1]) as b,
        ):
            assert [await ask(a), await ask(a), await ask(a, "b"), await ask(b)] == wanted


@run
async def test_a_library_s_next_revision_misses(store):
    revisions, made = [1, 1, 2], []

    async def libraries(_):
        return layout_pb.ListLibrariesResponse(
            libraries=[{"name": "l", "revision": revisions.pop(0)}]
        )

    async def lay_out(_):
        made.append(1)
        return layout_pb.GenerateLayoutResponse(candidates=[{"score": len(made)}])

    async with (
        replica(lay_out, ListLibraries=libraries) as inner,
        gateway(inner, redis=store.address) as (address, _),
        AsyncClient(address) as client,
    ):
        replies = [await client.generate_layout(["a"], materials(b"p"), library="l") for _ in "123"]
    assert [reply.candidates[0].score for reply in replies] == [1, 1, 2]


@run
async def test_like_calls_to_two_gateways_are_computed_once_even_if_the_first_leaves(store):
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        inner = await enter(replica(work := Counting(seconds=0.4)))
        gateways = [await enter(gateway(inner, redis=store.address)) for _ in "12"]
        clients = [await enter(AsyncClient(address)) for address, _ in gateways]
        assert await asyncio.gather(*map(ask, clients * 4)) == [1] * 8
        first = asyncio.create_task(ask(clients[0], "b"))
        while work.count < 2:
            await asyncio.sleep(0.01)
        others = asyncio.gather(*(ask(client, "b") for client in clients))
        first.cancel()
        assert await others == [3, 3]
        for _ in "12":
            with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
                await ask(clients[0], "bad")
        assert work.count == 5


@run
async def test_the_cache_keeps_to_its_budget_and_touches_nothing_else(store):
    (direct := redis.Redis.from_url(store.address)).set("a library", "kept")
    async with client_of(
        Counting(padding=300_000), redis=store.address, cache_megabytes=1
    ) as client:
        assert [await ask(client, text) for text in "abcdefedab"] == [1, 2, 3, 4, 5, 6, 5, 4, 7, 8]
    assert sum(direct.memory_usage(key) for key in direct.scan_iter()) < 1.2 * 2**20
    assert direct.get("a library") == b"kept"


@run
async def test_losing_redis_costs_only_the_cache_and_it_comes_back(store, monkeypatch):
    monkeypatch.setattr(health, "_EVERY", 0.05)
    async with client_of(Counting(), redis=store.address) as client:
        assert [await ask(client), await ask(client)] == [1, 1]
        store.stop(kill=True)
        assert [await ask(client), await ask(client)] == [2, 3]
        store.start().wait()
        while await ask(client) != 1:
            await asyncio.sleep(0.05)
