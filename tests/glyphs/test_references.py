"""References as people have them give the result of their clean twins; bad ones are refused."""

import io
import struct
import unicodedata
import zlib

import grpc
import numpy as np
import pytest
from fontTools.ttLib import TTCollection, TTFont
from fontTools.varLib import instancer
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support import CJK, HAND, likeness, outline_of, saved, small_font

from glyphpress.client import references
from glyphpress.errors import InvalidInputError
from glyphpress.glyphs import study
from glyphpress.v1.glyph_service_pb2 import Reference, References

PICTURES = {chr(int(path.stem[2:], 16)): Image.open(path).copy() for path in sorted(HAND.iterdir())}


def on_nothing(picture, colour):
    image = Image.new("RGBA", picture.size, colour)
    image.putalpha(ImageOps.invert(picture))
    return image


def turned(picture):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture.rotate(90), "JPEG", quality=95, exif=exif)


def on_a_card(picture):
    image = Image.new("RGBA", (300, 300))
    image.paste(picture, (22, 22))
    return saved(image, "PNG")


SAVES = {
    "jpeg": lambda p: saved(p.convert("RGB"), "JPEG", quality=80),
    "cmyk": lambda p: saved(p.convert("CMYK"), "JPEG", quality=95),
    "webp": lambda p: saved(p, "WEBP"),
    "inverted": lambda p: saved(ImageOps.invert(p), "PNG"),
    "coloured": lambda p: saved(ImageOps.colorize(p, "#d03030", "#309060"), "PNG"),
    "pale": lambda p: saved(ImageOps.colorize(p, "#b0b0b0", "#f0ece0"), "PNG"),
    "palette": lambda p: saved(p.convert("RGB").quantize(32), "PNG"),
    "black on nothing": lambda p: saved(on_nothing(p, "black"), "PNG"),
    "white on nothing": lambda p: saved(on_nothing(p, "white"), "WEBP", lossless=True),
    "on a card": on_a_card,
    "16-bit": lambda p: saved(Image.fromarray(np.asarray(p).astype(np.uint16) * 200 + 3000), "PNG"),
    "exif": turned,
    "small": lambda p: saved(p.resize((96, 96), Image.LANCZOS), "PNG"),
    "large": lambda p: saved(p.resize((2200, 2200), Image.BICUBIC), "JPEG"),
    "cropped": lambda p: saved(p.crop(ImageOps.invert(p).point(lambda v: v > 99).getbbox()), "PNG"),
}


@pytest.fixture(scope="module")
def clean(client, hand):
    return client.generate_glyphs(hand, "한g눈b").glyphs


@pytest.mark.parametrize("how", SAVES)
def test_a_picture_gives_the_result_of_its_clean_twin(client, clean, how):
    files = [
        Reference(name=f"{char}.x", data=SAVES[how](picture)) for char, picture in PICTURES.items()
    ]
    for got, wanted in zip(
        client.generate_glyphs(References(files=files), "한g눈b").glyphs, clean, strict=True
    ):
        assert likeness(outline_of(got), outline_of(wanted)) > 0.82
        assert outline_of(got).box == pytest.approx(outline_of(wanted).box, abs=25)


def test_macos_names_and_text(client, clean, tmp_path):
    for char in PICTURES:
        name = unicodedata.normalize("NFD", char)
        (tmp_path / f"{name}.PNG").write_bytes((HAND / f"U+{ord(char):04X}.png").read_bytes())
        (tmp_path / f"._{name}.PNG").write_bytes(b"resource fork")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    look = references(tmp_path, characters=unicodedata.normalize("NFD", " ".join(PICTURES)))
    assert client.generate_glyphs(look, unicodedata.normalize("NFD", "한g눈b")).glyphs == clean


def test_pictures_stand_on_the_baseline_and_descend_from_it(client, hand):
    tall, small, hanging = (
        outline_of(glyph).box for glyph in client.generate_glyphs(hand, "Rag").glyphs
    )
    assert abs(tall.bottom) < 20 > abs(small.bottom)
    assert hanging.bottom < -150
    assert hanging.top == pytest.approx(small.top, abs=25)


@pytest.mark.parametrize("kind", ["woff", "woff2", "ttc", "static"])
def test_a_font_gives_the_result_of_its_clean_twin(client, serif, serif_path, kind):
    font, index = TTFont(serif_path), 0
    if kind == "ttc":
        (collection := TTCollection()).fonts, index = [small_font("H", "Sans"), font], 1
        font = collection
    elif kind == "static":
        font = instancer.instantiateVariableFont(font, {"wght": 400, "wdth": 100})
    else:
        font.flavor = kind
    look = References(files=[Reference(data=saved(font), face_index=index)])
    assert client.generate_glyphs(look, "Hb") == client.generate_glyphs(serif, "Hb")


def test_the_weight_of_a_variable_reference_carries_over(client, serif_path):
    looks = (references(serif_path, axes={"wght": weight}) for weight in (100, 400, 900))
    thin, regular, black = (
        outline_of(client.generate_glyphs(look, "m").glyphs[0]).area() for look in looks
    )
    assert 1.3 * thin < regular < black / 1.3


def test_a_large_collection_is_uploaded_in_chunks_and_read_whole(client):
    reply = client.generate_glyphs(references(CJK, face_index=1), "한永")
    assert [glyph.given for glyph in reply.glyphs] == [True, True]


@pytest.mark.parametrize(("face", "name"), [(0, "jis"), (2, "gb2312"), (3, "big5")])
def test_a_font_with_every_region_s_han_suggests_its_own_set(face, name):
    style = study.read(references(CJK, face_index=face), "a")[0]
    assert set(style.charsets) & {"jis", "gb2312", "big5"} == {name}


def test_a_picture_that_is_not_wanted_is_not_traced(client, hand):
    blank = Reference(name="z.png", data=saved(Image.new("L", (64, 64), 250), "PNG"))
    look = References(files=[blank, *hand.files], characters="ag")
    assert [one.character for one in client.read_references(look).studies] == ["a", "g"]


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 9000, 9000, 8, 0, 0, 0, 0)
    data = saved(PICTURES["a"], "PNG")
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def swollen_woff2(font):
    web = TTFont(io.BytesIO(font))
    web.flavor = "woff2"
    data = saved(web)
    return data[:16] + struct.pack(">I", 1 << 30) + data[20:]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", lambda _: b"", "empty"),
        ("z.png", lambda _: saved(Image.new("L", (64, 64), 250), "PNG"), "blank"),
        ("z.png", lambda _: saved(Image.new("RGBA", (64, 64)), "PNG"), "blank"),
        ("a.png", lambda _: saved(PICTURES["a"], "PNG")[:600], "truncated"),
        ("a.png", lambda _: huge_png(), "9000 x 9000; the limit is 52,000,000 pixels"),
        ("a.gif", lambda _: saved(PICTURES["a"], "GIF"), "PNG, JPEG, WebP or HEIC"),
        ("scan 1.png", lambda _: saved(PICTURES["a"], "PNG"), "name a picture after"),
        ("a.ttf", lambda font: font[: len(font) // 2], "truncated"),
        ("a.ttf", lambda font: font[:9], "truncated"),
        ("a.ttf", lambda font: font.replace(b"wdth", b"\x88dth"), "axes is damaged"),
        ("a.woff2", swollen_woff2, "unpacks to 1,073,741,824 bytes"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(client, serif, name, data, cause):
    look = References(files=[serif.files[0], Reference(name=name, data=data(serif.files[0].data))])
    with pytest.raises(grpc.RpcError) as refusal:
        client.generate_glyphs(look, "a")
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert refusal.value.details().startswith(f"references.files[1]: {name}: ")
    assert cause in refusal.value.details()


@given(st.data(), st.booleans())
def test_a_damaged_file_is_read_or_refused_in_words(serif, data, picture):
    damaged = bytearray(saved(PICTURES["a"], "JPEG") if picture else serif.files[0].data)
    for _ in range(12):
        damaged[data.draw(st.integers(4, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    try:
        outcome = study.read(References(files=[Reference(name="a.x", data=bytes(damaged))]), "a")[
            0
        ].studies
    except InvalidInputError as refusal:
        outcome = refusal.field.startswith("references")
    assert outcome
