"""A sheet of candidates."""

from collections.abc import Sequence

import numpy as np

from glyphpress.fonts import sources, specimen
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import EMPTY, Array, Glyph

_ROW, _LABEL, _MARGIN = 130, 30, 30  # pixels
_SWASHES = -500  # how far below the baseline a row reaches, in units


def _band(font: FontFile, text: str, height: int) -> Array:
    glyphs = font.glyphs(text) | {" ": Glyph(EMPTY, font.advance(" "))}
    return specimen.picture(specimen.Typesetter(glyphs).line(text), height, _SWASHES)


def _stacked(bands: Sequence[Array]) -> Array:
    width = max(band.shape[1] for band in bands) + _MARGIN
    return np.vstack([np.pad(band, ((0, 0), (0, width - band.shape[1]))) for band in bands])


def sheet(fonts: Sequence[tuple[str, bytes]], text: str, columns: int = 1) -> bytes:
    """A PNG of the text in each font, under its label."""
    labels = [0.6 * _band(sources.ALPHABETIC[0].font, label, _LABEL) for label, _ in fonts]
    lines = [_band(FontFile.parse(font), text, _ROW) for _, font in fonts]
    cells = list(zip(labels, lines, strict=True))
    page = [_stacked([band for cell in cells[i::columns] for band in cell]) for i in range(columns)]
    return specimen.png(np.pad(np.hstack(page), ((_MARGIN, _MARGIN), (_MARGIN, 0))))
