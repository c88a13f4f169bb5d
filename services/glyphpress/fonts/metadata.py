"""What a font says about itself, derived once for every format."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from fontTools.agl import UV2AGL

from glyphpress.fonts.heights import Heights
from glyphpress.fonts.scripts import script_of
from glyphpress.specs.charsets import charset

_CODE_PAGES = {0: "é", 1: "ł", 2: "Ж", 3: "Ω", 4: "ğ", 7: "ų", 8: "ơ"}
_REGION_BITS = {"jp": 17, "sc": 18, "kr": 19, "tc": 20}


@dataclass(frozen=True)
class Metadata:
    family: str
    heights: Heights
    region: str  # of its Han characters
    notices: Sequence[tuple[str, str]]  # copyright and licence

    @property
    def postscript_name(self) -> str:
        plain = re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", self.family))
        if not self.family.isascii() or not plain:  # two such names must not collide
            plain = (plain or "Font") + hashlib.sha256(self.family.encode()).hexdigest()[:8]
        return f"{plain[:54]}-Regular"

    @property
    def copyright(self) -> str:
        lines = " ".join(dict.fromkeys(line for line, _ in self.notices if line))
        return f"Made with Glyphpress. Derived from: {lines}" if lines else "Made with Glyphpress."

    @property
    def licence(self) -> str:
        return "\n\n".join(dict.fromkeys(text for _, text in self.notices if text))


def code_page_bits(chars: Collection[str], region: str) -> list[int]:
    """Set by hand: fontTools gives the common Hangul syllables and most Han no bit."""
    bits = {bit for bit, char in _CODE_PAGES.items() if char in chars}
    scripts = Counter(map(script_of, chars))
    bits |= {19} if scripts["hangul"] else set()
    bits |= {21} if scripts["hangul"] >= 11172 else set()
    bits |= {17} if scripts["kana"] else set()
    if scripts["han"]:
        sets = {18: "gb2312", 20: "big5", 17: "jis"}
        bits |= {bit for bit, name in sets.items() if all(c in chars for c in charset(name))}
        bits.add(_REGION_BITS[region])
    return sorted(bits | {0} if "a" in chars or not bits else bits)


def glyph_name(char: str) -> str:
    code = ord(char)
    return str(UV2AGL.get(code) or (f"uni{code:04X}" if code <= 0xFFFF else f"u{code:X}"))


def line_metrics(top: float, bottom: float, heights: Heights) -> tuple[int, int]:
    """The ascent and descent of a line. Rare tall accents may reach past them."""
    size = heights.cap / Heights().cap
    return round(min(max(top, 880 * size), 1100 * size)), round(
        max(min(bottom, -240 * size), -420 * size)
    )


def is_monospaced(advances: Mapping[str, int]) -> bool:
    widths = Counter(advance for char, advance in advances.items() if char.isascii())
    return widths.total() > 26 and max(widths.values()) > 0.8 * widths.total()
