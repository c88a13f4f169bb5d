"""A font's guide lines, and setting letters on them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from glyphpress.fonts.outline import Box, Glyph, Outline

PROBES = "xHdp"
_OVERSHOOT = 22  # how far past its line a round letter may reach


class Heights(NamedTuple):
    x: float = 536
    cap: float = 714
    ascender: float = 760
    descender: float = -240

    @classmethod
    def of(cls, probes: Mapping[str, Glyph | None]) -> "Heights":
        """A source font's heights, from those of its `PROBES` that it has."""
        edges = [
            (glyph.box.bottom if char == "p" else glyph.box.top)
            if (glyph := probes.get(char))
            else usual
            for char, usual in zip(PROBES, cls(), strict=True)
        ]
        return cls(*edges)


class Edge(NamedTuple):
    """The line that a skeleton's top or bottom lies on, and how far above that it is."""

    line: str  # a field of Heights, or "base"
    offset: float

    def height(self, font: Heights, size: float) -> float:
        return float(getattr(font, self.line, 0)) + self.offset * size


def extent(char: str, outline: Outline) -> Box:
    """What of a glyph is set on the lines: of a dotted letter, its stem."""
    return outline.body().box if char in "ijıȷ" else outline.box


def edges(char: str, skeleton: Outline, source: Heights) -> tuple[Edge | None, Edge | None]:
    """The lines that a skeleton stands on and reaches, if any."""
    box = extent(char, skeleton)

    def find(height: float, lines: Iterable[str]) -> Edge | None:
        offsets = (Edge(line, height - getattr(source, line, 0)) for line in lines)
        return next((edge for edge in offsets if abs(edge.offset) <= _OVERSHOOT), None)

    if not char.isalnum():
        return find(box.bottom, ["base"]), None
    if char.islower():
        return find(box.bottom, ["base", "descender"]), find(box.top, ["x", "ascender"])
    return find(box.bottom, ["base"]), find(box.top, ["cap"])


def measure(samples: Iterable[tuple[Box, Edge | None, Edge | None]], size: float) -> Heights:
    """A font's heights from some of its glyphs. Those not seen are in the usual proportion."""
    seen: dict[str, list[float]] = {}
    for box, bottom, top in samples:
        for edge, height in ((bottom, box.bottom), (top, box.top)):
            if edge and edge.line != "base":
                seen.setdefault(edge.line, []).append(height - edge.offset * size)
    found = {line: float(np.median(heights)) for line, heights in seen.items()}
    usual = Heights()
    ratio = {line: height / getattr(usual, line) for line, height in found.items()}
    tall = ratio.get("cap", ratio.get("ascender", size))
    x = ratio.get("x", tall)
    guessed = Heights(
        x * usual.x, tall * usual.cap, tall * usual.ascender, 0.9 * size * usual.descender
    )
    return guessed._replace(**found)


def seat(char: str, outline: Outline, bottom: float | None, top: float | None) -> Outline:
    """The outline moved, and stretched a little if need be, to lie between two heights."""
    box, stretch = extent(char, outline), 1.0
    if bottom is None:
        return outline if top is None else outline.transformed(shift=(0, top - box.top))
    if top is not None:
        stretch = min(max((top - bottom) / max(box.height, 1), 0.7), 1.4)
    shift = bottom - box.bottom * stretch
    if top is not None and bottom < -2 * _OVERSHOOT:  # what hangs below matters less than the top
        shift = top - box.top * stretch
    return outline.transformed((stretch**0.5, stretch), (0, shift))
