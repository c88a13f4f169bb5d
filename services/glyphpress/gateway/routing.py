"""Passing calls on to the service that answers them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from glyphpress.runtime.server import Handlers


def _forward(channel: grpc.aio.Channel, method: MethodDescriptor) -> Callable[[Any], Any]:
    """A handler that calls upstream. When its caller leaves, it cancels that call too."""
    sides = ("stream" if s else "unary" for s in (method.client_streaming, method.server_streaming))
    start = getattr(channel, "_".join(sides))(
        f"/{method.containing_service.full_name}/{method.name}",
        request_serializer=GetMessageClass(method.input_type).SerializeToString,
        response_deserializer=GetMessageClass(method.output_type).FromString,
    )

    @contextlib.asynccontextmanager
    async def calling(request: Any) -> AsyncIterator[Any]:
        # Given a stream of requests itself, gRPC would swallow an error in reading it.
        call = start() if method.client_streaming else start(request)
        try:
            if method.client_streaming:
                with contextlib.suppress(asyncio.InvalidStateError):  # upstream has answered
                    async for message in request:
                        await call.write(message)
                    await call.done_writing()
            yield call
        finally:
            call.cancel()

    async def reply(request: Any) -> Any:
        async with calling(request) as call:
            return await call

    async def replies(request: Any) -> AsyncIterator[Any]:
        async with calling(request) as call:
            async for message in call:
                yield message

    return replies if method.server_streaming else reply


def routes(service: ServiceDescriptor, channel: grpc.aio.Channel) -> Handlers:
    return {method.name: _forward(channel, method) for method in service.methods}
