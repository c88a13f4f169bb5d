"""What is added to a font, whatever its format."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from glyphpress.fonts.accents import Part, base_of, twin
from glyphpress.fonts.kerning import Kerning, is_topped, measure
from glyphpress.fonts.metadata import glyph_name
from glyphpress.fonts.outline import UNITS_PER_EM, Glyph

Component = tuple[str, int, int]  # a glyph's name, and its offset


class NewGlyph(NamedTuple):
    """In the font's own units."""

    char: str | None  # None for a mark that only other glyphs use
    glyph: Glyph
    components: list[Component]  # the same shape again, if it can be made of others


@dataclass(frozen=True)
class Additions:
    glyphs: Mapping[str, Glyph]  # by character, 1000 units to the em
    parts: Mapping[str, tuple[Part, ...]]
    letters: Mapping[str, Glyph]  # the font's own, to kern against; none if it is monospaced
    size: float
    slant: float
    region: str
    notice: str

    def named(
        self, existing: Mapping[str, str], taken: Collection[str], em: int
    ) -> dict[str, NewGlyph]:
        """The glyphs by new names, after any marks that they share. `existing` names characters."""
        scale, used = em / UNITS_PER_EM, set(taken)

        def free(name: str) -> str:
            while name in used:
                name += ".new"
            used.add(name)
            return name

        def scaled(glyph: Glyph) -> Glyph:
            outline = glyph.outline.transformed((scale, scale)).rounded()
            return Glyph(outline, round((glyph.advance or 0) * scale))

        names = {**existing, **{char: free(glyph_name(char)) for char in sorted(self.glyphs)}}
        marks: dict[str, NewGlyph] = {}
        letters: dict[str, NewGlyph] = {}
        for char in sorted(self.glyphs):
            components = []
            for key, outline, x, y in self.parts.get(char, ()):
                if key not in names:
                    names[key] = free(f"_part{len(marks) + 1}")
                    marks[names[key]] = NewGlyph(None, scaled(Glyph(outline, 0)), [])
                components.append((names[key], round(x * scale), round(y * scale)))
            letters[names[char]] = NewGlyph(char, scaled(self.glyphs[char]), components)
        return marks | letters

    def kerning(self, existing: Callable[[str, str], float], em: int) -> Kerning:
        """Pairs with a new glyph in them, in the font's units.

        Letters made from the font's own are kerned as those are, but no tighter than an accent
        has room for. `existing` gives the font's kerning of two characters.
        """
        if not self.letters:
            return Kerning({}, {})
        classes, measured = measure(
            {**self.letters, **self.glyphs}, self.size, self.slant, apart=self.glyphs
        )
        origin = {
            key: key if key in self.letters else twin(base_of(key), self.letters) for key in classes
        }
        pairs = {}
        for (a, b), value in measured.items():
            if a in self.letters and b in self.letters:
                continue
            value = round(value * em / UNITS_PER_EM)
            if origin[a] in self.letters and origin[b] in self.letters:
                own = round(existing(origin[a], origin[b]))
                value = max(own, value) if is_topped(a) or is_topped(b) else own
            pairs[a, b] = value
        return Kerning(classes, {pair: value for pair, value in pairs.items() if value})
