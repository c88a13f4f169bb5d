import hashlib
import io
import string

import grpc
import numpy as np
import photos
import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageFont
from support import CJK, likeness, outline_of, saved

from glyphpress.fonts import sources
from glyphpress.fonts.components import components
from glyphpress.imaging import decode
from glyphpress.specs import sheets
from glyphpress.specs.charsets import NAMES
from glyphpress.v1.glyph_service_pb2 import Reference, References

LETTERS = "ABEFGJKLPRTYaefghkrt"


def look(data, name="IMG_0001.jpg", chars=""):
    return References(files=[Reference(name=name, data=data)], characters=chars)


def test_printed_sheets_never_change():
    printed = repr((sheets.SHEETS[:9], sheets.BOXES, sheets.BOX, sheets.MARKERS, sheets.MARKER))
    assert hashlib.sha256(printed.encode()).hexdigest()[:12] == "423db3b9f6e9"


def test_one_sheet_shows_every_jamo(client):
    made = client.create_template(["hangul"], "letter")
    (page,) = decode.pdf_pages(made.pdf)
    assert page.width / page.height == pytest.approx(8.5 / 11, abs=0.001)
    assert len({part for char in made.pages[0] if char >= "가" for part in components(char)}) == 67
    assert set(string.digits) < set(made.pages[0])


def test_every_set_has_a_sheet_and_a_blank_one_is_refused(client):
    assert len(client.create_template(NAMES).pages) == len(sheets.SHEETS)
    with pytest.raises(grpc.RpcError, match="is the sheet blank"):
        client.read_references(look(client.create_template(["latin"]).pdf))


@pytest.mark.parametrize("seed", range(4))
def test_every_box_of_a_photo_is_read_right(seed):
    assert photos.trial(seed)[1] == []


@pytest.fixture(scope="module")
def sheet():
    paper, written = photos.filled(np.random.default_rng(1), 1)
    return Image.fromarray(paper), set(written)


def heic(image):
    pillow_heif.from_pillow(image.reduce(2)).save(
        file := io.BytesIO(), enc_params={"preset": "ultrafast"}
    )
    return file.getvalue()


@pytest.mark.parametrize("save", [heic, lambda image: saved(image.rotate(180), "PDF")])
def test_written_and_generated_glyphs_sit_together(client, sheet, save):
    style = client.read_references(look(save(sheet[0]), "1.heic"))
    assert {glyph.character for glyph in style.given} == sheet[1]
    own, new = (
        [outline_of(glyph) for glyph in client.generate_glyphs(style, text).glyphs]
        for text in ("".join(sorted(sheet[1])[-8:]), "찬충캠큰털펼활흙")
    )
    for measure in (lambda o: o.box.height, lambda o: o.area() / o.perimeter()):
        assert np.mean([*map(measure, new)]) == pytest.approx(
            np.mean([*map(measure, own)]), rel=0.15
        )


def test_half_a_sheet_is_refused(client, sheet):
    with pytest.raises(grpc.RpcError, match="corner marks"):
        client.read_references(look(saved(sheet[0].crop((0, 0, 2100, 1500)), "JPEG")))


def grid(gap):
    """Six boxes by four, apart or ruled as a table; the last four are empty."""
    image = Image.new("RGB", (1400, 1000), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.truetype(str(CJK), 110)
    for index in range(24):
        x, y = 60 + index % 6 * (170 + gap), 60 + index // 6 * (170 + gap)
        draw.rectangle((x, y, x + 172, y + 172), outline="black", width=3)
        draw.text((x + 85, y + 125), LETTERS[index : index + 1], "navy", font, "ms")
    return image


@pytest.mark.parametrize(("gap", "angle"), [(45, 3), (45, 184), (0, 88)])
def test_any_grid_is_read_in_order_any_way_up(client, gap, angle):
    photo = saved(grid(gap).rotate(angle, Image.BICUBIC, True, fillcolor="white"), "JPEG")
    for glyph in client.generate_glyphs(look(photo, chars=LETTERS), LETTERS).glyphs:
        assert glyph.given
        assert likeness(outline_of(glyph), sources.PLAIN.glyph(glyph.character).outline) > 0.7


@pytest.mark.parametrize("count", [19, 25])
def test_boxes_that_do_not_fit_the_characters_are_counted(client, count):
    with pytest.raises(grpc.RpcError, match=f"found 24 boxes, but {count} reference characters"):
        client.read_references(look(saved(grid(45), "PNG"), chars=(LETTERS + "12345")[:count]))
