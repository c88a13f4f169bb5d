"""Which characters a request is about."""

from collections import Counter
from collections.abc import Collection, Sequence

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.scripts import script_of
from glyphpress.specs import charsets, limits
from glyphpress.v1.glyph_service_pb2 import Repertoire

_SETS = {
    "latin": "latin",
    "greek": "greek",
    "cyrillic": "cyrillic",
    "kana": "kana",
    "hangul": "hangul-2350",
}
REGION_OF = {
    "gb2312": "sc",
    "jis": "jp",
    "big5": "tc",
    "kana": "jp",
    "hangul": "kr",
    "hangul-2350": "kr",
}


def distinct(field: str, text: str, limit: int) -> str:
    if len(text) > limits.MAX_TEXT:
        raise InvalidInputError(
            field, f"{len(text):,} characters; the limit is {limits.MAX_TEXT:,}"
        )
    chars = charsets.characters(text)
    if text and not chars:
        raise InvalidInputError(field, "it holds only line breaks or invisible marks")
    if len(chars) > limit:
        raise InvalidInputError(
            field, f"{len(chars):,} distinct characters; the limit is {limit:,}"
        )
    return chars


def check_names(field: str, names: Sequence[str]) -> None:
    for name in names:
        if name not in charsets.NAMES:
            cause = f"unknown character set {name[:40]!r}; choose from {', '.join(charsets.NAMES)}"
            raise InvalidInputError(field, cause)


def expand(repertoire: Repertoire) -> str:
    """Its characters; none if it leaves them to the references."""
    chars = distinct("repertoire.characters", repertoire.characters, limits.MAX_FONT_GLYPHS)
    check_names("repertoire.charsets", repertoire.charsets)
    chars += "".join(map(charsets.charset, dict.fromkeys(repertoire.charsets)))
    chars = "".join(dict.fromkeys(chars))
    if len(chars) > limits.MAX_FONT_GLYPHS:
        cause = f"{len(chars):,} distinct characters; the limit is {limits.MAX_FONT_GLYPHS:,}"
        raise InvalidInputError("repertoire", cause)
    return chars


def following(chars: Collection[str]) -> list[str]:
    """The character sets for the scripts of some references. A stray π or µ makes no script."""
    letters = Counter(script_of(char) for char in chars if char.isalpha())
    scripts = [
        script for script, count in letters.items() if count >= min(20, letters.total() / 10)
    ]
    names = [_SETS[script] for script in scripts if script in _SETS]
    if "han" in scripts:
        han = {char for char in chars if script_of(char) == "han"}
        order = ("jis", "gb2312", "big5") if "kana" in scripts else ("gb2312", "jis", "big5")
        names.append(max(order, key=lambda name: len(han.intersection(charsets.charset(name)))))
    return names or ["ascii"]


def region(names: Sequence[str], otherwise: str) -> str:
    """Whose forms of Han characters and punctuation these sets call for."""
    return next((region for name, region in REGION_OF.items() if name in names), otherwise)
