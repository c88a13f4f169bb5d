"""Extending a zipped UFO."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ufoLib2
from fontTools.pens.filterPen import DecomposingFilterPen
from fontTools.pens.qu2cuPen import Qu2CuPen
from fontTools.ufoLib.kerning import glyphsToGroups, lookupKerningValue

from glyphpress.fonts import build
from glyphpress.fonts.extend.additions import Additions
from glyphpress.fonts.fontfile import FontError
from glyphpress.fonts.heights import Heights
from glyphpress.fonts.kerning import Kerning, script_tags
from glyphpress.fonts.metadata import Metadata, code_page_bits
from glyphpress.fonts.outline import EMPTY, UNITS_PER_EM, Glyph, OutlinePen
from glyphpress.specs.limits import MAX_UNPACKED_BYTES

SIGNATURE = b"PK\3\4"


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as folder:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise FontError(
                f"the UFO unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes"
            )
        (path := Path(folder, "font.ufoz")).write_bytes(data)  # read in place: no path leads out
        yield ufoLib2.Font.open(path, lazy=False)


def _names(font: Any) -> dict[str, str]:
    return {chr(code): glyph.name for glyph in font for code in glyph.unicodes}


def as_font(data: bytes) -> bytes:
    """The UFO's mapped glyphs as an OTF, to read its style from."""
    with _opened(data) as font:
        scale = UNITS_PER_EM / (font.info.unitsPerEm or UNITS_PER_EM)
        glyphs = {" ": Glyph(EMPTY, 250)}
        for char, name in _names(font).items():
            cubic = Qu2CuPen(pen := OutlinePen(), max_err=0.5, all_cubic=True)
            font[name].draw(DecomposingFilterPen(cubic, font, reverseFlipped=True))
            glyphs[char] = Glyph(
                pen.outline().transformed((scale, scale)), font[name].width * scale
            )
    about = Metadata("UFO", Heights(), "sc", [])
    return build.assemble(build.encode(glyphs, "otf"), Kerning({}, {}), about, "otf")


def _add_kerning(font: Any, additions: Additions, names: dict[str, str], em: int) -> None:
    groups = glyphsToGroups(font.groups)

    def existing(a: str, b: str) -> float:
        return float(
            lookupKerningValue((names[a], names[b]), font.kerning, font.groups, 0, *groups)
        )

    classes, pairs = additions.kerning(existing, em)

    def sides(key: str, side: int) -> list[str]:
        """A group for new glyphs; an old glyph may be in one already, so it stands alone."""
        members = [names[char] for char in classes[key]]
        if key not in additions.glyphs:
            return members
        font.groups[group := f"public.kern{side}.added.{names[key]}"] = members
        return [group]

    for (a, b), value in pairs.items():
        font.kerning.update({(x, y): value for x in sides(a, 1) for y in sides(b, 2)})


def extend(data: bytes, additions: Additions) -> bytes:
    with _opened(data) as font, tempfile.TemporaryDirectory() as folder:
        info, names = font.info, _names(font)
        em = round(info.unitsPerEm or UNITS_PER_EM)
        glyphs = additions.named(names, font.keys(), em)
        for name, new in glyphs.items():
            glyph = font.newGlyph(name)
            glyph.width = new.glyph.advance
            if new.char in names:  # a placeholder without ink
                font[names[new.char]].unicodes.remove(ord(new.char))
            if new.char:
                glyph.unicodes, names[new.char] = [ord(new.char)], name
            for base, x, y in new.components:
                glyph.getPen().addComponent(base, (1, 0, 0, 1, x, y))
            if not new.components:
                new.glyph.outline.draw(glyph.getPen())
        if font.glyphOrder:
            font.glyphOrder = [*font.glyphOrder, *glyphs]
        _add_kerning(font, additions, names, em)
        if declared := list(
            re.finditer(r"(?m)^[ \t]*languagesystem\s+(\w+)[^;]*;", font.features.text)
        ):
            tags = sorted(script_tags(additions.glyphs) - {found[1] for found in declared})
            text, end = font.features.text, declared[-1].end()
            font.features.text = (
                text[:end] + "".join(f"\nlanguagesystem {t} dflt;" for t in tags) + text[end:]
            )
        if info.openTypeOS2CodePageRanges is not None:
            bits = {*info.openTypeOS2CodePageRanges, *code_page_bits(names, additions.region)}
            info.openTypeOS2CodePageRanges = sorted(bits)
        field = "note" if info.openTypeNameDescription else "openTypeNameDescription"
        setattr(info, field, "\n".join(filter(None, [getattr(info, field), additions.notice])))
        font.save(path := Path(folder, "font.ufoz"), structure="zip", validate=False)
        return path.read_bytes()
