"""Photos and layouts for the layout tests."""

import cv2
import numpy as np
from PIL import Image
from support import ROOT, saved

from glyphpress.client import Box, Element, Layout

FLASK = ROOT / "examples/flask.png"
COPY = ["Spring sale", "30% off until Sunday"]


def scene(seed=0, size=(640, 640), place=(0.5, 0.6), grain=25, span=0.55):
    """The flask on a mottled ground, and its mask."""
    rng = np.random.default_rng(seed)
    ground = cv2.resize(rng.uniform(70, 190, (3, 3, 3)), size, interpolation=cv2.INTER_CUBIC)
    ground += cv2.resize(rng.normal(0, grain, (60, 60)), size)[..., None]
    photo, mask = Image.fromarray(ground.clip(0, 255).astype(np.uint8)), Image.new("L", size)
    flask = Image.open(FLASK).resize([round(span * min(size))] * 2)
    corner = [round(at * side - flask.width / 2) for at, side in zip(place, size, strict=True)]
    photo.paste(flask, corner, flask)
    mask.paste(flask.getchannel("A"), corner)
    return photo, mask


def photo(*args, **options):
    return saved(scene(*args, **options)[0], "PNG")


def box(left, top, width, height):
    return Box(left=left, top=top, width=width, height=height)


def boxes(layout):
    return np.array([[e.box.left, e.box.top, e.box.width, e.box.height] for e in layout.elements])


def page():
    """A document of two columns."""
    rows = [("page-header", 100, 50, 300, 14), ("page-footer", 900, 1250, 24, 14)]
    for left, heights in ((100, (150, 210, 120, 240, 190)), (525, (230, 130, 200, 160, 190))):
        top = 120
        for number, height in enumerate(heights):
            if number in (0, 3):
                rows.append(("section-header", left, top, 180, 18))
                top += 34
            rows.append(("text", left, top, 400, height))
            top += height + 18
    elements = [
        Element(category=kind, id=f"e{i}", text=f"<{i}>", box=box(*(v + 0.25 for v in place)))
        for i, (kind, *place) in enumerate(rows)
    ]
    return Layout(domain="document", width=1025, height=1325, elements=elements)
