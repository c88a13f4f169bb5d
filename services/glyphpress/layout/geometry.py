"""Boxes as arrays whose last axis is left, top, width and height."""

import numpy as np

from glyphpress.fonts.outline import Array

EQUAL_WITHIN = 1.1  # areas this close are equal


def far(boxes: Array) -> Array:
    return np.asarray(boxes[..., :2] + boxes[..., 2:])


def centre(boxes: Array) -> Array:
    return np.asarray(boxes[..., :2] + boxes[..., 2:] / 2)


def area(boxes: Array) -> Array:
    return np.asarray(boxes[..., 2] * boxes[..., 3])


def hull(boxes: Array) -> Array:
    corner = boxes[..., :2].min(-2)
    return np.concatenate([corner, far(boxes).max(-2) - corner], -1)


def grown(boxes: Array, by: float) -> Array:
    return np.asarray(boxes + np.array([-by, -by, 2 * by, 2 * by]))


def clipped(boxes: Array, within: Array) -> Array:
    low, high = (np.clip(p, within[:2], far(within)) for p in (boxes[..., :2], far(boxes)))
    return np.concatenate([low, high - low], -1)


def gaps(first: Array, second: Array) -> Array:
    """The distance across and down between boxes; negative where they share that much."""
    low = np.maximum(first[..., :2], second[..., :2])
    return np.asarray(low - np.minimum(far(first), far(second)))


def shared(first: Array, second: Array) -> Array:
    return np.asarray((-gaps(first, second)).clip(0).prod(-1))


def iou(first: Array, second: Array) -> Array:
    both = shared(first, second)
    return np.asarray(both / (area(first) + area(second) - both).clip(1e-12))


def contains(outer: Array, inner: Array, slack: float = 1e-6) -> Array:
    inside = (inner[..., :2] >= outer[..., :2] - slack) & (far(inner) <= far(outer) + slack)
    return np.asarray(inside.all(-1))


def lines(boxes: Array) -> Array:
    """What boxes align by: [..., start or middle or end, x or y]."""
    return np.stack([boxes[..., :2], centre(boxes), far(boxes)], -2)


def holds(first: Array, second: Array, height: float) -> Array:
    """Which of `specs.layouts.RELATIONS` hold from the first box to the second."""
    before, after = far(first) <= second[..., :2] + 1e-6, far(second) <= first[..., :2] + 1e-6
    larger = area(first) > EQUAL_WITHIN * area(second)
    smaller = area(second) > EQUAL_WITHIN * area(first)
    third = 3 * centre(first)[..., 1] // height
    places = before[..., 1], after[..., 1], before[..., 0], after[..., 0]
    sizes = smaller, ~(smaller | larger), larger
    return np.stack(np.broadcast_arrays(*places, *sizes, third == 0, third == 1, third == 2), -1)


def summed(values: Array) -> Array:
    """A table of sums over a map, for `mass`. The whole map counts as one unit of area."""
    table = values.cumsum(0, np.float64).cumsum(1) / (values.shape[0] * values.shape[1])
    return np.pad(table, [(1, 0), (1, 0), *[(0, 0)] * (values.ndim - 2)])


def mass(table: Array, boxes: Array) -> Array:
    """What lies under boxes given in fractions of the map, to the nearest cell."""
    cells = np.array(table.shape[1::-1]) - 1
    low = np.rint(boxes[..., :2].clip(0, 1) * cells).astype(np.intp)
    high = np.rint(far(boxes).clip(0, 1) * cells).astype(np.intp)
    left, top, right, bottom = low[..., 0], low[..., 1], high[..., 0], high[..., 1]
    return np.asarray(
        table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
    )


def covered(boxes: Array, width: int, height: int) -> Array:
    """The pixels under any of the boxes, which are in fractions."""
    mask, scale = np.zeros((height, width), bool), (width, height)
    for box in boxes:
        (left, top), (right, bottom) = np.rint(np.clip([box[:2], far(box)], 0, 1) * scale).astype(
            int
        )
        mask[top:bottom, left:right] = True
    return mask
