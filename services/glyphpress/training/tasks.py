"""The tasks that a glyph model is scored on: which characters it is given, and which it draws."""

import string
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.scripts import SCRIPTS, is_square, script_of
from glyphpress.specs.charsets import charset
from glyphpress.training.corpus import Face

USUAL = (*SCRIPTS, "hangul-96", "han-96", "latin-to-hangul", "latin-to-han", "latin-to-cyrillic")


@dataclass(frozen=True)
class Task:
    script: str  # of what is scored
    references: str
    scored: str
    eight: str  # the references that the nearest font is found by

    def faces(self, faces: Iterable[Face]) -> list[Face]:
        """Those that have its characters. An East Asian font's alphabets are an afterthought."""
        alphabetic = not any(map(is_square, self.references + self.scored))
        return [
            face
            for face in faces
            if face.has(self.references + self.scored + self.eight)
            and not (alphabetic and sum(map(is_square, face.characters())) >= 100)
        ]


@cache
def _listed(folder: Path, script: str) -> str:
    """The folder's own list of 400 characters, or common ones."""
    if (path := folder / f"eval_{script}.txt").exists():
        return "".join(path.read_text("utf-8-sig").split())
    everyday = charset("gb2312" if script == "han" else "hangul-2350")
    common = [char for char in everyday if script_of(char) == script and char.isalpha()]
    if script == "han":
        common = [c for c in common if all(c.encode(e, "ignore") for e in ("big5", "shift_jis"))]
    return "".join(common[-1 :: -(len(common) // 400)][:400][::-1])


def _others(chars: str, given: str) -> str:
    return "".join(char for char in chars if char not in given)


def _characters(folder: Path, script: str) -> tuple[str, str]:
    """A script's eight references, and the characters that are scored."""
    if script in ("hangul", "han"):
        return _listed(folder, script)[::50], _listed(folder, script)[1::4]
    greek = "".join(map(chr, [*range(0x391, 0x3AA), *range(0x3B1, 0x3CA)]))
    kana = "".join(map(chr, [*range(0x3042, 0x3090, 2), *range(0x30A2, 0x30F0, 2)]))
    return {
        "latin": ("HOAgenas", string.ascii_letters + string.digits),
        "cyrillic": ("НОЖдеиая", "".join(map(chr, range(0x410, 0x450)))),
        "greek": ("ΗΟΔαεησμ", _others(greek, "\u03a2")),
        "kana": (kana[::10], kana),
    }[script]


def pair_task(folder: Path, origin: str, target: str) -> Task:
    given = _characters(folder, origin)[0]
    return Task(target, given, _others(_characters(folder, target)[1], given), given)


def task(folder: Path, name: str) -> Task:
    """By name: `greek`, `latin-to-han`, or `hangul-96` for so many references."""
    match name.split("-"):
        case [script] if script in SCRIPTS:
            return pair_task(folder, script, script)
        case [origin, "to", target] if origin in SCRIPTS and target in SCRIPTS:
            return pair_task(folder, origin, target)
        case ["hangul" | "han" as script, count] if count.isdecimal() and 0 < int(count) <= 300:
            usual, listed = pair_task(folder, script, script), _listed(folder, script)
            pool = usual.eight if int(count) < 8 else listed[::4] + listed[2::4] + listed[3::4]
            return replace(usual, references=pool[: int(count)])
    raise InvalidInputError(
        "--task",
        f"there is no task {name}; give a script ({', '.join(SCRIPTS)}), a pair such as "
        "latin-to-han, or hangul-N or han-N for up to 300 references",
    )
