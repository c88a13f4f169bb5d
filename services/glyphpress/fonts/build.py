"""Font files from glyphs. `encode` works on any run of glyphs, so it can be spread over workers."""

import io
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables import _g_l_y_f, ttProgram
from fontTools.ttLib.tables.O_S_2f_2 import Panose

from glyphpress.fonts.kerning import Kerning, feature_code
from glyphpress.fonts.metadata import (
    Metadata,
    code_page_bits,
    glyph_name,
    is_monospaced,
    line_metrics,
)
from glyphpress.fonts.outline import UNITS_PER_EM, Box, Glyph, OutlinePen

Format = Literal["ttf", "otf", "woff2", "ufo"]


class Encoded(NamedTuple):
    """A glyph as its format stores it, with what the font's tables need to know of it."""

    data: Any  # bytes, or the outline itself for a UFO
    advance: int
    box: Box
    points: int = 0
    contours: int = 0


def encode_glyph(glyph: Glyph, kind: Format) -> Encoded:
    advance, outline = round(glyph.advance or 0), glyph.outline
    if kind in ("ttf", "woff2"):
        pen = TTGlyphPen(None)
        outline.draw(Cu2QuPen(pen, max_err=2, reverse_direction=True))
        stored = pen.glyph(dropImpliedOnCurves=True)
        data = stored.compile(None)
        if not data:
            return Encoded(data, advance, outline.box)
        box = Box(stored.xMin, stored.yMin, stored.xMax, stored.yMax)
        return Encoded(data, advance, box, len(stored.coordinates), stored.numberOfContours)
    left, bottom, right, top = outline.box
    box = Box(math.floor(left), math.floor(bottom), math.ceil(right), math.ceil(top))
    if kind == "ufo":
        return Encoded(outline, advance, box)
    charstrings = T2CharStringPen(advance, None)
    outline.draw(charstrings)
    charstring = charstrings.getCharString()
    charstring.compile()
    return Encoded(charstring.bytecode, advance, box)


def encode(glyphs: Mapping[str, Glyph], kind: Format) -> dict[str, Encoded]:
    return {char: encode_glyph(glyph, kind) for char, glyph in glyphs.items()}


def _notdef(height: float, advance: int) -> Glyph:
    pen = OutlinePen()
    for inset, order in ((0, 1), (advance // 12, -1)):
        left = advance // 8 + inset
        right = advance - advance // 8 - inset
        top = round(height) - inset
        first, *others = [(left, inset), (right, inset), (right, top), (left, top)][::order]
        pen.moveTo(first)
        for point in others:
            pen.lineTo(point)
        pen.closePath()
    return Glyph(pen.outline(), advance)


class _Font:
    """The facts that every format records."""

    def __init__(
        self, glyphs: Mapping[str, Encoded], kerning: Kerning, about: Metadata, kind: Format
    ) -> None:
        self.chars, self.kerning, self.about = dict.fromkeys(sorted(glyphs)), kerning, about
        self.monospaced = is_monospaced({char: glyph.advance for char, glyph in glyphs.items()})
        width = glyphs[" "].advance if self.monospaced else 600
        self.glyphs = {".notdef": encode_glyph(_notdef(about.heights.cap, width), kind)}
        self.glyphs |= {glyph_name(char): glyphs[char] for char in self.chars}
        self.inked = [glyph for glyph in self.glyphs.values() if glyph.box.width]
        self.box = Box.around(glyph.box for glyph in self.inked)
        self.ascent, self.descent = line_metrics(self.box.top, self.box.bottom, about.heights)
        self.win_ascent = round(max(self.box.top, self.ascent))
        self.win_descent = -round(min(self.box.bottom, self.descent))
        self.code_pages = code_page_bits(self.chars, about.region)

    def _outlines(self, builder: FontBuilder) -> None:
        if not builder.isTTF:
            charstrings = {name: T2CharString(glyph.data) for name, glyph in self.glyphs.items()}
            top = {"isFixedPitch": self.monospaced, "FontBBox": list(self.box)}
            builder.setupCFF(self.about.postscript_name, top, charstrings, {})
            return
        stored = {name: _g_l_y_f.Glyph(glyph.data) for name, glyph in self.glyphs.items()}
        builder.setupGlyf({})
        builder.font["glyf"].glyphs = stored  # still encoded, which setupGlyf would not take
        builder.font["glyf"].padding = 2
        builder.font["maxp"].maxPoints = max(glyph.points for glyph in self.inked)
        builder.font["maxp"].maxContours = max(glyph.contours for glyph in self.inked)
        # There are no hints, so ask Windows to smooth at every size, and to drop no thin stroke.
        builder.font["gasp"] = gasp = newTable("gasp")
        gasp.gaspRange = {0xFFFF: 15}
        builder.font["prep"] = prep = newTable("prep")
        prep.program = ttProgram.Program()
        prep.program.fromAssembly("PUSHW[] 511 SCANCTRL[] PUSHB[] 4 SCANTYPE[]")
        builder.font["maxp"].maxStackElements = 1

    def _metrics(self, builder: FontBuilder) -> None:
        box, heights = self.box, self.about.heights
        builder.updateHead(
            xMin=box.left, yMin=box.bottom, xMax=box.right, yMax=box.top, lowestRecPPEM=8
        )
        builder.setupHorizontalMetrics(
            {name: (g.advance, g.box.left) for name, g in self.glyphs.items()}
        )
        builder.setupHorizontalHeader(
            ascent=self.ascent,
            descent=self.descent,
            advanceWidthMax=max(glyph.advance for glyph in self.glyphs.values()),
            minLeftSideBearing=box.left,
            minRightSideBearing=min(glyph.advance - glyph.box.right for glyph in self.inked),
            xMaxExtent=box.right,
        )
        builder.setupOS2(
            version=4,
            achVendID="NONE",
            fsType=0,
            fsSelection=0xC0,  # regular; use the typographic line metrics
            panose=Panose(bFamilyType=2, bProportion=9 * self.monospaced),
            sTypoAscender=self.ascent,
            sTypoDescender=self.descent,
            usWinAscent=self.win_ascent,
            usWinDescent=self.win_descent,
            sxHeight=round(heights.x),
            sCapHeight=round(heights.cap),
            ulCodePageRange1=sum(1 << bit for bit in self.code_pages),
            usMaxContext=2 * bool(self.kerning.pairs),
            yStrikeoutSize=50,
            yStrikeoutPosition=round(0.6 * heights.x),
            **{f"y{kind}script{axis}Size": 620 for kind in ("Sub", "Super") for axis in "XY"},
            ySubscriptYOffset=75,
            ySuperscriptYOffset=350,
        )

    def binary(self, kind: Format) -> bytes:
        about = self.about
        builder = FontBuilder(UNITS_PER_EM, isTTF=kind != "otf")
        builder.font.recalcBBoxes = False  # it would decode every glyph again
        builder.setupGlyphOrder(list(self.glyphs))
        builder.setupCharacterMap(
            {ord(char): glyph_name(char) for char in self.chars}, allowFallback=True
        )
        self._outlines(builder)
        self._metrics(builder)
        names = {
            "copyright": about.copyright,
            "familyName": about.family,
            "styleName": "Regular",
            "uniqueFontIdentifier": f"1.000;NONE;{about.postscript_name}",
            "fullName": f"{about.family} Regular",
            "version": "Version 1.000",
            "psName": about.postscript_name,
            "licenseDescription": about.licence,
        }
        builder.setupNameTable({key: text for key, text in names.items() if text}, mac=False)
        builder.setupPost(
            kind != "otf",
            underlinePosition=-100,
            underlineThickness=50,
            isFixedPitch=self.monospaced,
        )
        if self.kerning.pairs:
            builder.addOpenTypeFeatures(
                feature_code(self.kerning, {char: glyph_name(char) for char in self.chars})
            )
        builder.font.flavor = "woff2" if kind == "woff2" else None
        builder.save(file := io.BytesIO())
        return file.getvalue()

    def ufo(self) -> bytes:
        import ufoLib2

        about, heights = self.about, self.about.heights
        info = ufoLib2.objects.Info(
            familyName=about.family,
            styleName="Regular",
            postscriptFontName=about.postscript_name,
            versionMajor=1,
            versionMinor=0,
            copyright=about.copyright,
            openTypeNameLicense=about.licence or None,
            unitsPerEm=UNITS_PER_EM,
            xHeight=round(heights.x),
            capHeight=round(heights.cap),
            ascender=round(heights.ascender),
            descender=round(heights.descender),
            openTypeHheaAscender=self.ascent,
            openTypeHheaDescender=self.descent,
            openTypeOS2TypoAscender=self.ascent,
            openTypeOS2TypoDescender=self.descent,
            openTypeOS2TypoLineGap=0,
            openTypeOS2WinAscent=self.win_ascent,
            openTypeOS2WinDescent=self.win_descent,
            openTypeOS2Selection=[7],
            openTypeOS2Type=[],
            openTypeOS2CodePageRanges=self.code_pages,
            postscriptIsFixedPitch=self.monospaced,
        )
        font = ufoLib2.Font(info=info)
        font.glyphOrder = list(self.glyphs)
        for name, stored in self.glyphs.items():
            glyph = font.newGlyph(name)
            glyph.width = stored.advance
            stored.data.draw(glyph.getPen())
        for char in self.chars:
            font[glyph_name(char)].unicodes = [ord(char)]
        for key, chars in self.kerning.classes.items():
            for side in "12":
                font.groups[f"public.kern{side}.{glyph_name(key)}"] = [glyph_name(c) for c in chars]
        for (a, b), value in self.kerning.pairs.items():
            font.kerning[f"public.kern1.{glyph_name(a)}", f"public.kern2.{glyph_name(b)}"] = value
        with tempfile.TemporaryDirectory() as folder:
            font.save(path := Path(folder, "font.ufoz"), structure="zip", validate=False)
            return path.read_bytes()


def assemble(
    glyphs: Mapping[str, Encoded], kerning: Kerning, about: Metadata, kind: Format
) -> bytes:
    """The font file; for a UFO, its zip. `glyphs` must include the space."""
    font = _Font(glyphs, kerning, about, kind)
    return font.ufo() if kind == "ufo" else font.binary(kind)
