"""Extending a TrueType or CFF font."""

import io
from collections.abc import Mapping

from fontTools.misc.psCharStrings import T2CharString
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables import _g_l_y_f

from glyphpress.fonts import build
from glyphpress.fonts.extend.additions import Additions, NewGlyph
from glyphpress.fonts.extend.layout import add_layout
from glyphpress.fonts.fontfile import FontError, FontFile, unpack
from glyphpress.fonts.metadata import code_page_bits
from glyphpress.fonts.outline import Box, Glyph

_UNKEPT = ("sbix", "Silf")  # they have an entry for each glyph, which we cannot supply
_BY_GLYPH = ("glyf", "CFF ", "hmtx", "vmtx", "hdmx", "LTSH", "post", "cmap")
_OVERLAPS, _ROUND = 0x400, 0x4  # component flags


def plain(data: bytes, index: int, axes: Mapping[str, float]) -> bytes:
    """The one static face that will be extended."""
    face = FontFile.parse(data := unpack(data), index, axes)
    font = TTFont(io.BytesIO(data), fontNumber=index, recalcBBoxes=False, recalcTimestamp=False)
    if face.axes and not axes:
        ranges = ", ".join(f"{tag} {low:g} to {high:g}" for tag, (low, high) in face.axes.items())
        raise FontError(
            f"a variable font is extended as one static instance: pick it by its axes ({ranges})"
        )
    if unkept := [tag for tag in _UNKEPT if tag in font]:
        raise FontError(f"glyphs cannot be added to a font with a {unkept[0]} table")
    if face.axes:
        from fontTools.varLib.instancer import instantiateVariableFont

        font.recalcBBoxes = True
        place = {tag: axes.get(tag) for tag in face.axes}
        instantiateVariableFont(font, place, inplace=True, downgradeCFF2="CFF2" in font)
    if "glyf" not in font and "CFF " not in font:
        raise FontError("the font has neither TrueType nor CFF outlines")
    font.save(file := io.BytesIO())
    return file.getvalue()


def _add_truetype(font: TTFont, glyphs: Mapping[str, NewGlyph]) -> dict[str, Box]:
    glyf, maxp, boxes = font["glyf"], font["maxp"], {}
    for name, new in sorted(glyphs.items(), key=lambda item: bool(item[1].components)):
        if not new.components:
            encoded = build.encode_glyph(new.glyph, "ttf")
            glyf.glyphs[name], boxes[name] = _g_l_y_f.Glyph(encoded.data), encoded.box
            maxp.maxPoints = max(maxp.maxPoints, encoded.points)
            maxp.maxContours = max(maxp.maxContours, encoded.contours)
            continue
        glyph = glyf.glyphs[name] = _g_l_y_f.Glyph()
        glyph.numberOfContours, glyph.components = -1, []
        for base, x, y in new.components:
            glyph.components.append(part := _g_l_y_f.GlyphComponent())
            part.glyphName, part.x, part.y = base, x, y
            part.flags = _ROUND | _OVERLAPS * (len(glyph.components) == 1 < len(new.components))
        glyph.recalcBounds(glyf)
        boxes[name] = Box(glyph.xMin, glyph.yMin, glyph.xMax, glyph.yMax)
        needs = (*glyph.getCompositeMaxpValues(glyf), len(glyph.components))
        fields = (
            "maxCompositePoints",
            "maxCompositeContours",
            "maxComponentDepth",
            "maxComponentElements",
        )
        for field, needed in zip(fields, needs, strict=True):
            setattr(maxp, field, max(getattr(maxp, field), needed))
    return boxes


def _add_cff(font: TTFont, glyphs: Mapping[str, NewGlyph]) -> dict[str, Box]:
    top, boxes = font["CFF "].cff.topDictIndex[0], {}
    keyed = hasattr(top, "ROS")
    private = top.FDArray[top.FDSelect[0]].Private if keyed else top.Private
    for name, new in glyphs.items():
        relative = Glyph(new.glyph.outline, (new.glyph.advance or 0) - private.nominalWidthX)
        encoded = build.encode_glyph(relative, "otf")
        index = top.CharStrings.charStringsIndex
        index.append(T2CharString(encoded.data, private=private, globalSubrs=top.GlobalSubrs))
        top.CharStrings.charStrings[name], boxes[name] = len(index) - 1, encoded.box
        if keyed:
            top.FDSelect.append(top.FDSelect[0])
            top.CIDCount = max(top.CIDCount, int(name[3:]) + 1)
    top.charset = font.getGlyphOrder()
    top.FontBBox = list(Box.around([Box(*top.FontBBox), *boxes.values()]))
    return boxes


def _add_metrics(font: TTFont, glyphs: Mapping[str, NewGlyph], boxes: Mapping[str, Box]) -> None:
    head, hhea, em = font["head"], font["hhea"], font["head"].unitsPerEm
    for name, box in boxes.items():
        advance = round(glyphs[name].glyph.advance or 0)
        font["hmtx"][name] = advance, box.left
        hhea.advanceWidthMax = max(hhea.advanceWidthMax, advance)
        hhea.minLeftSideBearing = min(hhea.minLeftSideBearing, box.left)
        hhea.minRightSideBearing = min(hhea.minRightSideBearing, advance - box.right)
        hhea.xMaxExtent = max(hhea.xMaxExtent, box.right)
        if "vmtx" in font:
            font["vmtx"][name] = em, round(0.88 * em - box.top)
        if "LTSH" in font:
            font["LTSH"].yPels[name] = 1
    if "hdmx" in font:
        font["hdmx"].hdmx = {
            size: dict(widths)
            | {name: min(round(font["hmtx"][name][0] * size / em), 255) for name in glyphs}
            for size, widths in font["hdmx"].hdmx.items()
        }
    whole = Box.around([Box(head.xMin, head.yMin, head.xMax, head.yMax), *boxes.values()])
    head.xMin, head.yMin, head.xMax, head.yMax = whole
    # Without this bit the Windows metrics set the line spacing too, and must not move.
    if "OS/2" in font and (os2 := font["OS/2"]).fsSelection & 0x80:
        os2.usWinAscent = max(os2.usWinAscent, whole.top)
        os2.usWinDescent = max(os2.usWinDescent, -whole.bottom)


def _add_characters(font: TTFont, names: Mapping[str, str], region: str) -> None:
    mapping, cmap = {ord(char): name for char, name in names.items()}, font["cmap"]
    if max(mapping) > 0xFFFF and not any(table.format == 12 for table in cmap.tables):
        wide = type(cmap.tables[0]).newSubtable(12)
        wide.platformID = 3
        wide.platEncID = 10
        wide.language = 0
        wide.cmap = dict(font.getBestCmap())
        cmap.tables.append(wide)
    for table in cmap.tables:
        if table.isUnicode() and table.format in (4, 12):
            table.cmap = table.cmap | {
                c: n for c, n in mapping.items() if c <= 0xFFFF or table.format == 12
            }
    if "OS/2" in font:
        os2, ranges = font["OS/2"], font["OS/2"].getUnicodeRanges()
        os2.setUnicodeRanges(ranges | os2.recalcUnicodeRanges(font))
        os2.recalcAvgCharWidth(font)
        chars = set(map(chr, font.getBestCmap()))
        os2.setCodePageRanges(os2.getCodePageRanges() | set(code_page_bits(chars, region)))


def extend(data: bytes, additions: Additions, web: bool) -> bytes:
    """`data` is from `plain`."""
    font, before = TTFont(io.BytesIO(data), recalcBBoxes=False), FontFile.parse(data)
    for tag in _BY_GLYPH:  # these are read by the glyph count, so before it changes
        font.get(tag)
    order, em = list(font.getGlyphOrder()), font["head"].unitsPerEm
    names = {chr(code): name for code, name in font.getBestCmap().items()}
    glyphs = additions.named(names, order, em)
    first = len(order)
    if "CFF " in font:  # which has no components
        glyphs = {name: new for name, new in glyphs.items() if new.char}
        if hasattr(font["CFF "].cff.topDictIndex[0], "ROS"):  # and perhaps numbers for names
            first = max(int(name[3:]) for name in [*order[1:], "cid0"]) + 1
            glyphs = {f"cid{first + n:05}": new for n, new in enumerate(glyphs.values())}
    if first + len(glyphs) > 0xFFFF:
        raise FontError(f"{len(glyphs):,} more glyphs would pass a font's limit of 65,535")
    font.setGlyphOrder([*order, *glyphs])
    _add_metrics(font, glyphs, (_add_cff if "CFF " in font else _add_truetype)(font, glyphs))
    font["maxp"].numGlyphs = len(order) + len(glyphs)
    added = {new.char: name for name, new in glyphs.items() if new.char}
    _add_characters(font, added, additions.region)
    add_layout(font, added, additions.kerning(before.kerning, em), names | added)
    if font["name"].getDebugName(10):
        font["name"].addName(additions.notice, platforms=[(3, 1, 0x409)])
    else:
        font["name"].setName(additions.notice, 10, 3, 1, 0x409)
    if "DSIG" in font:  # the signature no longer holds
        del font["DSIG"]
    font.flavor = "woff2" if web else None
    font.save(file := io.BytesIO())
    return file.getvalue()
