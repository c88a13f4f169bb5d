"""Finding the layouts of like canvases, in the built-in library or in a user's."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import brief
from glyphpress.layout.retrieval import Index
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.storage import Example, Name, Shelf, Storage, refusal
from glyphpress.specs import layouts as spec
from glyphpress.v1.layout_pb2 import Layout

KEY = np.dtype("<f2")  # as stored
_KEPT = 16  # users' indexes in memory


class BuiltIn:
    embedder = "dinov2"

    def __init__(self, file: Path) -> None:
        self._file = file

    @cached_property
    def _loaded(self) -> tuple[Index, Array]:
        stored = load_file(self._file)
        return Index(stored["keys"]), stored["features"].astype(np.float32)

    async def neighbours(self, key: Array) -> tuple[Array, list[Array]]:
        index, features = self._loaded
        return features[np.resize(index.search(key[None], spec.NEIGHBOURS), spec.NEIGHBOURS)], []


@dataclass
class Own:
    """A user's library as this process last saw it. Its index is only touched on the event loop."""

    inference: Inference
    shelf: Shelf
    index: Index
    layouts: list[bytes] = field(default_factory=list)

    @property
    def embedder(self) -> str:
        return self.shelf.embedder

    async def neighbours(self, key: Array) -> tuple[Array, list[Array]]:
        """Their features, and their rows. They are encoded now, so new weights need no rebuild."""
        hits = self.index.search(key[None], spec.NEIGHBOURS)[0]
        found = [brief.read(Layout.FromString(self.layouts[hit])) for hit in hits]
        rows = [one.rows(one.boxes) for one in found]
        inputs = {"layouts": np.stack([brief.padded(one.clip(0)) for one in rows])}
        features = (await self.inference.infer(spec.LAYOUT_ENCODER, inputs))["features"]
        return features[np.arange(spec.NEIGHBOURS) % len(rows)], rows


async def paged(
    storage: Storage, name: Name, after: int, thumbnails: bool
) -> AsyncIterator[Example]:
    while page := await storage.examples(name, after, 64 if thumbnails else 2048, thumbnails):
        for example in page:
            yield example
        after = page[-1].revision


class Indexes:
    """Keeps up with the store, whichever replica changed it."""

    def __init__(self, storage: Storage, inference: Inference) -> None:
        self._storage, self._inference = storage, inference
        self._kept, self._loading = OrderedDict[Name, Own](), asyncio.Lock()

    async def _shelf(self, name: Name) -> Shelf:
        if not (shelf := await self._storage.shelf(name)):
            raise refusal("no library")
        if not shelf.size:
            raise InvalidInputError("library", "it has no examples yet")
        return shelf

    async def _refreshed(self, name: Name, shelf: Shelf) -> Own | None:
        """None if more than an addition happened while it was being read."""
        own = self._kept.get(name)
        if own and (own.shelf.epoch != shelf.epoch or own.index.outgrown):
            own = None
        found = paged(self._storage, name, own.shelf.revision if own else 0, False)
        new = [example async for example in found if example.revision <= shelf.revision]
        if (await self._shelf(name)).epoch != shelf.epoch:
            return None
        if new:
            keys = np.frombuffer(b"".join(e.key for e in new), KEY).reshape(len(new), -1)
            if own:
                own.index.add(keys)
            else:
                own = Own(self._inference, shelf, await asyncio.to_thread(Index, keys))
            own.shelf, own.layouts = shelf, own.layouts + [example.layout for example in new]
        return own

    async def open(self, name: Name) -> Own:
        if (own := self._kept.get(name)) is None or own.shelf != await self._shelf(name):
            async with self._loading:
                while not (own := await self._refreshed(name, await self._shelf(name))):
                    pass
                self._kept[name] = own
        self._kept[name] = self._kept.pop(name, own)
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        return own
