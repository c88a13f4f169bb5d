"""The work on each side of the model, for one run of pieces. Both sides run in workers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glyphpress.fonts import canvas, heights, sources
from glyphpress.fonts.components import Picker
from glyphpress.fonts.outline import UNITS_PER_EM, Array, Glyph, Outline, Point
from glyphpress.fonts.scripts import is_square, script_of
from glyphpress.fonts.trace import trace, without_overlaps
from glyphpress.fonts.traits import count_pieces
from glyphpress.glyphs import finishes
from glyphpress.glyphs.inking import ink
from glyphpress.glyphs.plan import Drawn, Piece
from glyphpress.runtime.inference import Tensors
from glyphpress.specs import glyphs as spec
from glyphpress.v1.style_pb2 import Voice


class Job(NamedTuple):
    """What must be remembered of a piece's skeleton until the model has answered."""

    piece: Piece
    scale: Point  # pixels a unit
    pieces: int
    placement: Array | None  # the skeleton's own, where that must be kept


def prepare(
    pieces: Sequence[Piece], code: Sequence[float], picker: Picker | None, seed: int
) -> tuple[list[Job], dict[str, Array]]:
    """The model's inputs, but for the memories. A piece whose skeleton is blank is left out."""
    found = [
        (piece, skeleton)
        for piece in pieces
        if (
            skeleton := piece.skeleton
            or sources.sources_for(piece.char)[piece.source].glyph(piece.char)
        )
    ]
    if not found:
        return [], {}
    pictures = np.stack([canvas.picture(skeleton.outline) for _, skeleton in found])
    jobs = [
        Job(
            piece,
            canvas.fit(skeleton.box),
            count_pieces(picture > 100),
            canvas.placement(skeleton) if script_of(piece.char) == "wide" else None,
        )
        for (piece, skeleton), picture in zip(found, pictures, strict=True)
    ]
    noise = [
        np.random.default_rng([seed, *map(ord, job.piece.key)]).standard_normal(spec.CODE)
        for job in jobs
    ]
    chars = [job.piece.char for job in jobs]
    return jobs, {
        "skeletons": pictures,
        "placements": np.stack([canvas.placement(skeleton) for _, skeleton in found]),
        "codes": (np.array(code) + spec.CODE_NOISE * np.array(noise)).astype(np.float32),
        "picks": picker.pick(chars, pictures) if picker else np.full((len(jobs), spec.PICKS), -1),
    }


def _space(outline: Outline, piece: Piece, left: float, right: float) -> Glyph:
    """The outline between its bearings, or centred by them in a fixed advance."""
    width, squeeze = outline.box.width, 1.0
    if piece.pitch:
        overhang = 1.15 if is_square(piece.char) else max(1 - (left + right) / piece.pitch, 0.94)
        squeeze = min(1, min(overhang, 1.15) * piece.pitch / width)
        left = (piece.pitch - width * squeeze + left - right) / 2
    placed = outline.transformed((squeeze, 1), (left - outline.box.left * squeeze, 0))
    return Glyph(placed, piece.pitch or max(left + width + right, 0.3 * width + 1))


def finish(jobs: Sequence[Job], outputs: Tensors, voice: Voice) -> dict[str, Drawn]:
    """Outlines in font units. A piece that came out blank is left out."""
    drawn = {}
    for index, (piece, scale, pieces, kept) in enumerate(jobs):
        field, confidence = ink(
            outputs["ink"][index], outputs["warped"][index], pieces, voice.pieces
        )
        if voice.stencil:
            field = finishes.stencilled(field, outputs["warped"][index])
        if voice.rounded:
            field = finishes.rounded(field)
        outline = trace(
            field,
            sharp=voice.sharp,
            ruled=voice.ruled,
            slant=(voice.slant - voice.added_slant) * voice.ruled,
        )
        if not outline.has_ink:
            continue
        placement = outputs["placements"][index] if kept is None else kept
        middle, left, right = (placement * UNITS_PER_EM * voice.size).tolist()
        units = voice.size / scale[0], voice.size / scale[1]
        outline = outline.transformed(units, (0, middle - outline.box.centre[1] * units[1]))
        glyph = _space(
            heights.seat(piece.char, outline, piece.bottom, piece.top), piece, left, right
        )
        glyph = glyph.leant(voice.added_slant)
        if voice.pixel_units:
            glyph = finishes.pixelated(glyph, voice.pixel_units)
        outline = without_overlaps(glyph.outline.rounded()).rounded()
        if len(outline):
            drawn[piece.key] = Drawn(Glyph(outline, glyph.advance), confidence)
    return drawn
