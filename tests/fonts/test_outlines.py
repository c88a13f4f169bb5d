import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from support import CJK, likeness

from glyphpress.fonts import canvas, raster, sources
from glyphpress.fonts.outline import MOVE, OFF, Outline, OutlinePen
from glyphpress.fonts.trace import trace, without_overlaps
from glyphpress.specs.charsets import charset

inked = st.sampled_from(
    [c for c in charset("hangul-2350") + charset("gb2312")[:900] if c.isalnum()]
)


def rectangle(left, bottom, right, top):
    pen = OutlinePen()
    pen.moveTo((left, bottom))
    for point in ((right, bottom), (right, top), (left, top)):
        pen.lineTo(point)
    pen.closePath()
    return pen.outline()


def test_the_rasteriser_agrees_with_freetype():
    image = Image.new("L", (250, 250))
    ImageDraw.Draw(image).text(
        (0, 220), "뷁", 255, ImageFont.truetype(str(CJK), 250, index=1), "ls"
    )
    edges = sources.PLAIN.glyph("뷁").outline.edges() * (0.25, -0.25) + (0, 220)
    assert raster.match(raster.fill(edges, 250, 250), np.asarray(image) / 255) > 0.95


@given(inked)
def test_coverage_sums_to_the_area(char):
    outline = without_overlaps(sources.PLAIN.glyph(char).outline)
    assert raster.centred(outline, (0.1, 0.1), 128).sum() == pytest.approx(
        outline.area() / 100, rel=0.02
    )


@given(inked)
def test_tracing_gives_the_glyph_back_in_few_points(char):
    source = sources.PLAIN.glyph(char).outline
    traced = trace(canvas.picture(source) / 255 - 0.5, sharp=True)
    assert likeness(traced, source) > 0.86
    assert traced.point_count <= 2 * source.point_count
    assert traced.area() > 0


@given(st.floats(5, 50), st.floats(5, 50), st.floats(0, 1))
def test_a_blurred_bar_comes_back_as_four_square_corners(width, height, shift):
    picture = raster.fill(rectangle(9 + shift, 9, 9 + width, 9 + height + shift).edges(), 72, 72)
    traced = trace(cv2.GaussianBlur(picture, (0, 0), 0.7) - 0.5, sharp=True)
    assert traced.point_count == 4
    assert np.abs(np.diff(traced.points, axis=0)).min(1).max() < 1e-3


@given(st.floats(4, 50))
def test_a_disc_is_smooth(radius):
    y, x = np.mgrid[-64:64, -64:64] + 0.5
    traced = trace(radius - np.hypot(x, y), sharp=True)
    assert np.abs(np.linalg.norm(traced.edges(), axis=2) - radius).max() < 0.7
    z = traced.points[1:].astype(float).view(complex)[:, 0]
    turns = np.angle((np.roll(z, -1) - z) / (z - np.roll(z, 1)))
    assert np.abs(turns[traced.tags[1:] != OFF]).max() < 0.02


@given(st.integers(0, 10**6), st.booleans())
def test_any_blots_trace_to_closed_contours_near_them(seed, sharp):
    field = cv2.GaussianBlur(
        np.random.default_rng(seed).normal(size=(64, 64)), (0, 0), 1 + seed % 3
    )
    traced = trace(field, sharp=sharp)
    assert np.abs(traced.edges()).max() < 37
    assert all((c.points[0] == c.points[-1]).all() and c.tags[0] == MOVE for c in traced.contours())
    assert raster.match(raster.fill(traced.edges() * (1, -1) + 32, 64, 64), field > 0) > 0.6


def test_specks_and_pinholes_are_dropped():
    field = np.full((40, 40), -1.0)
    field[5:25, 5:25], field[15, 15], field[33, 33] = 1, -1, 1
    assert len(list(trace(field, sharp=True).contours())) == 1


def test_overlaps_are_merged_and_clean_outlines_kept():
    cross = without_overlaps(Outline.join([rectangle(0, 40, 100, 60), rectangle(40, 0, 60, 100)]))
    assert (cross.point_count, cross.area()) == (12, 3600)
    clean = rectangle(0, 0, 50, 80)
    assert (without_overlaps(clean.reversed()).points == clean.points).all()
