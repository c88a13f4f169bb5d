"""Calling a service's replicas, and another of them when one fails."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from glyphpress.errors import UnavailableError
from glyphpress.runtime import calls, metrics

_PAUSES = (0, 0.1, 0.4, 1.0)  # seconds before each further try
_HELD_BYTES = 32 << 20
_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_NEWS = {"progress", "understanding"}  # events that are no part of the result


def _kind(method: MethodDescriptor) -> str:
    sides = method.client_streaming, method.server_streaming
    return "_".join("stream" if side else "unary" for side in sides)


def _is_lost(error: grpc.aio.AioRpcError) -> bool:
    if calls.EDITION in (error.trailing_metadata() or ()):
        return False  # the replica's own refusal, which would only be repeated
    # The second is how gRPC reports a connection that broke while it was sending.
    return error.code() in _LOST or "Internal error from Core" in (error.details() or "")


@dataclass
class Request:
    method: MethodDescriptor
    parts: Sequence[bytes]
    answered_by: str = ""  # the edition of the replica that did


class Upstream:
    def __init__(self, name: str, service: ServiceDescriptor, channel: Any) -> None:
        self.name, self.service, self._health = name, service, HealthStub(channel)
        self.edition = ""  # as last heard
        self._methods = {
            method: getattr(channel, _kind(method))(
                f"/{service.full_name}/{method.name}",
                response_deserializer=GetMessageClass(method.output_type).FromString,
            )
            for method in service.methods
        }

    async def is_up(self) -> bool:
        try:
            reply = await (call := self._health.Check(HealthCheckRequest(), timeout=3))
        except grpc.aio.AioRpcError:
            return False
        self.edition = (await call.trailing_metadata()).get(calls.EDITION, "")
        return bool(reply.status == HealthCheckResponse.SERVING)

    async def _once(self, request: Request) -> AsyncGenerator[Any, None]:
        method, parts = request.method, request.parts
        call = self._methods[method](iter(parts) if method.client_streaming else parts[0])
        try:
            if method.server_streaming:
                async for reply in call:
                    yield reply
            else:
                yield await call
            request.answered_by = (await call.trailing_metadata()).get(calls.EDITION, "")
        finally:
            call.cancel()

    async def replies(self, request: Request) -> AsyncGenerator[Any, None]:
        """The result is held until it is whole, so that another replica can start it afresh.

        One too large to hold is passed on as it comes, and then cannot be tried again.
        """
        pauses, told = iter(_PAUSES if request.method.GetOptions().idempotency_level else ()), 0
        while True:
            held, size, heard, attempt = [], 0, 0, self._once(request)
            try:
                async for reply in attempt:
                    if any(field.name in _NEWS for field, _ in reply.ListFields()) and not size:
                        if (heard := heard + 1) > told:
                            told = heard
                            yield reply
                        continue
                    held.append(reply)
                    if (size := size + reply.ByteSize()) > _HELD_BYTES:
                        while held:
                            yield held.pop(0)
                break
            except grpc.aio.AioRpcError as error:
                if not _is_lost(error):
                    raise
                if size > _HELD_BYTES or (pause := next(pauses, None)) is None:
                    raise UnavailableError(f"the {self.name} service is unavailable") from None
            finally:
                await attempt.aclose()
            metrics.RETRIES.labels(self.name).inc()
            await asyncio.sleep(pause)
        for reply in held:
            yield reply
