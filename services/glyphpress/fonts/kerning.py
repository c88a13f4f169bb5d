"""Kerning for the alphabets, from the shapes of the glyphs' sides."""

import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from glyphpress.fonts import raster
from glyphpress.fonts.accents import base_of
from glyphpress.fonts.outline import Array, Glyph
from glyphpress.fonts.scripts import is_square, script_of

_PUNCTUATION = ".,:;'\"‘’“”-–/()"
_SCRIPT_TAGS = {
    "latin": "latn",
    "greek": "grek",
    "cyrillic": "cyrl",
    "hangul": "hang",
    "han": "hani",
    "kana": "kana",
}
_ROW, _BOTTOM, _ROWS = 25, -400, 60  # the rows at which sides are measured
_COLUMN = 8
_SLOPE = 2.0  # ink above or below a row is this much further away for each unit of height
_SHARE = 0.44  # of a pair's spare room, which kerning takes out


class Kerning(NamedTuple):
    classes: dict[str, list[str]]  # characters that are kerned alike, by the first of them
    pairs: dict[tuple[str, str], int]  # of classes

    def expanded(self) -> Iterator[tuple[str, str, int]]:
        for (a, b), value in self.pairs.items():
            yield from ((x, y, value) for x in self.classes[a] for y in self.classes[b])


def is_topped(char: str) -> bool:
    """Whether a small letter has a mark above, which keeps it from under a T."""
    return char.islower() and 230 in map(unicodedata.combining, unicodedata.normalize("NFD", char))


def script_tags(chars: Iterable[str]) -> set[str]:
    return {_SCRIPT_TAGS[script] for script in map(script_of, chars) if script in _SCRIPT_TAGS}


def feature_code(kerning: Kerning, names: Mapping[str, str]) -> str:
    """One kerning lookup for a font with these characters and glyph names."""
    lines = [f"languagesystem {tag} dflt;" for tag in ["DFLT", *sorted(script_tags(names))]]
    for key, chars in kerning.classes.items():
        lines.append(f"@k{ord(key)} = [{' '.join(chr(92) + names[char] for char in chars)}];")
    lines.append("feature kern { lookup pairs useExtension {")
    for script in ("latin", "greek", "cyrillic"):  # a table each is far smaller than one for all
        if own := [
            f"pos @k{ord(a)} @k{ord(b)} {v};"
            for (a, b), v in kerning.pairs.items()
            if script_of(a) == script
        ]:
            lines += [*own, "subtable;"]
    return "\n".join([*lines, "} pairs; } kern;"])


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


def _has_mark_beside(glyph: Glyph, base: Glyph) -> bool:
    """Whether an accented letter, such as Ľ or ơ, has other sides than its base letter."""
    if glyph is base or glyph.advance != base.advance or not base.outline.has_ink:
        return glyph is not base
    body = base.outline.body().box
    own, its = (
        sum(
            c.box.bottom < body.top - 20 and c.box.top > body.centre[1]
            for c in g.outline.contours()
        )
        for g in (glyph, base)
    )
    return own > its


def measure(
    glyphs: Mapping[str, Glyph], size: float, slant: float, apart: Container[str] = ()
) -> Kerning:
    """Pairs whose sides leave room that two stems would not are drawn together.

    Every pair that may meet is listed, most with 0. No class mixes glyphs `apart` with others.
    """
    members: dict[tuple[str, bool, bool], list[str]] = {}
    for char, glyph in sorted(glyphs.items()):
        if (
            glyph.outline.has_ink
            and not is_square(char)
            and (char.isalpha() or char in _PUNCTUATION)
        ):
            base = glyphs.get(base_of(char))
            own = base is None or _has_mark_beside(glyph, base)
            key = char if own else base_of(char), is_topped(char), char in apart
            members.setdefault(key, []).append(char)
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
    rounded = np.where(values <= -18 * size, 5 * np.rint(values / 5), 0).astype(int).tolist()
    meeting = np.argwhere(together).tolist()
    return Kerning(classes, {(names[a], names[b]): rounded[a][b] for a, b in meeting})


def kern(glyphs: Mapping[str, Glyph], size: float, slant: float) -> Kerning:
    classes, pairs = measure(glyphs, size, slant)
    return Kerning(classes, {pair: value for pair, value in pairs.items() if value})
