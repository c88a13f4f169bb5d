"""The measures of layouts, which are rows of category and box in fractions."""

from collections.abc import Iterable

import cv2
import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.layout import geometry as g
from glyphpress.specs.layouts import TEXT, UNDERLAY


def mean(values: Iterable[float | None]) -> float:
    """Of those that apply."""
    return float(np.mean([value for value in values if value is not None] or [np.nan]))


def _under(rows: Array, picture: Array) -> Array:
    return g.covered(rows[:, 1:5], *picture.shape[1::-1])


def occlusion(rows: Array, mask: Array) -> float:
    return float(mask[under].mean()) if (under := _under(rows, mask)).any() else 0


def readability(rows: Array, pixels: Array) -> float:
    """The mean gradient, over the picture's greatest, under text that has no underlay."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    slopes = cv2.magnitude(*(cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1)))
    bare = _under(rows[rows[:, 0] == TEXT], grey) & ~_under(rows[rows[:, 0] == UNDERLAY], grey)
    return float(slopes[bare].mean() / max(slopes.max(), 1)) if bare.any() else 0


def overlay(rows: Array) -> float | None:
    boxes = rows[rows[:, 0] != UNDERLAY, 1:5]
    pairs = g.iou(boxes[:, None], boxes)[np.triu_indices(len(boxes), 1)]
    return float(pairs.mean()) if len(pairs) else None


def strict_underlay(rows: Array) -> float | None:
    under = rows[:, 0] == UNDERLAY
    holding = g.contains(rows[under, None, 1:5], rows[~under, 1:5]).any(1)
    return float(holding.mean()) if under.any() else None


def underlay_area(rows: Array) -> float:
    return float(g.covered(rows[rows[:, 0] == UNDERLAY, 1:5], 256, 256).mean())


def intersections(boxes: Array) -> Array:
    return np.asarray(g.shared(boxes[:, None], boxes) * (1 - np.eye(len(boxes))))


def overlap(rows: Array) -> float:
    return float((intersections(rows[:, 1:5]).sum(1) / g.area(rows[:, 1:5]).clip(1e-9)).mean())


def fid(first: Array, second: Array) -> float:
    spreads = np.cov(first.T), np.cov(second.T)
    roots = np.sqrt(np.linalg.eigvals(spreads[0] @ spreads[1]).real.clip(0))
    apart = np.square(first.mean(0) - second.mean(0)).sum()
    return float(apart + np.trace(spreads[0] + spreads[1]) - 2 * roots.sum())
