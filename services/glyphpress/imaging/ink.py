"""Finding the ink in a picture of one glyph."""

import io
import warnings
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from glyphpress.specs.limits import MAX_PIXELS

Array = NDArray[Any]

SIDE = 192  # of the ink, once cut out
_WORKING_SIDE = 1024
_MIN_CONTRAST = 0.08


class PictureError(ValueError):
    """Why a file cannot be read as a picture of a glyph."""


class Ink(NamedTuple):
    coverage: Array  # cut out, with its longer side about SIDE pixels
    share: float  # that side over the picture's height
    picture_height: int  # in the file's pixels


def decode(data: bytes) -> tuple[Array, int]:
    """An upright RGBA picture from 0 to 1, shrunk if very large, and its height before that."""
    too_large = f"the limit is {MAX_PIXELS:,} pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
        if image.width * image.height > MAX_PIXELS:
            raise PictureError(f"the picture is {image.width} x {image.height}; {too_large}")
        image = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise PictureError(f"the picture is too large; {too_large}") from None
    except UnidentifiedImageError:
        raise PictureError("not a font, nor a whole PNG, JPEG or WebP picture") from None
    except (OSError, SyntaxError) as error:
        raise PictureError("the picture is truncated or damaged") from error
    if image.mode.startswith("I"):  # converting would clip 16 bits, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    small = image.reduce(max(1, max(image.size) // _WORKING_SIDE))
    return np.asarray(small, np.float32) / 255, image.height


def _cut_out(strength: Array, picture_height: int) -> Ink | None:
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
        return np.asarray(np.abs(colour - paper).max(2) * alpha)

    if not opaque.all():
        return [alpha, against(np.median(colour[opaque], axis=0))]
    border = np.concatenate([colour[0], colour[-1], colour[:, 0], colour[:, -1]])
    light = border.sum(1)
    plain = against(paper := np.median(border, axis=0))
    if (np.abs(border - paper).max(1) < plain.max() / 2).mean() > 0.98:
        return [plain]
    return [against(border[light.argmax()]), against(border[light.argmin()])]


def readings(data: bytes) -> list[Ink]:
    """What the ink in a picture may be.

    Usually there is one reading. But a glyph cropped to its edges leaves open which tone is the
    paper, and an opaque shape may be the glyph or a card that the glyph is written on.
    """
    picture, height = decode(data)
    found = [ink for strength in _strengths(picture) if (ink := _cut_out(strength, height))]
    if not found:
        raise PictureError("the picture is blank")
    return found
