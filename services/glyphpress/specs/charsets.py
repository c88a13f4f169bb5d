"""Named character sets: each holds what people type in its script."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby


def _span(first: int, last: int) -> str:
    assigned = (chr(code) for code in range(first, last + 1))
    return "".join(char for char in assigned if unicodedata.category(char) not in ("Cn", "Cf"))


def _rows(codec: str, leads: Iterable[int], trails: range = range(0xA1, 0xFF)) -> str:
    """The characters in some rows of a two-byte encoding."""
    cells = (bytes([lead, trail]).decode(codec, "ignore") for lead in leads for trail in trails)
    return "".join(cell for cell in cells if not cell.isascii())


_ASCII = _span(0x20, 0x7E)
_PUNCTUATION = "\u00a0‘’“”–—…·•«»°©®™×÷€"
_WIDE = "\u3000、。〈〉《》「」『』【】〔〕！（），：；？～"
_VIETNAMESE = "ÀÁÂÃÈÉÊÌÍÒÓÔÕÙÚÝĂĐĨŨƠƯ"

_SETS: dict[str, Callable[[], str]] = {
    "ascii": str,
    "latin": lambda: _span(0xA1, 0x17F).replace("ŉ", "") + "ȘșȚțẞ‚„‹›†‡‰−",
    "vietnamese": lambda: _VIETNAMESE + _VIETNAMESE.lower() + _span(0x1EA0, 0x1EF9) + "₫",
    "greek": lambda: _span(0x384, 0x3CE) + "\u037e",
    "cyrillic": lambda: _span(0x400, 0x45F) + "Ґґ№„₽₴",
    "kana": lambda: (
        _span(0x3041, 0x3096) + _span(0x309B, 0x309E) + _span(0x30A1, 0x30FE) + "々〜¥￥"
    ),
    "hangul-2350": lambda: _rows("euc_kr", range(0xB0, 0xC9)) + _span(0x3131, 0x3163) + "₩￦※",
    "hangul": lambda: _SETS["hangul-2350"]() + _span(0xAC00, 0xD7A3),
    "gb2312": lambda: _rows("gb2312", range(0xB0, 0xF8)) + "〇¥￥",
    "big5": lambda: (
        "".join(
            char for char in _rows("big5", range(0xA4, 0xFA), range(0x40, 0xFF)) if char >= "一"
        )
        + "〇．＄"
    ),
    "jis": lambda: _SETS["kana"]() + _rows("euc_jp", range(0xB0, 0xF5)) + "〆〇",
}
NAMES = tuple(_SETS)
_EAST_ASIAN = NAMES[NAMES.index("kana") :]


@cache
def charset(name: str) -> str:
    extras = _PUNCTUATION * (name != "ascii") + _WIDE * (name in _EAST_ASIAN)
    return "".join(sorted({*_ASCII, *extras, *_SETS[name]()}))


def compose(text: str) -> str:
    """The text in NFC, except that a character with a code point of its own keeps it (Ω, 豈)."""
    runs = groupby(text, lambda char: unicodedata.is_normalized("NFC", char))
    return "".join(
        unicodedata.normalize("NFC", "".join(run)) if plain else "".join(run) for plain, run in runs
    )


def characters(text: str) -> str:
    """The distinct characters of typed text, in order, without line breaks and invisible marks."""
    kept = (char for char in compose(text) if unicodedata.category(char) not in ("Cc", "Cf"))
    return "".join(dict.fromkeys(char for char in kept if not "\ufe00" <= char <= "\ufe0f"))


def label(char: str) -> str:
    """A character as it can be named in any message."""
    code = f"U+{ord(char):04X}"
    return f"{char} ({code})" if char.isprintable() else code
