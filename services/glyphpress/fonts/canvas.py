"""How glyphs are shown to the networks.

A font is scaled as a whole to the size of its skeletons, and each glyph's ink is centred on the
canvas. Where the ink stood travels beside it as a placement: the height of its centre and its
left and right bearings, in ems.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from glyphpress.fonts import raster, serifs
from glyphpress.fonts.outline import UNITS_PER_EM, Array, Box, Glyph, Outline, Point
from glyphpress.specs.glyphs import CANVAS

PIXELS_PER_UNIT = 0.108
_ROOM = CANVAS - 8
_THUMBNAIL = 24
_SOFTEN = np.exp(-(np.subtract.outer(*[np.arange(_THUMBNAIL, dtype=np.float32)] * 2) ** 2) / 1.5)


def fit(box: Box, size: float = 1) -> Point:
    """Pixels per unit, across and up, for a font `size` times as large as its skeletons."""
    scale = PIXELS_PER_UNIT / size
    return min(scale, _ROOM / max(box.width, 1)), min(scale, _ROOM / max(box.height, 1))


def picture(outline: Outline, size: float = 1) -> Array:
    coverage = raster.centred(outline, fit(outline.box, size), CANVAS)
    return np.asarray(coverage * 255 + 0.5, np.uint8)


def placement(glyph: Glyph, size: float = 1) -> Array:
    box = glyph.box
    values = [box.centre[1], box.left, (glyph.advance or 0) - box.right]
    return np.array(values, np.float32) / (UNITS_PER_EM * size)


def relative_placement(glyph: Glyph, skeleton: Glyph, size: float) -> Array:
    known = glyph.advance is not None
    difference = (placement(glyph, size) - placement(skeleton)) * (1, known, known)
    return np.append(difference.clip(-0.5, 0.5), known).astype(np.float32)


def relative_size(glyphs: Sequence[Glyph], skeletons: Sequence[Glyph]) -> float:
    """How many times larger than their skeletons these glyphs are."""
    own, theirs = (
        sum(float(np.hypot(glyph.box.width, glyph.box.height)) for glyph in group)
        for group in (glyphs, skeletons)
    )
    return own / theirs


class Candidates:
    """The skeletons that one character could be drawn from."""

    def __init__(self, glyphs: Sequence[Glyph | None]) -> None:
        self.glyphs = glyphs
        self.present = np.array([glyph is not None for glyph in glyphs])
        shapes, proportions = zip(
            *(_sketch(glyph.outline) for glyph in glyphs if glyph), strict=True
        )
        self._shapes, self._proportions = np.stack(shapes), np.stack(proportions)

    def __getitem__(self, index: int) -> Glyph:
        glyph = self.glyphs[index]
        assert glyph is not None
        return glyph

    @cached_property
    def serif_axis(self) -> Array | None:
        return serifs.axis(self.glyphs)

    def likeness(self, outline: Outline) -> Array:
        """How well each skeleton would serve for this glyph: at most 1, and -1 for absent ones."""
        scores = np.full(len(self.glyphs), -1, np.float32)
        shape, proportions = _sketch(outline)
        unlike = np.abs(self._proportions - proportions) @ (0.08, 0.22)
        scores[self.present] = raster.match(self._shapes, shape) - unlike
        return scores


def _sketch(outline: Outline) -> tuple[Array, Array]:
    """A glyph's shape whatever its weight and width; then the logs of its aspect and its weight."""
    width, height = max(outline.box.width, 1), max(outline.box.height, 1)
    ink = raster.centred(outline, (_THUMBNAIL / width, _THUMBNAIL / height), _THUMBNAIL)
    share = float(ink.mean()) + 1e-4
    stroke = 2 * share * width * height / (outline.perimeter() + 1)
    return _SOFTEN @ ink @ _SOFTEN / share, np.log(
        [width / height, stroke / np.hypot(width, height)]
    )


def leads(likeness: Array, present: Array) -> Array:
    """How far each source trails the likest, on average over a font's glyphs."""
    lead = np.where(present, likeness - likeness.max(1, keepdims=True), 0)
    return np.asarray(lead.sum(0) / present.sum(0).clip(1))


def closest(likeness: Array, present: Array, trust: Array | float = 1.0) -> Array:
    """One source for each of a font's glyphs: its likest, leaning to what suits the others."""
    scores = np.where(present, trust * likeness + leads(likeness, present), -np.inf)
    return np.asarray(scores.argmax(1))
