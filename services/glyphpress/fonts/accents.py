"""Letters that are made of others: accented ones, and look-alikes in other scripts."""

import unicodedata
from collections.abc import Container, Sequence
from typing import NamedTuple

from glyphpress.fonts.outline import Box, Glyph, Outline
from glyphpress.fonts.trace import without_overlaps

# Latin first, then the Greek and Cyrillic letters of the same shape.
_ALIKE = (
    "A\u0391\u0410 B\u0392\u0412 C\u0421 E\u0395\u0415 H\u0397\u041d I\u0399\u0406 J\u0408 K\u039a "
    "M\u039c\u041c N\u039d O\u039f\u041e P\u03a1\u0420 S\u0405 T\u03a4\u0422 X\u03a7\u0425 Y\u03a5 "
    "Z\u0396 a\u0430 c\u0441 e\u0435 i\u0456 j\u0458 o\u03bf\u043e p\u0440 s\u0455 x\u0445 y\u0443 "
    "\u0393\u0413 \u03a0\u041f \u00d0\u0110 ;\u037e"
)
_GROUPS = {char: group for group in _ALIKE.split() for char in group}


def twin(char: str, given: Container[str] = ()) -> str:
    """The character whose glyph this one uses: itself, unless it has a look-alike."""
    group = _GROUPS.get(char, char)
    return next((other for other in char + group if other in given), group[0])


def base_of(char: str) -> str:
    return unicodedata.normalize("NFD", char)[0] if char.isalpha() else char


class Accent(NamedTuple):
    """The marks on one side of an accented skeleton, and how they sit on its base letter."""

    marks: Outline
    side: str  # above, below or beside
    body: Box  # of the base letter, upright like `place`
    place: Box


class Part(NamedTuple):
    """One of the shapes that a glyph is made of, and how far it is moved."""

    key: str  # a character, or a longer name for a shape that is none
    outline: Outline
    x: float = 0
    y: float = 0


def _side(mark: Box, body: Box) -> str:
    over = mark.centre[1] > body.top and abs(mark.centre[0] - body.centre[0]) < body.width / 4
    if over or mark.bottom > body.top - 10:
        return "above"
    return "below" if mark.top < body.centre[1] else "beside"


def split(accented: Outline, base: Outline, slant: float) -> list[Accent]:
    """What an accented skeleton adds to its base letter, if it holds that letter unchanged."""

    def same(a: Outline, b: Outline) -> bool:
        return abs(a.box.width - b.box.width) + abs(a.box.height - b.box.height) < 3

    rest, kept, lost = list(accented.contours()), [], []
    for contour in base.contours():
        found = [other for other in rest if same(contour, other)]
        if found and contour.box.bottom < base.body().box.top:
            rest.remove(match := min(found, key=lambda c: abs(c.box.top - contour.box.top)))
            kept.append(match)
        else:
            lost.append(contour)
    if not kept or any(contour.box.bottom < base.body().box.top for contour in lost):
        return []
    letter = Outline.join(kept).transformed(shear=-slant).box
    sides: dict[str, list[Outline]] = {}
    for mark in rest:
        sides.setdefault(_side(mark.transformed(shear=-slant).box, letter), []).append(mark)
    if lost and "below" in sides:  # such as į, which keeps its dot
        sides.pop("above", None)
    marks = {side: Outline.join(contours) for side, contours in sides.items()}
    return [Accent(m, side, letter, m.transformed(shear=-slant).box) for side, m in marks.items()]


def attach(
    key: str, base: Glyph, marks: Sequence[tuple[Part, Accent]], size: float, slant: float
) -> tuple[Glyph, tuple[Part, ...]]:
    """A font's own base letter with marks for it, each placed as the skeleton has it."""
    letter, before, after = base.outline, 0.0, 0.0
    if any(accent.side == "above" for _, accent in marks):  # in place of any dot
        top = letter.body().box.top
        letter = Outline.join(c for c in letter.contours() if c.box.bottom < top - 20 * size)
    body = letter.transformed(shear=-slant).box
    parts = [Part(key if len(letter) == len(base.outline) else f"dotless {key}", letter)]
    for mark, (_, side, under, place) in marks:
        own = mark.outline.transformed(shear=-slant).box
        if side == "above":
            y = body.top + max(place.bottom - under.top, 45) * size - own.bottom
        elif side == "below":
            y = body.bottom + (place.top - under.bottom) * size - own.top
        else:
            y = body.top + (place.top - under.top) * size - own.top
        across = (place.centre[0] - under.centre[0]) * size
        if abs(across) > under.width * size / 4:  # towards an edge: keep to that edge
            across += (body.width - under.width * size) / 2 * (1 if across > 0 else -1)
        x = body.centre[0] + across - own.centre[0]
        parts.append(mark._replace(x=round(x + slant * y), y=round(y)))
        if side == "beside":
            before = round(0.9 * max(body.left - own.left - x, 0))
            after = 0.6 * max(own.right + x - body.right, 0)
    moved = tuple(part._replace(x=part.x + before) for part in parts)
    joined = Outline.join(part.outline.transformed(shift=(part.x, part.y)) for part in moved)
    return Glyph(without_overlaps(joined).rounded(), (base.advance or 0) + before + after), moved
