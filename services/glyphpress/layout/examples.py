"""The calls that manage a user's libraries."""

import hashlib
from collections.abc import AsyncIterator

from glyphpress.errors import InvalidInputError
from glyphpress.layout import brief, jobs
from glyphpress.layout.designer import Studio
from glyphpress.layout.library import KEY, BuiltIn, paged
from glyphpress.layout.photo import read_photo
from glyphpress.runtime import calls
from glyphpress.runtime.storage import Example, Name, Shelf, Storage, refusal
from glyphpress.runtime.upload import joined
from glyphpress.specs import layouts as spec
from glyphpress.specs import limits
from glyphpress.v1 import layout_service_pb2 as pb
from glyphpress.v1.layout_pb2 import Layout


def _checked(text: str, field: str) -> str:
    if not (text.strip() and text.isprintable() and len(text) <= limits.MAX_NAME):
        raise InvalidInputError(field, f"give from 1 to {limits.MAX_NAME} printable characters")
    return text


def named(library: str) -> Name:
    return Name(calls.current().owner, _checked(library, "library"))


def _library(shelf: Shelf) -> pb.Library:
    return pb.Library(
        name=shelf.library, embedder=shelf.embedder, revision=shelf.revision, count=shelf.size
    )


class Examples:
    def __init__(self, studio: Studio, storage: Storage) -> None:
        self._studio, self._storage = studio, storage

    async def _key(self, thumbnail: bytes, embedder: str) -> bytes:
        """From the thumbnail, so that a rebuild gives the same."""
        run = self._studio.workers.run
        seen = await self._studio.look(photo := await run(read_photo, thumbnail), embedder)
        return (await run(jobs.example_key, photo, *seen)).astype(KEY).tobytes()

    async def add(self, parts: AsyncIterator[pb.AddExampleRequest]) -> pb.AddExampleResponse:
        request = await joined(parts, pb.AddExampleRequest())
        name, given = named(request.library), brief.read(request.layout, spec.SLOTS)
        if given.domain != "poster" or not len(given):
            raise InvalidInputError("layout", "an example is a poster with at least one element")
        given.need_boxes()
        brief.check_size(*given.size)
        layout = request.layout.SerializeToString(deterministic=True)
        label = _checked(
            request.id or hashlib.sha256(request.photo + layout).hexdigest()[:16], "id"
        )
        shelf = await self._storage.shelf(name)
        embedder = shelf.embedder if shelf else BuiltIn.embedder
        thumbnail = await self._studio.workers.run(jobs.thumbnail, request.photo, given)
        example = Example(label, layout, thumbnail, await self._key(thumbnail, embedder))
        shelf = await self._storage.add(name, embedder, example)
        return pb.AddExampleResponse(id=label, library=_library(shelf))

    async def list(self, _: pb.ListLibrariesRequest) -> pb.ListLibrariesResponse:
        shelves = await self._storage.shelves(calls.current().owner)
        return pb.ListLibrariesResponse(libraries=map(_library, shelves))

    async def export(
        self, request: pb.ExportExamplesRequest
    ) -> AsyncIterator[pb.ExportExamplesResponse]:
        if not await self._storage.shelf(name := named(request.library)):
            raise refusal("no library")
        async for one in paged(self._storage, name, 0, not request.omit_thumbnails):
            yield pb.ExportExamplesResponse(
                id=one.id, layout=Layout.FromString(one.layout), thumbnail=one.thumbnail
            )

    async def delete(self, request: pb.DeleteExamplesRequest) -> pb.DeleteExamplesResponse:
        if request.all == bool(request.ids):
            raise InvalidInputError("ids", "give either some ids or `all`")
        count = await self._storage.delete(named(request.library), list(request.ids) or None)
        return pb.DeleteExamplesResponse(count=count)

    async def rebuild(self, request: pb.RebuildLibraryRequest) -> pb.RebuildLibraryResponse:
        shelf = await self._storage.shelf(name := named(request.library))
        if not (embedder := request.embedder or (shelf and shelf.embedder)):
            raise refusal("no library")
        if embedder not in spec.EMBEDDERS:
            raise InvalidInputError("embedder", f"choose from {', '.join(spec.EMBEDDERS)}")
        # An empty library too is only made for an embedder that works.
        await self._studio.inference.infer(spec.EMBEDDING[embedder], {"photo": jobs.BLANK})
        examples = paged(self._storage, name, 0, True)
        keys = {one.id: await self._key(one.thumbnail, embedder) async for one in examples}
        shelf = await self._storage.rekey(name, shelf.revision if shelf else 0, embedder, keys)
        return pb.RebuildLibraryResponse(library=_library(shelf))
