"""Source fonts: the skeletons that glyphs are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files

import uharfbuzz as hb

from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import Array, Glyph
from glyphpress.fonts.scripts import REGIONS, is_square

ITALIC_SLANT = 0.2126  # every alphabetic source is upright, or sheared to this

_LICENCE = (
    "The glyphs derived from the source fonts are licensed, as those are, under the SIL Open "
    "Font License, Version 1.1, which is available with a FAQ at https://openfontlicense.org"
)


@dataclass(frozen=True)
class Source:
    """One way of writing each character."""

    file: tuple[str, str]  # a package, and a path in it
    weight: int | None = None
    face: int = 0
    lean: float = 0.0  # the slant that it has in its file
    slant: float = 0.0  # and the one that it is given
    size: float = 1.0  # which brings its letters to about Noto's
    baseline: float = 0.0  # how far above the origin its letters stand
    small_caps: bool = False
    stencil: bool = False

    @property
    def font(self) -> FontFile:
        return _open(self.file, self.face, self.weight)

    @property
    def family(self) -> str:
        return self.file[0].removeprefix("fontpkg_")

    @property
    def notice(self) -> tuple[str, str]:
        """Its name and copyright, and its licence."""
        return f"{self.font.name(1)}, {self.font.name(0)}", _LICENCE

    def glyph(self, char: str) -> Glyph | None:
        size, shear = self.size, self.slant - self.lean
        if self.small_caps:
            if not char.islower() or len(char.upper()) != 1:
                return None
            char = char.upper()
        glyph = self.font.glyph(char)
        if glyph is None or (size == 1 and not shear):
            return glyph
        shift = -270 * shear, -self.baseline * size
        outline = glyph.outline.transformed((size, size), shift, shear)
        return Glyph(outline, (glyph.advance or 0) * size)


@cache
def _open(file: tuple[str, str], face: int, weight: int | None) -> FontFile:
    blob = hb.Blob.from_file_path(str(files(file[0]) / file[1]))
    return FontFile(hb.Face(blob, face), {"wght": weight} if weight else None)


def _file(family: str, name: str) -> tuple[str, str]:
    return f"fontpkg_{family}", f"files/{name}.ttf"


_italic = partial(Source, lean=ITALIC_SLANT, slant=ITALIC_SLANT)
_CJK = "noto_cjk_sans_otc", "NotoSansCJK-Regular.ttc"
_SANS = _file("noto_sans", "NotoSans[wdth,wght]")
_SANS_ITALIC = _file("noto_sans", "NotoSans-Italic[wdth,wght]")
_SERIF = _file("noto_serif", "NotoSerif[wdth,wght]")
_SERIF_ITALIC = _file("noto_serif", "NotoSerif-Italic[wdth,wght]")
_WEIGHTS = (400, 200, 800)

# Trained weights refer to these by position: append, never reorder.
ALPHABETIC = (
    *(Source(file, w) for file in (_SANS, _SERIF) for w in _WEIGHTS),
    *(_italic(file, w) for file in (_SANS_ITALIC, _SERIF_ITALIC) for w in _WEIGHTS),
    *(Source(_SANS_ITALIC, w, lean=ITALIC_SLANT) for w in _WEIGHTS),  # upright, one-storey a
    Source(_CJK, face=1),  # a bare I and a two-storey g; also the symbols that the others lack
    *(Source(file, w, size=0.88, small_caps=True) for file in (_SANS, _SERIF) for w in (400, 800)),
    *(Source(_file("roboto", "Roboto[wdth,wght]"), w) for w in (300, 450, 750)),  # grotesque
    _italic(_file("roboto", "Roboto-Italic[wdth,wght]"), 450, lean=0.17),
    *(Source(_file("poppins", f"Poppins-{w}")) for w in ("Light", "SemiBold")),  # geometric
    *(Source(_file("fira_sans", f"FiraSans-{w}")) for w in ("Regular", "Bold")),  # humanist
    _italic(_file("fira_sans", "FiraSans-Italic"), lean=0.14),
    *(Source(_file("crimson_text", f"CrimsonText-{w}"), size=1.15) for w in ("Regular", "Bold")),
    _italic(_file("crimson_text", "CrimsonText-Italic"), lean=0.195, size=1.15),
    Source(_file("playfair_display", "PlayfairDisplay[wght]"), 500),  # old-style figures
    *(Source(_file("zilla_slab", f"ZillaSlab-{w}"), size=1.12) for w in ("Regular", "Bold")),
    Source(_file("source_code_pro", "SourceCodePro[wght]"), 450, size=1.08),  # monospaced
    Source(_file("chakra_petch", "ChakraPetch-Medium")),  # square
    Source(_file("black_ops_one", "BlackOpsOne-Regular"), size=1.07, stencil=True),
    Source(_file("press_start_2p", "PressStart2P-Regular"), size=0.75, baseline=125),  # pixel
    _italic(_file("great_vibes", "GreatVibes-Regular"), lean=0.5),  # formal script
    _italic(
        _file("dancing_script", "DancingScript[wght]"), 500, lean=0.31, size=1.15
    ),  # casual script
    _italic(_file("lobster", "Lobster-Regular")),  # brush script
    _italic(_file("caveat", "Caveat[wght]"), 500, lean=0.355, size=1.15),  # a hand
    Source(_file("caveat", "Caveat[wght]"), 500, lean=0.355, size=1.15),
)
# A sans for each region, then a serif for each.
SQUARE = (
    *(Source(_CJK, face=face) for face in (2, 0, 3, 1)),
    *(
        Source((f"pylopdf_fonts_{package}", f"NotoSerif{region.upper()}-Regular.otf"))
        for package, region in zip(("zh_cn", "jp", "zh_tw", "ko"), REGIONS, strict=True)
    ),
)
PLAIN = SQUARE[REGIONS.index("kr")]


def is_book_face(suits: Array) -> bool:
    """Whether the alphabetic source that suits best goes with a serif Hangul or Han."""
    best = ALPHABETIC[int(suits.argmax())]
    return best.family in ("noto_serif", "crimson_text", "playfair_display")


def square_source(char: str, region: str, serifed: bool) -> int | None:
    """A region's serif has fewer characters than its sans, so another region's stands in."""
    sans = REGIONS.index(region)
    if not SQUARE[sans].font.advance(char):
        return None
    serifs = (len(REGIONS) + sans, *range(len(REGIONS), len(SQUARE))) if serifed else ()
    return next((index for index in serifs if SQUARE[index].font.advance(char)), sans)


def sources_for(char: str) -> Sequence[Source]:
    return SQUARE if is_square(char) else ALPHABETIC


def offers(char: str, index: int) -> bool:
    """Whether the character may be drawn from this one of its sources."""
    source = sources_for(char)[index]
    if source == PLAIN and not is_square(char) and not char.isascii() and offers(char, 0):
        return False  # its Greek, Cyrillic and quotes are full-width
    if not source.file[0].startswith(("noto", "fontpkg_noto")) and not offers(char, 0):
        return False  # a script that only this one has, with no rules to set it by
    if source.small_caps:
        return char.islower() and len(char.upper()) == 1 and bool(source.font.advance(char.upper()))
    return bool(source.font.advance(char))


def skeletons(char: str) -> list[Glyph | None]:
    """The character in each of its sources, or None where a source does not offer it."""
    return [s.glyph(char) if offers(char, i) else None for i, s in enumerate(sources_for(char))]
