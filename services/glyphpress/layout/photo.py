"""A photo, read small, and what is known of it before any size is chosen."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.imaging import decode
from glyphpress.layout import colours
from glyphpress.specs.layouts import PHOTO_SIDE

SMALL = 384  # the longer side that a photo is studied at
MAP = 128  # the side of maps over a photo, whatever its shape
NO_BOXES = np.zeros((0, 4))


@dataclass(frozen=True)
class Photo:
    size: tuple[int, int]
    pixels: Array  # RGB, at most `SMALL`
    square: Array  # as the backbone takes it
    cutout: Array | None  # where it is opaque, if it has a transparent background
    backdrop: colours.Colour  # what shows through


@dataclass(frozen=True)
class Scene:
    photo: Photo
    subject: Array  # [MAP, MAP] from 0 to 1
    faces: Array  # boxes in the photo's pixels
    keep_out: Array  # likewise
    plain: tuple[bool, ...]  # whether the left, top, right and bottom can be carried on unseen
    palette: colours.Palette


@contextlib.contextmanager
def blamed(field: str) -> Iterator[None]:
    try:
        yield
    except decode.PictureError as error:
        raise InvalidInputError(field, str(error)) from None


def resized(pixels: Array, size: tuple[int, int]) -> Array:
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def flattened(image: Image.Image, backdrop: colours.Colour) -> Array:
    if image.mode == "RGB":
        return np.asarray(image)
    under = Image.new("RGB", image.size, backdrop)
    under.paste(image, mask=image)
    return np.asarray(under)


def read_photo(data: bytes, field: str = "photo") -> Photo:
    with blamed(field):
        image, size = decode.photo(data, SMALL)
    image.thumbnail((SMALL, SMALL), Image.Resampling.BOX)
    cutout, backdrop = None, colours.WHITE
    if image.mode == "RGBA":
        alpha = np.asarray(image.getchannel("A"))
        if alpha.max() == 0:
            raise InvalidInputError(field, "the picture is wholly transparent")
        backdrop = colours.backdrop(np.asarray(image)[alpha > alpha.max() // 2, :3])
        if np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]]).mean() < 128:
            cutout = resized(alpha, (MAP, MAP)) / np.float32(255)
    pixels = flattened(image, backdrop)
    return Photo(size, pixels, resized(pixels, (PHOTO_SIDE, PHOTO_SIDE)), cutout, backdrop)


def read_mask(data: bytes, photo: Photo) -> Array:
    """A caller's saliency: light on dark, or opaque on transparent."""
    with blamed("mask"):
        image, (width, height) = decode.photo(data, SMALL)
    if abs(np.log(width * photo.size[1] / height / photo.size[0])) > 0.03:
        cause = "it is {} x {}, not the shape of the {} x {} photo"
        raise InvalidInputError("mask", cause.format(width, height, *photo.size))
    grey = image.getchannel("A") if image.mode == "RGBA" else image.convert("L")
    return np.asarray(resized(np.asarray(grey), (MAP, MAP)) / np.float32(255))


@cache
def _detector() -> cv2.CascadeClassifier:
    folder = Path(cv2.__file__).parent / "data"
    return cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))


def find_faces(photo: Photo) -> Array:
    """Faces that look at the camera, with room for hair and chin."""
    grey = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
    found = np.reshape(_detector().detectMultiScale(grey, 1.25, 3, minSize=(26, 26)), (-1, 4))
    grown = found + np.tile(found[:, 2:], 2) * (-0.1, -0.25, 0.2, 0.4)
    return np.asarray(grown * photo.size[0] / grey.shape[1])


def _is_plain(pixels: Array, subject: Array) -> bool:
    """Of the top of a photo."""
    band = pixels[: max(2, len(pixels) // 25)].astype(np.float32)
    smooth = cv2.blur(band.mean(0, keepdims=True), (band.shape[1] // 8 + 1, 1))
    rough = np.abs(band - smooth).max(2)
    even = rough.mean() < 4.5 and np.percentile(rough, 99) < 16 and smooth.std(1).max() < 32
    return bool(even and (rough.max() < 10 or subject[:2].mean() < 0.1))


def _chance(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logits)))


def subject_of(logits: Array, photo: Photo) -> Array:
    """The network's map, drawn in to where the colours are the subject's and not those around."""
    logits = cv2.resize(logits, (MAP, MAP)).clip(-6, 6)
    lab: Array = cv2.cvtColor(resized(photo.square, (MAP, MAP)), cv2.COLOR_RGB2LAB)
    bins, subject = (lab >> (4, 3, 3)) @ (1024, 32, 1), _chance(logits)
    for _ in range(2):
        sides = subject**2, (1 - subject) ** 2 * (cv2.blur(subject, (31, 31)) + 0.02)
        inside, around = (np.bincount(bins.ravel(), s.ravel()) / s.sum() + 1e-4 for s in sides)
        odds = np.log(inside / around)[bins].clip(-4, 4).astype(np.float32)
        subject = _chance(logits + 1.5 * cv2.GaussianBlur(odds, (0, 0), 0.7) - 0.5)
    return np.asarray(subject)


def study(photo: Photo, subject: Array, faces: Array, keep_out: Array) -> Scene:
    turns = (-1, 0, 1, 2)  # which bring each side to the top
    plain = tuple(_is_plain(np.rot90(photo.pixels, k), np.rot90(subject, k)) for k in turns)
    return Scene(photo, subject, faces, keep_out, plain, colours.palette(photo.pixels, subject))
