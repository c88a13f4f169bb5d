"""A font's look as one vector: what of a `Style` the glyph service needs, and its measures.

It holds the models' codes, how well each source suits, and `FACTS`. Lengths are in cap heights.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from glyphpress.fonts import raster, sources, stored, traits
from glyphpress.fonts.outline import Array, Glyph
from glyphpress.specs import glyphs as spec
from glyphpress.v1.style_pb2 import Heights, Style, Voice

PROBE = "HOARegnasbip"  # the characters that a look is read from
CAP_UNITS = 700
_PIXEL_UNITS = 58  # 12 to a capital
_STEADY = [spec.ranking_row(char) for char in "abdegkmnprsuABDEGHKMNPRS"]
_PARTS = np.cumsum([spec.CODE, spec.CODE, spec.SKELETONS])

_SERIFS = "noto_serif crimson_text playfair_display zilla_slab"
# The glyph models keep a skeleton's structure, so a tag that names one favours the sources with it,
# and one that rules it out holds them back.
_STRUCTURES = (
    ("pixel", 0.5, "press_start_2p"),
    ("stencil", 6, "black_ops_one"),
    ("techno", 1, "chakra_petch"),
    ("futuristic", 0.7, "chakra_petch"),
    ("square", 1, "chakra_petch"),
    ("handwritten", 1.2, "caveat"),
    ("script", 1, "great_vibes dancing_script lobster"),
    ("monospace", 0.7, "source_code_pro"),
    ("slab", 0.5, "zilla_slab"),
    ("didone", 0.7, "playfair_display"),
    ("sans", -0.5, _SERIFS),
    ("geometric", -0.5, _SERIFS),
    ("pixel", -0.5, _SERIFS),
)


class Facts(NamedTuple):
    size: float
    slant: float
    added_slant: float
    sharp: float
    ruled: float
    pieces: float
    x: float
    ascender: float
    descender: float
    space: float
    pitch: float
    advance: float
    weight: float  # the log of the measure, like the next two
    width: float
    contrast: float
    bowl: float  # how much of its box an O encloses


def measures(glyphs: Mapping[str, Glyph]) -> dict[str, float]:
    """Weight, width, slant, contrast and pitch, taken directly from the `PROBE` glyphs."""
    slant = traits.slant([glyphs[char].outline for char in "HRnbp"])
    upright = {char: glyph.leant(-slant).outline for char, glyph in glyphs.items()}
    cap, letters = upright["H"].box.height, [upright[char] for char in "HORensa"]
    ink = [
        raster.centred(o, (scale := 120 / max(o.box.width, o.box.height), scale), 128)
        for o in letters
    ]
    edges = [np.hypot(*np.gradient(picture)).sum() for picture in ink]
    strokes = [
        2 * picture.sum() / max(edge, 1) * max(o.box.width, o.box.height) / 120
        for picture, edge, o in zip(ink, edges, letters, strict=True)
    ]
    rays = np.exp(np.linspace(0, 2j * np.pi, 36, endpoint=False))[:, None] * np.arange(0, 63.5, 0.5)
    ring = ink[1][(rays.imag + 64).astype(int), (rays.real + 64).astype(int)]
    thin, thick = np.percentile(ring.sum(1), (10, 90))
    advances = [glyphs[char].advance or 0 for char in PROBE]
    inside = np.maximum.accumulate(ink[1], 1) * np.maximum.accumulate(ink[1][:, ::-1], 1)[:, ::-1]
    return {
        "weight": float(np.mean(strokes)) / cap,
        "width": float(np.mean([glyphs[char].advance or 0 for char in "HORensa"])) / cap,
        "slant": slant,
        "contrast": float((thick + 1) / (thin + 1)),
        "pitch": float(np.ptp(advances) <= 2),
        "bowl": float(inside.sum() / max(ink[1].any(0).sum() * ink[1].any(1).sum(), 1)),
    }


def measures_of(style: Style) -> dict[str, float]:
    return measures({glyph.character: stored.load(glyph) for glyph in style.given})


def vector(style: Style) -> Array:
    """The look of a style that was read from the `PROBE` characters."""
    voice, lines, found = style.alphabetic, style.heights, measures_of(style)
    cap = lines.cap_units
    advance = np.median([glyph.advance_units for glyph in style.given])
    weight, width, contrast = np.log(
        [found[name] + 1e-3 for name in ("weight", "width", "contrast")]
    )
    facts = Facts(
        voice.size * CAP_UNITS / cap,
        voice.slant,
        voice.added_slant,
        voice.sharp,
        voice.ruled,
        min(voice.pieces, 4),
        lines.x_units / cap,
        lines.ascender_units / cap,
        lines.descender_units / cap,
        style.space_units / cap,
        found["pitch"],
        advance / cap,
        weight,
        width,
        contrast,
        found["bowl"],
    )
    suits = np.reshape(style.ranking, (-1, spec.SKELETONS))[_STEADY].mean(0)
    suits = np.exp((suits - suits.max()) / 2.5)
    return np.concatenate([voice.code, voice.ftransgan_code, suits, facts], dtype=np.float32)


def _suited(suits: Array, slant: float, wishes: Mapping[str, float]) -> tuple[Array, float]:
    """How well each source suits, and the slant of the best; those of its slant stand in for it."""
    slants = np.array([source.slant for source in sources.ALPHABETIC])
    stencils = np.array([source.stencil for source in sources.ALPHABETIC])
    suits = suits - 2 * np.abs(slants - slant) - 2 * stencils  # unless one is asked for
    for tag, lead, packages in _STRUCTURES:
        named = [source.family in packages for source in sources.ALPHABETIC]
        suits += lead * wishes.get(tag, 0) * np.array(named)
    best = slants[suits.argmax()]
    return suits + 10 * (slants == best), float(best)


def style_of(look: Array, weights_hash: str, wishes: Mapping[str, float], whims: Array) -> Style:
    """A style with no references, which the glyph service draws from its codes.

    `whims` is noise, one number for each source, that picks among those that suit about as well.
    """
    *codes, suits, rest = np.split(look, _PARTS)
    facts = Facts(*rest.tolist())
    first, second = (((code - code.mean()) / code.std()).tolist() for code in codes)
    asked = {tag for tag, wish in wishes.items() if wish > 0.5}
    # The generator can take "wide" for a monospace, whose letters are that too.
    fixed = facts.pitch > 0.5 and ("monospace" in asked or "wide" not in asked)
    ruled, pitch = facts.ruled > 0.5, round(facts.advance * CAP_UNITS) * fixed
    slant = facts.slant * (abs(facts.slant) > (0.08 if ruled else 0.02))
    suits, italic = _suited(suits**0.5 + 0.17 * whims * (suits > 0.1), slant, wishes)
    voice = Voice(
        code=first,
        ftransgan_code=second,
        size=facts.size,
        slant=slant,
        added_slant=slant - italic,
        sharp=facts.sharp > 0.5 and "rounded" not in asked,
        rounded="rounded" in asked,
        pixel_units=_PIXEL_UNITS * ("pixel" in asked),
        ruled=ruled,
        pieces=max(facts.pieces, 1),
        pitch_units={"latin": pitch} if pitch else {},
    )
    style = Style(
        weights_hash=weights_hash,
        alphabetic=voice,
        square=voice,
        ranking=np.tile(suits, len(spec.RANKED) + 1).tolist(),
        heights=Heights(
            x_units=facts.x * CAP_UNITS,
            cap_units=CAP_UNITS,
            ascender_units=facts.ascender * CAP_UNITS,
            descender_units=facts.descender * CAP_UNITS,
        ),
        space_units=pitch or min(max(facts.space, 0.25), 0.6) * CAP_UNITS,
    )
    style.square.added_slant, style.square.size = slant, min(max(facts.size, 0.92), 1.05)
    style.square.serifed = sources.is_book_face(suits)
    style.alphabetic.stencil = "stencil" in asked
    style.square.pixel_units *= 0.75  # it has more strokes to keep apart
    style.square.ClearField("pitch_units")
    if pitch:
        style.square.pitch_units.update(dict.fromkeys(("hangul", "han", "kana"), 2 * pitch))
    return style
