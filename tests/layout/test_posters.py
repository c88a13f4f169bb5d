import base64
import io
import re
from xml.etree import ElementTree

import grpc
import numpy as np
import pillow_heif
import pypdfium2
import pytest
import resvg_py
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageColor
from scenes import COPY, FLASK, box, boxes, photo, scene
from support import saved, small_font

from glyphpress.client import Element, Layout, materials
from glyphpress.layout import framing
from glyphpress.layout import geometry as g
from glyphpress.layout.photo import read_photo

SIZES = [(1080, 1350), (1200, 628), (728, 90), (160, 600), (300, 250)]
SVG = "{http://www.w3.org/2000/svg}"


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)


def luminance(rgb):
    c = np.divide(rgb, 255)
    return np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) @ (
        0.2126,
        0.7152,
        0.0722,
    )


@settings(max_examples=20)
@given(
    seed=st.integers(0, 999),
    size=st.sampled_from(SIZES[1:]),
    grain=st.sampled_from([0, 20, 70]),
    colors=st.sampled_from([[], ["#777"], ["c8102e", "gold"]]),
)
def test_text_stays_in_its_box_and_contrasts_with_every_pixel_behind_it(
    client, seed, size, grain, colors
):
    picture = photo(seed, grain=grain)
    asked = Layout(width=size[0], height=size[1], crop=box(*framing.filling((640, 640), size)))
    asked.elements.extend(Element(text=text) for text in COPY)
    (poster,) = client.render_poster(asked, materials(picture), colors=colors)
    # The same poster with one unseen letter in place of its texts.
    empty = Layout(
        width=size[0], height=size[1], crop=asked.crop, elements=poster.layout.elements[2:]
    )
    empty.elements.add(text="\u200b", box=poster.layout.elements[0].box)
    behind = pixels(client.render_poster(empty, materials(picture), colors=colors)[0].data)
    ink = (pixels(poster.data) != behind).any(2)
    inside = np.zeros_like(ink)
    for element, (left, top, width, height) in zip(
        poster.layout.elements[:2], boxes(poster.layout).astype(int), strict=False
    ):
        inside[part := np.s_[top : top + height, left : left + width]] = True
        own, under = (
            luminance(ImageColor.getrgb(element.color)) + 0.05,
            luminance(behind[part][ink[part]]) + 0.05,
        )
        assert np.maximum(own / under, under / own).min() >= 4.5
    assert not (ink & ~inside).any()


def test_a_cut_out_is_whole_and_clear_at_every_size(client):
    posters = client.render_poster(COPY, materials(FLASK), SIZES, "jpeg")
    for poster, size in zip(posters, SIZES, strict=True):
        crop, (headline, rest) = poster.layout.crop, poster.layout.elements
        frame, flask = (
            np.array([crop.left, crop.top, crop.width, crop.height]),
            np.array([300, 130, 550, 850]),
        )
        assert Image.open(io.BytesIO(poster.data)).size == size
        assert g.contains(frame, flask)
        assert g.shared(
            framing.to_poster(flask, frame, size), boxes(poster.layout)
        ).sum() < 0.02 * np.prod(size)
        assert headline.font_size > 1.4 * rest.font_size
        assert not poster.warnings


def test_a_returned_layout_renders_the_same_again(client):
    given = materials(photo(3, grain=60))
    asked = Layout(elements=[Element(text=text) for text in COPY])
    (first,) = client.render_poster(asked, given)
    (second,) = client.render_poster(first.layout, given)
    assert len(second.layout.elements) == len(first.layout.elements) > 2
    assert np.abs(pixels(first.data) - pixels(second.data)).mean() < 0.3


def test_all_formats_look_alike_and_keep_copy_as_text(client, tmp_path):
    copy, given = ['<b>&" (50%) \\', "봄 세일 ]]></text>"], materials(photo(), logo=FLASK)
    made = {
        kind: client.render_poster(copy, given, [(600, 750)], kind)[0].data
        for kind in ("png", "svg", "pdf")
    }
    root = ElementTree.fromstring(made["svg"])
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= {
        "svg",
        "style",
        "image",
        "rect",
        "text",
        "tspan",
    }
    assert [
        " ".join("".join(line.itertext()) for line in text) for text in root.iter(f"{SVG}text")
    ] == copy
    fonts = []
    for number, data in enumerate(re.findall(r"base64,([^)]*)\)", root.find(f"{SVG}style").text)):
        fonts.append(str(tmp_path / f"{number}.ttf"))
        TTFont(io.BytesIO(base64.b64decode(data))).save(fonts[-1])
    drawn = resvg_py.svg_to_bytes(
        svg_string=made["svg"].decode(), font_files=fonts, skip_system_fonts=True
    )
    with pypdfium2.PdfDocument(made["pdf"]) as document:
        assert document[0].get_textpage().get_text_range().split() == " ".join(copy).split()
        printed = saved(document[0].render(scale=4 / 3).to_pil().crop((0, 0, 600, 750)), "PNG")
    for other in (bytes(drawn), printed):
        assert (np.abs(pixels(other) - pixels(made["png"])).max(2) > 100).mean() < 0.004


def test_warnings_name_a_fallback_tiny_text_and_a_covered_subject(client):
    layout = Layout(
        elements=[
            Element(text="Sale 세일", box=box(250, 330, 140, 100)),
            Element(text="Sale", box=box(9, 9, 60, 5)),
        ]
    )
    (poster,) = client.render_poster(
        layout, materials(photo(grain=0), font=saved(small_font("Sale ")))
    )
    warnings = {warning.kind: warning.message for warning in poster.warnings}
    assert set(warnings) == {"fallback_font", "tiny_text", "covered_subject"}
    assert "lacks 세일" in warnings["fallback_font"]


def test_a_brand_colour_is_used_exactly(client):
    (poster,) = client.render_poster(COPY, materials(FLASK), colors=["#a00c24"])
    assert (pixels(poster.data) == (0xA0, 0x0C, 0x24)).all(2).mean() > 0.005


@pytest.mark.parametrize(
    ("given", "copy", "words"),
    [
        (materials(photo()[:900]), COPY, "photo: the picture is truncated"),
        (materials(FLASK, logo=b"<svg/>"), COPY, "logo: not a whole PNG"),
        (materials(FLASK, font=b"words"), COPY, "font: not a TTF"),
        (materials(FLASK, mask=photo(size=(400, 100))), COPY, "mask: it is 400 x 100"),
        (materials(FLASK), ["Sale 🎉"], "elements[0].text: no font has"),
        (materials(FLASK), [" "], "needs some text"),
    ],
)
def test_bad_materials_are_named(client, given, copy, words):
    with pytest.raises(grpc.RpcError, match=re.escape(words)):
        client.render_poster(copy, given)


def test_photos_as_people_have_them_read_the_same():
    picture = scene(size=(600, 400), grain=0)[0]
    (exif := Image.Exif()).update({0x0112: 6})
    pillow_heif.from_pillow(picture).save(heic := io.BytesIO(), quality=95)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    clean = read_photo(saved(picture, "PNG"))
    for data in (
        saved(picture.rotate(90, expand=True), "JPEG", exif=exif, quality=95),
        saved(picture.convert("CMYK"), "JPEG", quality=95, icc_profile=srgb),
        saved(picture.convert("RGBA"), "WEBP", lossless=True, icc_profile=srgb),
        heic.getvalue(),
    ):
        assert (read := read_photo(data)).size == clean.size
        assert np.abs(read.square.astype(int) - clean.square).mean() < 3
        assert read.cutout is None
    grey = picture.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert (read_photo(saved(deep, "PNG")).square == read_photo(saved(grey, "PNG")).square).all()


def test_a_large_photo_arrives_in_chunks_and_its_metadata_is_dropped(client):
    (exif := Image.Exif()).update({0x010F: "SecretCamera"})
    data = saved(
        scene()[0].resize((8160, 6144)), "JPEG", exif=exif, comment="SecretNote", quality=100
    )
    assert len(data) > 4 << 20
    for kind in ("jpeg", "png", "pdf"):
        assert (
            b"Secret" not in client.render_poster(COPY, materials(data), [(400, 300)], kind)[0].data
        )


def test_arabic_hebrew_and_thai_need_no_font(client):
    copy = ["مهرجان الربيع", "פסטיבל האביב", "เทศกาลดอกไม้"]
    (poster,) = client.render_poster(copy, materials(FLASK), [(1080, 1350)], "svg")
    assert not poster.warnings
    assert all(family.encode() in poster.data for family in ("Arabic", "Rubik", "Thai"))


def test_a_price_list_is_of_one_size_in_two_even_columns(client):
    copy = ["Menu", *(f"{name} 3.50" for name in ("Tea", "Espresso", "Latte", "Mocha") * 2)]
    (poster,) = client.render_poster(copy, materials(FLASK), [(1080, 1350)])
    assert len({round(element.font_size) for element in poster.layout.elements[1:9]}) == 1
    left, right = boxes(poster.layout)[1:9].reshape(2, 4, 4)
    assert g.far(left)[:, 0].max() < right[:, 0].min()
    assert right[:, 1] == pytest.approx(left[:, 1], abs=1)
    assert np.ptp(np.diff(left[:, 1])) <= 1


@pytest.mark.parametrize("ink", [(20, 30, 70), (250, 250, 240)])
def test_a_panel_takes_a_colour_that_shows_the_logo(client, ink):
    logo = np.zeros((60, 200, 4), np.uint8)
    logo[:, np.arange(200) % 40 < 25] = (*ink, 255)
    asked = Layout(width=1000, height=500, crop=box(-640, 0, 1280, 640))
    asked.elements.extend(Element(text=text) for text in COPY)
    given = materials(photo(grain=70), logo=saved(Image.fromarray(logo), "PNG"))
    (poster,) = client.render_poster(asked, given)
    low, high = sorted([luminance(ink), luminance(pixels(poster.data)[2, 2])])
    assert (high + 0.05) / (low + 0.05) > 3
    assert "underlay" not in [element.category for element in poster.layout.elements]


@pytest.mark.parametrize(("size", "points"), [((2480, 1748), (595, 420)), ((800, 600), (600, 450))])
def test_a_pdf_of_a_papers_pixels_is_of_that_paper(client, size, points):
    (poster,) = client.render_poster(COPY, materials(FLASK), [size], "pdf")
    assert pypdfium2.PdfDocument(poster.data)[0].get_size() == pytest.approx(points, abs=0.6)
