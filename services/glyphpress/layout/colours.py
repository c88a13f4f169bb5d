"""Colours: WCAG contrast, and a palette drawn from a photo."""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array

Colour = tuple[int, int, int]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
CONTRAST = 4.5

_LEVELS = np.arange(256, dtype=np.float32) / 255
LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
SHARES = np.array([0.2126, 0.7152, 0.0722], np.float32)


class Palette(NamedTuple):
    accent: Colour  # the most striking colour
    dark: Colour
    light: Colour
    panel: Colour  # beside the photo, or under text


def parse(text: str, field: str) -> Colour:
    """As in CSS; the # may be left out, since a shell takes it for a comment."""
    for spelling in (text.strip(), f"#{text.strip()}"):
        try:
            red, green, blue, *alpha = ImageColor.getrgb(spelling)
        except ValueError:
            continue
        if alpha in ([], [255]) and max(red, green, blue) <= 255:
            return red, green, blue
    raise InvalidInputError(field, "not an opaque colour; write it like #1a2b3c")


def spell(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def luminance(pixels: ArrayLike) -> Array:
    return np.asarray(LINEAR[np.asarray(pixels)] @ SHARES)


def contrast(colour: Colour, span: tuple[float, float]) -> float:
    """The least contrast of a colour with any luminance in a span."""
    own, low, high = (float(value) + 0.05 for value in (luminance(colour), *span))
    return max(own / high, low / own, 1)


def flat(colour: Colour) -> tuple[float, float]:
    return (value := float(luminance(colour))), value


def toned(colour: ArrayLike, lightness: float, vivid: float = 1) -> Colour:
    """The colour's hue at another lightness, no more saturated than `vivid`."""
    hue, _, saturation = colorsys.rgb_to_hls(*np.divide(colour, 255))
    red, green, blue = colorsys.hls_to_rgb(hue, lightness, min(saturation, vivid))
    return round(255 * red), round(255 * green), round(255 * blue)


def is_muddy(colour: Colour) -> bool:
    """A dark orange or yellow, which is brown or olive."""
    hue, lightness, _ = colorsys.rgb_to_hls(*np.divide(colour, 255))
    return 0.06 < hue < 0.22 and lightness < 0.5


def _accent(pixels: Array, weights: Array) -> Colour:
    """The mean of the hue that has the most colour in it."""
    hue = cv2.cvtColor(pixels[None], cv2.COLOR_RGB2HSV)[0, :, 0] // 8
    weights = weights * (np.ptp(pixels, axis=1) / 255) ** 3 + 1e-9
    chosen = hue == np.bincount(hue, weights).argmax()
    red, green, blue = np.average(pixels[chosen], 0, weights[chosen]).astype(int).tolist()
    return red, green, blue


def backdrop(subject: Array) -> Colour:
    """What a cut-out with these pixels stands out on."""
    accent = _accent(subject := subject[:: len(subject) // 4096 + 1], np.ones(len(subject)))
    return toned(accent, 0.2, 0.35) if luminance(subject).mean() > 0.6 else toned(accent, 0.93, 0.5)


def palette(photo: Array, subject: Array) -> Palette:
    pixels = cv2.resize(photo, (48, 48), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    accent = _accent(pixels, 0.25 + cv2.resize(subject, (48, 48)).ravel())
    warm = is_muddy(toned(accent, 0.2))
    dark, light = toned(accent, 0.1, 0.25 if warm else 0.5), toned(accent, 0.96, 0.6)
    if luminance(pixels).mean() > 0.22:
        return Palette(accent, dark, light, toned(accent, 0.94, 0.55))
    return Palette(accent, dark, light, dark if warm else toned(accent, 0.17, 0.5))
