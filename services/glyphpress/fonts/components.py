"""The parts that characters are made of, and which references show a character's parts."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.fonts.scripts import script_of
from glyphpress.specs.glyphs import PICKS

_LEVEL_VOWELS = "\u1169\u116d\u116e\u1172\u1173"
_MIXED_VOWELS = "\u116a\u116b\u116c\u116f\u1170\u1171\u1174"


@cache
def _han() -> dict[str, str]:
    table = (files("glyphpress.fonts") / "data/han_components.txt").read_text("utf-8")
    return {line[0]: line[1:] for line in table.split("\n") if line}


def components(char: str) -> str:
    """One character for each distinct part: Han by IDS, all others by NFD."""
    parts = _han().get(char) if script_of(char) == "han" else None
    return parts or "".join(dict.fromkeys(unicodedata.normalize("NFD", char)))


def _traits(char: str) -> dict[str, float]:
    """What a reference may share with this character, and how much each is worth."""
    parts = components(char)
    traits = dict.fromkeys(parts, 1.0) | {script_of(char): 1.0}
    if "가" <= char <= "힣":
        vowel = "level" if parts[1] in _LEVEL_VOWELS else "mixed" * (parts[1] in _MIXED_VOWELS)
        traits |= {f"vowel {vowel}": 0.4, f"layout {vowel} {len(parts)}": 0.5}
    return traits


def _sketches(pictures: Array) -> Array:
    count, side = len(pictures), pictures.shape[-1] // 16
    small = pictures[:, ::2, ::2].reshape(count, 16, side // 2, 16, -1).sum((2, 4), np.float32)
    flat = small.reshape(count, -1)
    return np.asarray(flat / np.linalg.norm(flat, axis=1, keepdims=True).clip(1e-6))


class Picker:
    """Chooses the references for each glyph to look at, given their characters and skeletons."""

    def __init__(self, chars: Sequence[str], skeletons: Array) -> None:
        traits = dict.fromkeys(trait for char in chars for trait in _traits(char))
        self._columns = {trait: index for index, trait in enumerate(traits)}
        self._shows = (self._table(chars) > 0).astype(np.float32)
        self._sketches = _sketches(skeletons)

    def _table(self, chars: Sequence[str]) -> Array:
        table = np.zeros((len(chars), len(self._columns)), np.float32)
        for row, char in enumerate(chars):
            for trait, worth in _traits(char).items():
                if trait in self._columns:
                    table[row, self._columns[trait]] = worth
        return table

    def pick(self, chars: Sequence[str], skeletons: Array, allowed: Array | None = None) -> Array:
        """[len(chars), PICKS], best first. Each pick favours parts that earlier ones lack."""
        wanted = self._table(chars)
        base = _sketches(skeletons) @ self._sketches.T
        if allowed is not None:
            base[~allowed] = -np.inf
        picks = np.empty((len(chars), PICKS), np.int64)
        for turn in range(PICKS):
            picks[:, turn] = pick = (base + wanted @ self._shows.T).argmax(1)
            wanted *= 1 - 0.7 * self._shows[pick]
            base[np.arange(len(chars)), pick] -= 100  # repeat one only when all are taken
        return picks
