"""Any gRPC call as one HTTP POST, since browsers cannot speak gRPC.

Each line of the request is a message in protobuf JSON, and is sent on as it arrives. Each line of
the reply is `{"message": ...}`, and the last is `{"status": CODE, "details": WORDS}`.
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import grpc
from aiohttp import web
from aiohttp.http_exceptions import LineTooLong
from aiohttp.typedefs import Handler
from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from glyphpress.errors import InvalidInputError
from glyphpress.specs import limits

LINES = "application/x-ndjson"
# As JSON, a file grows by a third, and a style's outlines to about three times their size.
MAX_LINE_BYTES = 4 * limits.MAX_MESSAGE_BYTES
MAX_BODY_BYTES = limits.MAX_UPLOAD_BYTES * 3 // 2
_LINE_SECONDS = 120  # for a line to arrive
_WATCH_SECONDS = 0.2


async def _messages(request: web.Request, kind: type[Message]) -> AsyncIterator[Message]:
    size = 0
    try:
        while line := await asyncio.wait_for(
            request.content.readuntil(max_size=MAX_LINE_BYTES), _LINE_SECONDS
        ):
            if (size := size + len(line)) > MAX_BODY_BYTES:
                raise InvalidInputError("request", f"the limit is {MAX_BODY_BYTES:,} bytes")
            yield await asyncio.to_thread(json_format.Parse, line, kind())
    except LineTooLong:
        raise InvalidInputError("request", f"a line is over {MAX_LINE_BYTES:,} bytes") from None
    except TimeoutError:
        raise InvalidInputError("request", "it stopped arriving") from None
    except (json_format.ParseError, UnicodeError) as error:
        raise InvalidInputError("request", str(error)[:200]) from None


def _line(**fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _reply_line(reply: Message) -> bytes:
    fields = json_format.MessageToDict(reply, always_print_fields_with_no_presence=True)
    return _line(message=fields)


async def _cancel_when_closed(request: web.Request, call: grpc.aio.Call) -> None:
    """aiohttp tells a handler nothing of a closed connection until it reads or writes."""
    while request.transport and not request.transport.is_closing():
        await asyncio.sleep(_WATCH_SECONDS)
    call.cancel()


class Bridge:
    def __init__(self, gateway: str) -> None:
        self._gateway = gateway

    async def connected(self, _: web.Application) -> AsyncIterator[None]:
        async with grpc.aio.insecure_channel(self._gateway) as self._channel:
            yield

    def handler(self, method: MethodDescriptor) -> Handler:
        return partial(self._handle, method)

    def _open(self, method: MethodDescriptor, authorization: str) -> Any:
        """On the wire, every kind of call is two streams."""
        start: Any = self._channel.stream_stream(
            f"/{method.containing_service.full_name}/{method.name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        usable = authorization and authorization.isascii() and authorization.isprintable()
        return start(metadata=[("authorization", authorization)] if usable else [])

    async def _handle(self, method: MethodDescriptor, request: web.Request) -> web.StreamResponse:
        if request.content_type != LINES or "Content-Encoding" in request.headers:
            raise web.HTTPUnsupportedMediaType(text=f"Send {LINES}, uncompressed.")
        response = web.StreamResponse(headers={"Content-Type": LINES, "X-Accel-Buffering": "no"})
        call = self._open(method, request.headers.get("Authorization", ""))
        watch = asyncio.create_task(_cancel_when_closed(request, call))
        try:
            with contextlib.suppress(ConnectionError):
                await response.prepare(request)
                status, details = await self._relay(method, request, call, response)
                await response.write_eof(_line(status=status, details=details))
        finally:
            watch.cancel()
            call.cancel()
        return response

    async def _relay(
        self, method: MethodDescriptor, request: web.Request, call: Any, to: web.StreamResponse
    ) -> tuple[str, str]:
        try:
            # The gateway may refuse a call before it has all been sent; reading tells why.
            with contextlib.suppress(asyncio.InvalidStateError, grpc.aio.AioRpcError):
                async for message in _messages(request, GetMessageClass(method.input_type)):
                    await call.write(message)
                await call.done_writing()
            while (reply := await call.read()) is not grpc.aio.EOF:
                await to.write(await asyncio.to_thread(_reply_line, reply))
        except InvalidInputError as error:
            return error.status, str(error)
        except grpc.aio.AioRpcError as error:
            return error.code().name, error.details() or ""
        return "OK", ""
