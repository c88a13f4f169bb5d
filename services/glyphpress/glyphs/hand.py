"""A style made ready to draw with, and the drawing itself."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.fonts.scripts import is_square, script_of
from glyphpress.glyphs import choice, runs, study
from glyphpress.glyphs.inking import DOUBT
from glyphpress.glyphs.plan import Drawn, Piece
from glyphpress.glyphs.style import code_of, fit_of, voice_of
from glyphpress.runtime.inference import Inference, Tensors
from glyphpress.runtime.spread import spread
from glyphpress.runtime.workers import Workers
from glyphpress.specs import glyphs as spec
from glyphpress.v1.glyph_service_pb2 import References
from glyphpress.v1.style_pb2 import Style

A = TypeVar("A")

_RUN_LENGTHS = (8, 32)  # a CPU prepares its kernels anew for each length, so keep to a few
_CAUTIOUS = 0.6  # of the predicted warp, in a redraw
_NO_MEMORY: dict[str, Array] = {
    m.name: np.zeros((1, *m.dims[1:]), np.float16) for m in spec.MEMORIES
}


def batched(items: Sequence[A], length: int) -> list[Sequence[A]]:
    return [items[start : start + length] for start in range(0, len(items), length)]


async def _encode(
    inference: Inference, model: spec.GlyphModel, views: dict[bool, study.View]
) -> dict[bool, Tensors]:
    distinct = {id(view): view for view in views.values()}
    outputs = await asyncio.gather(
        *(inference.infer(model.encoder, v.inputs) for v in distinct.values())
    )
    by_view = dict(zip(distinct, outputs, strict=True))
    return {square: by_view[id(view)] for square, view in views.items()}


class Press(NamedTuple):
    """What the service draws with."""

    inference: Inference
    workers: Workers
    weights_hash: str
    better: Mapping[tuple[str, str], str]  # the model, from one script to another


@dataclass(frozen=True)
class Hand:
    press: Press
    style: Style
    views: dict[bool, study.View]  # by whether the voice is the square one; none without studies
    encoded: dict[bool, Tensors]  # by MX-Font, if it is to draw
    models: dict[str, str]  # by script

    @classmethod
    async def read(
        cls, press: Press, references: References, wanted: str, asked: str | None = None
    ) -> "Hand":
        style, views, evidence = await press.workers.run(study.read, references, wanted)
        encodings = (_encode(press.inference, model, views) for model in spec.MODELS.values())
        encoded = dict(zip(spec.MODELS, await asyncio.gather(*encodings), strict=True))
        style.weights_hash = press.weights_hash
        for model, voices in encoded.items():
            for square, outputs in voices.items():
                code_of(voice_of(style, square), model).extend(outputs["code"].tolist())
        memories = encoded[spec.MXFONT.name]
        study.rank(style, memories[False]["ranking"], evidence)
        return cls(press, style, views, memories, choice.by_script(style, asked, press.better))

    @classmethod
    async def reopen(cls, press: Press, style: Style, asked: str | None) -> "Hand":
        views = await press.workers.run(study.reopen, style, press.weights_hash)
        needed = {} if asked == spec.FTRANSGAN.name else views
        memories = await _encode(press.inference, spec.MXFONT, needed)
        return cls(press, style, views, memories, choice.by_script(style, asked, press.better))

    async def fit(self, pieces: Iterable[Piece] | None = None) -> None:
        """Fit MX-Font to many East Asian references; given pieces, only if it draws any of them.

        Letters of an alphabet share too few parts to gain from it.
        """
        drawing = pieces is None or (True, spec.MXFONT.name) in map(self._manner, pieces)
        inputs = self.views[True].inputs if self.views else {}
        if drawing and "lessons" in inputs and not self.style.square.fitted:
            outputs = await self.press.inference.infer(spec.FITTER, inputs)
            self.style.square.fitted = outputs["fitted"].astype("<f2").tobytes()

    def _manner(self, piece: Piece) -> tuple[bool, str]:
        """The voice and the model that draw a piece."""
        return is_square(piece.char), self.models[script_of(piece.char)]

    async def _attempt(
        self, jobs: list[runs.Job], inputs: Tensors, boldness: float
    ) -> dict[str, Drawn]:
        square, model = self._manner(jobs[0].piece)
        rows = np.arange(next(n for n in (2, *_RUN_LENGTHS) if n >= len(jobs))) % len(jobs)
        sent = {name: tensor[rows] for name, tensor in inputs.items()} | _NO_MEMORY
        sent["boldness"] = np.full(len(rows), boldness, np.float32)
        if sent["picks"].max() >= 0:  # send only the memories that this run looks at
            used, picks = np.unique(sent["picks"], return_inverse=True)
            sent |= {name: self.encoded[square][name][used] for name in _NO_MEMORY}
            sent["picks"] = picks.reshape(len(rows), -1)
        sent["fitted"] = fit_of(voice := voice_of(self.style, square))
        outputs = await self.press.inference.infer(spec.MODELS[model].drawer, sent)
        return await self.press.workers.run(runs.finish, jobs, outputs, voice)

    async def _run(self, pieces: Sequence[Piece], seed: int) -> tuple[int, dict[str, Drawn]]:
        square, model = self._manner(pieces[0])
        picker = self.views[square].picker if self.views and model == spec.MXFONT.name else None
        code = list(code_of(voice_of(self.style, square), model))
        jobs, inputs = await self.press.workers.run(runs.prepare, pieces, code, picker, seed)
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
        alike = groupby(sorted(pieces, key=self._manner), self._manner)
        all_runs = [run for _, group in alike for run in batched(list(group), length)]
        return spread(lambda run: self._run(run, seed), all_runs, 2 * self.press.workers.count)
