"""Answering each call: from the cache, or by the service that it is for."""

import hashlib
import struct
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from functools import partial
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message_factory import GetMessageClass

from glyphpress.gateway.upstream import Request, Upstream
from glyphpress.runtime import calls, upload
from glyphpress.runtime.cache import MAX_BYTES, Cache
from glyphpress.runtime.server import Handlers

_LENGTH = struct.Struct("<I")


def _framed(data: bytes) -> bytes:
    return _LENGTH.pack(len(data)) + data


def _frames(data: bytes) -> Iterator[bytes]:
    end = 0
    while end < len(data):
        start = end + _LENGTH.size
        yield data[start : (end := start + _LENGTH.unpack_from(data, end)[0])]


async def _revision(upstream: Upstream, library: str) -> int:
    listing = Request(upstream.service.methods_by_name["ListLibraries"], [b""])
    (reply,) = [reply async for reply in upstream.replies(listing)]
    return next((one.revision for one in reply.libraries if one.name == library), 0)


async def _cached(
    upstream: Upstream, cache: Cache, request: Request, library: str
) -> AsyncGenerator[Any, None]:
    revision, edition = await _revision(upstream, library) if library else 0, upstream.edition
    key = hashlib.sha256(
        repr((calls.current().owner, request.method.full_name, edition, revision)).encode()
    )
    for part in request.parts:
        key.update(_framed(part))
    async with cache.entry(key.hexdigest()) as entry:
        if entry.value is not None:
            for data in _frames(entry.value):
                yield GetMessageClass(request.method.output_type).FromString(data)
            return
        kept = bytearray()
        async with aclosing(upstream.replies(request)) as replies:
            async for reply in replies:
                if len(kept) <= MAX_BYTES:
                    kept += _framed(reply.SerializeToString())
                yield reply
        if len(kept) <= MAX_BYTES and request.answered_by == edition:
            entry.value = bytes(kept)


async def _replies(
    upstream: Upstream, cache: Cache | None, method: MethodDescriptor, incoming: Any
) -> AsyncGenerator[Any, None]:
    parts, library = list[bytes](), ""

    def keep(message: Any) -> None:
        nonlocal library
        parts.append(message.SerializeToString(deterministic=True))
        library = getattr(message, "library", "") or library

    if method.client_streaming:
        async for message in upload.bounded(incoming):
            keep(message)
    else:
        keep(incoming)
    request = Request(method, parts)
    if cache and method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS:
        source = _cached(upstream, cache, request, library)
    else:
        source = upstream.replies(request)
    async with aclosing(source):
        async for reply in source:
            yield reply


async def _reply(*arguments: Any) -> Any:
    (reply,) = [reply async for reply in _replies(*arguments)]
    return reply


def routes(upstream: Upstream, cache: Cache | None = None) -> Handlers:
    return {
        method.name: partial(
            _replies if method.server_streaming else _reply, upstream, cache, method
        )
        for method in upstream.service.methods
    }
