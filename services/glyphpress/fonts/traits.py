"""What can be measured directly on a font's glyphs."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphpress.fonts.outline import Array, Glyph, Outline


def label_pieces(ink: Array) -> tuple[Array, Array]:
    """Each pixel's piece of a boolean picture, 0 for paper; and each piece's area, 0 for paper."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    return labels, np.append(0, stats[1:, cv2.CC_STAT_AREA])


def count_pieces(ink: Array) -> int:
    """Separate pieces in a boolean picture; pixels that touch at a corner are joined."""
    return int(cv2.connectedComponents(ink.astype(np.uint8))[0]) - 1


def has_stem(outline: Outline) -> bool:
    """Whether an upright glyph has a stem, by which another font's slant can be told."""
    across, up = np.abs(np.diff(outline.edges(), axis=1)[:, 0].T)
    return bool(up[across < 0.01 * up].sum() > 0.9 * outline.box.height > 300)


def slant(outlines: Sequence[Outline]) -> float:
    """The commonest lean of the edges that are roughly upright."""
    steps = np.concatenate([np.diff(outline.edges(), axis=1)[:, 0] for outline in outlines])
    steps = steps[np.abs(steps[:, 0]) < 0.6 * np.abs(steps[:, 1])]
    if not len(steps):
        return 0.0
    leans = np.linspace(-0.3, 0.5, 161)
    near = np.exp(-(((steps[:, 0] / steps[:, 1] - leans[:, None]) / 0.05) ** 2))
    return round(float(leans[(near @ np.abs(steps[:, 1])).argmax()]), 3)


def sharp_corners(outline: Outline) -> int:
    """Outer corners that look sharp at the glyph's weight. Its contours must not overlap."""
    count, reach = 0, max(0.44 * outline.area() / outline.perimeter(), 9)  # a fifth of a stroke
    for contour in outline.contours():
        z = contour.samples(reach / 3)
        turning = np.angle((np.roll(z, -3) - z) * (z - np.roll(z, 3)).conj()) > 0.9
        count += int(np.count_nonzero(turning & ~np.roll(turning, 1)))
    return count


def ruled_share(outline: Outline, lean: float) -> float:
    """How much of the outline is exactly level, or exactly at the font's slant."""
    across, up = np.diff(outline.edges(), axis=1)[:, 0].T
    lengths = np.hypot(across, up)
    ruled = (np.abs(up) <= 0.004 * lengths) | (np.abs(across - lean * up) <= 0.012 * lengths)
    return float(lengths[ruled & (lengths > 25)].sum() / lengths.sum())


def pitch(glyphs: Sequence[Glyph], skeletons: Sequence[Glyph], square: bool) -> float | None:
    """The advance that these glyphs share, if that shows their font to be monospaced."""
    advances = [glyph.advance for glyph in glyphs if glyph.advance]
    if len(advances) < (2 if square else 3):
        return None
    middle = float(np.median(advances))
    shared = np.mean(np.abs(np.array(advances) - middle) <= 1) >= 0.9
    telling = square or np.ptp([skeleton.advance or 0 for skeleton in skeletons]) > 60
    return middle if shared and telling else None
