"""The logo and the fonts of a poster, opened."""

from functools import cached_property

import cv2
import numpy as np
from PIL import Image, ImageOps

from glyphpress.errors import InvalidInputError
from glyphpress.fonts import shaping
from glyphpress.fonts.fontfile import FontError, FontFile
from glyphpress.imaging import decode
from glyphpress.layout.brief import Brief
from glyphpress.layout.colours import Colour
from glyphpress.layout.photo import blamed
from glyphpress.layout.wording import Copy

_LOGO_SIDE = 1024


class Kit:
    """It travels to a worker as bytes, and is opened there."""

    def __init__(self, logo: bytes, font: bytes) -> None:
        self._logo, self._font, self.own_font = logo, font, bool(font)

    @cached_property
    def logo(self) -> Image.Image | None:
        """Without its transparent margins."""
        if not self._logo:
            return None
        with blamed("logo"):
            image = decode.photo(self._logo, _LOGO_SIDE)[0].convert("RGBA")
        if not (box := image.getbbox()):
            raise InvalidInputError("logo", "the picture is wholly transparent")
        return image.crop(box)

    @property
    def logo_aspect(self) -> float | None:
        return self.logo.width / self.logo.height if self.logo else None

    @cached_property
    def logo_rim(self) -> Colour | None:
        """The colour that meets what is behind the logo, unless it brings its own background."""
        if not (logo := self.logo):
            return None
        pixels = np.asarray(ImageOps.contain(logo, (128, 128)) if min(logo.size) > 128 else logo)
        if (opaque := pixels[..., 3] > pixels[..., 3].max() // 2).all():
            return None
        inner = cv2.erode(opaque.astype(np.uint8), np.ones((3, 3)), borderValue=0)
        red, green, blue = np.median(pixels[opaque & (inner == 0), :3], 0).tolist()
        return int(red), int(green), int(blue)

    def copies(self, brief: Brief) -> dict[int, Copy]:
        try:
            own = FontFile.parse(self._font) if self._font else None
        except FontError as error:
            raise InvalidInputError("font", str(error)) from None
        faces = [shaping.faces_for("".join(brief.texts), bold, own) for bold in (False, True)]
        headline = (brief.ranks == 0).tolist()
        return {
            index: Copy(brief.texts[index], faces[headline[index]], headline[index])
            for index in np.flatnonzero(brief.ranks >= 0).tolist()
        }
