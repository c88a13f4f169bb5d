"""The calls of the layout service."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack, cast

import grpc

from glyphpress import files
from glyphpress.specs.limits import CHUNK_BYTES
from glyphpress.v1 import layout_service_pb2 as pb
from glyphpress.v1.layout_pb2 import Box, Element, Layout, Size
from glyphpress.v1.layout_service_pb2_grpc import LayoutServiceStub

Request = TypeVar("Request", pb.GenerateLayoutRequest, pb.RenderPosterRequest, pb.AddExampleRequest)
File = files.StrPath | bytes
Copy = Layout | Sequence[str]  # a layout, or just its texts with the headline first
Sizes = Sequence[tuple[int, int]]
PosterFormat = Literal["png", "jpeg", "pdf", "svg"]


class LayoutOptions(TypedDict, total=False):
    complete: bool
    count: int
    seed: int
    library: str
    saliency: bool


class PosterOptions(TypedDict, total=False):
    colors: Sequence[str]
    seed: int
    library: str


@dataclass(frozen=True)
class Poster:
    data: bytes
    layout: Layout
    warnings: list[pb.PosterWarning]

    def save(self, path: files.StrPath) -> None:
        files.write({Path(path): self.data})


def _read(file: File | None) -> bytes:
    return file or b"" if file is None or isinstance(file, bytes) else files.read(Path(file))


def materials(
    photo: File | None,
    logo: File | None = None,
    font: File | None = None,
    mask: File | None = None,
    keep_out: Iterable[Box] = (),
) -> pb.Materials:
    """Each file is a path, or its content."""
    return pb.Materials(
        photo=_read(photo), logo=_read(logo), font=_read(font), mask=_read(mask), keep_out=keep_out
    )


def _chunked(request: Request) -> Iterator[Request]:
    holder: Any = getattr(request, "materials", request)
    held = {field.name: data for field, data in holder.ListFields() if isinstance(data, bytes)}
    for name in held:
        holder.ClearField(name)
    yield request
    for name, data in held.items():
        for start in range(0, len(data), CHUNK_BYTES):
            part = type(request)()
            setattr(getattr(part, "materials", part), name, data[start : start + CHUNK_BYTES])
            yield part


def _layout(copy: Copy) -> Layout:
    if isinstance(copy, Layout):
        return copy
    texts = [copy] if isinstance(copy, str) else copy
    return Layout(elements=[Element(category="text", text=text) for text in texts])


def _layout_requests(
    copy: Copy, given: pb.Materials | None, size: tuple[int, int] | None, options: LayoutOptions
) -> Iterator[pb.GenerateLayoutRequest]:
    request = pb.GenerateLayoutRequest(materials=given, layout=_layout(copy), **options)
    if size:
        request.layout.width, request.layout.height = size
    return _chunked(request)


def _poster_requests(
    copy: Copy, given: pb.Materials, sizes: Sizes, format: PosterFormat, options: PosterOptions
) -> Iterator[pb.RenderPosterRequest]:
    request = pb.RenderPosterRequest(materials=given, layout=_layout(copy), **options)
    request.format = pb.PosterFormat.Value(f"POSTER_FORMAT_{format.upper()}")
    request.sizes.extend(Size(width=width, height=height) for width, height in sizes)
    return _chunked(request)


def _posters(events: Iterable[pb.RenderPosterResponse]) -> list[Poster]:
    found = list[tuple[pb.Poster, list[bytes]]]()
    for event in events:
        if event.HasField("poster"):
            found.append((event.poster, []))
        found[-1][1].append(event.chunk)
    return [Poster(b"".join(chunks), made.layout, list(made.warnings)) for made, chunks in found]


def _add_requests(
    library: str, photo: File, layout: Layout, id: str
) -> Iterator[pb.AddExampleRequest]:
    return _chunked(pb.AddExampleRequest(library=library, id=id, photo=_read(photo), layout=layout))


class _Calls:
    def __init__(self, channel: grpc.Channel | grpc.aio.Channel, timeout: float | None) -> None:
        self._layouts: Any = LayoutServiceStub(channel)
        self._timeout = timeout

    def _call(self, method: str, request: Any) -> Any:
        return getattr(self._layouts, method)(request, timeout=self._timeout)


class LayoutCalls(_Calls):
    def generate_layout(
        self,
        copy: Copy,
        given: pb.Materials | None = None,
        size: tuple[int, int] | None = None,
        **options: Unpack[LayoutOptions],
    ) -> pb.GenerateLayoutResponse:
        reply: pb.GenerateLayoutResponse = self._call(
            "GenerateLayout", _layout_requests(copy, given, size, options)
        )
        return reply

    def inspect_layout(
        self, layout: Layout, threshold: float = 0, picture: bool = False
    ) -> pb.InspectLayoutResponse:
        request = pb.InspectLayoutRequest(layout=layout, threshold=threshold, picture=picture)
        return cast(pb.InspectLayoutResponse, self._call("InspectLayout", request))

    def repair_layout(self, layout: Layout, threshold: float = 0) -> pb.RepairLayoutResponse:
        request = pb.RepairLayoutRequest(layout=layout, threshold=threshold)
        return cast(pb.RepairLayoutResponse, self._call("RepairLayout", request))

    def render_poster(
        self,
        copy: Copy,
        given: pb.Materials,
        sizes: Sizes = (),
        format: PosterFormat = "png",
        **options: Unpack[PosterOptions],
    ) -> list[Poster]:
        """One for each size."""
        return _posters(
            self._call("RenderPoster", _poster_requests(copy, given, sizes, format, options))
        )

    def add_example(self, library: str, photo: File, layout: Layout, id: str = "") -> str:
        """Gives its id."""
        return str(self._call("AddExample", _add_requests(library, photo, layout, id)).id)

    def list_libraries(self) -> list[pb.Library]:
        return list(self._call("ListLibraries", pb.ListLibrariesRequest()).libraries)

    def export_examples(
        self, library: str, thumbnails: bool = True
    ) -> Iterator[pb.ExportExamplesResponse]:
        yield from self._call(
            "ExportExamples",
            pb.ExportExamplesRequest(library=library, omit_thumbnails=not thumbnails),
        )

    def delete_examples(self, library: str, ids: Sequence[str] = (), all: bool = False) -> int:
        return int(
            self._call(
                "DeleteExamples", pb.DeleteExamplesRequest(library=library, ids=ids, all=all)
            ).count
        )

    def rebuild_library(self, library: str, embedder: str = "") -> pb.Library:
        reply: pb.RebuildLibraryResponse = self._call(
            "RebuildLibrary", pb.RebuildLibraryRequest(library=library, embedder=embedder)
        )
        return reply.library


class AsyncLayoutCalls(_Calls):
    async def generate_layout(
        self,
        copy: Copy,
        given: pb.Materials | None = None,
        size: tuple[int, int] | None = None,
        **options: Unpack[LayoutOptions],
    ) -> pb.GenerateLayoutResponse:
        reply: pb.GenerateLayoutResponse = await self._call(
            "GenerateLayout", _layout_requests(copy, given, size, options)
        )
        return reply

    async def inspect_layout(
        self, layout: Layout, threshold: float = 0, picture: bool = False
    ) -> pb.InspectLayoutResponse:
        request = pb.InspectLayoutRequest(layout=layout, threshold=threshold, picture=picture)
        return cast(pb.InspectLayoutResponse, await self._call("InspectLayout", request))

    async def repair_layout(self, layout: Layout, threshold: float = 0) -> pb.RepairLayoutResponse:
        request = pb.RepairLayoutRequest(layout=layout, threshold=threshold)
        return cast(pb.RepairLayoutResponse, await self._call("RepairLayout", request))

    async def render_poster(
        self,
        copy: Copy,
        given: pb.Materials,
        sizes: Sizes = (),
        format: PosterFormat = "png",
        **options: Unpack[PosterOptions],
    ) -> list[Poster]:
        call = self._call("RenderPoster", _poster_requests(copy, given, sizes, format, options))
        return _posters([event async for event in call])

    async def add_example(self, library: str, photo: File, layout: Layout, id: str = "") -> str:
        return str((await self._call("AddExample", _add_requests(library, photo, layout, id))).id)

    async def list_libraries(self) -> list[pb.Library]:
        return list((await self._call("ListLibraries", pb.ListLibrariesRequest())).libraries)

    async def export_examples(
        self, library: str, thumbnails: bool = True
    ) -> AsyncIterator[pb.ExportExamplesResponse]:
        async for example in self._call(
            "ExportExamples",
            pb.ExportExamplesRequest(library=library, omit_thumbnails=not thumbnails),
        ):
            yield example

    async def delete_examples(
        self, library: str, ids: Sequence[str] = (), all: bool = False
    ) -> int:
        return int(
            (
                await self._call(
                    "DeleteExamples", pb.DeleteExamplesRequest(library=library, ids=ids, all=all)
                )
            ).count
        )

    async def rebuild_library(self, library: str, embedder: str = "") -> pb.Library:
        reply: pb.RebuildLibraryResponse = await self._call(
            "RebuildLibrary", pb.RebuildLibraryRequest(library=library, embedder=embedder)
        )
        return reply.library
