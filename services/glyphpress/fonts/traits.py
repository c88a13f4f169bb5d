"""What can be measured directly on a font's glyphs."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphpress.fonts.outline import MOVE, OFF, Array, Glyph, Outline


def count_pieces(ink: Array) -> int:
    """Separate pieces in a boolean picture; pixels that touch at a corner are joined."""
    return int(cv2.connectedComponents(ink.astype(np.uint8))[0]) - 1


def slant(outlines: Sequence[Outline]) -> float:
    """The commonest lean of the edges that are roughly upright."""
    steps = np.concatenate([np.diff(outline.edges(), axis=1)[:, 0] for outline in outlines])
    steps = steps[np.abs(steps[:, 0]) < 0.6 * np.abs(steps[:, 1])]
    if not len(steps):
        return 0.0
    leans = np.linspace(-0.3, 0.5, 81)
    near = np.exp(-(((steps[:, 0] / steps[:, 1] - leans[:, None]) / 0.05) ** 2))
    return round(float(leans[(near @ np.abs(steps[:, 1])).argmax()]), 2)


def sharp_corners(outline: Outline, size: float = 1) -> int:
    """Outer corners of about a right angle or more between segments of some length."""
    count, handed = 0, np.sign(outline.area())
    for contour in outline.contours():
        z = contour.points[contour.tags != MOVE].astype(np.float64).view(np.complex128)[:, 0]
        on = np.flatnonzero(contour.tags[1:] != OFF)
        turns = np.angle((np.roll(z, -1) - z) * (z - np.roll(z, 1)).conj())[on] * handed
        sides = np.abs(z[on] - np.roll(z[on], 1))
        count += int(((turns > 1) & (np.minimum(sides, np.roll(sides, -1)) > 14 * size)).sum())
    return count


def pitch(glyphs: Sequence[Glyph], skeletons: Sequence[Glyph], square: bool) -> float | None:
    """The advance that these glyphs share, if that shows their font to be monospaced."""
    advances = [glyph.advance for glyph in glyphs if glyph.advance]
    if len(advances) < (2 if square else 3):
        return None
    middle = float(np.median(advances))
    shared = np.mean(np.abs(np.array(advances) - middle) <= 1) >= 0.9
    telling = square or np.ptp([skeleton.advance or 0 for skeleton in skeletons]) > 60
    return middle if shared and telling else None
