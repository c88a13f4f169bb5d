"""A real gateway in front of services whose handlers a test supplies."""

import asyncio
import contextlib
import functools

from glyphpress import app
from glyphpress.client import AsyncClient
from glyphpress.runtime.server import Server, behind_a_gateway
from glyphpress.runtime.settings import Settings


@contextlib.asynccontextmanager
async def replica(handler, max_calls=8, edition="one", token="", **others):
    """Of every service at once. `handler` serves each method that `others` does not."""
    services = {
        service: {method.name: others.get(method.name, handler) for method in service.methods}
        for service in app.SERVICES.values()
    }
    server = Server("stand-in", services, max_calls, behind_a_gateway(token), edition=edition)
    async with server.listening(["127.0.0.1:0"]) as address:
        yield address


@contextlib.asynccontextmanager
async def gateway(*replicas, **settings):
    """Gives its address and its studio's."""
    found = {f"{name}_address": f"ipv4:{','.join(replicas)}" for name in app.SERVICES}
    async with app.running(Settings(port=0, http_port=0, **found, **settings), "gateway") as bound:
        yield bound


@contextlib.asynccontextmanager
async def client_of(handler, **settings):
    async with (
        replica(handler) as inner,
        gateway(inner, **settings) as (address, _),
        AsyncClient(address) as client,
    ):
        yield client


def run(scenario):
    """Makes a test of a coroutine function."""

    @functools.wraps(scenario)
    def test(*args, **kwargs):
        asyncio.run(asyncio.wait_for(scenario(*args, **kwargs), 120))

    return test
