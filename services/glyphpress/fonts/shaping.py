"""Text shaped by HarfBuzz, in a font and its fallbacks. Lengths are in ems, and y is down."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from fontTools.unicodedata import script

from glyphpress.fonts import sources
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import Array, Outline, OutlinePen
from glyphpress.fonts.scripts import REGIONS, is_square, script_of


class Face:
    """A font at one weight. Only a built-in one that has no bold is `thickened`."""

    def __init__(self, face: hb.Face, bold: bool = False, thickened: bool = False) -> None:
        self.face, self.font, self.thickened = face, hb.Font(face), thickened
        self.family = str(face.get_name(16, "en") or face.get_name(1, "en") or "Untitled")
        self.variable = any(axis.tag == "wght" for axis in face.axis_infos)
        if self.variable:
            self.font.set_variations({"wght": 700 if bold else 400})
        self.weight = round(self.font.get_style_value(hb.StyleTag.WEIGHT))
        if thickened:
            self.font.synthetic_bold = (THICKENING, THICKENING, True)
        self.edges = lru_cache(4096)(self._edges)

    def has(self, text: str) -> bool:
        return all(self.font.get_nominal_glyph(ord(char)) or _unseen(char) for char in text)

    def outline(self, glyph: int) -> Outline:
        self.font.draw_glyph_with_pen(glyph, pen := OutlinePen())
        return pen.outline().transformed((1 / self.face.upem, -1 / self.face.upem))

    def _edges(self, glyph: int) -> Array:
        return self.outline(glyph).edges()


THICKENING = 0.03
_MORE = {  # by script
    "Arab": ("fontpkg_noto_sans_arabic", "files/NotoSansArabic[wdth,wght].ttf"),
    "Hebr": ("fontpkg_rubik", "files/Rubik[wght].ttf"),
    "Thai": ("fontpkg_noto_sans_thai", "files/NotoSansThai[wdth,wght].ttf"),
}


class Run(NamedTuple):
    face: Face
    text: str
    glyphs: list[int]
    origins: Array  # [glyphs, xy]
    clusters: Array  # where each glyph's characters start in the line
    advances: Array


def _unseen(char: str) -> bool:
    return unicodedata.category(char) in ("Cf", "Zs") or "\ufe00" <= char <= "\ufe0f"


@cache
def _built_in(file: tuple[str, str], index: int, bold: bool) -> Face:
    face = hb.Face(hb.Blob.from_file_path(str(files(file[0]) / file[1])), index)
    return Face(face, bold, bold and file == sources.PLAIN.file)


def _region(text: str) -> int:
    """The face of Noto Sans CJK whose forms of Han suit the text."""
    scripts, han = set(map(script_of, text)), "".join(c for c in text if script_of(c) == "han")
    kept = {code: len(han.encode(code, "ignore")) for code in ("gb2312", "big5")}
    chinese = "tc" if kept["big5"] > kept["gb2312"] else "sc"
    region = "jp" if "kana" in scripts else "kr" if "hangul" in scripts else chinese
    return sources.SQUARE[REGIONS.index(region)].face


def faces_for(copy: str, bold: bool, own: FontFile | None = None) -> list[Face]:
    """The fonts to try in turn. All of a poster's copy decides, so that no word mixes two."""
    name = "Bold" if bold else "Regular"
    poppins = _built_in(("fontpkg_poppins", f"files/Poppins-{name}.ttf"), 0, bold)
    noto = _built_in(sources.ALPHABETIC[0].file, 0, bold)
    cjk = _built_in(sources.PLAIN.file, _region(copy), bold)
    letters = "".join(char for char in set(copy) if char.isalpha() and not is_square(char))
    chain = [poppins, noto] if poppins.has(letters) else [noto, poppins]
    chain += [_built_in(_MORE[s], 0, bold) for s in sorted(_MORE.keys() & map(script, letters))]
    return [*([Face(own.face, bold)] if own else []), *chain, cjk]


def _levels(text: str, rtl: bool) -> list[int]:
    """Each character's depth by Unicode's rules for two directions, less explicit embeddings."""
    kinds = [unicodedata.bidirectional(char).replace("AL", "R") for char in text]
    if not rtl and "R" not in kinds:
        return [0] * len(text)
    base = strong = "R" if rtl else "L"
    for index, kind in enumerate(kinds):
        around = set(kinds[index - 1 : index + 2 : 2]) if index else set(kinds[1:2])
        digits = around & {"EN", "AN", "N"}
        if (
            kind in ("EN", "AN")
            or (kind == "ET" and digits)
            or (kind in ("CS", "ES") and digits and digits == around)
        ):
            kinds[index] = "N" if strong == "R" else "L"
        elif kind == "NSM" and index:
            kinds[index] = kinds[index - 1]
        strong = kind if kind in ("L", "R") else strong
    sides = [{"N": "R", "L": "L", "R": "R"}.get(kind, "") for kind in kinds]
    for index, side in enumerate(sides):
        if not side:
            before = next(filter(None, reversed(sides[:index])), base)
            kinds[index] = before if before == next(filter(None, sides[index:]), base) else base
    return [{"L": 2 * rtl, "R": 1, "N": 2}[kind] for kind in kinds]


def is_rtl(text: str) -> bool:
    kinds = map(unicodedata.bidirectional, text)
    return next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), False)


def shape(text: str, faces: Sequence[Face], rtl: bool = False) -> list[Run]:
    """One line's runs from left to right. What no face has is glyph 0 of the first."""
    keys = list[tuple[Face, str, int]]()
    for char, level in zip(text, _levels(text, rtl), strict=True):
        own = script(char)
        joins = keys and (own == "Zinh" or (_unseen(char) and char != " "))
        near = [keys[-1][0]] if keys and (joins or unicodedata.category(char)[0] == "M") else []
        face = next((face for face in (*near, *faces) if face.has(char)), faces[0])
        keys.append((face, keys[-1][1] if keys and own in ("Zyyy", "Zinh") else own, level))
    spans, start = [], 0
    for (face, _, level), group in groupby(keys):
        spans.append((level, face, start, start := start + len(list(group))))
    for depth in (2, 1):
        groups = ((deep, list(g)) for deep, g in groupby(spans, lambda span, d=depth: span[0] >= d))  # type: ignore[misc]
        spans = [span for deep, group in groups for span in group[:: -1 if deep else 1]]
    runs, x, codes = [], 0.0, list(map(ord, text))
    for level, face, start, end in spans:
        buffer = hb.Buffer()
        buffer.add_codepoints(codes, start, end - start)
        buffer.direction = "rtl" if level % 2 else "ltr"
        buffer.language = "und"  # or the server's locale would choose the letters' forms
        buffer.guess_segment_properties()
        hb.shape(face.font, buffer)
        moves = [(at.x_advance, at.x_offset, -at.y_offset) for at in buffer.glyph_positions or ()]
        placed, infos = np.reshape(moves, (-1, 3)) / face.face.upem, buffer.glyph_infos
        placed[:, 1] += x + placed[:, 0].cumsum() - placed[:, 0]
        glyphs, clusters = [i.codepoint for i in infos], np.array([i.cluster for i in infos], int)
        runs.append(Run(face, text[start:end], glyphs, placed[:, 1:], clusters, placed[:, 0]))
        x += placed[:, 0].sum()
    return runs


def edges(runs: Sequence[Run]) -> Array:
    """All the ink, as `raster.fill` takes it."""
    placed = (
        run.face.edges(glyph) + origin
        for run in runs
        for glyph, origin in zip(run.glyphs, run.origins, strict=True)
    )
    return np.concatenate([np.zeros((0, 2, 2)), *placed])


def reach(runs: Sequence[Run]) -> tuple[float, float]:
    """How far the ink goes above the baseline, and below it."""
    above, below = 0.0, 0.0
    for run in runs:
        for glyph, (_, y) in zip(run.glyphs, run.origins.tolist(), strict=True):
            if box := run.face.font.get_glyph_extents(glyph):
                top = box.y_bearing / run.face.face.upem - y
                above, below = max(above, top), max(below, -top - box.height / run.face.face.upem)
    return above, below
