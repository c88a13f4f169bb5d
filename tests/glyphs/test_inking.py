import numpy as np
import pytest

from glyphpress.fonts import canvas, sources
from glyphpress.fonts.traits import count_pieces
from glyphpress.glyphs.inking import DOUBT, ink

SKELETON = canvas.picture(sources.PLAIN.glyph("한").outline)
PIECES = count_pieces(SKELETON > 100)


def inked(erase=np.s_[:0], add=np.s_[:0], pieces=1):
    logits = (SKELETON / 255 - 0.5) * 16
    logits[erase], logits[add] = -8, 8
    return ink(logits, SKELETON, PIECES, pieces)


def test_confidence_falls_as_more_of_a_glyph_is_lost():
    whole, cut, halved, blank = (
        inked(part).confidence for part in (np.s_[:0], np.s_[28:36, 80:], np.s_[:, 75:], np.s_[:])
    )
    assert whole > cut > DOUBT > halved > blank


@pytest.mark.parametrize(
    "damage", [{"erase": np.s_[28:36, 80:]}, {"add": np.s_[2:6, 2:6]}, {"erase": np.s_[85:, :]}]
)
def test_gaps_crumbs_and_lost_strokes_are_mended(damage):
    assert count_pieces(inked(**damage).field > 0) == PIECES


def test_a_stencil_keeps_its_gaps():
    assert count_pieces(inked(np.s_[28:34, 80:], pieces=2).field > 0) == PIECES + 1
