"""Printable sheets to write reference glyphs on."""

import io
from collections.abc import Sequence

import numpy as np
from reportlab.lib import pagesizes
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from glyphpress.fonts import sources
from glyphpress.fonts.outline import MOVE, OFF
from glyphpress.fonts.scripts import REGIONS, is_square
from glyphpress.imaging.sheets import DICTIONARY
from glyphpress.specs import sheets

_CAPTION = 3.1  # millimetres to the em
_GUIDES = (3.5, 7, 13.5)  # below a box's top: capitals, small letters, the baseline


def _marker(page: Canvas, number: int, left: float, top: float) -> None:
    side, path = sheets.MARKER / 7, page.beginPath()
    for row, column in np.argwhere(DICTIONARY.generateImageMarker(number, 7) == 0).tolist():
        path.rect(left + column * side, top + row * side, side, side)
    page.drawPath(path, stroke=0, fill=1)


def _caption(page: Canvas, char: str, left: float, baseline: float, region: str) -> None:
    """Drawn as an outline, so that the PDF needs no font for it."""
    glyph = sources.SQUARE[REGIONS.index(region)].glyph(char)
    assert glyph
    outline = glyph.outline.transformed((_CAPTION / 1000, -_CAPTION / 1000), (left, baseline))
    path, controls = page.beginPath(), list[float]()
    for point, tag in zip(outline.points.tolist(), outline.tags.tolist(), strict=True):
        controls += point
        if tag != OFF:
            (path.moveTo if tag == MOVE else path.curveTo if len(controls) > 2 else path.lineTo)(
                *controls
            )
            controls = []
    page.drawPath(path, stroke=0, fill=1, fillMode=1)


def _sheet(page: Canvas, number: int, size: tuple[float, float]) -> None:
    page.translate((size[0] - sheets.WIDTH * mm) / 2, (size[1] + sheets.HEIGHT * mm) / 2)
    page.setFont("Helvetica-Bold", 11)
    page.drawString(14 * mm, -3.5 * mm, f"Glyphpress sheet {number + 1}")
    page.setFont("Helvetica", 8)
    page.drawString(
        14 * mm,
        -8 * mm,
        "Write each character in its box, all at one size and with one pen. "
        "Leave a box empty to have it drawn for you.",
    )
    page.drawString(
        14 * mm,
        (4 - sheets.HEIGHT) * mm,
        "Ticks mark the heights of capitals and small letters, and the baseline. "
        "Keep all four corner marks in the photo.",
    )
    page.scale(mm, -mm)
    for corner, place in enumerate(sheets.MARKERS):
        _marker(page, 4 * number + corner, *place)
    page.setLineWidth(0.22)
    page.setStrokeGray(0.55)
    for char, (left, top) in zip(sheets.SHEETS[number], sheets.BOXES, strict=False):
        page.rect(left, top, sheets.BOX, sheets.BOX)
        _caption(page, char, left + 0.3, top - 1.4, {6: "sc", 7: "tc"}.get(number, "jp"))
        for guide in () if is_square(char) else _GUIDES:
            for start in (left - 1.6, left + sheets.BOX + 0.9):
                page.line(start, top + guide, start + 0.7, top + guide)
    page.showPage()


def template(numbers: Sequence[int], letter: bool) -> bytes:
    size = pagesizes.LETTER if letter else pagesizes.A4
    page = Canvas(file := io.BytesIO(), size, invariant=True)
    page.setTitle("Glyphpress sheets")
    for number in numbers:
        _sheet(page, number, size)
    page.save()
    return file.getvalue()
