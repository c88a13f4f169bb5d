"""Good files, and the same damaged as a bad disk or a broken download might."""

from functools import cache

import numpy as np
import pillow_heif
from google.protobuf.message import DecodeError
from scenes import COPY, FLASK, page, scene
from support import HAND, saved, small_font

from glyphpress.client import materials
from glyphpress.v1.glyph_service_pb2 import Reference, References


@cache
def fonts():
    font, files = small_font("HOAgenas "), []
    for font.flavor in (None, "woff", "woff2"):
        files.append(saved(font))
    return files


@cache
def pictures():
    photo = scene(size=(160, 160))[0]
    heic = saved(pillow_heif.from_pillow(photo), quality=50)
    return [*(saved(photo, kind) for kind in ("JPEG", "PNG", "WEBP", "PDF")), heic]


def mangle(rng, data):
    """Mostly near the start, where the sizes and offsets are."""
    data = bytearray(data)
    for _ in range(rng.integers(1, 6)):
        at = int(len(data) * rng.random() ** rng.choice([1, 3, 5]))
        patch = (rng.bytes(1), rng.bytes(4), b"\xff\xff\xff\xff", b"\x7f\xff", bytes(4))[
            rng.integers(5)
        ]
        data[at : at + len(patch)] = patch
    return bytes(data[: rng.integers(1, len(data))] if rng.random() < 0.1 else data)


def _message(rng, message):
    """Still a message of its type, with some fields changed."""
    while True:
        try:
            return type(message).FromString(mangle(rng, message.SerializeToString()))
        except DecodeError:
            continue


def calls(client, style, seed):
    """By name, functions that each send one damaged input. The client is of either kind."""
    rng = np.random.default_rng(seed)

    def one(files):
        return mangle(rng, files[rng.integers(len(files))])

    def named(name, files):
        return References(files=[Reference(name=name, data=one(files))])

    def poster(photo=FLASK, **others):
        return client.render_poster(COPY, materials(photo, **others), [(300, 250)], "jpeg")

    glyph = next(HAND.glob("*.png"))
    return {
        "font": lambda: client.generate_glyphs(named("a.ttf", fonts()), "Hb"),
        "extend": lambda: client.extend_font(named("a.ttf", fonts()), "bé"),
        "describe": lambda: client.describe_font(named("a.ttf", fonts())),
        "glyph": lambda: client.generate_glyphs(named(glyph.name, [glyph.read_bytes()]), "b"),
        "sheet": lambda: client.read_references(named("sheet", pictures())),
        "style": lambda: client.generate_glyphs(_message(rng, style), "b눈"),
        "photo": lambda: poster(one(pictures())),
        "logo": lambda: poster(logo=one(pictures())),
        "mask": lambda: poster(mask=one(pictures())),
        "poster font": lambda: poster(font=one(fonts())),
        "layout": lambda: client.repair_layout(_message(rng, page())),
    }
