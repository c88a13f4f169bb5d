"""Finding the ink in a picture of one glyph."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glyphpress.imaging.decode import PictureError

Array = NDArray[Any]

SIDE = 192  # of the ink, once cut out
_WORKING_SIDE = 1024
_MIN_CONTRAST = 0.08


class Ink(NamedTuple):
    coverage: Array  # cut out, with its longer side about SIDE pixels
    share: float  # that side over the picture's height
    picture_height: int | None  # in the file's pixels; None for a box on a sheet


def cut_out(strength: Array, picture_height: int | None) -> Ink | None:
    """Coverage of the ink alone, at one size, from each pixel's unlikeness to the paper."""
    grey = (strength.clip(0, 1) * 255).astype(np.uint8)
    mask = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    inked = mask > 0
    if not inked.any() or inked.all():
        return None
    paper, ink = np.median(strength[~inked]), np.percentile(strength[inked], 75)
    if ink - paper < _MIN_CONTRAST:
        return None
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    dust = np.append(False, areas < 0.004 * areas.sum())[labels.astype(np.intp)]
    if not (inked & ~dust).any():
        return None
    coverage = np.where(dust, 0, (strength - paper) / (ink - paper)).clip(0, 1).astype(np.float32)
    left, top, width, height = cv2.boundingRect((inked & ~dust).astype(np.uint8))
    cut = np.pad(coverage, 2)[top : top + height + 4, left : left + width + 4]
    scale = SIDE / max(width, height)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    size = max(2, round(cut.shape[1] * scale)), max(2, round(cut.shape[0] * scale))
    share = max(width, height) / len(strength)
    return Ink(cv2.resize(cut, size, interpolation=method), share, picture_height)


def _strengths(picture: Array) -> list[Array]:
    colour, alpha = picture[..., :3], picture[..., 3]
    opaque = alpha > alpha.max() / 2
    if not opaque.any():
        return []

    def against(paper: Array) -> Array:
        gaps = [np.abs(colour[..., channel] - tone) for channel, tone in enumerate(paper)]
        return np.asarray(np.maximum.reduce(gaps) * alpha)

    if not opaque.all():
        return [alpha, against(np.median(colour[opaque], axis=0))]
    border = np.concatenate([colour[0], colour[-1], colour[:, 0], colour[:, -1]])
    light = border.sum(1)
    plain = against(paper := np.median(border, axis=0))
    if (np.abs(border - paper).max(1) < plain.max() / 2).mean() > 0.98:
        return [plain]
    return [against(border[light.argmax()]), against(border[light.argmin()])]


def readings(image: Image.Image) -> list[Ink]:
    """What the ink in a picture may be.

    Usually there is one reading. But a glyph cropped to its edges leaves open which tone is the
    paper, and an opaque shape may be the glyph or a card that the glyph is written on.
    """
    small = image.reduce(max(1, max(image.size) // _WORKING_SIDE))
    picture, height = np.asarray(small, np.float32) / 255, image.height
    found = [ink for strength in _strengths(picture) if (ink := cut_out(strength, height))]
    if not found:
        raise PictureError("the picture is blank")
    return found
