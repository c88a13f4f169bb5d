"""Glyphs from pictures, brought to one size and set on one baseline."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from glyphpress.fonts import heights
from glyphpress.fonts.outline import Glyph, Outline
from glyphpress.fonts.scripts import is_square
from glyphpress.fonts.trace import trace, without_overlaps
from glyphpress.glyphs.style import Shelf, compare, shipped_candidates
from glyphpress.imaging import ink
from glyphpress.imaging.decode import PictureError
from glyphpress.specs.charsets import compose, label
from glyphpress.v1.style_pb2 import Style


class Cutout(NamedTuple):
    outline: Outline  # its longer side is 1
    share: float  # that side over the picture's height
    picture_height: int | None  # None for a box on a sheet

    @property
    def at_letter_size(self) -> Outline:
        """For comparing with skeletons, before its own size is known."""
        return self.outline.transformed((700, 700))


def no_skeleton(char: str) -> PictureError:
    return PictureError(f"there is no skeleton to compare {label(char)} with")


def character_in(name: str) -> str | None:
    """The character that a file is named after: 가.png, U+AC00.png, uniAC00.png or A_.png."""
    stem = compose(PureWindowsPath(name).name.rpartition(".")[0] or name)
    if found := re.fullmatch(r"(?i)(?:u\+?|uni)([0-9a-f]{4,5})", stem):
        code = int(found[1], 16)
        return None if 0xD800 <= code <= 0xDFFF else chr(code)
    return stem[0] if len(stem) == 1 or stem[1:] == "_" else None


def traced(reading: ink.Ink) -> Cutout | None:
    field = cv2.GaussianBlur(np.pad(reading.coverage, 3), (0, 0), 0.8) - 0.5
    outline = trace(field, sharp=True, tolerance=0.7, speck=12)
    if not outline.has_ink:
        return None
    scale = 1 / max(outline.box.width, outline.box.height)
    return Cutout(outline.transformed((scale, scale)), reading.share, reading.picture_height)


def cut_out(char: str, image: Image.Image) -> Cutout:
    """The glyph in a picture. Of two readings, the one that looks more like the character."""
    found = [cutout for reading in ink.readings(image) if (cutout := traced(reading))]
    if not found:
        raise PictureError("the picture is blank")
    if len(found) == 1 or not (candidates := shipped_candidates(char)):
        return found[0]
    return max(found, key=lambda cut: candidates.likeness(cut.at_letter_size).max())


def _sizes(cutouts: list[Cutout], expected: np.ndarray) -> np.ndarray:
    """Each glyph's longer side in font units.

    Pictures may share a pixel size (cut from one scan) or a frame (exported at any size); then
    the glyphs keep their sizes relative to one another. If neither agrees with the skeletons, or
    each glyph was made to fill its picture, each takes its skeleton's size.
    """
    shares = np.array([cutout.share for cutout in cutouts])
    if all(cutout.picture_height is None for cutout in cutouts):  # boxes are a frame
        return np.asarray(shares * expected.sum() / shares.sum())
    options = [shares * [cutout.picture_height or 1 for cutout in cutouts], shares]
    seen = min(options, key=lambda sizes: float(np.log(sizes / expected).std()))
    if np.log(seen / expected).std() > 0.22 or np.log(seen).std() < 0.012:
        return expected
    return np.asarray(seen * expected.sum() / seen.sum())


def place(cutouts: Mapping[str, Cutout]) -> dict[str, Glyph]:
    """Pictures have no baseline, so each glyph stands where its likest skeleton does."""
    shelf, sources = Shelf(Style()), dict[str, int]()
    for square in (False, True):
        if group := {c: cut.at_letter_size for c, cut in cutouts.items() if is_square(c) == square}:
            sources |= zip(group, compare(group)[0], strict=True)
    skeletons = {c: found.outline for c in cutouts if (found := shelf.skeleton(c, sources[c]))}
    sizes: dict[str, float] = {}
    for boxed in (True, False):
        if chars := [char for char in cutouts if (cutouts[char].picture_height is None) == boxed]:
            expected = np.array(
                [max(skeletons[c].box.width, skeletons[c].box.height) for c in chars]
            )
            sizes |= zip(chars, _sizes([cutouts[c] for c in chars], expected).tolist(), strict=True)
    outlines, lines = {}, {}
    for char, cutout in cutouts.items():
        outline = cutout.outline.transformed((sizes[char], sizes[char]))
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
