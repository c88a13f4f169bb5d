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
from typing import NamedTuple

from google.protobuf.descriptor import ServiceDescriptor

from glyphpress import __version__
from glyphpress.backends.deferred import DeferredInference
from glyphpress.errors import InvalidInputError, needs_extra
from glyphpress.gateway.keys import Keys
from glyphpress.gateway.routing import routes
from glyphpress.gateway.upstream import Upstream
from glyphpress.runtime import exposure
from glyphpress.runtime.channels import channel
from glyphpress.runtime.health import Dependency
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.loading import uncollected
from glyphpress.runtime.server import Handlers, Server, behind_a_gateway
from glyphpress.runtime.settings import Settings
from glyphpress.runtime.storage import Storage
from glyphpress.runtime.workers import Workers
from glyphpress.specs import glyphs, impressions, layouts
from glyphpress.specs.repository import (
    LIBRARY,
    choices,
    edition,
    stored,
    weights_file,
    weights_hash,
)
from glyphpress.specs.tensors import ModelSpec
from glyphpress.v1 import glyph_service_pb2, impression_service_pb2, layout_service_pb2

SERVICES = {
    "glyphs": glyph_service_pb2.DESCRIPTOR.services_by_name["GlyphService"],
    "impression": impression_service_pb2.DESCRIPTOR.services_by_name["ImpressionService"],
    "layout": layout_service_pb2.DESCRIPTOR.services_by_name["LayoutService"],
}
_STUDIO_PORT = 8080
_EXPORTING = defaultdict[str, threading.Lock](threading.Lock)  # so that a download stalls no other


def repository_of(settings: Settings, model: ModelSpec) -> Path:
    """Where a model is served from. In one process, that is an export made when first needed."""
    if settings.triton:
        return settings.models
    with needs_extra("local"):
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

        return TritonInference(settings.triton, settings.models)
    with needs_extra("local"), uncollected():
        from glyphpress.backends.local import LocalInference
    locate = partial(repository_of, settings)
    return LocalInference(locate, first, settings.workers, settings.half_precision)


def storage(settings: Settings) -> Storage:
    if settings.redis:
        from glyphpress.backends.redis import RedisStorage

        return RedisStorage(settings.redis)
    from glyphpress.backends.sqlite import SQLiteStorage

    return SQLiteStorage(settings.data / "libraries.sqlite")


def _backend(
    settings: Settings, private: bool, first: Iterable[ModelSpec] = ()
) -> contextlib.aclosing[Inference]:
    """A server loads all it can before it is ready; one command, only what it comes to need."""
    if private and not settings.triton:
        return contextlib.aclosing(DeferredInference(partial(inference, settings)))
    return contextlib.aclosing(inference(settings, first))


@contextlib.asynccontextmanager
async def _workers(settings: Settings, private: bool, preload: str) -> AsyncIterator[Workers]:
    """Start them first, so that they load while the models do; a replica is not ready before."""
    limits = settings.workers, settings.worker_seconds, settings.worker_megabytes
    async with contextlib.aclosing(Workers(*limits, [preload], private)) as workers:
        if settings.triton:
            await workers.started()
        yield workers


@contextlib.asynccontextmanager
async def _glyphs(settings: Settings, private: bool) -> AsyncIterator[tuple[Handlers, Inference]]:
    weights, better = weights_hash(settings.models), choices(settings.models)
    async with _workers(settings, private, "glyphpress.glyphs.warm") as workers:
        from glyphpress.glyphs.hand import Press
        from glyphpress.glyphs.service import GlyphService

        first = [spec for model in glyphs.MODELS.values() for spec in model]
        async with _backend(settings, private, first) as backend:
            yield GlyphService(Press(backend, workers, weights, better)).handlers(), backend


@contextlib.asynccontextmanager
async def _impression(
    settings: Settings, private: bool
) -> AsyncIterator[tuple[Handlers, Inference]]:
    from glyphpress.client.fonts import AsyncFontCalls
    from glyphpress.impression.service import ImpressionService
    from glyphpress.impression.text import Embedder

    if not settings.glyphs_address:
        raise InvalidInputError("GLYPHPRESS_GLYPHS_ADDRESS", "a lone impression needs it set")
    weights = weights_file(settings.models, impressions.GENERATOR.name)
    async with (
        _backend(settings, private) as backend,
        channel(settings.glyphs_address, settings.token) as drawing,
    ):
        embed = Embedder(backend, partial(repository_of, settings, impressions.TEXT_ENCODER))
        client, glyphs_hash = AsyncFontCalls(drawing, None), weights_hash(settings.models)
        yield ImpressionService(backend, embed, weights, client, glyphs_hash).handlers(), backend


@contextlib.asynccontextmanager
async def _layout(settings: Settings, private: bool) -> AsyncIterator[tuple[Handlers, Inference]]:
    async with (
        _workers(settings, private, "glyphpress.layout.warm") as workers,
        _backend(settings, private) as backend,
        contextlib.aclosing(storage(settings)) as store,
    ):
        from glyphpress.layout.designer import Studio
        from glyphpress.layout.service import LayoutService

        library = stored(settings.models)[LIBRARY]
        yield LayoutService(Studio(backend, workers), store, library).handlers(), backend


@contextlib.asynccontextmanager
async def _service(
    settings: Settings, name: str, cached: bool, private: bool = False
) -> AsyncIterator[Server]:
    start = {"glyphs": _glyphs, "impression": _impression, "layout": _layout}[name]
    async with start(settings, private) as (handlers, backend):
        service, identify = SERVICES[name], behind_a_gateway(settings.token)
        needs = (
            {"triton": Dependency(backend.is_up, [service.full_name])} if settings.triton else {}
        )
        pretrained = settings.text_model, settings.photo_model
        mark = edition(settings.models, *pretrained) if cached else __version__
        yield Server(name, {service: handlers}, settings.max_calls, identify, needs, mark)


@contextlib.asynccontextmanager
async def _gateway(settings: Settings, private: bool) -> AsyncIterator[Server]:
    services, needs = dict[ServiceDescriptor, Handlers](), dict[str, Dependency]()
    server = Server("gateway", services, settings.max_calls, needs=needs)
    if settings.keys and not private:
        server.identify = Keys(settings.keys).identify
    async with contextlib.AsyncExitStack() as stack:
        cache = None
        if settings.redis and settings.cache_megabytes and not private:
            from glyphpress.backends.cache import RedisCache

            cache = RedisCache(settings.redis, settings.cache_megabytes)
            stack.push_async_callback(cache.aclose)
            needs["redis"] = Dependency(cache.is_up)
        for name, service in SERVICES.items():
            if target := getattr(settings, f"{name}_address"):
                opened = await stack.enter_async_context(channel(target, settings.token))
                services[service] = routes(upstream := Upstream(name, service, opened), cache)
                needs[name] = Dependency(upstream.is_up, [service.full_name])
        if not services:
            raise InvalidInputError("GLYPHPRESS_GLYPHS_ADDRESS", "a lone gateway needs it set")
        yield server


class Listening(NamedTuple):
    address: str
    studio: str | None = None  # its URL


@contextlib.asynccontextmanager
async def _in_public(
    settings: Settings, server: Server, socket: str | None
) -> AsyncIterator[Listening]:
    """A gateway has a `socket` too, by which its studio page calls it."""
    from glyphpress.runtime import web

    host, (for_grpc, for_web) = settings.host, exposure.tls(settings) if socket else (None, None)
    addresses = [web.address(host, settings.port), *filter(None, [socket])]
    health = None if settings.health_port is None else web.address(host, settings.health_port)
    ports = [] if settings.http_port is None else [settings.http_port]
    metrics_ports = [] if settings.metrics_port is None else [settings.metrics_port]
    async with contextlib.AsyncExitStack() as stack:
        enter, url = stack.enter_async_context, None
        if apart := metrics_ports or ([] if socket else ports):
            await enter(web.listening(web.with_metrics(), host, apart))
        address = await enter(server.listening(addresses, for_grpc, health))
        if socket:
            from glyphpress.gateway import studio

            names = settings.host_names.replace(",", " ").split()
            page = studio.application(socket, SERVICES.values(), names)
            page = page if metrics_ports else web.with_metrics(page)
            url = await enter(web.listening(page, host, ports or [_STUDIO_PORT, 0], for_web))
        yield Listening(address, url)


@contextlib.asynccontextmanager
async def running(
    settings: Settings,
    part: str | None = None,
    private: bool = False,
    needed: Iterable[str] = SERVICES,
) -> AsyncIterator[Listening]:
    """Run one part of the product, or a gateway with the `needed` services.

    A `private` one opens no port, has no keys and no cache, and loads only what its calls need.
    """
    if not private:
        exposure.check(settings, part not in SERVICES)
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        if part in SERVICES:
            yield await enter(
                _in_public(settings, await enter(_service(settings, part, True)), None)
            )
            return
        sockets = "unix:" + stack.enter_context(tempfile.TemporaryDirectory(prefix="glyphpress-"))
        for name in () if part else needed:
            service = await enter(_service(settings, name, bool(settings.redis), private))
            address = await enter(service.listening([f"{sockets}/{name}"]))
            settings = settings.model_copy(update={f"{name}_address": address})
        gateway, socket = await enter(_gateway(settings, private)), f"{sockets}/gateway"
        if private:
            yield Listening(await enter(gateway.listening([socket])))
        else:
            yield await enter(_in_public(settings, gateway, socket))


@contextlib.contextmanager
def embedded(settings: Settings, needed: Iterable[str] = SERVICES) -> Iterator[str]:
    """The product on a background thread, for this process alone; gives its address."""
    started: Future[tuple[str, asyncio.AbstractEventLoop, asyncio.Event]] = Future()

    async def serve() -> None:
        try:
            async with running(settings, private=True, needed=needed) as (address, _):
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
