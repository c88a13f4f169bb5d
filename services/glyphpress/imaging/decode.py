"""Opening people's pictures and PDFs."""

import io
import warnings
from collections.abc import Iterator

import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from glyphpress.specs.limits import MAX_PAGES, MAX_PIXELS

pi_heif.register_heif_opener()

_PAGE_SIDE = 3000  # pixels


class PictureError(Exception):
    """Why a file cannot be read as a picture of glyphs."""


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF")


def picture(data: bytes) -> Image.Image:
    """An upright RGBA picture."""
    limit = f"the limit is {MAX_PIXELS:,} pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(
                io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "HEIF")
            )
        if image.width * image.height > MAX_PIXELS:
            raise PictureError(f"the picture is {image.width} x {image.height}; {limit}")
        image = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise PictureError(f"the picture is too large; {limit}") from None
    except UnidentifiedImageError:
        raise PictureError(
            "not a font or PDF, nor a whole PNG, JPEG, WebP or HEIC picture"
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise PictureError("the picture is truncated or damaged") from error
    if image.mode.startswith("I"):  # converting would clip 16 bits, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGBA")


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
