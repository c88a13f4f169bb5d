"""Typed clients for a Glyphpress gateway.

Failures are `grpc.RpcError`s, with a status code and a message in words.
"""

from typing import Self

import grpc

from glyphpress.client.connection import connect
from glyphpress.client.fonts import AsyncFontCalls, Font, FontCalls, Format, Look, ModelName
from glyphpress.client.layouts import AsyncLayoutCalls, LayoutCalls, Poster, materials
from glyphpress.files import StrPath, font_file, references
from glyphpress.layout_files import layout_json, read_layout
from glyphpress.v1.impression_service_pb2 import Impression
from glyphpress.v1.layout_pb2 import Box, Element, Layout, Relation
from glyphpress.v1.style_pb2 import Style

__all__ = [
    "AsyncClient",
    "Box",
    "Client",
    "Element",
    "Font",
    "Format",
    "Impression",
    "Layout",
    "Look",
    "ModelName",
    "Poster",
    "Relation",
    "Style",
    "font_file",
    "layout_json",
    "materials",
    "read_layout",
    "references",
]

DEFAULT_ADDRESS = "localhost:50051"


class Client(FontCalls, LayoutCalls):
    """`timeout` is each call's deadline in seconds. Large files are uploaded in chunks.

    An address that starts with grpcs:// uses TLS, trusting the PEM file `tls_ca` if one is given.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        timeout: float | None = None,
        *,
        key: str | None = None,
        tls_ca: StrPath | None = None,
    ) -> None:
        self._channel = connect(grpc, address, key, tls_ca)
        FontCalls.__init__(self, self._channel, timeout)
        LayoutCalls.__init__(self, self._channel, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()


class AsyncClient(AsyncFontCalls, AsyncLayoutCalls):
    """`Client`, for asyncio."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        timeout: float | None = None,
        *,
        key: str | None = None,
        tls_ca: StrPath | None = None,
    ) -> None:
        self._channel = connect(grpc.aio, address, key, tls_ca)
        AsyncFontCalls.__init__(self, self._channel, timeout)
        AsyncLayoutCalls.__init__(self, self._channel, timeout)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._channel.close()
