"""The steps of the layout calls that run in workers."""

from collections.abc import Sequence

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.layout import formats, framing, retrieval
from glyphpress.layout.brief import Brief, box_of
from glyphpress.layout.colours import Colour
from glyphpress.layout.dressing import Dresser
from glyphpress.layout.materials import Kit
from glyphpress.layout.photo import (
    MAP,
    NO_BOXES,
    SMALL,
    Photo,
    Scene,
    read_mask,
    read_photo,
    study,
    subject_of,
)
from glyphpress.specs.layouts import PHOTO_SIDE
from glyphpress.v1.layout_service_pb2 import Poster

BLANK = np.zeros((PHOTO_SIDE, PHOTO_SIDE, 3), np.uint8)
_SALIENCY_SIDE = 2048


def _at_most(size: framing.Size, side: int) -> framing.Size:
    scale = min(side / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def scene_of(photo: Photo, logits: Array, mask: bytes, faces: Array, keep_out: Array) -> Scene:
    """The caller's mask if there is one, else a cut-out's shape, else what the network found."""
    if mask:
        return study(photo, read_mask(mask, photo), NO_BOXES, keep_out)
    return study(
        photo, subject_of(logits, photo) if photo.cutout is None else photo.cutout, faces, keep_out
    )


def saliency_png(scene: Scene, crop: Array, size: framing.Size) -> bytes:
    subject = framing.framed(scene.subject, crop, scene.photo.size, _at_most(size, _SALIENCY_SIDE))
    return formats.png(np.rint(255 * subject.clip(0, 1)).astype(np.uint8))


def render(
    brief: Brief, scene: Scene, kit: Kit, photo: bytes, brand: Sequence[Colour], format: int
) -> tuple[Poster, bytes]:
    dresser = Dresser(brief, scene, kit, brand)
    data = formats.WRITERS[format](dresser.dress(photo))
    return dresser.poster, data


def thumbnail(data: bytes, brief: Brief) -> bytes:
    """An example's canvas: all that is kept of its photo."""
    photo = read_photo(data)
    scene = study(photo, np.zeros((MAP, MAP), np.float32), NO_BOXES, NO_BOXES)
    crop = framing.filling(photo.size, brief.size)
    if brief.layout.HasField("crop"):
        crop = framing.checked(box_of(brief.layout.crop, "crop"), photo.size, brief.size)
    size = _at_most(brief.size, SMALL)
    return formats.jpeg(framing.paint(scene, photo.pixels, crop, size, scene.palette.panel), 88)


def example_key(photo: Photo, logits: Array, embedding: Array) -> Array:
    scene = study(photo, subject_of(logits, photo), NO_BOXES, NO_BOXES)
    canvas = framing.canvas(scene, np.array([0, 0, *photo.size], float), photo.size)
    return retrieval.key(embedding, canvas.maps, photo.size)
