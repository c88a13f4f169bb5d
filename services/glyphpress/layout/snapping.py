"""Bringing boxes into line with their neighbours."""

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.layout import geometry as g


def aligned(boxes: Array, free: Array, size: tuple[int, int], reach: float = 0.015) -> Array:
    """Each free box slid to share a side or a middle with a settled one, or with the canvas."""
    boxes, settled = boxes.copy(), ~free
    for index in sorted(np.flatnonzero(free), key=lambda index: -g.area(boxes[index])):
        others = g.lines(np.vstack([boxes[settled], [0, 0, *size]]))
        slides = (others - g.lines(boxes[index])).reshape(-1, 2)
        least = np.take_along_axis(slides, np.abs(slides).argmin(0)[None], 0)[0]
        boxes[index, :2] += least * (np.abs(least) < reach * np.array(size))
        settled[index] = True
    return boxes
