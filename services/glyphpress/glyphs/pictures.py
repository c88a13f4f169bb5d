"""Glyphs from pictures, brought to one size and set on one baseline."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import NamedTuple

import cv2
import numpy as np

from glyphpress.fonts import heights
from glyphpress.fonts.outline import Glyph, Outline
from glyphpress.fonts.scripts import is_square
from glyphpress.fonts.trace import trace, without_overlaps
from glyphpress.glyphs.style import Shelf, shipped_candidates
from glyphpress.imaging import ink
from glyphpress.specs.charsets import compose
from glyphpress.v1.style_pb2 import Style


class Cutout(NamedTuple):
    outline: Outline  # its longer side is 1
    share: float  # that side over the picture's height
    picture_height: int


def character_in(name: str) -> str | None:
    """The character that a file is named after: 가.png, U+AC00.png, uniAC00.png or A_.png."""
    stem = compose(PureWindowsPath(name).name.rpartition(".")[0] or name)
    if found := re.fullmatch(r"(?i)(?:u\+?|uni)([0-9a-f]{4,5})", stem):
        code = int(found[1], 16)
        return None if 0xD800 <= code <= 0xDFFF else chr(code)
    return stem[0] if len(stem) == 1 or stem[1:] == "_" else None


def cut_out(char: str, data: bytes) -> Cutout:
    """The glyph in a picture. Of two readings, the one that looks more like the character."""
    found = []
    for reading in ink.readings(data):
        field = cv2.GaussianBlur(np.pad(reading.coverage, 3), (0, 0), 0.8) - 0.5
        outline = trace(field, sharp=True, tolerance=0.7, speck=12)
        if outline.has_ink:
            scale = 1 / max(outline.box.width, outline.box.height)
            found.append(Cutout(outline.transformed((scale, scale)), *reading[1:]))
    if not found:
        raise ink.PictureError("the picture is blank")
    if len(found) == 1 or not (candidates := shipped_candidates(char)):
        return found[0]
    return max(
        found, key=lambda cut: candidates.likeness(cut.outline.transformed((700, 700))).max()
    )


def _sizes(cutouts: list[Cutout], expected: np.ndarray) -> np.ndarray:
    """Each glyph's longer side in font units.

    Pictures may share a pixel size (cut from one scan) or a frame (exported at any size); then
    the glyphs keep their sizes relative to one another. If neither agrees with the skeletons, or
    each glyph was made to fill its picture, each takes its skeleton's size.
    """
    shares = np.array([cutout.share for cutout in cutouts])
    options = [shares * [cutout.picture_height for cutout in cutouts], shares]
    seen = min(options, key=lambda sizes: float(np.log(sizes / expected).std()))
    if np.log(seen / expected).std() > 0.22 or np.log(seen).std() < 0.012:
        return expected
    return np.asarray(seen * expected.sum() / seen.sum())


def place(cutouts: Mapping[str, Cutout]) -> dict[str, Glyph]:
    """Pictures have no baseline, so each glyph stands where its likest skeleton does."""
    shelf, skeletons, sources = Shelf(Style()), {}, {}
    for char, cutout in cutouts.items():
        candidates = shipped_candidates(char)
        assert candidates
        sources[char] = int(candidates.likeness(cutout.outline.transformed((700, 700))).argmax())
        skeletons[char] = candidates[sources[char]].outline
    expected = np.array([max(s.box.width, s.box.height) for s in skeletons.values()])
    sizes = _sizes(list(cutouts.values()), expected)
    outlines, lines = {}, {}
    for (char, cutout), size in zip(cutouts.items(), sizes.tolist(), strict=True):
        outline = cutout.outline.transformed((size, size))
        lift = skeletons[char].box.centre[1] - outline.box.centre[1]
        outlines[char] = outline.transformed(shift=(0, lift))
        if not is_square(char):
            lines[char] = heights.edges(char, skeletons[char], shelf.heights(sources[char]))
    standing = [char for char, (bottom, _) in lines.items() if bottom and bottom.line == "base"]
    for char in standing:
        outlines[char] = heights.seat(char, outlines[char], lines[char][0].offset, None)  # type: ignore[union-attr]
    font = heights.measure(((heights.extent(c, outlines[c]), *lines[c]) for c in standing), 1)
    for char, (_, top) in lines.items():
        if top and char not in standing:
            outlines[char] = heights.seat(char, outlines[char], None, top.height(font, 1))
    return {char: Glyph(without_overlaps(o).rounded(), None) for char, o in outlines.items()}
