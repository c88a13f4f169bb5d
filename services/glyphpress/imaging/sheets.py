"""Finding the boxes on a photographed sheet, and what is written in each."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from glyphpress.imaging.decode import PictureError
from glyphpress.imaging.ink import Array
from glyphpress.specs import sheets

CELL = 216  # pixels across a box, once it is squared up
_MARGIN = 20  # around a box: how far a stroke may overshoot, or a curled page shift it
_FRAME = 6  # each side of a frame's middle
_WORKING_SIDE = 3000
_FAINTEST = 0.14  # how much darker than the paper ink must be
DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_250)


class Page(NamedTuple):
    darkness: Array  # 0 for paper, however it is lit
    number: int | None  # which of our sheets this is, if it has our markers
    boxes: Array  # [N, 4, xy], clockwise; in reading order only on our sheets


class Marks(NamedTuple):
    number: int  # which of our sheets a picture shows
    boxes: Array  # in fractions of the picture's width


def _on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)


def _darkness(image: Image.Image) -> Array:
    """A coloured pen is dark in at least one channel."""
    colour = np.asarray(_on_white(image).convert("RGB"))
    if (scale := _WORKING_SIDE / max(image.size)) < 1:
        colour = cv2.resize(colour, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    red, green, blue = cv2.split(colour)
    grey = cv2.GaussianBlur(cv2.min(cv2.min(red, green), blue), (0, 0), 0.7)
    reach = max(grey.shape) // 90 | 1  # wider than any pen, and narrower than a box
    light = cv2.morphologyEx(
        cv2.medianBlur(grey, 5), cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)
    )
    return np.asarray(1 - grey / np.maximum(light, 20).astype(np.float32))


def _square(left: float, top: float, side: float) -> Array:
    return np.asarray(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * side + (left, top), np.float32)


def find_marks(image: Image.Image) -> Marks | None:
    small = image.reduce(max(1, round(max(image.size) / 1600)))
    grey = np.asarray(_on_white(small).convert("L"))
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = cv2.aruco.ArucoDetector(DICTIONARY, settings).detectMarkers(grey)
    found = [] if ids is None else [int(marker) for marker in ids.ravel()]
    numbers = [marker // 4 for marker in found]
    number = max(numbers, key=numbers.count, default=0)
    if numbers.count(number) < 2:
        return None
    if len(set(found)) < len(found) or any(numbers.count(n) > 1 for n in set(numbers) - {number}):
        raise PictureError("the picture shows more than one sheet; take one at a time")
    if numbers.count(number) < 3:
        raise PictureError("only 2 of the sheet's 4 corner marks can be seen; take the whole page")
    if number >= len(sheets.SHEETS):
        raise PictureError("the sheet was printed by a newer Glyphpress")
    own = [index for index, other in enumerate(numbers) if other == number]
    printed = np.concatenate([_square(*sheets.MARKERS[found[i] % 4], sheets.MARKER) for i in own])
    seen = (np.concatenate([corners[i][0] for i in own]) + 0.5) / small.width
    boxes = np.stack([_square(*corner, sheets.BOX) for corner in sheets.BOXES])
    to_picture = cv2.findHomography(printed, seen * 1000)[0]
    return Marks(number, cv2.perspectiveTransform(boxes, to_picture) / 1000)


def _quadrilaterals(darkness: Array) -> Array:
    """The boxes of any grid: the four-sided outlines of the size that covers most of the page."""
    lines = cv2.morphologyEx(
        (darkness > _FAINTEST).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)
    )
    found = []
    for contour in cv2.findContours(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull = cv2.convexHull(contour)
        if not 24**2 < (area := cv2.contourArea(hull)) < darkness.size / 3:
            continue
        corners = cv2.approxPolyDP(hull, 0.04 * cv2.arcLength(hull, True), True)
        if (
            len(corners) == 4
            and cv2.contourArea(corners) > 0.92 * area
            and area > cv2.arcLength(hull, True) ** 2 / 20
        ):
            found.append((area, corners[:, 0].astype(np.float32)))
    areas = np.array([area for area, _ in found])
    alike = np.abs(np.log(areas[:, None] / areas)) < 0.45
    boxes: list[Array] = []
    if found:
        usual = alike[(alike.sum(1) * np.sqrt(areas)).argmax()]
        for index in np.flatnonzero(usual)[areas[usual].argsort()]:  # a frame's inner side first
            box = found[index][1]
            if all(cv2.pointPolygonTest(box, other.mean(0).tolist(), False) < 0 for other in boxes):
                boxes.append(box)
    return np.array(boxes).reshape(-1, 4, 2)


def read_page(image: Image.Image, marked: Marks | None) -> Page:
    """`marked` is what `find_marks` made of the picture."""
    darkness = _darkness(image)
    if not marked:
        return Page(darkness, None, _quadrilaterals(darkness))
    boxes = marked.boxes * darkness.shape[1] - 0.5
    if boxes.min() < 0 or (boxes > darkness.shape[::-1]).any():
        raise PictureError("some of the sheet's boxes are outside the picture")
    return Page(darkness, marked.number, boxes)


def reading_order(boxes: Array, turns: int) -> Array:
    """The boxes row by row, each from its top left, if the page lies turned by so many quarters."""
    z = boxes.astype(np.float64).view(np.complex128)[..., 0]
    sides = np.roll(z, -1, 1) - z
    across = np.exp(1j * (np.angle((sides**4).sum()) / 4 + turns * np.pi / 2))
    first = (sides / np.abs(sides) / across).real.argmax(1)
    order = (first[:, None] + np.arange(4)) % 4
    z = np.take_along_axis(z, order, 1)
    centres, widths = z.mean(1), (z[:, 1] + z[:, 2] - z[:, 0] - z[:, 3]) / 2
    rows: list[list[int]] = []
    for index in np.argsort((centres / across).real).tolist():  # each row follows its own slope
        drifts = [abs(((centres[index] - centres[row[-1]]) / widths[row[-1]]).imag) for row in rows]
        if drifts and min(drifts) < 0.4:
            rows[int(np.argmin(drifts))].append(index)
        else:
            rows.append([index])
    rows.sort(key=lambda row: (centres[row[0]] / widths[row[0]] * abs(widths[row[0]])).imag)
    ordered = z[[index for row in rows for index in row]]
    return np.stack([ordered.real, ordered.imag], -1).astype(np.float32)


def _frame_lines(window: Array) -> list[int]:
    """The rows of a box's top and bottom: the pair, a box apart, that is dark all the way along."""
    profile = cv2.GaussianBlur(
        np.percentile(window[:, 2 * _MARGIN : -2 * _MARGIN], 25, axis=1), (1, 3), 0
    ).ravel()
    top = int((profile[: 2 * _MARGIN] + profile[CELL:]).argmax())
    spans = [(max(line - 5, 0), line + 6) for line in (top, top + CELL)]
    return [start + int(profile[start:end].argmax()) for start, end in spans]


def written(page: Page, box: Array) -> Array | None:
    """The darkness of the writing in a box, without its frame; None if the box is empty."""
    side = CELL + 2 * _MARGIN
    squaring = cv2.getPerspectiveTransform(box.astype(np.float32), _square(_MARGIN, _MARGIN, CELL))
    window: Array = cv2.warpPerspective(
        page.darkness, squaring, (side, side), flags=cv2.INTER_CUBIC
    )
    (top, bottom), (left, right) = _frame_lines(window), _frame_lines(window.T)
    # A photo of few pixels smears the frame, so more of it has to go.
    band = _FRAME + round(1.5 * CELL / np.linalg.norm(box[1] - box[0]))
    inside = np.s_[top + band : bottom - band, left + band : right - band]
    window = (window - np.median(window[inside])).clip(0)
    darkest = cv2.blur(window[inside], (3, 3)).max()
    if darkest < _FAINTEST:
        return None
    for view, lines in ((window, (top, bottom)), (window.T, (left, right))):
        # The frame is what runs on for longer than any stroke. Ink that is darker, or beside it,
        # stays; so does a stroke that goes in on one side and comes out on the other.
        thick = cv2.dilate(np.ascontiguousarray(view), np.ones((3, 1), np.uint8))
        frame = cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones((1, CELL * 4 // 5), np.uint8))
        frame = cv2.dilate(frame, np.ones((1, 9), np.uint8))
        for line in lines:
            start, end = max(line - band, 1), min(line + band + 1, side - 1)
            rest = (view[start:end] - 1.15 * frame[start:end]) / (1 - frame[start:end]).clip(0.6)
            view[start:end] = np.maximum(rest, np.minimum(view[start - 1], view[end]))
    # A pen presses unevenly, so each stroke is cut at half of its own darkness.
    peak = cv2.GaussianBlur(cv2.dilate(window, np.ones((7, 7), np.uint8)), (0, 0), 2)
    window = window / np.maximum(peak, max(0.45 * darkest, _FAINTEST))
    labels: Array = cv2.connectedComponents((window > 0.45).astype(np.uint8))[1]
    own = np.bincount(labels[inside].ravel(), minlength=labels.max() + 1) >= 14
    own[0] = False
    kept = cv2.dilate(own[labels].astype(np.uint8), np.ones((7, 7), np.uint8))
    return np.asarray(window * kept) if own.any() else None
