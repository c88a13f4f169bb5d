"""Batches for the glyph models.

A batch holds groups of glyphs, each group from one face. Every glyph is encoded once and serves
twice: as a target, and as a reference for the others of its group.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts import canvas, serifs
from glyphpress.fonts.components import Picker, components
from glyphpress.fonts.outline import Array, Glyph, Outline
from glyphpress.fonts.scripts import is_square, script_of
from glyphpress.specs.glyphs import SKELETONS as SOURCES
from glyphpress.specs.glyphs import ranking_row
from glyphpress.training.corpus import SKELETONS, Face, read_faces, read_shard

GROUP = 9
MAX_PARTS = 6

Kind = tuple[str, ...]  # a group's scripts; in a pair, each is drawn from the other


class Sampler:
    """Draws groups from one split of prepared data."""

    def __init__(self, folder: Path, split: str, mix: Mapping[Kind, float]) -> None:
        self._mix = mix
        self._skeletons = list(read_shard(folder / SKELETONS))
        self._candidates = lru_cache(maxsize=None)(self._find_candidates)
        self._serif_lead = lru_cache(maxsize=None)(self._find_serif_lead)
        drawable = {char: script_of(char) for face in self._skeletons for char in face.characters()}
        self.faces = read_faces(folder, split)
        self.chars: list[dict[str, list[str]]] = []
        for face in self.faces:
            by_script: defaultdict[str, list[str]] = defaultdict(list)
            for char in face.characters():
                if char in drawable:
                    common = 4 if char.isascii() and char.isalnum() else 1 + char.isascii()
                    by_script[drawable[char]] += [char] * common
            self.chars.append({s: c for s, c in by_script.items() if len(set(c)) >= 2 * GROUP})
        groups = sorted({face.info["group"] for face in self.faces})
        self.styles = {group: index for index, group in enumerate(groups)}
        parts = sorted({part for char in drawable for part in components(char)})
        self.parts = {part: index for index, part in enumerate(parts)}
        self.kinds = {kind: odds for kind in mix if (odds := self._face_odds(kind)) is not None}

    def _face_odds(self, kind: Kind) -> Array | None:
        """Each face's chance. A family with many faces gets more draws, but not as many more."""
        has = np.array([all(script in chars for script in kind) for chars in self.chars])
        if not has.any():
            return None
        keys = [
            face.info["file" if face.info.get("handwriting") == "yes" else "group"]
            for face in self.faces
        ]
        sizes = Counter(key for key, found in zip(keys, has, strict=True) if found)
        odds = has / np.array([max(sizes[key], 1) for key in keys]) ** 0.6
        return np.asarray(odds / odds.sum())

    def _find_candidates(self, char: str) -> canvas.Candidates:
        return canvas.Candidates([face.glyph(char) for face in self._skeletons])

    def _find_serif_lead(self, index: int, script: str) -> float:
        chars, face = self.chars[index][script], self.faces[index]
        few = filter(is_square, chars[:: len(chars) // GROUP])
        return serifs.lead(
            [(c, face.upright(c).outline, self._candidates(c).serif_axis) for c in few]
        )

    def batch(self, rng: np.random.Generator, groups: int) -> dict[str, Array]:
        if not self.kinds:
            raise InvalidInputError(
                "--data", f"no training font has {2 * GROUP} glyphs of a script"
            )
        kinds = list(self.kinds)
        odds = np.array([self._mix[kind] for kind in kinds])
        drawn = rng.choice(len(kinds), groups, p=odds / odds.sum())
        return stack([self.group(rng, kinds[index]) for index in drawn])

    def group(self, rng: np.random.Generator, kind: Kind, plain: bool = False) -> dict[str, Array]:
        """A `plain` group is not augmented, and each of its glyphs sees all the others."""
        index = int(rng.choice(len(self.faces), p=self.kinds[kind]))
        face = self.faces[index]
        counts = [GROUP] if len(kind) == 1 else [GROUP // 2, GROUP - GROUP // 2]
        related = not plain and is_square(self.chars[index][kind[0]][0]) and rng.random() < 0.45
        chars = [
            char
            for script, count in zip(kind, counts, strict=True)
            for char in _choose(rng, self.chars[index][script], count, related)
        ]
        glyphs = [face.upright(char) for char in chars]
        candidates = [self._candidates(char) for char in chars]
        square = np.array([is_square(char) for char in chars])
        vary = not plain and rng.random() < (0.75 if is_square(chars[-1]) else 0.25)
        if vary:
            glyphs = _distort(rng, glyphs, face)

        likeness = np.stack(
            [c.likeness(g.outline) for c, g in zip(candidates, glyphs, strict=True)]
        )
        present = np.stack([c.present for c in candidates])
        # Faces near the line, and some that Latin letters speak for, are drawn from either family.
        doubt = 0 if plain else 0.4 if "latin" in kind else 0.17
        serifed = self._serif_lead(index, kind[-1]) + rng.normal(0, doubt) > 0
        present[square] = serifs.family(present[square], serifed)
        # A glyph that is to be generated cannot be compared with its skeletons, so half are not.
        trust = square | (rng.random(GROUP) < (0 if plain else 0.5))
        noisy = likeness + rng.normal(0, 0.02, likeness.shape) + rng.normal(0, 0.012, SOURCES)
        chosen, size = np.zeros(GROUP, int), np.ones(GROUP)
        for voice in filter(np.any, (square, ~square)):
            chosen[voice] = canvas.closest(noisy[voice], present[voice], trust[voice, None])
        skeletons = [c[k] for c, k in zip(candidates, chosen, strict=True)]
        for voice in filter(np.any, (square, ~square)):
            own, theirs = (list(compress(group, voice)) for group in (glyphs, skeletons))
            size[voice] = canvas.relative_size(own, theirs) * rng.uniform(0.97, 1.03)
        pictures = np.stack(list(map(canvas.picture, (g.outline for g in glyphs), size.tolist())))
        if vary and rng.random() < 0.4:
            pictures = _reweigh(rng, pictures)
        bones = np.stack([canvas.picture(skeleton.outline) for skeleton in skeletons])

        allowed = _references(rng, counts, plain)
        picks = Picker(chars, bones).pick(chars, bones, allowed)
        relative = np.stack(list(map(canvas.relative_placement, glyphs, skeletons, size.tolist())))
        told = 1 if plain or rng.random() < 0.8 else (rng.integers(2), 0, 0, 0)  # as from pictures
        parts = np.full((GROUP, MAX_PARTS), -1)
        for row, char in zip(parts, chars, strict=True):
            found = [self.parts[part] for part in components(char)[:MAX_PARTS]]
            row[: len(found)] = found
        return {
            "pictures": pictures,
            "skeletons": bones,
            "skeleton_placements": np.stack([canvas.placement(s) for s in skeletons]),
            "placements": relative[:, :3],
            "told_placements": (relative * told).astype(np.float32),
            "shares": (allowed / allowed.sum(1, keepdims=True)).astype(np.float32),
            "picks": picks if plain or rng.random() > 0.1 else np.full_like(picks, -1),
            "likeness": likeness,
            "rows": np.array([-1 if is_square(char) else ranking_row(char) for char in chars]),
            "parts": parts,
            "styles": np.full(GROUP, self.styles[face.info["group"]]),
        }


def stack(groups: Sequence[dict[str, Array]]) -> dict[str, Array]:
    return {key: np.stack([group[key] for group in groups]) for key in groups[0]}


def _choose(rng: np.random.Generator, chars: list[str], count: int, related: bool) -> list[str]:
    """Random characters or, as when many references are given, ones with parts in common."""
    drawn = rng.permutation(len(chars))[: rng.choice((130, 400)) if related else 160]
    pool = list(dict.fromkeys(chars[index] for index in drawn))
    if not related:
        return pool[:count]
    chosen: list[str] = []
    while len(chosen) < count:
        chosen.append(pool.pop(int(rng.integers(len(pool)))))
        parts = set(components(chosen[-1]))
        for _ in range(3):
            shared = [len(parts.intersection(components(char))) for char in pool]
            chosen.append(pool.pop(int(np.argmax(shared))))
    return chosen[:count]


def _references(rng: np.random.Generator, counts: list[int], plain: bool) -> Array:
    """Which glyphs of a group each one may look at."""
    allowed = ~np.eye(GROUP, dtype=bool)
    if len(counts) > 1 and (plain or rng.random() < 0.8):
        first = np.arange(GROUP) < counts[0]
        return np.asarray(first[:, None] != first)
    if plain or rng.random() < 0.8:
        return allowed
    order = np.where(allowed, rng.random(allowed.shape), 2).argsort(1).argsort(1)
    return np.asarray(order < rng.integers(1, 5))


def _distort(rng: np.random.Generator, glyphs: list[Glyph], face: Face) -> list[Glyph]:
    """The glyphs in a new style: another width, slant and balance, and for a hand, tilt."""
    hand = face.info.get("handwriting") == "yes"
    width = float(np.exp(rng.normal(0, 0.1)))
    slant = rng.normal(0, 0.1) * (hand or rng.random() < 0.12)
    tilt = rng.normal(0, 0.06) * (hand or rng.random() < 0.1)
    balance, taper = rng.normal(0, 0.12 if hand else 0.06, 2), rng.normal(0, 0.15, 2) * hand
    varied = []
    for glyph in glyphs:
        centre = np.array([glyph.box.centre[0], 350])
        p = (glyph.outline.points - centre) / 1000
        p += (balance * p + taper * p[:, ::-1]) * p
        p = p @ np.array([[width, tilt], [slant, 1]])
        outline = Outline((p * 1000 + centre * (width, 1)).astype(np.float32), glyph.outline.tags)
        varied.append(Glyph(outline, (glyph.advance or 0) * width))
    return varied


def _reweigh(rng: np.random.Generator, pictures: Array) -> Array:
    """Stems and bars made thicker, or bars thinner if they can bear it: each by its own amount."""
    width = 2.3 * pictures.sum() / np.abs(np.diff(pictures.astype(np.int16), axis=1)).sum() / 2
    stems = rng.uniform(0, 1)
    bars = stems if rng.random() < 0.5 else -rng.uniform(0, 1) * np.clip((width - 4) / 3, 0, 1)
    for axis, pixels in ((2, stems), (1, bars)):
        reach = np.maximum if pixels > 0 else np.minimum
        moved = reach(pictures, reach(np.roll(pictures, 1, axis), np.roll(pictures, -1, axis)))
        pictures = np.asarray(
            pictures + abs(pixels) * (moved.astype(np.float32) - pictures), np.uint8
        )
    return pictures
