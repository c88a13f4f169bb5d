"""Simulated photos of filled sheets."""

import cv2
import numpy as np
from PIL import Image
from support import saved

from glyphpress.fonts import raster, sources
from glyphpress.fonts.scripts import is_square
from glyphpress.glyphs import sheets as reader
from glyphpress.glyphs.inking import thin
from glyphpress.glyphs.template import template
from glyphpress.imaging import decode
from glyphpress.imaging.sheets import find_marks, read_page
from glyphpress.specs import sheets

PENS = ((20, 20, 30), (30, 50, 170), (200, 40, 40), (30, 130, 70), (135, 135, 135))  # and a pencil


def filled(rng, number):
    """An A4 sheet in RGB, and the ink of each character. Some are left out; some overshoot."""
    (page,) = decode.pdf_pages(template([number], letter=False))
    paper, per_mm, written = np.array(page.convert("RGB"), np.float32), page.height / 297, {}
    pen, width, side = np.array(PENS[rng.integers(len(PENS))]) / 255, rng.uniform(0.3, 0.7), 220
    for char, (left, top) in zip(sheets.SHEETS[number], sheets.BOXES, strict=False):
        if rng.random() < 0.08:
            continue
        outline = (sources.PLAIN if is_square(char) else sources.ALPHABETIC[1]).glyph(char).outline
        outline = outline.transformed(shear=rng.normal(0, 0.08))
        scale = rng.uniform(11, 13.5) * per_mm / 1000
        shape = raster.centred(outline, (scale, scale), side) > 0.5
        stroke = thin(shape) if char.isalnum() and char not in "ij" else shape
        distance = cv2.distanceTransform((~stroke).astype(np.uint8), cv2.DIST_L2, 5)
        written[char] = (width * per_mm / 2 + 0.5 - distance).clip(0, 1)
        shift = rng.normal(0, 0.7, 2)
        if rng.random() < 0.15:  # push it up against the frame
            axis = rng.integers(2)
            reach = (outline.box.width, outline.box.height)[axis] * scale / per_mm / 2
            shift[axis] = rng.choice((-1, 1)) * min(
                sheets.BOX / 2 - reach + rng.uniform(-0.2, 0.6), 5
            )
        centre = (
            np.array([left, top])
            + sheets.BOX / 2
            + shift
            + ((210 - sheets.WIDTH) / 2, (297 - sheets.HEIGHT) / 2)
        )
        x, y = (centre * per_mm - side / 2).astype(int)
        paper[y : y + side, x : x + side] *= 1 - written[char][..., None] * (1 - pen)
    return paper.astype(np.uint8), written


def photographed(rng, paper):
    """A JPEG of the page on a table: any way up, tilted, curled, shadowed, soft and noisy."""
    height, width = paper.shape[:2]
    side = int(rng.integers(2000, 3200))
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.12)
    z = (corners - corners.mean(0) + rng.normal(0, 0.03 * height, (4, 2))).view(complex) * np.exp(
        1j * angle
    )
    seen = z.view(float) * 0.47 * side / np.abs(z.view(float)).max() + side / 2
    y, x = np.mgrid[:height, :width].astype(np.float32)
    curled = y + np.float32(rng.uniform(-7, 7)) * np.sin(x * np.float32(np.pi / width))
    paper = cv2.remap(paper, x, curled, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    matrix = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    photo = cv2.warpPerspective(paper, matrix, (side, side), borderValue=(120, 90, 60))
    light = rng.uniform(0.75, 0.95, (3, 3)).astype(np.float32)
    light = cv2.resize(light, (200, 200), interpolation=cv2.INTER_CUBIC)
    shadow = np.ones((200, 200), np.float32)
    cv2.fillConvexPoly(shadow, rng.integers(-40, 240, (3, 2)).astype(np.int32), 0.55)
    light = cv2.resize(light * cv2.GaussianBlur(shadow, (0, 0), 1.5), (side, side))
    photo = (
        cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.5, 1.1))
        * light[..., None]
        * np.float32([1, 0.96, 0.88])
    )
    photo += 3 * rng.standard_normal((side, side, 1), np.float32)
    return saved(Image.fromarray(photo.clip(0, 255).astype(np.uint8)), "JPEG", quality=85)


def _soft(coverage):
    left, top, width, height = cv2.boundingRect((coverage > 0.5).astype(np.uint8))
    cut, longer = coverage[top : top + height, left : left + width], max(width, height)
    square = np.pad(cut, [((longer - n) // 2 + longer // 8,) * 2 for n in cut.shape]).astype(
        np.float32
    )
    soft = cv2.GaussianBlur(cv2.resize(square, (48, 48), interpolation=cv2.INTER_AREA), (0, 0), 2.5)
    return soft / soft.sum()


def misread(number, written, cutouts):
    """The boxes that are wrongly empty or full, or whose glyph is not the one written there."""
    wrong = [char for char in sheets.SHEETS[number] if (char in written) != (char in cutouts)]
    for char in written.keys() & cutouts.keys():
        got = raster.centred(cutouts[char].outline, (120, 120), 128)
        if raster.match(_soft(got), _soft(written[char])) < 0.6:
            wrong.append(char)
    return wrong


def trial(seed):
    """One sheet filled, photographed and read: its number of boxes, and those read wrongly."""
    rng, number = np.random.default_rng(seed), seed % len(sheets.SHEETS)
    paper, written = filled(rng, number)
    image = decode.picture(photographed(rng, paper))
    page = read_page(image, find_marks(image))
    assert page.number == number
    return len(sheets.SHEETS[number]), misread(
        number, written, reader.read_marked(page, lambda _: True)
    )
