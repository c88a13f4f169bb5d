"""A style made ready to draw with, and the drawing itself."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.fonts.scripts import is_square
from glyphpress.glyphs import runs, study
from glyphpress.glyphs.inking import DOUBT
from glyphpress.glyphs.plan import Drawn, Piece
from glyphpress.glyphs.style import voice_of
from glyphpress.runtime.inference import Inference, Tensors
from glyphpress.runtime.workers import Workers
from glyphpress.specs import glyphs as spec
from glyphpress.v1.glyph_service_pb2 import References
from glyphpress.v1.style_pb2 import Style

A = TypeVar("A")
B = TypeVar("B")

_RUN_LENGTHS = (8, 32)  # a CPU prepares its kernels anew for each length, so keep to a few
_CAUTIOUS = 0.6  # of the predicted warp, in a redraw
_NO_MEMORY: dict[str, Array] = {
    "coarse": np.zeros((1, *spec.COARSE), np.float16),
    "fine": np.zeros((1, *spec.FINE), np.float16),
}


async def spread(
    work: Callable[[A], Awaitable[B]], items: Iterable[A], width: int
) -> AsyncGenerator[B, None]:
    """Results in order, with at most `width` items under way, so that other calls get turns."""
    under_way: list[asyncio.Future[B]] = []
    try:
        for item in items:
            under_way.append(asyncio.ensure_future(work(item)))
            if len(under_way) == width:
                yield await under_way.pop(0)
        while under_way:
            yield await under_way.pop(0)
    finally:
        for future in under_way:
            future.cancel()
        await asyncio.gather(*under_way, return_exceptions=True)


def batched(items: Sequence[A], length: int) -> list[Sequence[A]]:
    return [items[start : start + length] for start in range(0, len(items), length)]


async def _encode(inference: Inference, views: dict[bool, study.View]) -> dict[bool, Tensors]:
    distinct = {id(view): view for view in views.values()}
    outputs = await asyncio.gather(
        *(inference.infer(spec.MXFONT_ENCODER, v.inputs) for v in distinct.values())
    )
    by_view = dict(zip(distinct, outputs, strict=True))
    return {square: by_view[id(view)] for square, view in views.items()}


@dataclass(frozen=True)
class Hand:
    inference: Inference
    workers: Workers
    style: Style
    views: dict[bool, study.View]  # by whether the voice is the square one; none without studies
    encoded: dict[bool, Tensors]

    @classmethod
    async def read(
        cls,
        inference: Inference,
        workers: Workers,
        weights_hash: str,
        references: References,
        wanted: str,
    ) -> "Hand":
        style, views, evidence = await workers.run(study.read, references, wanted)
        encoded = await _encode(inference, views)
        style.weights_hash = weights_hash
        for square, outputs in encoded.items():
            voice_of(style, square).code.extend(outputs["code"].tolist())
        style.ranking.extend(study.ranking(encoded[False]["ranking"], evidence).ravel().tolist())
        return cls(inference, workers, style, views, encoded)

    @classmethod
    async def reopen(
        cls, inference: Inference, workers: Workers, weights_hash: str, style: Style
    ) -> "Hand":
        views = await workers.run(study.reopen, style, weights_hash)
        return cls(inference, workers, style, views, await _encode(inference, views))

    async def _attempt(
        self, jobs: list[runs.Job], inputs: Tensors, boldness: float
    ) -> dict[str, Drawn]:
        square = is_square(jobs[0].piece.char)
        rows = np.arange(next(n for n in (2, *_RUN_LENGTHS) if n >= len(jobs))) % len(jobs)
        sent = {name: tensor[rows] for name, tensor in inputs.items()} | _NO_MEMORY
        sent["boldness"] = np.full(len(rows), boldness, np.float32)
        if self.encoded:  # send only the memories that this run looks at
            used, picks = np.unique(sent["picks"], return_inverse=True)
            sent |= {name: self.encoded[square][name][used] for name in _NO_MEMORY}
            sent["picks"] = picks.reshape(len(rows), -1)
        outputs = await self.inference.infer(spec.MXFONT, sent)
        return await self.workers.run(runs.finish, jobs, outputs, voice_of(self.style, square))

    async def _run(self, pieces: Sequence[Piece], seed: int) -> tuple[int, dict[str, Drawn]]:
        square = is_square(pieces[0].char)
        picker = self.views[square].picker if self.views else None
        jobs, inputs = await self.workers.run(
            runs.prepare, pieces, voice_of(self.style, square), picker, seed
        )
        drawn = await self._attempt(jobs, inputs, 1) if jobs else {}

        def confidence(key: str) -> float:
            return drawn[key].confidence if key in drawn else -1

        if again := [i for i, job in enumerate(jobs) if confidence(job.piece.key) < DOUBT]:
            inputs = {name: tensor[again] for name, tensor in inputs.items()}
            redrawn = await self._attempt([jobs[i] for i in again], inputs, _CAUTIOUS)
            drawn |= {key: new for key, new in redrawn.items() if new.confidence > confidence(key)}
        return len(pieces), drawn

    def draw(
        self, pieces: Sequence[Piece], seed: int
    ) -> AsyncGenerator[tuple[int, dict[str, Drawn]], None]:
        """Run by run: how many pieces it tried, and those that it drew."""
        length = _RUN_LENGTHS[len(pieces) > 2 * _RUN_LENGTHS[1]]
        voices = (
            [piece for piece in pieces if is_square(piece.char) == square]
            for square in (False, True)
        )
        all_runs = [run for voice in voices for run in batched(voice, length)]
        return spread(lambda run: self._run(run, seed), all_runs, 2 * self.workers.count)
