"""Opening people's pictures and PDFs."""

import contextlib
import io
import warnings
from collections.abc import Iterator

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from glyphpress.specs.limits import MAX_PAGES, MAX_PIXELS

pi_heif.register_heif_opener()

_PAGE_SIDE = 3000  # pixels


class PictureError(Exception):
    """Why a file cannot be read as a picture."""


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF")


def _upright(data: bytes, others: str, side: int = 0) -> tuple[Image.Image, tuple[int, int]]:
    """The picture and its full size. A JPEG is decoded smaller, if its longer side stays `side`."""
    limit = f"the limit is {MAX_PIXELS:,} pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(
                io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "HEIF")
            )
        if image.width * image.height > MAX_PIXELS:
            raise PictureError(f"the picture is {image.width} x {image.height}; {limit}")
        width, height = image.size
        if side:
            image.draft(None, (side, 1) if width > height else (1, side))
        if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            width, height = height, width
        ImageOps.exif_transpose(image, in_place=True)
    except Image.DecompressionBombError:
        raise PictureError(f"the picture is too large; {limit}") from None
    except UnidentifiedImageError:
        raise PictureError(f"not {others}a whole PNG, JPEG, WebP or HEIC picture") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise PictureError("the picture is truncated or damaged") from error
    if image.mode.startswith("I"):  # converting would clip 16 bits, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image, (width, height)


def picture(data: bytes) -> Image.Image:
    """An upright RGBA picture."""
    return _upright(data, "a font or PDF, nor ")[0].convert("RGBA")


def photo(data: bytes, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """Upright, in sRGB, shrunk no further than to a longer side of `side`; and its full size.

    It has alpha only if some of it is transparent.
    """
    image, size = _upright(data, "", side)
    profile, alpha = image.info.get("icc_profile"), None
    if image.mode != "CMYK" and image.mode != (
        mode := "RGBA" if image.has_transparency_data else "RGB"
    ):
        image = image.convert(mode)
    if (factor := min(max(image.size) // side, *image.size)) > 1:
        image = image.reduce(factor)
    if image.mode == "RGBA":
        alpha, image = image.getchannel("A"), image.convert("RGB")
    if profile:
        # As viewers do, ignore a profile that is damaged or for other channels.
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha and alpha.getextrema() != (255, 255):
        image.putalpha(alpha)
    return image, size


def pdf_pages(data: bytes) -> Iterator[Image.Image]:
    """Each page as a picture, with whatever a stylus added to it."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as document:
            if len(document) > MAX_PAGES:
                raise PictureError(f"the PDF has {len(document)} pages; the limit is {MAX_PAGES}")
            for page in document:
                yield page.render(scale=_PAGE_SIDE / max(page.get_size())).to_pil().convert("RGBA")
    except pypdfium2.PdfiumError as error:
        raise PictureError("the PDF is truncated, damaged or locked with a password") from error
