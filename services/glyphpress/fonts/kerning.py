"""Kerning for the alphabets, from the shapes of the glyphs' sides."""

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from glyphpress.fonts import raster
from glyphpress.fonts.accents import base_of
from glyphpress.fonts.outline import Array, Glyph
from glyphpress.fonts.scripts import is_square, script_of

_PUNCTUATION = ".,:;'\"‘’“”-–/()"
_ROW, _BOTTOM, _ROWS = 25, -400, 60  # the rows at which sides are measured
_COLUMN = 8
_SLOPE = 2.0  # ink above or below a row is this much further away for each unit of height
_SHARE = 0.44  # of a pair's spare room, which kerning takes out


class Kerning(NamedTuple):
    classes: dict[str, list[str]]  # characters that are kerned alike, by the first of them
    pairs: dict[tuple[str, str], int]


def _sides(glyph: Glyph, slant: float) -> Array:
    """How far the nearest ink is from the glyph's left and right edges at each row: [2, rows]."""
    outline = glyph.leant(-slant).outline
    box = outline.box
    edges = (outline.edges() - (box.left, _BOTTOM)) / (_COLUMN, _ROW)
    ink = raster.fill(edges, int(box.width / _COLUMN) + 1, _ROWS) > 0.15
    left = box.left + _COLUMN * ink.argmax(1)
    right = (glyph.advance or 0) - box.left - _COLUMN * (ink.shape[1] - ink[:, ::-1].argmax(1))
    rows = np.arange(_ROWS) * _ROW
    sides = np.where(ink.any(1), [left, right], 1e4)
    return np.asarray((sides[:, None] + _SLOPE * np.abs(rows[:, None] - rows)).min(2))


def kern(glyphs: Mapping[str, Glyph], size: float, slant: float) -> Kerning:
    """Pairs whose sides leave room that two stems would not are drawn together."""
    members: dict[tuple[str, bool], list[str]] = {}
    for char, glyph in sorted(glyphs.items()):
        if (
            glyph.outline.has_ink
            and not is_square(char)
            and (char.isalpha() or char in _PUNCTUATION)
        ):
            marks = unicodedata.normalize("NFD", char)[1:]
            topped = char.islower() and any(unicodedata.combining(mark) == 230 for mark in marks)
            base = glyphs.get(base_of(char))
            own = base is None or base.advance != glyph.advance
            members.setdefault((char if own else base_of(char), topped), []).append(char)
    classes = {chars[0]: chars for chars in members.values()}
    if not classes:
        return Kerning({}, {})
    sides = np.stack(
        [np.min([_sides(glyphs[c], slant) for c in chars], 0) for chars in classes.values()]
    )
    left, right = sides[:, 0], sides[:, 1]
    gaps = np.stack([(row + left).min(1) for row in right])
    # Bearings are set against stems, so what counts is the room that a pair has beyond that.
    stem = next((glyphs[char] for char in "HНΗ" if char in glyphs), None)
    stem_left, stem_right = _sides(stem, slant) if stem else np.zeros((2, _ROWS))
    usual = (right + stem_left).min(1)[:, None] + (stem_right + left).min(1)
    spare = gaps - usual + (stem_right + stem_left).min()
    values = -np.minimum(_SHARE * spare, np.minimum(95 * size, 0.7 * gaps)).clip(0)
    names = list(classes)
    scripts = np.array([script_of(char) if char.isalpha() else "" for char in names])
    letter = scripts != ""
    together = (letter[:, None] != letter) | ((scripts[:, None] == scripts) & letter)
    kept = np.argwhere(together & (values <= -18 * size)).tolist()
    return Kerning(classes, {(names[a], names[b]): 5 * round(values[a, b] / 5) for a, b in kept})
