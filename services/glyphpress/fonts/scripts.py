"""Which writing system a character belongs to, as far as drawing it is concerned."""

import unicodedata
from functools import cache

_RANGES = (
    ("greek", 0x0370, 0x03FF),
    ("cyrillic", 0x0400, 0x052F),
    ("hangul", 0x1100, 0x11FF),
    ("greek", 0x1F00, 0x1FFF),
    ("han", 0x2E80, 0x2FDF),
    ("kana", 0x3040, 0x30FF),
    ("hangul", 0x3130, 0x318F),
    ("han", 0x3400, 0x9FFF),
    ("hangul", 0xAC00, 0xD7A3),
    ("han", 0xF900, 0xFAFF),
    ("han", 0x20000, 0x3FFFF),
)
REGIONS = ("sc", "jp", "tc", "kr")  # each has its own forms of Han
SCRIPTS = ("hangul", "han", "latin", "cyrillic", "greek", "kana")
SQUARE_SCRIPTS = ("hangul", "han", "kana", "wide")


def script_of(char: str) -> str:
    """`wide` is East Asian punctuation; `latin` takes digits and all that is not named here."""
    code = ord(char)
    for name, first, last in _RANGES:
        if first <= code <= last:
            return name
    return "wide" if unicodedata.east_asian_width(char) in "WF" else "latin"


@cache
def is_square(char: str) -> bool:
    """Whether the character fills an em square rather than standing on the baseline."""
    return script_of(char) in SQUARE_SCRIPTS
