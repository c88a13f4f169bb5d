"""The skeleton of every server: admission, errors, metrics, health, reflection and shutdown."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from glyphpress.errors import ExhaustedError, GlyphpressError, InvalidInputError, PreconditionError
from glyphpress.runtime import metrics
from glyphpress.specs.limits import MAX_MESSAGE_BYTES

logger = logging.getLogger(__name__)

Handlers = Mapping[str, Callable[[Any], Any]]
"""By method name. A handler takes the request, or a stream of them, and returns or yields."""

_DRAIN_SECONDS = 30
# Somewhat too large a message is let in, to be refused with advice.
_OPTIONS = (("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", 8 * MAX_MESSAGE_BYTES))
_MAX_DETAILS = 600  # details travel as metadata, which is small


class _Calls:
    """What surrounds each call to one server."""

    def __init__(self, server: str, limit: int) -> None:
        self._server, self._limit, self._running = server, limit, 0
        metrics.IN_FLIGHT.labels(server).set_function(lambda: self._running)

    @contextlib.asynccontextmanager
    async def _guard(self, method: str, context: Any) -> AsyncIterator[None]:
        status, details, started = "OK", "", time.monotonic()
        self._running += 1
        try:
            if self._running > self._limit:
                raise ExhaustedError(f"the server is busy with {self._limit} calls; try later")
            yield
        except GlyphpressError as error:
            status, details = error.status, str(error)
        except grpc.aio.AioRpcError as error:  # from a service behind this one
            status, details = error.code().name, error.details() or ""
        except asyncio.CancelledError:
            status = "CANCELLED"
            raise
        except Exception:
            logger.exception("%s failed", method)
            status, details = "INTERNAL", "internal error; the server's log has the cause"
        finally:
            self._running -= 1
            metrics.CALLS.labels(self._server, method, status).inc()
            metrics.SECONDS.labels(self._server, method).observe(time.monotonic() - started)
        if status != "OK":
            await context.abort(grpc.StatusCode[status], details[:_MAX_DETAILS])

    def handler(self, method: MethodDescriptor, serve: Callable[[Any], Any]) -> Any:
        def parse(data: bytes) -> Any:
            if len(data) > MAX_MESSAGE_BYTES:
                cause = f"{len(data):,} bytes; a message holds 4 MiB, so send large files in chunks"
                raise InvalidInputError("request", cause)
            try:
                return GetMessageClass(method.input_type).FromString(data)
            except DecodeError:
                raise InvalidInputError("request", f"not a {method.input_type.name}") from None

        def incoming(request: Any) -> Any:
            return (
                (parse(data) async for data in request)
                if method.client_streaming
                else parse(request)
            )

        async def reply(request: Any, context: Any) -> Any:
            async with self._guard(method.name, context):
                return (await serve(incoming(request))).SerializeToString()

        async def replies(request: Any, context: Any) -> None:
            async with (
                self._guard(method.name, context),
                contextlib.aclosing(serve(incoming(request))) as stream,
            ):
                async for message in stream:
                    await context.write(message.SerializeToString())

        kinds = (
            "stream" if s else "unary" for s in (method.client_streaming, method.server_streaming)
        )
        make = getattr(grpc, "{}_{}_rpc_method_handler".format(*kinds))
        return make(replies if method.server_streaming else reply)


@contextlib.asynccontextmanager
async def serving(
    name: str, address: str, services: Mapping[ServiceDescriptor, Handlers], max_calls: int
) -> AsyncIterator[str]:
    """Serve for the length of the block, which gets the address with its real port."""
    server = grpc.aio.server(options=_OPTIONS)
    calls = _Calls(name, max_calls)
    healthy = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    for service, handlers in services.items():
        methods = {m.name: calls.handler(m, handlers[m.name]) for m in service.methods}
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, methods)]
        )
        await healthy.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
    names = [
        *(service.full_name for service in services),
        health.SERVICE_NAME,
        reflection.SERVICE_NAME,
    ]
    reflection.enable_server_reflection(names, server)
    try:
        port = server.add_insecure_port(address)
    except RuntimeError:
        raise PreconditionError(f"cannot listen on {address}: is the port in use?") from None
    await server.start()
    try:
        yield address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"
    finally:
        await healthy.enter_graceful_shutdown()
        await server.stop(_DRAIN_SECONDS)
