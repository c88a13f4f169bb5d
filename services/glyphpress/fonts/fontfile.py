"""Reading glyphs from TTF, OTF, TTC, WOFF and WOFF2 files, variable or not."""

import io
import struct
from collections.abc import Iterable, Mapping

import uharfbuzz as hb

from glyphpress.fonts.outline import UNITS_PER_EM, Glyph, OutlinePen
from glyphpress.specs.limits import MAX_UNPACKED_BYTES

SIGNATURES = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf", b"wOFF", b"wOF2")


class FontError(ValueError):
    """Why a file cannot be read as a font."""


def unpack(data: bytes) -> bytes:
    """The plain font inside a web font; any other file as it is."""
    if not data.startswith(b"wOF"):
        return data
    from fontTools.ttLib.sfnt import SFNTReader, SFNTWriter

    if len(data) < 20 or struct.unpack_from(">I", data, 8)[0] > len(data):
        raise FontError("the font file is truncated")
    if (size := struct.unpack_from(">I", data, 16)[0]) > MAX_UNPACKED_BYTES:
        raise FontError(f"the font unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}")
    plain = io.BytesIO()
    try:
        reader = SFNTReader(io.BytesIO(data))
        writer = SFNTWriter(plain, len(reader.tables), reader.sfntVersion)
        for tag in sorted(reader.tables):
            writer[tag] = reader[tag]
        writer.close()
    except Exception as error:  # fontTools raises whatever its parsing trips over
        raise FontError("the font file is damaged") from error
    return plain.getvalue()


def _check_whole(data: bytes, index: int) -> None:
    """HarfBuzz reads a cut-off table as an empty one, so look at the table directory first."""
    try:
        faces = struct.unpack_from(">I", data, 8)[0] if data[:4] == b"ttcf" else 1
        if index >= faces:
            raise FontError(f"there is no face {index}: the file holds {faces}")
        start = struct.unpack_from(">I", data, 12 + 4 * index)[0] if data[:4] == b"ttcf" else 0
        tables = range(struct.unpack_from(">H", data, start + 4)[0])
        ends = [sum(struct.unpack_from(">II", data, start + 20 + 16 * i)) for i in tables]
    except struct.error as error:
        raise FontError("the font file is truncated") from error
    if max(ends, default=0) > len(data):
        raise FontError("the font file is truncated")


class FontFile:
    """One face of a font at one point of its variation space, the default unless given."""

    def __init__(self, face: hb.Face, axes: Mapping[str, float] | None = None) -> None:
        self.face = face
        self._font = hb.Font(face)
        self._scale = UNITS_PER_EM / face.upem
        self.axes = {axis.tag: (axis.min_value, axis.max_value) for axis in face.axis_infos}
        for tag, value in (axes or {}).items():
            if tag not in self.axes:
                raise FontError(f"the font has no axis {tag[:8]!r}; it has {sorted(self.axes)}")
            if not (low := self.axes[tag][0]) <= value <= (high := self.axes[tag][1]):
                raise FontError(f"axis {tag} runs from {low:g} to {high:g}, not to {value:g}")
        self._font.set_variations(dict(axes or {}))

    @classmethod
    def parse(
        cls, data: bytes, index: int = 0, axes: Mapping[str, float] | None = None
    ) -> "FontFile":
        if not data.startswith(SIGNATURES):
            raise FontError("not a TTF, OTF, TTC, WOFF or WOFF2 font")
        _check_whole(data := unpack(data), index)
        try:
            return cls(hb.Face(data, index), axes)
        except UnicodeDecodeError:
            raise FontError("the font's table of axes is damaged") from None

    def characters(self) -> list[str]:
        return [chr(code) for code in self.face.unicodes if code <= 0x10FFFF]

    def name(self, name_id: int) -> str:
        return str(self.face.get_name(name_id, "en") or "")

    def advance(self, char: str) -> float | None:
        index = self._font.get_nominal_glyph(ord(char))
        return self._font.get_glyph_h_advance(index) * self._scale if index else None

    def kerning(self, first: str, second: str) -> float:
        """In the font's own units."""
        buffer = hb.Buffer()
        buffer.add_str(first + second)
        buffer.guess_segment_properties()
        hb.shape(self._font, buffer, {"liga": False, "clig": False, "calt": False})
        placed = zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
        return float(
            sum(at.x_advance - self._font.get_glyph_h_advance(g.codepoint) for g, at in placed)
        )

    def glyph(self, char: str) -> Glyph | None:
        """The character's glyph, unless the font lacks it or maps it to one without ink."""
        index = self._font.get_nominal_glyph(ord(char))
        if not index:
            return None
        pen = OutlinePen()
        self._font.draw_glyph_with_pen(index, pen)
        outline = pen.outline()
        if not len(outline) or not (outline.points != outline.points[0]).any(0).all():
            return None
        return Glyph(outline.transformed((self._scale, self._scale)), self.advance(char))

    def glyphs(self, chars: Iterable[str]) -> dict[str, Glyph]:
        return {char: glyph for char in chars if (glyph := self.glyph(char))}
