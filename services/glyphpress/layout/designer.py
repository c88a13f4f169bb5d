"""Laying elements out on one photo, at any number of sizes."""

import asyncio
import contextlib
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from glyphpress.errors import ExhaustedError, InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import candidates, jobs, retrieval, rules
from glyphpress.layout.brief import Brief, at_most, box_of
from glyphpress.layout.library import BuiltIn, Own
from glyphpress.layout.materials import Kit
from glyphpress.layout.photo import Photo, Scene, find_faces, read_photo
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.workers import Workers
from glyphpress.specs import layouts as spec
from glyphpress.specs import limits
from glyphpress.v1.layout_service_pb2 import LayoutCandidate, Materials

_MANY = 7  # elements
_CROWDED = 0.02  # past which another crop is tried


class Studio(NamedTuple):
    inference: Inference
    workers: Workers

    async def look(self, photo: Photo, embedder: str) -> tuple[Array, Array]:
        """Its saliency's logits, and its embedding."""
        models = dict.fromkeys([spec.PHOTO_ENCODER, spec.EMBEDDING[embedder]])
        found = await asyncio.gather(
            *(self.inference.infer(m, {"photo": photo.square}) for m in models)
        )
        return found[0]["saliency"], found[-1]["embedding"]


@dataclass(frozen=True)
class Designer:
    studio: Studio
    library: BuiltIn | Own
    kit: Kit
    scene: Scene
    embedding: Array

    @classmethod
    async def open(cls, studio: Studio, library: BuiltIn | Own, materials: Materials) -> "Designer":
        if not materials.photo:
            raise InvalidInputError("photo", "it is missing")
        at_most(materials.keep_out, limits.MAX_KEEP_OUT, "keep_out")
        keep_out = [
            box_of(b, f"keep_out[{i}]", whole=True) for i, b in enumerate(materials.keep_out)
        ]
        run = studio.workers.run
        photo = await run(read_photo, materials.photo)
        (logits, embedding), faces = await asyncio.gather(
            studio.look(photo, library.embedder), run(find_faces, photo)
        )
        scene = await run(
            jobs.scene_of, photo, logits, materials.mask, faces, np.reshape(keep_out, (-1, 4))
        )
        return cls(studio, library, Kit(materials.logo, materials.font), scene, embedding)

    async def sample(
        self, brief: Brief, framed: candidates.Framed, complete: bool, seed: int
    ) -> candidates.Sampled:
        """What the bare network proposes."""
        key = retrieval.key(self.embedding, framed.canvas.maps, brief.size)
        neighbours, examples = await self.library.neighbours(key)
        inputs = candidates.request(brief, framed.canvas, complete or not len(brief), seed)
        made = await self.studio.inference.infer(spec.RALF, inputs | {"neighbours": neighbours})
        return candidates.Sampled(framed, made["layouts"], examples)

    async def lay_out(
        self, brief: Brief, complete: bool, count: int, seed: int
    ) -> list[LayoutCandidate]:
        at_most(brief.layout.elements, spec.SLOTS, "elements")
        rules.check_alone(brief)
        run, wide = self.studio.workers.run, isinstance(self.library, Own) or brief.links

        async def frames(count: int, roomier: bool) -> list[candidates.Framed]:
            return await run(candidates.frames, self.scene, brief, count, roomier)

        async def best(framings: list[candidates.Framed]) -> tuple[list[LayoutCandidate], float]:
            # With few crops to try, more candidates take more samples.
            rounds = range(1 if count < 2 * len(framings) else 2)
            asked = product(framings, (seed + (n << 64) for n in rounds))
            samples = await asyncio.gather(*(self.sample(brief, f, complete, s) for f, s in asked))
            return await run(candidates.choose, brief, self.kit, samples, count)

        async def roomier() -> list[LayoutCandidate]:
            # If this fails, the first crop has still met the demands.
            with contextlib.suppress(InvalidInputError, ExhaustedError):
                if framings := await frames(1, True):
                    return (await best(framings))[0]
            return []

        if count > 1:  # the candidates must differ, so they are chosen together
            usual = await frames(4 if wide else min(count, 4), False)
            return (await best(usual + await frames(1, True)))[0]
        # Much copy seldom fits the first crop, so the next is tried meanwhile.
        early = asyncio.create_task(roomier()) if len(brief) >= _MANY else None
        try:
            found, crowding = await best(await frames(4 if wide else 1, False))
            if crowding > _CROWDED:
                found += await (early or roomier())
        finally:
            if early:
                early.cancel()
        return [max(found, key=lambda candidate: candidate.score)]
