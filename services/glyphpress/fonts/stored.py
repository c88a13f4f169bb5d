"""Glyphs as a `Style` holds them."""

from collections.abc import Iterable, Mapping

import numpy as np

from glyphpress.fonts.outline import Array, Glyph, Outline
from glyphpress.v1.style_pb2 import StoredGlyph


def store(glyphs: Mapping[str, Glyph]) -> Iterable[StoredGlyph]:
    for char, glyph in glyphs.items():
        steps: Array = np.diff(np.rint(glyph.outline.points).astype(np.int32), axis=0, prepend=0)
        yield StoredGlyph(
            character=char,
            steps_units=steps.ravel().tolist(),
            tags=glyph.outline.tags.tobytes(),
            advance_units=glyph.advance,
        )


def load(stored: StoredGlyph) -> Glyph:
    points = np.array(stored.steps_units, np.float32).reshape(-1, 2).cumsum(0)
    advance = stored.advance_units if stored.HasField("advance_units") else None
    return Glyph(Outline(points, np.frombuffer(stored.tags, np.uint8)), advance)
