"""Treatments that a voice can ask for, as the models draw them too faintly from a code alone."""

import cv2
import numpy as np

from glyphpress.fonts import raster
from glyphpress.fonts.outline import Array, Glyph, OutlinePen
from glyphpress.fonts.traits import count_pieces
from glyphpress.glyphs.inking import blur, stroke_width

_SHIFTS = 4  # places across a pixel that a glyph is tried at


def rounded(field: Array) -> Array:
    """Outer corners worn down, as far as that breaks no stroke."""
    ink, width = (4 * field + 0.5).clip(0, 1), stroke_width(field > 0)
    for reach in (0.38, 0.25, 0.15):
        worn = np.minimum(field, 3 * (blur(ink, reach * width + 0.1) - 0.5))
        if count_pieces(worn > 0) == count_pieces(field > 0):
            return np.asarray(worn)
    return field


def stencilled(field: Array, warped: Array) -> Array:
    """The narrow gaps of the skeleton, cut through the ink."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    gaps = cv2.morphologyEx(warped, cv2.MORPH_BLACKHAT, disc).astype(np.float32) / 255
    return np.asarray(np.minimum(field, 2 * (0.2 - blur(gaps, 1.3))))


def pixelated(glyph: Glyph, cell: float) -> Glyph:
    """The glyph in square cells, at the offset that blurs its stems least. The cells overlap."""
    box = glyph.box
    left, bottom = int(box.left // cell) - 1, int(box.bottom // cell)
    size = int(box.right // cell) + 2 - left, int(box.top // cell) + 1 - bottom
    edges = glyph.outline.edges() / cell - (left, bottom)
    tried = (raster.fill(edges - (0.5 - step / _SHIFTS, 0), *size) for step in range(_SHIFTS))
    coverage = max(tried, key=lambda one: float(np.square(one).sum()))
    nearby = cv2.dilate(coverage, np.ones((3, 3), np.uint8))
    inked, pen = coverage > (0.55 * nearby).clip(0.15, 0.52), OutlinePen()
    ends = np.argwhere(np.diff(inked, axis=1, prepend=False, append=False)).reshape(-1, 4)
    for row, first, _, last in ends.tolist():
        x0, x1, y = (left + first) * cell, (left + last) * cell, (bottom + row) * cell
        pen.moveTo((x0, y))
        for corner in ((x1, y), (x1, y + cell + 1), (x0, y + cell + 1)):
            pen.lineTo(corner)
        pen.closePath()
    return Glyph(pen.outline(), glyph.advance) if len(ends) else glyph
