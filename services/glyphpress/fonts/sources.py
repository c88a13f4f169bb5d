"""Source fonts: the skeletons that glyphs are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import uharfbuzz as hb

from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import Glyph
from glyphpress.fonts.scripts import is_square

_CJK = "noto_cjk_sans_otc", "NotoSansCJK-Regular.ttc"
_SANS = "fontpkg_noto_sans", "files/NotoSans[wdth,wght].ttf"
_SANS_ITALIC = "fontpkg_noto_sans", "files/NotoSans-Italic[wdth,wght].ttf"
_SERIF = "fontpkg_noto_serif", "files/NotoSerif[wdth,wght].ttf"
_SERIF_ITALIC = "fontpkg_noto_serif", "files/NotoSerif-Italic[wdth,wght].ttf"
ITALIC_SLANT = 0.2126

_LICENCE = (
    "The glyphs derived from Noto fonts are licensed, as those are, under the SIL Open Font "
    "License, Version 1.1, which is available with a FAQ at https://openfontlicense.org"
)


@dataclass(frozen=True)
class Source:
    """One way of writing each character."""

    file: tuple[str, str]
    weight: int | None = None
    face: int = 0
    shear: float = 0.0
    small_caps: bool = False

    @property
    def font(self) -> FontFile:
        return _open(self.file, self.face, self.weight)

    @property
    def notice(self) -> tuple[str, str]:
        """Its name and copyright, and its licence."""
        return f"{self.font.name(1)}, {self.font.name(0)}", _LICENCE

    @property
    def slant(self) -> float:
        return self.shear + ITALIC_SLANT * (self.file in (_SANS_ITALIC, _SERIF_ITALIC))

    def glyph(self, char: str) -> Glyph | None:
        size = 1.0
        if self.small_caps:
            if not char.islower() or len(char.upper()) != 1:
                return None
            char, size = char.upper(), 0.88
        glyph = self.font.glyph(char)
        if glyph is None or (size == 1 and not self.shear):
            return glyph
        outline = glyph.outline.transformed((size, size), (-270 * self.shear, 0), self.shear)
        return Glyph(outline, (glyph.advance or 0) * size)


@cache
def _open(file: tuple[str, str], face: int, weight: int | None) -> FontFile:
    blob = hb.Blob.from_file_path(str(files(file[0]) / file[1]))
    return FontFile(hb.Face(blob, face), {"wght": weight} if weight else None)


# Trained weights refer to these by position: append, never reorder.
_WEIGHTS = (400, 200, 800)
ALPHABETIC = (
    *(Source(file, w) for file in (_SANS, _SERIF, _SANS_ITALIC, _SERIF_ITALIC) for w in _WEIGHTS),
    *(Source(_SANS_ITALIC, w, shear=-ITALIC_SLANT) for w in _WEIGHTS),  # upright, one-storey a
    Source(_CJK, face=1),  # a bare I and a two-storey g; also the symbols that the others lack
    *(Source(file, w, small_caps=True) for file in (_SANS, _SERIF) for w in (400, 800)),
)
REGIONS = ("sc", "jp", "tc", "kr")
SQUARE = tuple(Source(_CJK, face=face) for face in (2, 0, 3, 1))
PLAIN = SQUARE[REGIONS.index("kr")]


def sources_for(char: str) -> Sequence[Source]:
    return SQUARE if is_square(char) else ALPHABETIC


def offers(char: str, index: int) -> bool:
    """Whether the character may be drawn from this one of its sources."""
    source = sources_for(char)[index]
    if source == PLAIN and not is_square(char) and not char.isascii() and offers(char, 0):
        return False  # its Greek, Cyrillic and quotes are full-width
    if source.small_caps:
        return char.islower() and len(char.upper()) == 1 and bool(source.font.advance(char.upper()))
    return bool(source.font.advance(char))


def skeletons(char: str) -> list[Glyph | None]:
    """The character in each of its sources, or None where a source does not offer it."""
    return [s.glyph(char) if offers(char, i) else None for i, s in enumerate(sources_for(char))]
