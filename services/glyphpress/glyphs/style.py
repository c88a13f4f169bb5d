"""Working with the `Style` message: its stored glyphs, its skeletons, and checking a caller's."""

import math
from collections.abc import Mapping, MutableSequence
from functools import cache, lru_cache
from itertools import islice

import numpy as np

from glyphpress.errors import InvalidInputError, PreconditionError
from glyphpress.fonts import canvas, serifs, sources
from glyphpress.fonts.canvas import Candidates
from glyphpress.fonts.heights import PROBES, Heights
from glyphpress.fonts.outline import MOVE, OFF, Array, Glyph, Outline
from glyphpress.fonts.scripts import REGIONS, is_square
from glyphpress.fonts.stored import load
from glyphpress.fonts.traits import count_pieces
from glyphpress.specs import charsets
from glyphpress.specs import glyphs as spec
from glyphpress.specs.limits import MAX_GLYPH_POINTS
from glyphpress.v1.style_pb2 import StoredGlyph, Style, Voice

OWN_SOURCE = len(sources.ALPHABETIC)  # the index of a caller's source font
MAX_STUDIES = 96  # for each voice
MAX_UNITS = 8000  # from the origin
SIZES = (0.1, 4.0)
_TELLING = 12  # East Asian glyphs that tell a serif from a sans
_SMALL_CAPS = np.array([source.small_caps for source in sources.ALPHABETIC])
_STENCIL = np.array([source.stencil for source in sources.ALPHABETIC])


def voice_of(style: Style, square: bool) -> Voice:
    return style.square if square else style.alphabetic


def code_of(voice: Voice, model: str) -> MutableSequence[float]:
    return voice.code if model == spec.MXFONT.name else voice.ftransgan_code


def fit_of(voice: Voice) -> Array:
    return np.frombuffer(voice.fitted or b"\0\0", "<f2")


def heights_of(style: Style) -> Heights:
    lines = style.heights
    return Heights(lines.x_units, lines.cap_units, lines.ascender_units, lines.descender_units)


@lru_cache(maxsize=512)
def shipped_candidates(char: str) -> Candidates | None:
    found = sources.skeletons(char)
    return Candidates(found) if any(found) else None


def compare(outlines: Mapping[str, Outline]) -> tuple[list[int], Array]:
    """The source of each glyph's skeleton, and how far each source trails for the font as a whole.

    The glyphs are all alphabetic, or all East Asian; then it is each region that trails. A font
    has small capitals throughout or not at all: a lone p that looks like P is still a p.
    """
    candidates = [found for char in outlines if (found := shipped_candidates(char))]
    likeness = np.stack([c.likeness(o) for c, o in zip(candidates, outlines.values(), strict=True)])
    present = np.stack([c.present for c in candidates])
    if is_square(next(iter(outlines))):
        few = islice(zip(outlines.items(), candidates, strict=True), _TELLING)
        serifed = serifs.lead([(*glyph, found.serif_axis) for glyph, found in few]) > 0
        regions = canvas.leads(likeness[:, : serifs.SANS], present[:, : serifs.SANS])
        return canvas.closest(likeness, serifs.family(present, serifed)).tolist(), regions
    telling = [char.islower() and char not in "cosvwxz" for char in outlines]
    votes = _SMALL_CAPS[canvas.closest(likeness, present)[telling]]
    small_caps = 2 * votes.sum() > len(votes)
    lower = present[:, _SMALL_CAPS].any(1, keepdims=True)
    present &= ~lower | (small_caps == _SMALL_CAPS)
    # A stencil passes for any heavy face, but its gaps would leave lumps when painted over.
    pictures = (canvas.picture(outline) > 64 for outline in islice(outlines.values(), 8))
    barred = _STENCIL * (np.median(list(map(count_pieces, pictures))) < 2)
    present &= ~barred
    leads, seen = canvas.leads(likeness, present), present.any(0)
    leads = np.where(seen, leads, np.median(leads[seen]))  # one that lacks the script is middling
    leads += _SMALL_CAPS * (10 if small_caps else -10) - barred
    # References tell most when they are compared with the source that the others are drawn from.
    return canvas.closest(likeness, present, 0.3).tolist(), leads


@cache
def _shipped_heights(index: int) -> Heights:
    return Heights.of({char: sources.ALPHABETIC[index].glyph(char) for char in PROBES})


class Shelf:
    """The skeletons that a style draws from: the shipped ones, or its own source font's."""

    def __init__(self, style: Style) -> None:
        self.own = {stored.character: stored for stored in style.source}

    def skeleton(self, char: str, index: int) -> Glyph | None:
        if index == OWN_SOURCE:
            return load(self.own[char]) if char in self.own else None
        available = sources.sources_for(char)
        return available[index].glyph(char) if index < len(available) else None

    def heights(self, index: int) -> Heights:
        if index == OWN_SOURCE:
            return Heights.of({char: self.skeleton(char, index) for char in PROBES})
        return _shipped_heights(index)


def _is_sound(stored: StoredGlyph) -> bool:
    tags = stored.tags
    if len(stored.character) != 1 or not 3 <= len(tags) <= MAX_GLYPH_POINTS:
        return False
    closed = tags[0] == MOVE and not any(
        bad in tags + b"\0" for bad in (b"\2\0", b"\0\0", b"\2\2\2")
    )
    if not closed or max(tags) > OFF or len(stored.steps_units) != 2 * len(tags):
        return False
    points = load(stored).outline.points
    inked = bool(np.ptp(points, axis=0).all())
    return inked and np.abs(points).max() <= MAX_UNITS and 0 <= stored.advance_units <= MAX_UNITS


def check(style: Style, weights_hash: str) -> None:
    """Refuse a style that was made for other weights, or not by ReadReferences at all."""
    if style.weights_hash != weights_hash:
        raise PreconditionError("style: it was made for other weights; read its references again")
    given, shelf = {stored.character for stored in style.given}, Shelf(style)
    voices = (style.alphabetic, style.square)
    lengths = [
        *heights_of(style),
        style.space_units,
        *(p for v in voices for p in v.pitch_units.values()),
    ]
    codes = [code_of(voice, model) for voice in voices for model in spec.MODELS]
    sound = {
        "code": all(len(code) == spec.CODE and all(abs(x) < 100 for x in code) for code in codes),
        "fit": all(
            len(v.fitted) in (0, 2 * spec.FITTED) and (np.abs(fit_of(v)) < 1).all() for v in voices
        ),
        "size": all(
            SIZES[0] <= v.size <= SIZES[1]
            and abs(v.slant) + abs(v.added_slant) < 2
            and v.pieces < 1e4
            and (not v.pixel_units or 20 <= v.pixel_units <= 200)
            for v in voices
        ),
        "ranking": len(style.ranking) == (len(spec.RANKED) + 1) * spec.SKELETONS
        and all(map(math.isfinite, style.ranking)),
        "heights": all(abs(x) <= MAX_UNITS for x in lengths) and min(lengths[4:]) > 0,
        "region": style.region in REGIONS,
        "charsets": set(style.charsets) <= set(charsets.NAMES),
        "given": all(map(_is_sound, [*style.given, *style.source])),
        "notices": sum(
            len(notice.copyright) + len(notice.licence)
            for notice in [*style.notices, style.source_notice]
        )
        < 16_000,
    }
    if all(sound.values()):
        sound["studies"] = len(style.studies) <= 2 * MAX_STUDIES and all(
            study.character in given and shelf.skeleton(study.character, study.skeleton)
            for study in style.studies
        )
    for field, passed in sound.items():
        if not passed:
            raise InvalidInputError("style", f"its {field} is not as ReadReferences gave it")


def studied_by(chars: list[str], square: bool) -> list[int]:
    """Which of the studied characters a voice follows: its own scripts', if there are enough."""
    own = [index for index, char in enumerate(chars) if is_square(char) == square]
    enough = len(own) >= min(3, len(chars) / 2)
    return own if enough else list(range(len(chars)))
