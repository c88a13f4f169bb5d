"""From references to a `Style`: all of it that can be measured, and the encoder's inputs."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts import canvas, heights, serifs, sources, traits
from glyphpress.fonts.components import Picker, components
from glyphpress.fonts.fontfile import FontError, FontFile
from glyphpress.fonts.outline import Array, Glyph
from glyphpress.fonts.scripts import REGIONS, is_square, script_of
from glyphpress.fonts.stored import load, store
from glyphpress.fonts.trace import without_overlaps
from glyphpress.glyphs import repertoire
from glyphpress.glyphs import style as styles
from glyphpress.glyphs.references import Given, blamed, checked_glyph, open_font
from glyphpress.specs import charsets
from glyphpress.specs import glyphs as spec
from glyphpress.v1.glyph_service_pb2 import References
from glyphpress.v1.style_pb2 import Heights, Notice, Style, Voice

_POOL = 1200  # of a large font's characters, the studies are picked from this many
_RULED = 0.18  # a typeface has at least this share of its outlines ruled; a hand has less
_BURDENS = (0.008, 0, 0.016, 0.005)  # of each region, in likeness
_FIT_FROM = 24  # references; with fewer, fitting gains too little for its time
_LESSON = 8  # references in a step of fitting, and how often each is seen
_FEW = 12  # studies that a voice's traits are measured on


class Sample(NamedTuple):
    char: str
    glyph: Glyph
    source: int  # of its skeleton
    skeleton: Glyph


class Lean(NamedTuple):
    slant: float
    added: float  # the part of the slant that the skeletons lack
    ruled: bool


class View(NamedTuple):
    """One voice's references as the encoders and the fitter take them."""

    inputs: dict[str, Array]
    picker: Picker


def _telling(chars: Sequence[str]) -> list[str]:
    """The characters in order of how much they tell: plain letters, or parts not yet seen."""
    if len(chars) <= styles.MAX_STUDIES or not is_square(chars[0]):
        return sorted(chars, key=lambda char: (not char.isalnum(), len(components(char)), char))
    letters = [char for char in chars if char.isalpha()] or chars
    pool = list(letters[:: len(letters) // _POOL + 1])
    columns = {part: i for i, part in enumerate(dict.fromkeys("".join(map(components, pool))))}
    has = np.zeros((len(pool), len(columns)))
    for row, char in zip(has, pool, strict=True):
        row[[columns[part] for part in components(char)]] = 1
    worth, order = np.sqrt(has.sum(0)), []
    for _ in range(min(len(pool), 2 * styles.MAX_STUDIES)):
        order.append(best := int((has @ worth).argmax()))
        worth *= 1 - 0.8 * has[best]
        has[best] = 0
    return [pool[index] for index in order]


def lean(glyphs: Mapping[str, Glyph], square: bool) -> Lean:
    """How a voice leans.

    Shearing adds slant exactly, and the model only nearly. An East Asian hand is the
    exception: its strokes lean every way, so there all is left to the model.
    """
    few = dict(islice(glyphs.items(), _FEW))
    plain = {char: sources.sources_for(char)[0].glyph(char) for char in few}
    stemmed = [
        few[c].outline for c, glyph in plain.items() if glyph and traits.has_stem(glyph.outline)
    ]
    slant = traits.slant(stemmed) if stemmed else 0
    ruled = bool(few) and sum(
        traits.ruled_share(g.outline, slant) for g in few.values()
    ) >= _RULED * len(few)
    if not ruled and any(map(is_square, few)):
        return Lean(slant, 0, ruled)
    italic = not square and slant > sources.ITALIC_SLANT / 2
    return Lean(slant, slant - sources.ITALIC_SLANT * italic, ruled)


def _studied(given: Given, shelf: styles.Shelf, square: bool) -> dict[str, Glyph]:
    chars = _telling([char for char in given.characters if is_square(char) == square])
    usable = (char for char in chars if char in shelf.own or styles.shipped_candidates(char))
    found = ((char, glyph) for char in usable if (glyph := given.glyph(char)))
    return dict(islice(found, styles.MAX_STUDIES))


def _samples(
    studied: Mapping[str, Glyph], shelf: styles.Shelf, square: bool, leaning: Lean
) -> tuple[list[Sample], Array]:
    """One voice's studies, and by how much each source trails the likest for them on average."""
    glyphs = {char: glyph for char, glyph in studied.items() if is_square(char) == square}
    chosen = dict.fromkeys(glyphs, styles.OWN_SOURCE)
    leads = np.zeros(len(REGIONS if square else sources.ALPHABETIC))
    if upright := {
        c: glyph.leant(-leaning.added).outline for c, glyph in glyphs.items() if c not in shelf.own
    }:
        found_sources, leads = styles.compare(upright)
        chosen |= zip(upright, found_sources, strict=True)
    samples = [
        Sample(char, glyphs[char], source, skeleton)
        for char, source in chosen.items()
        if (skeleton := shelf.skeleton(char, source))
    ]
    return samples, leads


def _voice(samples: Sequence[Sample], square: bool, leaning: Lean) -> Voice:
    glyphs, skeletons = [s.glyph for s in samples], [s.skeleton for s in samples]
    size = canvas.relative_size(glyphs, skeletons)
    if not styles.SIZES[0] < size < styles.SIZES[1]:
        raise InvalidInputError("references", f"the glyphs are {size:.2g} times the usual size")
    few = samples[:_FEW]
    pairs = [(s.glyph.outline, without_overlaps(s.skeleton.outline)) for s in few]
    corners = np.sum([[traits.sharp_corners(outline) for outline in pair] for pair in pairs], 0)
    pieces = [
        traits.count_pieces(canvas.picture(s.glyph.outline, size) > 64)
        / max(traits.count_pieces(canvas.picture(s.skeleton.outline) > 64), 1)
        for s in few
    ]
    voice = Voice(
        size=size,
        slant=leaning.slant,
        added_slant=leaning.added,
        sharp=bool(corners[0] >= 0.55 * corners[1]),
        ruled=leaning.ruled,
        pieces=max(float(np.median(pieces)), 1),
    )
    for script in ("hangul", "han", "kana") if square else ("latin",):
        own = [
            s for s in samples if (script_of(s.char) == script if square else not is_square(s.char))
        ]
        if pitch := traits.pitch([s.glyph for s in own], [s.skeleton for s in own], square):
            voice.pitch_units[script] = pitch
    return voice


def _region(leads: Array, chars: Sequence[str], held: Sequence[str]) -> str:
    """Whose forms of Han the references follow: by their shapes, and by who uses those characters.

    The forms differ little, and a light face can pass for one whose strokes are apart (tc and sc),
    so those need a clear lead. If the characters `held` are of several regions, only shapes tell.
    """
    scripts = set(map(script_of, chars))
    if "han" not in scripts:
        return "kr" if "hangul" in scripts else "jp"  # which is the source font's own default
    if repertoire.spans_regions(held):
        return REGIONS[int(np.argmax(leads))]
    used = np.array(repertoire.usage(chars))
    return REGIONS[int(np.argmax(leads + 0.1 * used - _BURDENS))]


def _notice(font: FontFile) -> Notice:
    return Notice(
        copyright=f"{font.name(1)[:80]}, {font.name(0)[:500]}".strip(", "),
        licence=f"{font.name(13)[:1500]} {font.name(14)[:200]}".strip(),
    )


def _add_source(style: Style, references: References, chars: str) -> None:
    with blamed("references.source", references.source):
        font = open_font(references.source)
        glyphs = {
            char: glyph for char in dict.fromkeys(chars) if (glyph := checked_glyph(font, char))
        }
        if not glyphs:
            raise FontError("the font has none of the characters asked for")
    style.source.extend(store(glyphs))
    style.source_notice.CopyFrom(_notice(font))


def _wanted(asked: str, style: Style) -> str:
    return asked or "".join(map(charsets.charset, style.charsets))


def read(references: References, wanted: str) -> tuple[Style, dict[bool, View], Array]:
    """The style without its codes and ranking, each voice's view, and evidence for the ranking."""
    given = Given(references)
    style = Style(charsets=repertoire.following(given.characters))
    if references.HasField("source"):
        needed = _wanted(wanted, style) + "".join(given.chosen) + heights.PROBES
        _add_source(style, references, needed)
    shelf = styles.Shelf(style)
    studied = _studied(given, shelf, square=False) | _studied(given, shelf, square=True)
    listed, leans = list(studied.items()), dict[bool, Lean]()
    for kind in (False, True):
        leans[kind] = lean(dict(listed[i] for i in styles.studied_by(list(studied), kind)), kind)
    alphabetic, leads = _samples(studied, shelf, False, leans[False])
    square, regions = _samples(studied, shelf, True, leans[True])
    samples = alphabetic + square
    if not samples:
        raise InvalidInputError(
            "references", "they hold no glyph that there is a skeleton for; give a source font"
        )
    chars = [sample.char for sample in samples]
    for kind in (False, True):
        voice = _voice([samples[i] for i in styles.studied_by(chars, kind)], kind, leans[kind])
        styles.voice_of(style, kind).CopyFrom(voice)
    if not square and (cell := style.alphabetic.pitch_units.get("latin")):  # as in a terminal
        style.square.pitch_units.update(dict.fromkeys(("hangul", "han", "kana"), 2 * cell))
    style.square.serifed = any(serifs.SANS <= s.source < len(sources.SQUARE) for s in square)
    size = style.alphabetic.size
    lines = [
        (
            heights.extent(s.char, s.glyph.outline),
            *heights.edges(s.char, s.skeleton.outline, shelf.heights(s.source)),
        )
        for s in alphabetic
    ]
    x, cap, ascender, descender = heights.measure(lines, size)
    style.heights.CopyFrom(
        Heights(x_units=x, cap_units=cap, ascender_units=ascender, descender_units=descender)
    )
    spaces = (
        space for font in given.fonts.values() if 0 < (space := font.advance(" ") or 0) < 1500
    )
    style.space_units = style.alphabetic.pitch_units.get("latin") or next(spaces, 290 * size)
    style.region = _region(regions, [sample.char for sample in square], given.characters)
    if not shelf.own:  # a source font was read for the first guess, and tells no region
        style.charsets[:] = repertoire.following(given.characters, style.region)
    kept = dict.fromkeys([*chars, *given.chosen, *_wanted(wanted, style)])
    style.given.extend(store(given.glyphs(kept)))
    for sample in samples:
        style.studies.add(character=sample.char, skeleton=sample.source)
    style.notices.extend(_notice(font) for font in list(given.fonts.values())[:6])
    return style, _views(style, samples), 40 * leads


def _views(style: Style, samples: Sequence[Sample]) -> dict[bool, View]:
    """Each voice's view; one and the same if they see the same."""

    @cache
    def view(indices: tuple[int, ...], size: float, slant: float) -> View:
        pairs = [(samples[i].glyph.leant(-slant), samples[i].skeleton) for i in indices]
        inputs = {
            "references": np.stack([canvas.picture(glyph.outline, size) for glyph, _ in pairs]),
            "skeletons": np.stack([canvas.picture(skeleton.outline) for _, skeleton in pairs]),
            "placements": np.stack([canvas.relative_placement(*pair, size) for pair in pairs]),
        }
        own = [samples[i].char for i in indices]
        picker = Picker(own, inputs["skeletons"])
        if sum(map(is_square, own)) >= _FIT_FROM:
            rounds = np.random.default_rng(0).random((_LESSON, len(own))).argsort(1)
            inputs |= {
                "skeleton_placements": np.stack([canvas.placement(bone) for _, bone in pairs]),
                "picks": picker.pick(own, inputs["skeletons"], ~np.eye(len(own), dtype=bool)),
                "lessons": rounds.reshape(-1, _LESSON),
            }
        return View(inputs, picker)

    chars = [sample.char for sample in samples]
    voices = {square: styles.voice_of(style, square) for square in (False, True) if samples}
    return {
        square: view(tuple(styles.studied_by(chars, square)), voice.size, voice.added_slant)
        for square, voice in voices.items()
    }


def reopen(style: Style, weights_hash: str) -> dict[bool, View]:
    """The views of a style that a caller passed back."""
    styles.check(style, weights_hash)
    shelf, stored = styles.Shelf(style), {glyph.character: glyph for glyph in style.given}
    samples = [
        Sample(study.character, load(stored[study.character]), study.skeleton, skeleton)
        for study in style.studies
        if (skeleton := shelf.skeleton(study.character, study.skeleton))
    ]
    return _views(style, samples)


def rank(style: Style, predicted: Array, evidence: Array) -> None:
    """Each character's own preference, with the font's as a whole so that it stays one font."""
    letters = [spec.ranking_row(char) for char in "bdehkmnpruBDEFHKLMNPRTU"]
    digits, own = [spec.ranking_row(char) for char in "0123456789"], predicted.copy()
    own[digits] = own[digits].mean(0)  # lining or old-style, but never some of each
    ranking = own + 0.3 * predicted[letters].mean(0) + evidence
    style.ranking.extend(ranking.ravel().tolist())
    chars = [study.character for study in style.studies]
    if not all(is_square(chars[index]) for index in styles.studied_by(chars, square=True)):
        style.square.serifed = sources.is_book_face(ranking[letters].mean(0))
