"""From the model's logits to ink: deciding each pixel, mending breaks, and judging the result."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit

from glyphpress.fonts.outline import Array
from glyphpress.fonts.traits import count_pieces, label_pieces

DOUBT = 0.5  # a confidence under this is doubtful
_STENCIL = 1.5  # with this many pieces for each of its skeletons', a style's gaps are meant
_NEAR = np.ones((7, 7), np.uint8)


class Inked(NamedTuple):
    field: Array  # positive in the ink
    confidence: float


def blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def _distance(ink: Array) -> Array:
    """From each pixel to the nearest ink."""
    return cv2.distanceTransform((~ink).astype(np.uint8), cv2.DIST_L2, 5)


def _thin(ink: Any) -> Any:
    """The centre lines of the strokes, by Zhang and Suen's thinning."""
    rows, columns = np.nonzero(ink[1:-1, 1:-1])
    steps = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
    left, around, idle, turn = ink.copy(), np.zeros(8, np.bool_), 0, 0
    while idle < 2:
        before, idle, turn = left.copy(), idle + 1, 4 - turn
        for i in range(len(rows)):
            y, x = rows[i] + 1, columns[i] + 1
            if not before[y, x]:
                continue
            count = rises = 0
            for k in range(8):
                around[k] = before[y + steps[k][0], x + steps[k][1]]
            for k in range(8):
                count, rises = count + around[k], rises + (around[k] and not around[k - 1])
            inner = (
                around[(2 + turn) % 8]
                and around[(4 + turn) % 8]
                and (around[turn] or around[(6 + turn) % 8])
            )
            if 3 <= count <= 6 and rises == 1 and not inner:
                left[y, x], idle = False, 0
    return left


thin = njit(cache=True)(_thin)


def _spine(ink: Array) -> Array:
    spine: Array = thin(ink)
    labels, areas = label_pieces(ink)
    eaten = set(range(1, len(areas))) - set(labels[spine].tolist())  # thinning eats a disc whole
    for dot in eaten:
        spine[tuple(np.argwhere(labels == dot).mean(0).round().astype(int))] = True
    return spine


def _solid(field: Array) -> Array:
    """The ink that still shows in text sizes, where a thread no longer joins two pieces."""
    return blur((field * 4 + 0.5).clip(0, 1), 0.8) > 0.55


def _bridges(solid: Array, spine: Array) -> Array:
    """The stretches of centre line that would join two pieces of ink, or stand for a lost one."""
    labels, gaps = label_pieces(solid)[0].astype(np.float32), label_pieces(spine & ~solid)[0]
    square = np.ones((5, 5), np.uint8)
    highest = cv2.dilate(labels, square)
    lowest = cv2.erode(np.where(solid, labels, np.float32(1e6)), square)
    wanted = np.zeros(int(gaps.max()) + 1, bool)
    for gap in range(1, len(wanted)):
        inside = gaps == gap
        wanted[gap] = highest[inside].max() != lowest[inside].min()
    return np.asarray(wanted[gaps])


def stroke_width(ink: Array) -> float:
    edge = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return float(2.3 * np.count_nonzero(ink) / (edge + 1))


def _mend(field: Array, spine: Array, allowed: int) -> Array:
    """Drop crumbs that are on no stroke, and draw across gaps that the skeleton does not have."""
    solid = _solid(field)
    width = max(stroke_width(solid), 2.4)
    labels, areas = label_pieces(field > 0)
    crumbs = areas < 3 * width**2
    crumbs[0] = crumbs[labels[_distance(spine) < 1.5]] = False
    field = np.where(crumbs[labels], np.float32(-0.3), field)
    for strokes, weight in ((_bridges(_solid(field), spine), min(0.8 * width, 4.5)), (spine, 0)):
        if strokes.any():
            drawn = blur((max(weight, 2.4) / 2 + 0.6 - _distance(strokes)).clip(0, 1), 0.8)
            field = np.maximum(field, drawn - 0.5)
        if count_pieces(_solid(field)) <= allowed:
            break
    return field


def ink(logits: Array, warped: Array, pieces: int, looseness: float) -> Inked:
    """The glyph drawn over a warped skeleton that has so many `pieces` of ink."""
    chance = blur(1 / (1 + np.exp(-logits.astype(np.float32).clip(-20, 20))), 0.6)
    # A thin stroke whose place is unsure comes out faint, so cut each at half its own height.
    peak = blur(cv2.dilate(chance, _NEAR), 1.5)
    field = chance - np.maximum(0.52 * peak, 0.16).clip(max=0.5)
    spine = _spine(warped > 100)
    allowed = pieces if looseness < _STENCIL else round(looseness * pieces)
    solid = _solid(field)
    width = stroke_width(solid)
    astray = _distance(solid)[spine] > 2.5 + 0.25 * width
    lost = float(astray.mean()) if spine.any() and solid.any() else 1.0
    haze = float(np.minimum(chance, 1 - chance).sum() / (2 * solid.sum() / max(width, 1) + 1))
    extra = max(count_pieces(solid) - allowed, 0)
    holes = max(count_pieces(np.pad(field, 1) <= 0) - count_pieces(np.pad(warped, 1) < 128), 0)
    # An outlined or inlined style has no ink on its centre lines, and should be given none.
    hollow = lost > 0.35 and holes > 0
    mended = not hollow and (extra > 0 or (lost > 0.1 and looseness < _STENCIL))
    if mended:
        field = _mend(field, spine, allowed)
        extra = max(count_pieces(_solid(field)) - allowed, 0)
    risk = 6 * lost + 0.8 * max(haze - 0.5, 0) + 0.1 * mended + 0.8 * extra + 0.12 * holes
    return Inked(field, float(np.exp(-risk)))
