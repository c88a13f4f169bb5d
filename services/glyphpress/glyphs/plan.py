"""What must be drawn for some characters, and putting their glyphs together afterwards."""

import hashlib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from glyphpress.fonts import accents, heights, sources
from glyphpress.fonts.outline import EMPTY, Glyph
from glyphpress.fonts.scripts import is_square, script_of
from glyphpress.fonts.stored import load
from glyphpress.glyphs import style as styles
from glyphpress.glyphs.references import is_visible
from glyphpress.specs import glyphs as spec
from glyphpress.v1.style_pb2 import Style

_MARK = "`"  # stands for any mark when references are picked


class Piece(NamedTuple):
    """One thing for the model to draw: a character, or the marks of accented letters."""

    key: str  # the character, or a longer name for marks
    char: str
    source: int
    skeleton: Glyph | None = None  # unless it can simply be looked up in that source
    bottom: float | None = None  # the heights that it must lie between
    top: float | None = None
    pitch: float | None = None


class Drawn(NamedTuple):
    glyph: Glyph
    confidence: float
    given: bool = False
    parts: tuple[accents.Part, ...] = ()  # if it is made of other glyphs


class Recipe(NamedTuple):
    base: str
    marks: tuple[tuple[str, accents.Accent], ...] = ()


@dataclass
class Plan:
    size: float  # of the alphabetic voice, like `slant` and `pitch`
    slant: float
    pitch: float | None
    pieces: dict[str, Piece] = field(default_factory=dict)
    given: dict[str, Glyph] = field(default_factory=dict)
    recipes: dict[str, Recipe] = field(default_factory=dict)
    source_notices: list[tuple[str, str]] = field(default_factory=list)


class _Planner:
    def __init__(self, style: Style, region: str) -> None:
        self.style = style
        self.region = region
        self.shelf = styles.Shelf(style)
        self.stored = {glyph.character: glyph for glyph in style.given}
        self.marked: dict[tuple[str, bool], list[str]] = {}
        for char in self.stored:
            if char != accents.base_of(char) in self.stored and not is_square(char):
                key = unicodedata.normalize("NFD", char)[1:], char.islower()
                self.marked.setdefault(key, []).append(char)
        self.ranking = np.reshape(style.ranking, (-1, spec.SKELETONS))
        voice = style.alphabetic
        self.plan = Plan(voice.size, voice.slant, voice.pitch_units.get("latin"))

    def _source(self, char: str) -> int | None:
        """The best source that has the character."""
        if self.shelf.own:
            return styles.OWN_SOURCE if char in self.shelf.own else None
        if is_square(char):
            return sources.square_source(char, self.region, self.style.square.serifed)
        order = np.argsort(-self.ranking[spec.ranking_row(accents.base_of(char))], kind="stable")
        return next((index for index in order.tolist() if sources.offers(char, index)), None)

    def _piece(self, char: str, source: int) -> Piece | None:
        if is_square(char):
            voice, script = self.style.square, script_of(char)
            pitches = voice.pitch_units
            em = pitches.get("han") or pitches.get("kana") or 1000 * voice.size
            pitch = pitches.get(script) or (
                em if script in ("han", "wide") or ("han" in pitches and script == "kana") else None
            )
            own = self.shelf.skeleton(char, source) if self.shelf.own else None
            return Piece(char, char, source, own, pitch=pitch)
        if not (skeleton := self.shelf.skeleton(char, source)):
            return None
        lines = heights.edges(char, skeleton.outline, self.shelf.heights(source))
        font = styles.heights_of(self.style)
        bottom, top = (edge and edge.height(font, self.plan.size) for edge in lines)
        return Piece(char, char, source, skeleton, bottom, top, self.plan.pitch)

    def _whole(self, char: str) -> str | None:
        """Arrange for a character's glyph in one piece; gives the key that it will have."""
        plan, alike = self.plan, accents.twin(char, self.stored)
        if alike in self.stored or self._source(alike) is not None:
            char = alike
        if char in self.stored and char not in plan.given:
            plan.given[char] = load(self.stored[char])
        if char in plan.pieces or (char in plan.given and plan.given[char].advance is not None):
            return char
        if (source := self._source(char)) is not None and (piece := self._piece(char, source)):
            plan.pieces[char] = piece  # for a picture, this finds its side bearings
        return char if char in plan.pieces or char in plan.given else None

    def _own_mark(self, char: str, side: str) -> str | None:
        """Take the character's marks from a given letter that has the same, if there is one."""
        marks = unicodedata.normalize("NFD", char)[1:]
        name = f"{marks} {side} {char.islower()}"
        for other in (
            () if name in self.plan.given else self.marked.get((marks, char.islower()), ())
        ):
            whole, bare = (load(self.stored[c]).outline for c in (other, accents.base_of(other)))
            found = accents.split(whole, bare, self.plan.slant)
            if [accent.side for accent in found] == [side]:
                self.plan.given[name] = Glyph(found[0].marks, 0)
                break
        return name if name in self.plan.given else None

    def _accented(self, char: str) -> Recipe | None:
        base = accents.base_of(char)
        if (
            base == char
            or char in self.stored
            or is_square(char)
            or (source := self._source(char)) is None
        ):
            return None
        whole, bare = (self.shelf.skeleton(c, source) for c in (char, base))
        lean = 0 if self.shelf.own else sources.ALPHABETIC[source].slant
        found = accents.split(whole.outline, bare.outline, lean) if whole and bare else []
        if not found or not (key := self._whole(base)):
            return None
        marks = []
        for accent in found:  # marks of one shape are drawn once, so that they are alike
            if len(found) == 1 and (name := self._own_mark(char, accent.side)):
                marks.append((name, accent))
                continue
            box = accent.marks.box
            shape = np.diff(accent.marks.points, axis=0).round().astype(int)
            name = hashlib.sha256(shape.tobytes()).hexdigest()[:12]
            skeleton = Glyph(accent.marks.transformed(shift=(40 - box.left, 0)), box.width + 80)
            self.plan.pieces.setdefault(name, Piece(name, _MARK, source, skeleton))
            marks.append((name, accent))
        return Recipe(key, tuple(marks))

    def add(self, char: str) -> None:
        plan = self.plan
        if unicodedata.category(char) == "Zs":
            usual = sources.ALPHABETIC[0].font.advance(char) or 260
            width = self.style.space_units * (1 if plan.pitch else usual / 260)
            em = self.style.square.pitch_units.get("han") or 1000 * self.style.square.size
            plan.given[char] = Glyph(EMPTY, em if is_square(char) else width)
            plan.recipes[char] = Recipe(char)
        elif not is_visible(char):
            return
        elif recipe := self._accented(char):
            plan.recipes[char] = recipe
        elif key := self._whole(char):
            plan.recipes[char] = Recipe(key)


def plan(style: Style, chars: str, region: str) -> Plan:
    planner = _Planner(style, region)
    for char in chars:
        planner.add(char)
    made = planner.plan
    if not planner.shelf.own:
        used = {sources.sources_for(piece.char)[piece.source] for piece in made.pieces.values()}
        made.source_notices = sorted({source.notice for source in used})
    elif made.pieces:
        made.source_notices = [(style.source_notice.copyright, style.source_notice.licence)]
    return made


def _whole(plan: Plan, drawn: Mapping[str, Drawn], key: str) -> Drawn | None:
    given = plan.given.get(key)
    if given is None:
        return drawn.get(key)
    if given.advance is None:  # from a picture: it gets the bearings of the model's own drawing
        model = drawn[key].glyph if key in drawn else None
        left = model.box.left if model else 40
        right = (model.advance or 0) - model.box.right if model else 40
        if pitch := key in plan.pieces and plan.pieces[key].pitch:
            left = right = (pitch - given.box.width) / 2
        moved = given.outline.transformed(shift=(round(left - given.box.left), 0))
        given = Glyph(moved, max(left + given.box.width + right, 1))
    return Drawn(given, 1.0, given=given.outline.has_ink)


def compose(plan: Plan, drawn: Mapping[str, Drawn]) -> dict[str, Drawn]:
    """The glyph of each character that could be made, in whole units."""
    made = {}
    for char, recipe in plan.recipes.items():
        keys = [recipe.base, *(name for name, _ in recipe.marks)]
        found = [one for key in keys if (one := _whole(plan, drawn, key))]
        if len(found) < len(keys):
            continue
        glyph, parts = found[0].glyph, tuple[accents.Part, ...]()
        if recipe.marks:
            marks = [
                (accents.Part(name, mark.glyph.outline), accent)
                for (name, accent), mark in zip(recipe.marks, found[1:], strict=True)
            ]
            glyph, parts = accents.attach(recipe.base, glyph, marks, plan.size, plan.slant)
            glyph = Glyph(glyph.outline, plan.pitch or glyph.advance)
        elif recipe.base != char:
            parts = (accents.Part(recipe.base, glyph.outline),)
        confidence, given = min(one.confidence for one in found), found[0].given and not parts
        made[char] = Drawn(
            Glyph(glyph.outline, round(glyph.advance or 0)), confidence, given, parts
        )
    return made
