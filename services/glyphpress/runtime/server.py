"""The skeleton of every server: callers, admission, errors, metrics, reflection and shutdown."""

import asyncio
import contextlib
import hmac
import logging
import re
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from glyphpress.errors import (
    ExhaustedError,
    GlyphpressError,
    InvalidInputError,
    PreconditionError,
    UnauthenticatedError,
)
from glyphpress.runtime import calls, metrics
from glyphpress.runtime.channels import PING_MS
from glyphpress.runtime.health import Dependency, Health
from glyphpress.specs.limits import DRAIN_SECONDS, MAX_MESSAGE_BYTES, MAX_SILENCE_SECONDS

logger = logging.getLogger(__name__)

Handlers = Mapping[str, Callable[[Any], Any]]
"""By method name. A handler takes the request, or a stream of them, and returns or yields."""
Identify = Callable[[Mapping[str, Any]], str]
"""From a call's metadata to its owner, or to a refusal."""

_HEARING_SECONDS = 1
_OPTIONS = (
    ("grpc.so_reuseport", 0),
    # Somewhat too large a message is let in, to be refused with advice.
    ("grpc.max_receive_message_length", 8 * MAX_MESSAGE_BYTES),
    ("grpc.http2.min_ping_interval_without_data_ms", PING_MS // 2),
    ("grpc.max_connection_age_ms", 120_000),  # so that callers find new replicas; calls run on
)
_MAX_DETAILS = 600  # details travel as metadata, which is small
_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


def behind_a_gateway(token: str) -> Identify:
    def identify(metadata: Mapping[str, Any]) -> str:
        if token and not hmac.compare_digest(metadata.get(calls.TOKEN, ""), token):
            raise UnauthenticatedError("this service takes calls only from its gateway")
        return str(metadata.get(calls.OWNER, ""))

    return identify


@dataclass
class Server:
    name: str
    services: Mapping[ServiceDescriptor, Handlers]
    max_calls: int  # for each service, of long calls and of short ones
    identify: Identify = lambda _: ""
    needs: Mapping[str, Dependency] = field(default_factory=dict)
    edition: str = ""  # of a service: changes with whatever could change its answers
    _running: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def _report(self, method: str, status: str) -> None:
        call = calls.current()
        metrics.CALLS.labels(self.name, method, status).inc()
        metrics.SECONDS.labels(self.name, method).observe(call.age)
        fields = {"server": self.name, "method": method, "status": status, "owner": call.owner}
        logger.info("call", extra={"fields": fields | {"seconds": round(call.age, 4)}})

    @contextlib.asynccontextmanager
    async def _guard(self, method: MethodDescriptor, context: Any) -> AsyncIterator[None]:
        given = dict(context.invocation_metadata())
        label = given[calls.ID] if _ID.fullmatch(given.get(calls.ID, "")) else secrets.token_hex(8)
        call = calls.Call(label, "", method.name in calls.LONG, context.time_remaining())
        lane, status, details = (method.containing_service.name, call.long), "OK", ""
        trailers = {calls.ID: label} | ({calls.EDITION: self.edition} if self.edition else {})
        with calls.entered(call):
            self._running[lane] += 1
            try:
                call.owner = self.identify(given)
                if self._running[lane] > self.max_calls:
                    cause = f"the server is busy with {self.max_calls} such calls; try later"
                    raise ExhaustedError(cause)
                yield
            except GlyphpressError as error:
                status, details = error.status, str(error)
            except grpc.aio.AioRpcError as error:  # from a service behind this one
                status, details = error.code().name, error.details() or ""
                trailers.pop(calls.EDITION, None)  # it is not this service's own answer
            except asyncio.CancelledError:
                status = "DEADLINE_EXCEEDED" if call.seconds_left == 0 else "CANCELLED"
                raise
            except Exception:
                logger.exception("%s failed", method.name)
                status, details = "INTERNAL", f"internal error; see {label} in the server's log"
            finally:
                self._running[lane] -= 1
                self._report(method.name, status)
        context.set_trailing_metadata(tuple(trailers.items()))
        if status != "OK":
            if method.client_streaming:
                await _hear_out(context)
            await context.abort(grpc.StatusCode[status], details[:_MAX_DETAILS])

    def _handler(self, method: MethodDescriptor, serve: Callable[[Any], Any]) -> Any:
        def parse(data: bytes) -> Any:
            if len(data) > MAX_MESSAGE_BYTES:
                cause = f"{len(data):,} bytes; a message holds 4 MiB, so send large files in chunks"
                raise InvalidInputError("request", cause)
            try:
                return GetMessageClass(method.input_type).FromString(data)
            except DecodeError:
                raise InvalidInputError("request", f"not a {method.input_type.name}") from None

        async def parts(context: Any) -> AsyncIterator[Any]:
            while (data := await _promptly(context.read())) is not grpc.aio.EOF:
                yield parse(data)

        async def answer(_: Any, context: Any) -> None:
            async with self._guard(method, context):
                request: Any = parts(context)
                if not method.client_streaming and (request := await anext(request, None)) is None:
                    raise InvalidInputError("request", "it is missing")
                if not method.server_streaming:
                    await _promptly(context.write((await serve(request)).SerializeToString()))
                    return
                async with contextlib.aclosing(serve(request)) as stream:
                    async for message in stream:
                        await _promptly(context.write(message.SerializeToString()))

        # On the wire every call is two streams. Taken so, one is refused before it is read.
        return grpc.stream_stream_rpc_method_handler(answer)

    @contextlib.asynccontextmanager
    async def listening(
        self,
        addresses: Sequence[str],
        tls: grpc.ServerCredentials | None = None,
        health_address: str | None = None,
    ) -> AsyncIterator[str]:
        """Serve for the length of the block, which gets the first address with its real port.

        `tls` is for that first one.
        """
        metrics.IN_FLIGHT.labels(self.name).set_function(self._running.total)
        names = [service.full_name for service in self.services]
        healthy = Health(self.name, names, self.needs, self.edition)
        server = grpc.aio.server(options=_OPTIONS)
        for service, handlers in self.services.items():
            methods = {m.name: self._handler(m, handlers[m.name]) for m in service.methods}
            server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service.full_name, methods)]
            )
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        servers, (first, *others) = [server], addresses
        bound = _bind(server, first, tls)
        for address in others:
            _bind(server, address)
        if health_address:
            servers.append(grpc.aio.server(options=_OPTIONS))
            _bind(servers[-1], health_address)
        async with contextlib.AsyncExitStack() as stack:
            for one in reversed(servers):
                health_pb2_grpc.add_HealthServicer_to_server(healthy, one)
                stack.push_async_callback(one.stop, DRAIN_SECONDS if one is server else 0)
            await stack.enter_async_context(healthy.watching())
            for one in servers:
                await one.start()
            yield bound


async def _promptly(transfer: Any) -> Any:
    """A caller that stops sending or reading must not keep its place."""
    try:
        async with asyncio.timeout(MAX_SILENCE_SECONDS):
            return await transfer
    except TimeoutError:
        raise ExhaustedError(f"a message took more than {MAX_SILENCE_SECONDS} s") from None


async def _hear_out(context: Any) -> None:
    """Python's asyncio client can lose a status that comes while it is sending."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_HEARING_SECONDS):
            while await context.read() is not grpc.aio.EOF:
                pass


def _bind(server: grpc.aio.Server, address: str, tls: grpc.ServerCredentials | None = None) -> str:
    try:
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError:
        raise PreconditionError(f"cannot listen on {address}: is the port in use?") from None
    return address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"
