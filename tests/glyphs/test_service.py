import asyncio
import io
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import likeness, outline_of, small_font

from glyphpress.client import AsyncClient, Style, references
from glyphpress.errors import InvalidInputError
from glyphpress.fonts import sources, specimen
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import EMPTY, Glyph
from glyphpress.specs.charsets import characters
from glyphpress.v1.glyph_service_pb2 import References


@pytest.fixture(scope="module")
def style(client, hand):
    return client.read_references(hand)


def drawn(client, look, chars):
    return {
        glyph.character: outline_of(glyph) for glyph in client.generate_glyphs(look, chars).glyphs
    }


def test_each_glyph_has_a_picture_an_outline_and_an_advance(client, hand):
    reply = client.generate_glyphs(hand, "뷁永あЖλé 한뷁", image_height_px=64)
    assert "".join(glyph.character for glyph in reply.glyphs) == "뷁永あЖλé 한"
    assert [glyph.character for glyph in reply.glyphs if glyph.given] == ["한"]
    for glyph in reply.glyphs:
        image = Image.open(io.BytesIO(glyph.png))
        assert image.height == 64
        assert (image.getextrema()[0] < 60) == bool(glyph.svg_path) == (glyph.character != " ")
        assert 100 < glyph.advance_units < 1300
        assert 0.5 < glyph.confidence <= 1


def test_each_glyph_looks_most_like_its_own_character(client, serif):
    made = drawn(client, serif, "BKWkw3가물口水のЯλ")
    plain = {
        char: (sources.ALPHABETIC[3].glyph(char) or sources.PLAIN.glyph(char)).outline
        for char in made
    }
    for char, outline in made.items():
        assert max(plain, key=lambda other: likeness(outline, plain[other])).lower() == char.lower()


def test_the_references_own_glyphs_go_in_as_given(client, serif):
    true = FontFile.parse(serif.files[0].data)
    for glyph in client.generate_glyphs(serif, "HOg").glyphs:
        assert likeness(outline_of(glyph), true.glyph(glyph.character).outline) > 0.99
        assert outline_of(glyph).box == pytest.approx(true.glyph(glyph.character).box, abs=1)
        assert glyph.advance_units == true.advance(glyph.character)


def test_letters_keep_to_the_references_lines(client, serif):
    box = {char: outline.box for char, outline in drawn(client, serif, "HExzvnpydкπ").items()}
    assert [box[char].bottom for char in "Exzк"] == pytest.approx([0] * 4, abs=2)
    assert box["E"].top == pytest.approx(box["H"].top, abs=5)
    assert [box[char].top for char in "xzvyкπ"] == pytest.approx([536] * 6, abs=8)
    assert box["p"].bottom < -200
    assert box["d"].top > box["H"].top


def test_accented_letters_and_look_alikes_use_the_fonts_own_letter(client, serif):
    made = drawn(client, serif, "eéệ\u0435i\u00ed\u0397H")
    own = {tuple(point) for point in made["e"].points.tolist()}
    assert all(own <= {tuple(point) for point in made[char].points.tolist()} for char in "éệ\u0435")
    assert made["é"].box.top > made["e"].box.top + 100
    assert len(list(made["í"].contours())) == 2
    assert likeness(made["\u0397"], made["H"]) == 1


def test_what_cannot_be_drawn_is_named_and_left_out(client, style):
    reply = client.generate_glyphs(style, "b😀ก\u0378")
    assert ([glyph.character for glyph in reply.glyphs], reply.missing) == (["b"], "😀ก\u0378")


@given(st.text(min_size=1, max_size=5).filter(characters))
def test_any_text_is_drawn_or_named(client, style, text):
    reply = client.generate_glyphs(style, text)
    assert sorted([*(glyph.character for glyph in reply.glyphs), *reply.missing]) == sorted(
        characters(text)
    )
    assert all(glyph.svg_path or glyph.character.isspace() for glyph in reply.glyphs)


def test_a_style_a_seed_and_concurrency_repeat_exactly(client, hand, style):
    with ThreadPoolExecutor(6) as threads:
        replies = list(
            threads.map(
                lambda look: client.generate_glyphs(look, "꽃b한", seed=7), [hand, style] * 3
            )
        )
    assert all(reply == replies[0] for reply in replies)
    assert client.generate_glyphs(style, "꽃b한", seed=8) != replies[0]


def test_a_style_code_alone_still_draws_its_weight(client, serif_path):
    areas = []
    for weight in (100, 900):
        style = client.read_references(references(serif_path, axes={"wght": weight}))
        del style.studies[:], style.given[:]
        areas.append(drawn(client, style, "물")["물"].area())
    assert areas[1] > 1.8 * areas[0]


def test_one_reference_is_enough(client, serif_path):
    assert set(drawn(client, references(serif_path, characters="g"), "gB물")) == set("gB물")


def test_a_source_font_replaces_the_shipped_skeletons(client, serif_path, tmp_path):
    source = small_font("bcé", "Sans")
    source["name"].setName("Copyright the source's maker", 0, 3, 1, 0x409)
    source.save(tmp_path / "source.ttf")
    font = client.generate_font(references(serif_path, source=tmp_path / "source.ttf"), "bcdé물")
    assert font.summary.missing == "d물"
    assert "the source's maker" in FontFile.parse(font.data).name(0)
    assert "derived from the source fonts" not in FontFile.parse(font.data).name(13)


def test_the_async_client_gives_the_same(client, address, hand, style):
    async def calls():
        async with AsyncClient(address) as other:
            read = await other.read_references(hand)
            return (
                read,
                await other.generate_glyphs(read, "꽃"),
                await other.generate_font(read, "꽃"),
            )

    read, glyphs, font = asyncio.run(calls())
    assert (read, glyphs) == (style, client.generate_glyphs(style, "꽃"))
    assert len(font.data) == font.summary.size_bytes > 1000


def altered(style, change):
    (copy := Style()).CopyFrom(style)
    change(copy)
    return copy


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c, s: c.generate_glyphs(s, ""), "characters: give at least one"),
        (
            lambda c, s: c.generate_glyphs(s, "".join(map(chr, range(0xAC00, 0xAD01)))),
            "characters: 257 distinct",
        ),
        (lambda c, s: c.generate_glyphs(s, "a", image_height_px=9000), "image_height_px: 9000"),
        (lambda c, s: c.generate_glyphs(Style(region="x" * 5_000_000), "a"), "request: 5,000,0"),
        (lambda c, s: c.generate_glyphs(References(), "a"), "references.files: 0 files"),
        (lambda c, s: c.read_references(References()), "references.files: 0 files"),
        (
            lambda c, s: c.generate_font(s, charsets=["klingon"]),
            "repertoire.charsets: unknown character set 'klingon'",
        ),
        (lambda c, s: c.generate_font(s, "😀"), "repertoire: none of its characters"),
        (lambda c, s: c.generate_font(s, "a", family_name="n" * 32), "family_name: "),
        (
            lambda c, s: c.generate_font(altered(s, lambda x: x.square.code.pop()), "a"),
            "style: its code",
        ),
        (
            lambda c, s: c.generate_font(altered(s, lambda x: x.given[0].steps_units.pop()), "a"),
            "style: its given",
        ),
        (
            lambda c, s: c.generate_font(altered(s, lambda x: x.given.pop()), "a"),
            "style: its studies",
        ),
    ],
)
def test_a_bad_request_names_its_field(client, style, call, message):
    with pytest.raises(grpc.RpcError) as refusal:
        call(client, style)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert refusal.value.details().startswith(message)


def test_a_listed_reference_character_must_be_there(client, serif_path):
    with pytest.raises(grpc.RpcError, match=r"no reference has a glyph for Z \(U\+005A\)"):
        client.generate_glyphs(references(serif_path, characters="HZ"), "a")


def test_a_style_for_other_weights_is_refused(client, style):
    with pytest.raises(grpc.RpcError) as refusal:
        client.generate_glyphs(altered(style, lambda x: x.ClearField("weights_hash")), "a")
    assert refusal.value.code() == grpc.StatusCode.FAILED_PRECONDITION


def test_a_specimen_starts_with_the_text_as_it_was_typed():
    glyphs = sources.PLAIN.font.glyphs("ab가") | {" ": Glyph(EMPTY, 250)}
    assert specimen.subset(glyphs, "ba😀\r\n가 ab")[1][0][0] == "ba 가 ab"


def test_a_font_is_not_saved_under_another_format_s_name(client, style, tmp_path):
    font = client.generate_font(style, "a")
    for name in ("a.woff2", "a.OTF", "a.ufo"):
        with pytest.raises(InvalidInputError, match="another format"):
            font.save(tmp_path / name)
    font.save(tmp_path / "a.ttf")
    assert [path.name for path in tmp_path.iterdir()] == ["a.ttf"]


def test_one_character_set_needs_no_list(client):
    assert client.create_template("greek") == client.create_template(["greek"])
