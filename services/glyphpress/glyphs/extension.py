"""The two ends of extending a font: finding what it lacks, and adding it. Both run in workers."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from glyphpress.errors import GlyphpressError, InvalidInputError
from glyphpress.fonts import build
from glyphpress.fonts.extend import binary, ufo
from glyphpress.fonts.extend.additions import Additions
from glyphpress.fonts.fontfile import FontError, FontFile
from glyphpress.fonts.scripts import is_square
from glyphpress.glyphs.plan import Drawn, Plan
from glyphpress.glyphs.references import blamed, is_visible
from glyphpress.v1.glyph_service_pb2 import Reference


class Host(NamedTuple):
    data: bytes  # what will be extended
    reference: Reference  # the same, as a font to read the style from
    letters: str  # its alphabetic characters
    lacking: str
    kind: build.Format  # of the result


@contextmanager
def _parsing(file: Reference) -> Iterator[None]:
    with blamed("font", file):
        try:
            yield
        except (FontError, GlyphpressError, MemoryError):
            raise
        except Exception as error:  # fontTools raises whatever its parsing trips over
            raise FontError(
                "the font is damaged, or has a table that cannot be rewritten"
            ) from error


def open_host(file: Reference, wanted: str, kind: build.Format | None) -> Host:
    """With no `kind`, the result is of the font's own."""
    kinds: list[build.Format]
    with _parsing(file):
        if file.data.startswith(ufo.SIGNATURE):
            data, readable, kinds = file.data, ufo.as_font(file.data), ["ufo"]
        else:
            data = readable = binary.plain(file.data, file.face_index, file.axes)
            kinds = ["otf" if data.startswith(b"OTTO") else "ttf", "woff2"]
        font = FontFile.parse(readable)
    if (kind := kind or kinds[0]) not in kinds:
        names = " or ".join(map(str.upper, kinds))
        raise InvalidInputError("format", f"this font keeps its outlines and hints only as {names}")
    mapped = set(font.characters())
    lacking = (c for c in wanted if c not in mapped or (is_visible(c) and not font.glyph(c)))
    letters = (c for c in sorted(mapped) if not is_square(c) and unicodedata.category(c)[0] in "LP")
    reference = Reference(name=file.name, data=readable)
    return Host(data, reference, "".join(letters), "".join(lacking), kind)


def notice(plan: Plan) -> str:
    fonts = "; ".join(name.rstrip(".") for name, _ in plan.source_notices) or "this font alone"
    licences = " ".join(dict.fromkeys(licence for _, licence in plan.source_notices))
    origin = f"Glyphs were added with Glyphpress. They derive from {fonts}."
    return f"{origin} {licences}".strip()


def graft(host: Host, plan: Plan, made: Mapping[str, Drawn], region: str) -> bytes:
    with _parsing(host.reference):
        font = FontFile.parse(host.reference.data)
        kerned = (
            ""
            if plan.pitch
            else (char for char in host.letters if char < "\u0530" or "–" <= char <= "…")
        )
        additions = Additions(
            {char: one.glyph for char, one in made.items()},
            {char: one.parts for char, one in made.items()},
            font.glyphs(kerned),
            plan.size,
            plan.slant,
            region,
            notice(plan),
        )
        if host.kind == "ufo":
            return ufo.extend(host.data, additions)
        return binary.extend(host.data, additions, web=host.kind == "woff2")
