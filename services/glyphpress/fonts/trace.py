"""From a picture of ink to an outline, and removing overlaps from outlines."""

import contourpy
import numpy as np
import pathops

from glyphpress.fonts.fitting import fit
from glyphpress.fonts.outline import Array, Outline, OutlinePen


def trace(
    field: Array,
    *,
    sharp: bool,
    ruled: bool = False,
    slant: float = 0,
    tolerance: float = 0.9,
    speck: float = 5,
) -> Outline:
    """The outline of where `field` is positive, in pixels from the picture's centre, y up.

    Outer contours run anticlockwise. Specks and pinholes under `speck` pixels are dropped. In a
    `ruled` style, stems come out straight and at the `slant`, and bars level.
    """
    padded = np.full((field.shape[0] + 2, field.shape[1] + 2), -0.5)
    padded[1:-1, 1:-1] = field[::-1]
    centre = complex(padded.shape[1] - 1, padded.shape[0] - 1) / 2
    contours = []
    for line in contourpy.contour_generator(z=padded, line_type="Separate").lines(0.0):
        ring = np.asarray(line).view(np.complex128)[:, 0] - centre
        if abs(np.vdot(ring[:-1], ring[1:]).imag) < 2 * speck:
            continue
        ring -= slant * ring.imag
        points, tags = fit(ring, tolerance, sharp, ruled)
        if len(points) < 4:  # a sliver, whose two sides came out as lines
            points, tags = fit(ring, tolerance, False, False)
        if len(points) >= 4:
            flat = points.view(np.float64).reshape(-1, 2)
            contours.append(Outline(flat.astype(np.float32), tags.astype(np.uint8)))
    return Outline.join(contours).transformed(shear=slant)


def without_overlaps(outline: Outline) -> Outline:
    """The same ink with outer contours anticlockwise. Points change only if contours overlap."""
    path = pathops.Path()
    outline.draw(path.getPen())
    area = outline.area()
    try:
        simple = pathops.simplify(path, fix_winding=True, keep_starting_points=False)
    except pathops.PathOpsError:  # Skia gives up on some coincident curves
        simple = path
    if len(simple) == len(path) and abs(simple.area - path.area) < 1e-4 * path.area + 1:
        return outline if area >= 0 else outline.reversed()
    pen = OutlinePen()
    verbs = {
        pathops.PathVerb.MOVE: pen.moveTo,
        pathops.PathVerb.LINE: pen.lineTo,
        pathops.PathVerb.QUAD: pen.qCurveTo,
        pathops.PathVerb.CUBIC: pen.curveTo,
        pathops.PathVerb.CLOSE: pen.closePath,
    }
    for verb, points in simple:
        verbs[verb](*points)  # type: ignore[operator]
    return Outline.join(c for c in pen.outline().contours() if abs(c.area()) > 20)
