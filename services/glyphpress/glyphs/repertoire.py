"""Which characters a request is about."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.scripts import REGIONS, script_of
from glyphpress.specs import charsets, limits
from glyphpress.v1.glyph_service_pb2 import Repertoire
from glyphpress.v1.style_pb2 import Style

_SETS = {
    "latin": "latin",
    "greek": "greek",
    "cyrillic": "cyrillic",
    "kana": "kana",
    "hangul": "hangul-2350",
}
_HAN_SETS = ("gb2312", "jis", "big5")
_ENCODINGS = {"sc": "gb2312", "jp": "shift_jis", "tc": "big5", "kr": "euc_kr"}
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


@cache
def _han(name: str) -> frozenset[str]:
    return frozenset(char for char in charsets.charset(name) if script_of(char) == "han")


def spans_regions(chars: Collection[str]) -> bool:
    """Whether these are nearly all the Han characters of two regions or more."""
    return sum(len(own.intersection(chars)) > 0.95 * len(own) for own in map(_han, _HAN_SETS)) > 1


def following(chars: Collection[str], region: str = "") -> list[str]:
    """The character sets for the scripts of some references. A stray π or µ makes no script.

    Where their Han characters suit several sets, the `region` of their forms decides.
    """
    letters = Counter(script_of(char) for char in chars if char.isalpha())
    scripts = [
        script for script, count in letters.items() if count >= min(20, letters.total() / 10)
    ]
    names = [_SETS[script] for script in scripts if script in _SETS]
    if "han" in scripts:
        han = {char for char in chars if script_of(char) == "han"}
        order = ("jis", "gb2312", "big5") if "kana" in scripts else _HAN_SETS

        def suits(name: str) -> float:
            own = _han(name)
            return len(han & own) / min(len(han), len(own)) + 0.01 * (REGION_OF[name] == region)

        names.append(max(order, key=suits))
    return names or ["ascii"]


def usage(chars: Iterable[str]) -> list[float]:
    """For each region, the share of these Han characters that it has in common use."""
    han = [char for char in chars if script_of(char) == "han"]
    return [
        sum(bool(char.encode(encoding, "ignore")) for char in han) / max(len(han), 1)
        for encoding in map(_ENCODINGS.__getitem__, REGIONS)
    ]


def region(names: Sequence[str], chars: str, style: Style) -> str:
    """Whose forms of Han characters and punctuation to draw.

    The sets decide; else Han references; else the characters themselves, as far as they tell.
    """
    if named := next((region for name, region in REGION_OF.items() if name in names), None):
        return named
    if any(script_of(study.character) == "han" for study in style.studies):
        return style.region
    usual = "jp" if any(script_of(char) == "kana" for char in chars) else style.region
    shares = dict(zip(REGIONS, usage(chars), strict=True))
    return max(REGIONS, key=lambda region: (shares[region], region == usual))
