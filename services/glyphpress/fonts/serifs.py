"""Whether an East Asian face is nearer to the serif skeletons or to the sans.

Overlap cannot tell, as serifs hold little ink. Which way the edges run, place by place, can.
"""

from collections.abc import Sequence

import numpy as np

from glyphpress.fonts import raster
from glyphpress.fonts.outline import Array, Glyph, Outline
from glyphpress.fonts.scripts import REGIONS, script_of

SANS = len(REGIONS)  # a character's sans skeletons come first, then as many serif ones

_SIDE, _DIRECTIONS = 96, 16
_PIXELS = np.arange(_SIDE, dtype=np.float32)
_CELLS = np.exp(-(np.subtract.outer(_PIXELS[::8] + 3.5, _PIXELS[::2] + 0.5) ** 2) / 45).round(4)
_PLACES = (np.add.outer(_PIXELS // 2 * (_SIDE // 2), _PIXELS // 2) * _DIRECTIONS).astype(np.intp)
# The lead that a script needs. A Hangul hand has the serif's build, but not its strokes.
_BURDENS = {"han": 0.0, "kana": 0.0, "hangul": 0.6}


def _edges(outline: Outline) -> Array:
    """How much edge of each direction lies about each place, as a unit vector."""
    scale = (_SIDE - 6) / max(outline.box.width, 1), (_SIDE - 6) / max(outline.box.height, 1)
    ink = raster.centred(outline, scale, _SIDE)
    for side in (0, 1):
        ink = ink + 0.45 * (np.roll(ink, 1, side) + np.roll(ink, -1, side))
    down, across = np.gradient(ink)
    turns = np.rint(np.arctan2(down, across) * (_DIRECTIONS / 2 / np.pi)).astype(np.intp)
    bins, lengths = _PLACES + turns % _DIRECTIONS, np.hypot(across, down)
    found = np.bincount(bins.ravel(), lengths.ravel(), _SIDE**2 // 4 * _DIRECTIONS)
    pooled = _CELLS @ (_CELLS @ found.reshape(_SIDE // 2, _SIDE // 2, _DIRECTIONS)).swapaxes(0, 1)
    return np.asarray(np.sqrt(pooled / (pooled.sum() + 1e-9)).ravel())


def axis(skeletons: Sequence[Glyph | None]) -> Array | None:
    """What takes a character's edges to -1 for its sans skeleton, and 1 for its serif."""
    for sans, serif in zip(skeletons[:SANS], skeletons[SANS:], strict=False):
        if sans and serif:
            plain, serifed = _edges(sans.outline), _edges(serif.outline)
            return np.asarray((serifed - plain) / max(1 - plain @ serifed, 0.01), np.float16)
    return None


def lead(glyphs: Sequence[tuple[str, Outline, Array | None]]) -> float:
    """Above 0 if these upright glyphs, each with its `axis`, are best drawn from the serif."""
    leads = [
        float(_edges(outline) @ along) - _BURDENS[script_of(char)]
        for char, outline, along in glyphs
        if along is not None and script_of(char) in _BURDENS
    ]
    return float(np.mean(leads)) if leads else -1.0


def family(present: Array, serifed: bool) -> Array:
    """Of each character's `present` skeletons, the serif ones if asked and there, else the sans."""
    serif = present & (np.arange(present.shape[1]) >= SANS)
    return np.where(serifed & serif.any(1, keepdims=True), serif, present & ~serif)
