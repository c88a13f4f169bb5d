"""Wiring: which back ends the services get, and which of them run in this process."""

import asyncio
import contextlib
import tempfile
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future

import grpc
from prometheus_client import start_http_server

from glyphpress.errors import InvalidInputError, PreconditionError, needs_extra
from glyphpress.gateway.routing import routes
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.server import serving
from glyphpress.runtime.settings import Settings
from glyphpress.runtime.workers import Workers
from glyphpress.specs.glyphs import MXFONT
from glyphpress.specs.repository import weights_hash
from glyphpress.v1 import glyph_service_pb2

GLYPHS = glyph_service_pb2.DESCRIPTOR.services_by_name["GlyphService"]


def inference(settings: Settings) -> Inference:
    if settings.triton:
        from glyphpress.backends.triton import TritonInference

        return TritonInference(settings.triton)
    with needs_extra("local"):
        from glyphpress.backends.local import LocalInference
        from glyphpress.models.export import exported
    repository = exported(settings.models, settings.cache)
    return LocalInference(repository, settings.workers, settings.half_precision)


@contextlib.asynccontextmanager
async def _glyphs(settings: Settings, address: str) -> AsyncIterator[str]:
    weights = weights_hash(settings.models, MXFONT.weights)
    limits = settings.workers, settings.worker_seconds, settings.worker_megabytes
    # The workers start first, so that they load while the models do.
    async with contextlib.aclosing(Workers(*limits, ["glyphpress.glyphs.warm"])) as workers:
        from glyphpress.glyphs.service import GlyphService

        async with contextlib.aclosing(inference(settings)) as backend:
            handlers = GlyphService(backend, workers, weights).handlers()
            async with serving("glyphs", address, {GLYPHS: handlers}, settings.max_calls) as bound:
                yield bound


@contextlib.asynccontextmanager
async def running(
    settings: Settings, part: str | None = None, private: bool = False
) -> AsyncIterator[str]:
    """Run one part of the product, or all; gives the address. A `private` one opens no port."""
    async with contextlib.AsyncExitStack() as stack:
        sockets = stack.enter_context(tempfile.TemporaryDirectory(prefix="glyphpress-"))
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        public = f"unix:{sockets}/gateway" if private else f"{host}:{settings.port}"
        if settings.http_port is not None and not private:
            try:
                stack.callback(start_http_server(settings.http_port, settings.host)[0].shutdown)
            except OSError as error:
                cause = f"cannot listen on port {settings.http_port}: {error.strerror}"
                raise PreconditionError(cause) from None
        if part == "glyphs":
            yield await stack.enter_async_context(_glyphs(settings, public))
            return
        if part is None:
            glyphs = await stack.enter_async_context(_glyphs(settings, f"unix:{sockets}/glyphs"))
        elif not (glyphs := settings.glyphs_address or ""):
            raise InvalidInputError("GLYPHPRESS_GLYPHS_ADDRESS", "a lone gateway needs it set")
        channel = await stack.enter_async_context(grpc.aio.insecure_channel(glyphs))
        services = {GLYPHS: routes(GLYPHS, channel)}
        yield await stack.enter_async_context(
            serving("gateway", public, services, settings.max_calls)
        )


@contextlib.contextmanager
def embedded(settings: Settings) -> Iterator[str]:
    """The whole product on a background thread, for this process alone; gives its address."""
    started: Future[tuple[str, asyncio.AbstractEventLoop, asyncio.Event]] = Future()

    async def serve() -> None:
        try:
            async with running(settings, private=True) as address:
                started.set_result((address, asyncio.get_running_loop(), stop := asyncio.Event()))
                await stop.wait()
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    address, loop, stop = started.result()
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
