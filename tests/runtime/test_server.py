import asyncio
import contextlib

import grpc
import pytest

from glyphpress.app import SERVICES
from glyphpress.client import AsyncClient, Style
from glyphpress.gateway.routing import routes
from glyphpress.runtime.server import serving


@contextlib.asynccontextmanager
async def behind_a_gateway(handler):
    handlers = {method.name: handler for method in SERVICES["glyphs"].methods}
    async with (
        serving("service", "127.0.0.1:0", {SERVICES["glyphs"]: handlers}, 1) as inner,
        grpc.aio.insecure_channel(inner) as channel,
        serving(
            "front", "127.0.0.1:0", {SERVICES["glyphs"]: routes(SERVICES["glyphs"], channel)}, 5
        ) as outer,
        AsyncClient(outer) as client,
    ):
        yield client


def test_an_unexpected_error_does_not_reach_the_caller():
    async def fail(_):
        raise KeyError("a secret")

    async def scenario():
        async with behind_a_gateway(fail) as client:
            await client.generate_glyphs(Style(), "a")

    with pytest.raises(grpc.RpcError) as failure:
        asyncio.run(scenario())
    assert failure.value.code() == grpc.StatusCode.INTERNAL
    assert "secret" not in failure.value.details()


def test_a_full_server_refuses_and_a_caller_that_leaves_frees_its_place():
    async def scenario():
        started, stopped = asyncio.Event(), asyncio.Event()

        async def wait(_):
            started.set()
            try:
                await asyncio.sleep(600)
            finally:
                stopped.set()

        async with behind_a_gateway(wait) as client:
            first = asyncio.create_task(client.generate_glyphs(Style(), "a"))
            await started.wait()
            with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
                await client.generate_glyphs(Style(), "a")
            first.cancel()
            await asyncio.wait_for(stopped.wait(), 10)

    asyncio.run(scenario())
