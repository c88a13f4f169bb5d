"""Wiring: which back ends the services get, and which of them run in this process."""

import asyncio
import contextlib
import tempfile
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import grpc
from prometheus_client import start_http_server

from glyphpress.errors import InvalidInputError, PreconditionError, needs_extra
from glyphpress.gateway.routing import routes
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.server import Handlers, serving
from glyphpress.runtime.settings import Settings
from glyphpress.runtime.storage import Storage
from glyphpress.runtime.workers import Workers
from glyphpress.specs import glyphs, impressions, layouts
from glyphpress.specs.repository import LIBRARY, choices, stored, weights_file, weights_hash
from glyphpress.specs.tensors import ModelSpec
from glyphpress.v1 import glyph_service_pb2, impression_service_pb2, layout_service_pb2

SERVICES = {
    "glyphs": glyph_service_pb2.DESCRIPTOR.services_by_name["GlyphService"],
    "impression": impression_service_pb2.DESCRIPTOR.services_by_name["ImpressionService"],
    "layout": layout_service_pb2.DESCRIPTOR.services_by_name["LayoutService"],
}
_EXPORTING = defaultdict[str, threading.Lock](threading.Lock)  # so that a download stalls no other


def repository_of(settings: Settings, model: ModelSpec) -> Path:
    """Where a model is served from. In one process, that is an export made when first needed."""
    if settings.triton:
        return settings.models
    from glyphpress.models import export

    source = settings.models
    if model == impressions.TEXT_ENCODER:
        write, key = partial(export.export_text, settings.text_model), settings.text_model
    elif model == layouts.PHOTO_ENCODER:
        write = partial(export.export_saliency, source, settings.photo_model)
        key = settings.photo_model + weights_hash(source, [model.name])
    elif model == layouts.DREAMSIM:
        write, key = partial(export.export_dreamsim, settings.cache), model.name
    elif model in (layouts.RALF, layouts.LAYOUT_ENCODER):
        write, key = partial(export.export_ralf, source), weights_hash(source, [layouts.RALF.name])
    elif model in (layouts.DECODER, layouts.LOCATOR):
        write = partial(export.export_spoterror, source)
        key = weights_hash(source, [layouts.DECODER.name])
    elif model.name in impressions.SPECS:
        names = (*glyphs.MODELS, impressions.GENERATOR.name)
        write, key = partial(export.export_impression, source), weights_hash(source, names)
    else:
        write, key = partial(export.export_glyphs, source), weights_hash(source)
    with _EXPORTING[key]:
        return export.cached(write, key, settings.cache)


def inference(settings: Settings, first: Iterable[ModelSpec] = ()) -> Inference:
    if settings.triton:
        from glyphpress.backends.triton import TritonInference

        return TritonInference(settings.triton)
    with needs_extra("local"):
        from glyphpress.backends.local import LocalInference
    locate = partial(repository_of, settings)
    return LocalInference(locate, first, settings.workers, settings.half_precision)


def storage(settings: Settings) -> Storage:
    if settings.redis:
        from glyphpress.backends.redis import RedisStorage

        return RedisStorage(settings.redis)
    from glyphpress.backends.sqlite import SQLiteStorage

    return SQLiteStorage(settings.data / "libraries.sqlite")


def _workers(settings: Settings, preload: str) -> contextlib.aclosing[Workers]:
    """Start them first, so that they load while the models do."""
    limits = settings.workers, settings.worker_seconds, settings.worker_megabytes
    return contextlib.aclosing(Workers(*limits, [preload]))


@contextlib.asynccontextmanager
async def _glyphs(settings: Settings) -> AsyncIterator[Handlers]:
    weights, better = weights_hash(settings.models), choices(settings.models)
    async with _workers(settings, "glyphpress.glyphs.warm") as workers:
        from glyphpress.glyphs.hand import Press
        from glyphpress.glyphs.service import GlyphService

        first = [spec for model in glyphs.MODELS.values() for spec in model]
        async with contextlib.aclosing(inference(settings, first)) as backend:
            yield GlyphService(Press(backend, workers, weights, better)).handlers()


@contextlib.asynccontextmanager
async def _impression(settings: Settings, glyphs_address: str) -> AsyncIterator[Handlers]:
    from glyphpress.client import AsyncClient
    from glyphpress.impression.service import ImpressionService
    from glyphpress.impression.text import Embedder

    weights = weights_file(settings.models, impressions.GENERATOR.name)
    async with (
        contextlib.aclosing(inference(settings)) as backend,
        AsyncClient(glyphs_address) as client,
    ):
        embed = Embedder(backend, partial(repository_of, settings, impressions.TEXT_ENCODER))
        yield ImpressionService(
            backend, embed, weights, client, weights_hash(settings.models)
        ).handlers()


@contextlib.asynccontextmanager
async def _layout(settings: Settings) -> AsyncIterator[Handlers]:
    async with (
        _workers(settings, "glyphpress.layout.warm") as workers,
        contextlib.aclosing(inference(settings)) as backend,
        contextlib.aclosing(storage(settings)) as store,
    ):
        from glyphpress.layout.designer import Studio
        from glyphpress.layout.service import LayoutService

        library = stored(settings.models)[LIBRARY]
        yield LayoutService(Studio(backend, workers), store, library).handlers()


@contextlib.asynccontextmanager
async def running(
    settings: Settings,
    part: str | None = None,
    private: bool = False,
    needed: Iterable[str] = SERVICES,
) -> AsyncIterator[str]:
    """Run one part of the product, or a gateway with the `needed` services; gives the address.

    A `private` one opens no port.
    """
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
        addresses = {name: getattr(settings, f"{name}_address") for name in SERVICES}
        if part in ("gateway", "impression") and not settings.glyphs_address:
            raise InvalidInputError("GLYPHPRESS_GLYPHS_ADDRESS", f"a lone {part} needs it set")
        for name in (name for name in needed if part in (name, None)):
            handlers = await stack.enter_async_context(
                _impression(settings, addresses["glyphs"])
                if name == "impression"
                else {"glyphs": _glyphs, "layout": _layout}[name](settings)
            )
            address = public if part else f"unix:{sockets}/{name}"
            server = serving(name, address, {SERVICES[name]: handlers}, settings.max_calls)
            addresses[name] = bound = await stack.enter_async_context(server)
            if part:
                yield bound
                return
        services = {}
        for name, upstream in addresses.items():
            if upstream:
                channel = await stack.enter_async_context(grpc.aio.insecure_channel(upstream))
                services[SERVICES[name]] = routes(SERVICES[name], channel)
        yield await stack.enter_async_context(
            serving("gateway", public, services, settings.max_calls)
        )


@contextlib.contextmanager
def embedded(settings: Settings, needed: Iterable[str] = SERVICES) -> Iterator[str]:
    """The product on a background thread, for this process alone; gives its address."""
    started: Future[tuple[str, asyncio.AbstractEventLoop, asyncio.Event]] = Future()

    async def serve() -> None:
        try:
            async with running(settings, private=True, needed=needed) as address:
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
