"""Choosing the part of a photo that a poster shows, and painting it.

A frame is a box in the photo's pixels, and may reach past the photo. There a plain background is
carried on; beside any other there is a flat panel.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import colours
from glyphpress.layout import geometry as g
from glyphpress.layout.photo import MAP, NO_BOXES, Scene, resized
from glyphpress.specs.layouts import CANVAS

Size = tuple[int, int]

_PLACES = (0.5, 0.34, 0.66, 0.2, 0.8)  # of the subject's centre in the frame
_ROOM = 2.6  # that copy needs, with its margins, over the area of its text
_CLEAR = 12  # the further cost, in a clear frame, of copy wholly on the subject
_STUDIED = 60_000  # pixels of a canvas
_FIELD = 128


class Canvas(NamedTuple):
    """A framed photo, as text must be fitted to it."""

    frame: Array
    maps: Array  # as RALF takes them
    subject: Array  # summed
    costs: Array  # summed, under light text and under dark
    tones: Array  # summed: the luminance, and where it is dark
    keep_out: Array  # boxes in the poster's pixels
    rooms: Array  # across and down, where the subject or the photo starts and ends, in fractions
    panel: Array | None  # in fractions
    distinct: float = 1


BLANK = Canvas(
    np.array([0.0, 0, 1, 1]),
    np.zeros((3, CANVAS, CANVAS), np.uint8),
    np.zeros((2, 2)),
    np.zeros((2, 2, 1)),
    np.zeros((2, 2, 2)),
    NO_BOXES,
    np.array([[1.0, 0], [1, 0]]),
    None,
)


def detail(pixels: Array) -> Array:
    """How busy a picture is at each place, from 0 to 1."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    slopes = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1))
    return np.asarray(np.tanh(cv2.magnitude(*slopes) / 150))


def _precious(scene: Scene) -> Array:
    """What text should not cover. Faces count four times."""
    scale = np.tile(scene.photo.size, 2)
    marked = g.covered(np.vstack([scene.faces, scene.keep_out]) / scale, MAP, MAP)
    return np.maximum(scene.subject, 4 * marked.astype(np.float32))


def _distinct(scene: Scene) -> float:
    """Up to 1: how surely there is a subject. One that runs along the edges is only scenery."""
    rim = np.mean([scene.subject[[0, -1]], scene.subject.T[[0, -1]]])
    return 1 if len(scene.faces) else float(0.12 + 0.88 * np.exp(-8 * rim))


def _reach(weight: Array, spare: float = 0.01) -> Array:
    """Across and down a map, the fractions between which nearly all its weight lies."""
    sums = (np.append(0, weight.sum(axis).cumsum()) for axis in (0, 1))
    return np.array(
        [np.interp((spare, 1 - spare), s / s[-1], np.linspace(0, 1, len(s))) for s in sums]
    )


def checked(frame: Array, whole: Size, size: Size) -> Array:
    if abs(np.log(frame[2] / frame[3] * size[1] / size[0])) > 0.03:
        raise InvalidInputError("crop", "it is not the shape of the {} x {} canvas".format(*size))
    if g.shared(frame, np.array([0, 0, *whole])) < max(1, g.area(frame) / 1000):
        raise InvalidInputError("crop", "it shows next to none of the {} x {} photo".format(*whole))
    return frame


def on_subject(scene: Scene, size: Size) -> Array:
    """The largest frame on the photo, about its subject."""
    whole, extent = np.array(scene.photo.size), filling(scene.photo.size, size)[2:]
    centre = _reach(_precious(scene) ** 2 + 1e-4).mean(1) * whole
    return np.append(np.clip(centre - extent / 2, 0, (whole - extent).clip(0)), extent)


def filling(whole: Size, size: Size, place: Array | float = 0.5, zoom: float = 1) -> Array:
    """The largest frame of a poster's shape that lies on the photo, or `zoom` of it if less."""
    extent = np.multiply(size, min(whole[0] / size[0], whole[1] / size[1]) * min(zoom, 1))
    return np.append((whole - extent) * place, extent)


def _around(scene: Scene, size: Array, centre: Array, place: Array) -> Array:
    """A frame that puts a point at a place, as far as the busy sides allow; else zeros."""
    low = np.where(scene.plain[:2], -np.inf, 0)
    high = np.where(scene.plain[2:], np.inf, scene.photo.size - size)
    corner = np.clip(centre - place * size, low, high)
    return np.asarray(np.append(corner, size) * (low <= high + 1e-6).all())


def _frames(scene: Scene, aspect: float, centre: Array) -> Iterator[tuple[Array, int]]:
    """Frames to choose from, each with the side of its panel, or -1."""
    whole = np.array(scene.photo.size, float)

    def cover(aspect: float) -> Array:
        return np.asarray(np.array([aspect, 1]) * min(whole[0] / aspect, whole[1]))

    whole_fits = float((whole / cover(aspect)).max())
    zooms = [0.85, 1.0, *np.geomspace(1.12, 1.6 * whole_fits, 7) * any(scene.plain)]
    for zoom, x, y in product(filter(None, zooms), _PLACES, _PLACES):
        yield _around(scene, zoom * cover(aspect), centre, np.array([x, y])), -1
    for side, share in product(range(4), (0.3, 0.36, 0.43, 0.5, 0.6, 0.7, 0.8)):
        axis = side % 2
        if not scene.plain[side] and (aspect > 0.95, aspect < 1.3)[axis]:
            window = cover(aspect / (1 - share) if axis else aspect * (1 - share))
            frame = np.append(np.clip(centre - window / 2, 0, whole - window), window)
            # The panel starts at the photo's edge, so all of the photo on that side shows.
            frame[axis] = 0 if side < 2 else whole[axis] - window[axis]
            frame[2 + axis] /= 1 - share
            frame[axis] -= share * frame[2 + axis] * (side < 2)
            yield frame, side


def choose(
    scene: Scene, size: Size, text_area: float, clear: bool = False
) -> list[tuple[float, Array]]:
    """The best frame for copy at each side, with its cost, the best first.

    A `clear` one gives up some of the subject sooner than let the copy near it.
    """
    whole, aspect, precious = np.array(scene.photo.size), size[0] / size[1], _precious(scene)
    weight = precious**2 + 1e-4
    centre = _reach(weight).mean(1)
    found = [f for f in _frames(scene, aspect, centre * whole) if f[0][2] > 0]
    frames, panels = map(np.array, zip(*found, strict=True))
    parts = frames / np.tile(whole, 2)

    # The top of a subject is its head, or its lid.
    table = g.summed(
        weight * np.interp(np.linspace(0, 1, MAP), _reach(weight)[1], (3, 0.3))[:, None]
    )
    inner = parts + np.tile(parts[:, 2:], 2) * (0.03, 0.03, -0.06, -0.06)
    lost = 1 - (g.mass(table, parts) + g.mass(table, inner)) / 2 / table[-1, -1]
    distinct = _distinct(scene)
    shown = g.area(g.clipped(parts, np.array([0, 0, 1, 1])))
    empty = 1 - shown / g.area(parts)
    cost = 2.6 * distinct * lost + 0.2 * (panels >= 0) + 0.36 * empty**2 + 0.05 * (1 - shown)
    middle = np.abs((centre - parts[:, :2]) / parts[:, 2:] - 0.5)

    depth = np.clip(_ROOM * text_area, 0.22, 0.5) + 0.06 * clear
    wide = max(depth, 0.46, 1 - 1.6 / aspect)
    tall = max(depth, 1 - 1.9 * aspect)
    zones = np.array([[0, 0.15, wide, 0.7], [0.05, 0, 0.9, tall]] * 2)
    if clear:  # copy may run the whole length of a side
        zones[::2, 1::2] = 0.04, 0.92
    zones[2, 0], zones[3, 1] = 1 - wide, 1 - tall
    boxes = zones * np.tile(parts[:, None, 2:], 2)
    boxes[..., :2] += parts[:, None, :2]
    burden = 1.6 * distinct * precious + 0.45 * resized(detail(scene.photo.pixels), (MAP, MAP))
    costs = cost[:, None] + g.mass(g.summed(burden), boxes) / g.area(boxes).clip(1e-4)
    covering = g.mass(g.summed(precious), boxes) / g.area(boxes).clip(1e-4)
    costs += 0.3 * middle[:, [1, 0, 1, 0]] + np.tile([-1, 1], 2) * 0.12 * np.log(aspect / 1.15)
    costs += (0, 0, 0.01, 0.005) + np.abs(np.log(aspect)) * 0.12
    # A panel is for the copy, and must hold it.
    short = (np.tile([wide, tall], 2) - empty[:, None]).clip(0)
    costs += np.where(panels[:, None] == np.arange(4), short, 9) * (panels >= 0)[:, None]
    totals, rows = costs + clear * _CLEAR * np.sqrt(distinct) * covering, dict[int, float]()
    chosen = totals.argmin(0)
    for side in totals.min(0).argsort():
        rows.setdefault(chosen[side], float(costs[chosen[side], side]))
    return [(cost, frames[row]) for row, cost in rows.items()]


def _carried_on(pixels: Array, rows: int) -> Array:
    """The picture with more of its plain top."""
    height, width = pixels.shape[:2]
    depth = max(1, height // 30)
    edge = pixels[: max(1, depth // 3)].mean(0, keepdims=True, dtype=np.float32)
    near, distant = (
        cv2.blur(cv2.blur(edge, (k, 1)), (k, 1)) for k in (width // 16 + 1, width // 2 + 1)
    )
    fade = np.tanh(np.arange(rows, 0, -1, dtype=np.float32) * 5 / width)[:, None, None]
    blend = np.linspace(1, 0, depth, dtype=np.float32)[:, None, None]
    seam = pixels[:depth] + (near - pixels[:depth]) * blend
    added = np.concatenate([near + (distant - near) * fade, seam])
    return np.concatenate([(added + 0.5).astype(np.uint8), pixels[depth:]])


def _window(frame: Array, whole: Size, size: Size) -> tuple[Array, Array]:
    """The corners of what a frame shows: in fractions of the photo, and in the poster's pixels."""
    part = g.clipped(frame, np.array([0, 0, *whole]))
    corners = np.array([part[:2], g.far(part)])
    placed = np.rint((corners - frame[:2]) / frame[2:] * size).astype(int)
    placed[0] = np.minimum(placed[0], np.subtract(size, 1))
    placed[1] = np.maximum(placed[1], placed[0] + 1)
    return corners / whole, placed


def _cut(pixels: Array, corners: Array, placed: Array) -> Array:
    extent = np.array(pixels.shape[1::-1])
    (left, top), (right, bottom) = (
        np.rint(corners * extent).astype(int).clip(0, [extent - 1, extent])
    )
    part = pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
    return resized(part, tuple((placed[1] - placed[0]).tolist()))


def paint(scene: Scene, pixels: Array, frame: Array, size: Size, panel: colours.Colour) -> Array:
    """The poster's background, from the photo at any resolution."""
    corners, placed = _window(frame, scene.photo.size, size)
    image, pads = _cut(pixels, corners, placed), np.append(placed[0], size - placed[1])
    for side, turns in enumerate((-1, 0, 1, 2)):
        if pads[side] and scene.plain[side]:
            turned = np.ascontiguousarray(np.rot90(image, turns))
            image, pads[side] = np.rot90(_carried_on(turned, pads[side]), -turns), 0
    left, top, right, bottom = pads.tolist()
    image = np.ascontiguousarray(image)
    return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=panel)


def framed(values: Array, frame: Array, whole: Size, size: Size) -> Array:
    """A map over the photo as one over the poster, with zeros where there is no photo."""
    corners, placed = _window(frame, whole, size)
    out = np.zeros(size[::-1], np.float32)
    out[placed[0, 1] : placed[1, 1], placed[0, 0] : placed[1, 0]] = _cut(values, corners, placed)
    return out.clip(0)


def to_poster(boxes: Array, frame: Array, size: Size) -> Array:
    return np.asarray((boxes - np.append(frame[:2], (0, 0))) * np.tile(size / frame[2:], 2))


def canvas(scene: Scene, frame: Array, size: Size) -> Canvas:
    scale, field = (_STUDIED / size[0] / size[1]) ** 0.5, (_FIELD, _FIELD)
    small = max(round(size[0] * scale), 4), max(round(size[1] * scale), 4)
    pixels = paint(scene, scene.photo.pixels, frame, small, scene.palette.panel)
    light = resized(colours.luminance(pixels), field).clip(0, 1)
    busy = resized(detail(pixels), field).clip(0, 1)
    precious = framed(_precious(scene), frame, scene.photo.size, field)
    subject = precious.clip(0, 1)
    maps = resized(np.dstack([np.sqrt(light), busy, subject]), (CANVAS, CANVAS))
    # Text astride the edge of a panel looks like a mistake.
    inside = framed(np.ones((2, 2), np.float32), frame, scene.photo.size, field)
    brush = np.ones((5, 5), np.uint8)
    seam = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, brush) * cv2.dilate(busy, brush)
    burden = 1.5 * precious + 0.5 * cv2.dilate(precious, np.ones((7, 7))) + 0.6 * busy + 3 * seam
    beyond = np.append(frame[:2] < -1, g.far(frame) > np.add(scene.photo.size, 1))
    panelled = (beyond & ~np.array(scene.plain)).any()
    (left, top), (right, bottom) = _window(frame, scene.photo.size, size)[1] / size
    sides = np.array(
        [[0, 0, left, 1], [0, 0, 1, top], [right, 0, 1 - right, 1], [0, bottom, 1, 1 - bottom]]
    )
    panel = sides[g.area(sides).argmax()]
    pale = ((cv2.dilate(light, brush) - 0.16) * 5).clip(0, 1)
    dim = ((0.3 - cv2.erode(light, brush)) * 6).clip(0, 1)
    return Canvas(
        frame,
        (255 * maps.transpose(2, 0, 1).clip(0, 1)).astype(np.uint8),
        g.summed(subject),
        g.summed(burden[..., None] + 0.22 * np.dstack([pale, dim])),
        g.summed(np.dstack([light, light < 0.15])),
        to_poster(scene.keep_out, frame, size),
        _reach(inside if panelled else subject**2 + 1e-4, 0.002),
        panel if g.area(panel) > 0.2 and panelled else None,
        _distinct(scene),
    )
