"""Antialiased rasterising in NumPy alone, so that training and serving see the same pixels."""

import numpy as np

from glyphpress.fonts.outline import Array, Outline, Point

_SCANLINES = 6  # to a row of pixels; coverage along each one is exact


def fill(edges: Array, width: int, height: int) -> Array:
    """The coverage, 0 to 1, of closed polygons given as [E, 2, xy] edges in pixels."""
    x0, x1 = edges[:, 0, 0], edges[:, 1, 0]
    y0, y1 = edges[:, 0, 1] * _SCANLINES - 0.5, edges[:, 1, 1] * _SCANLINES - 0.5
    first = np.ceil(np.minimum(y0, y1)).clip(0, height * _SCANLINES).astype(np.intp)
    counts = np.ceil(np.maximum(y0, y1)).clip(0, height * _SCANLINES).astype(np.intp) - first
    edge = np.repeat(np.arange(len(edges)), counts)
    line = np.arange(len(edge)) + (first - counts.cumsum() + counts)[edge]
    slope = (x1 - x0) / np.where(counts > 0, y1 - y0, 1)
    x = (x0[edge] + (line - y0[edge]) * slope[edge]).clip(0, width)
    column = x.astype(np.intp)
    winding = (np.sign(y1 - y0) / _SCANLINES)[edge]
    spill = (x - column) * winding
    cell = line // _SCANLINES * (width + 2) + column
    steps = np.bincount(
        np.concatenate([cell, cell + 1]),
        np.concatenate([winding - spill, spill]),
        height * (width + 2),
    )
    coverage: Array = np.abs(steps.reshape(height, -1)[:, :width].cumsum(1), dtype=np.float32)
    return coverage.clip(max=1)


def centred(outline: Outline, scale: Point, side: int) -> Array:
    """The outline at `scale` pixels a unit, its ink centred on a square, the top row first."""
    edges = (outline.edges() - outline.box.centre) * (scale[0], -scale[1])
    return fill(edges + side / 2, side, side)


def normalised(outline: Outline) -> Array:
    """The picture that glyphs are compared by: the longer side 56 pixels, centred in 64."""
    scale = 56 / max(outline.box.width, outline.box.height, 1)
    return centred(outline, (scale, scale), 64)


def match(first: Array, second: Array) -> Array:
    """Shared ink over all ink, along the last two axes."""
    shared = np.minimum(first, second).sum((-2, -1))
    return np.asarray(shared / np.maximum(first, second).sum((-2, -1)).clip(1e-6))
