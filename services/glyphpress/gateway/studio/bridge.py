"""Any gRPC call as one HTTP POST, since browsers cannot speak gRPC.

Each line of the request is a message in protobuf JSON, and is sent on as it arrives. Each line of
the reply is `{"message": ...}`, and the last is `{"status": CODE, "details": WORDS}`.

The calls use gRPC's blocking API, on a thread each. With `grpc.aio`, an upload that goes on for
long after it is refused can end as INTERNAL, and the page would not know to ask for a key.
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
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


async def _messages(request: web.Request, kind: type[Message]) -> AsyncIterator[Message]:
    size = 0
    try:
        while request.body_exists and (
            line := await request.content.readuntil(max_size=MAX_LINE_BYTES)
        ):
            if (size := size + len(line)) > MAX_BODY_BYTES:
                raise InvalidInputError("request", f"the limit is {MAX_BODY_BYTES:,} bytes")
            yield await asyncio.to_thread(json_format.Parse, line, kind())
    except LineTooLong:
        raise InvalidInputError("request", f"a line is over {MAX_LINE_BYTES:,} bytes") from None
    except (json_format.ParseError, UnicodeError) as error:
        raise InvalidInputError("request", str(error)[:200]) from None
    if not size:
        raise InvalidInputError("request", "it is empty")


def _line(**fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _reply_line(reply: Message) -> bytes:
    fields = json_format.MessageToDict(reply, always_print_fields_with_no_presence=True)
    return _line(message=fields)


class Bridge:
    def __init__(self, gateway: str) -> None:
        self._gateway = gateway

    async def connected(self, _: web.Application) -> AsyncIterator[None]:
        with grpc.insecure_channel(self._gateway) as self._channel:
            yield

    def handler(self, method: MethodDescriptor) -> Handler:
        return partial(self._handle, method)

    def _open(self, method: MethodDescriptor, parts: SimpleQueue[Message | None], key: str) -> Any:
        """On the wire, every kind of call is two streams. None ends the parts."""
        start: Any = self._channel.stream_stream(
            f"/{method.containing_service.full_name}/{method.name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        usable = key and key.isascii() and key.isprintable()
        call = start(iter(parts.get, None), metadata=[("authorization", key)] if usable else [])
        call.add_done_callback(lambda _: parts.put(None))
        return call

    async def _lines(
        self, method: MethodDescriptor, request: web.Request
    ) -> AsyncGenerator[bytes, None]:
        # The call starts before the body is read, so the gateway's keys and limits bound that too.
        parts = SimpleQueue[Message | None]()
        call = self._open(method, parts, request.headers.get("Authorization", ""))

        async def send() -> InvalidInputError | None:
            try:
                async for message in _messages(request, GetMessageClass(method.input_type)):
                    parts.put(message)
            except InvalidInputError as refusal:
                call.cancel()
                return refusal
            parts.put(None)
            return None

        sending = asyncio.create_task(send())
        thread, lines = ThreadPoolExecutor(1), map(_reply_line, call)
        try:
            while line := await asyncio.wrap_future(thread.submit(next, lines, b"")):
                yield line
        except grpc.RpcError as error:
            raise (sending.done() and sending.result()) or error from None
        finally:
            sending.cancel()
            call.cancel()
            thread.shutdown(wait=False)

    async def _handle(self, method: MethodDescriptor, request: web.Request) -> web.StreamResponse:
        if request.content_type != LINES or "Content-Encoding" in request.headers:
            raise web.HTTPUnsupportedMediaType(text=f"Send {LINES}, uncompressed.")
        response = web.StreamResponse(headers={"Content-Type": LINES, "X-Accel-Buffering": "no"})
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            try:
                async with contextlib.aclosing(self._lines(method, request)) as lines:
                    async for line in lines:
                        await response.write(line)
                end = _line(status="OK", details="")
            except InvalidInputError as error:
                end = _line(status=error.status, details=str(error))
            except grpc.RpcError as error:
                end = _line(status=error.code().name, details=error.details() or "")
            await response.write_eof(end)
        return response
