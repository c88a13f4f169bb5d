import asyncio
import io
import json

import grpc
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file
from support import HAND, likeness, small_font

from glyphpress.app import embedded
from glyphpress.client import AsyncClient, Client, Impression, references
from glyphpress.errors import PreconditionError
from glyphpress.fonts import raster
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.traits import count_pieces
from glyphpress.impression import lexicon, look
from glyphpress.models import weights
from glyphpress.runtime.settings import Settings
from glyphpress.specs.charsets import charset


def measured(client, words, seed=0):
    font = client.generate_impression_font(words, look.PROBE, seed=seed)
    return look.measures(FontFile.parse(font.data).glyphs(look.PROBE))


@pytest.mark.parametrize(
    ("more", "less", "measure"),
    [
        ("bold", "thin", "weight"),
        ("bold", "not bold", "weight"),
        ("wide", "condensed", "width"),
        ("italic", "upright", "slant"),
        ("monospace", "proportional", "pitch"),
        ("굵은 고딕", "細い", "weight"),
    ],
)
def test_words_move_what_they_name(client, more, less, measure):
    for seed in range(2):
        assert measured(client, more, seed)[measure] > measured(client, less, seed)[measure]


@pytest.mark.parametrize(
    ("words", "serifed"),
    [("elegant, serif, high contrast", True), ("geometric, thin, wide", False)],
)
def test_other_words_do_not_outweigh_the_kind(client, words, serifed):
    for seed in (0, 4):
        font = FontFile.parse(client.generate_impression_font(words, "IH", seed=seed).data)
        ink = raster.normalised(font.glyph("H").outline)
        rows = ink.sum(1)[ink.any(1)]
        assert (rows[:2].max() > 1.4 * rows[12]) == serifed
        assert font.glyph("H").box.left > 0  # as a script's swashes are not


@pytest.mark.parametrize("words", ["not serif", "not script", "wide, italic"])
def test_no_monospace_comes_unasked(client, words):
    assert not any(measured(client, words, seed)["pitch"] for seed in range(2))


@pytest.mark.parametrize("words", ["bold, grotesque", "sans", "not script"])
def test_no_italic_comes_unasked(client, words):
    assert all(abs(measured(client, words, seed)["slant"]) < 0.08 for seed in range(3))


def test_weights_of_another_format_are_refused(tmp_path):
    header = {"glyphpress": json.dumps({"format": weights.FORMAT + 1})}
    save_file({}, tmp_path / "newer", header)
    with pytest.raises(PreconditionError, match="another Glyphpress version"):
        lexicon.Lexicon(tmp_path / "newer")


def test_a_mix_lies_between_its_ends(client):
    asked = (Impression(words="thin sans", towards="bold sans", mix=mix) for mix in (0, 0.5, 1))
    found = [measured(client, one)["weight"] for one in asked]
    assert found[0] == measured(client, "thin sans")["weight"]
    assert found[0] < found[1] < found[2] == measured(client, "bold sans")["weight"]


def test_the_reply_says_how_each_term_was_understood(client):
    font = client.generate_impression_font("heavy, elegent, not joyful, xqzzv", "a")
    understood = [
        (t.text, t.weight, t.tags[0].name if t.tags else None) for t in font.understanding.terms
    ]
    assert understood == [
        ("heavy", 1, "bold"),
        ("elegent", 1, "elegant"),
        ("joyful", -1, "happy"),
        ("xqzzv", 1, None),
    ]


def test_a_candidate_is_rebuilt_in_full_and_seeds_differ(client):
    preview = client.preview_impression("serif", 3, seed=5, text="Ra")
    assert [candidate.seed for candidate in preview.candidates] == [5, 6, 7]
    assert Image.open(io.BytesIO(preview.sheet_png)).getextrema() == (0, 255)
    small, whole, other = (
        FontFile.parse(client.generate_impression_font("serif", chars, seed=seed).data)
        for chars, seed in (("Ra", 5), (charset("ascii") + "가", 5), ("Ra", 6))
    )
    assert likeness(small.glyph("R").outline, whole.glyph("R").outline) > 0.95
    assert likeness(small.glyph("R").outline, other.glyph("R").outline) < 0.95
    steps = client.preview_impression(Impression(words="thin", towards="bold"), 3, text="a")
    assert [(one.seed, one.impression.mix) for one in steps.candidates] == [
        (0, 0),
        (0, 0.5),
        (0, 1),
    ]


def test_a_font_is_described_even_without_latin_letters(client, tmp_path):
    for family, weight, wanted, unwanted in (
        ("Serif", 900, "serif bold", "sans thin"),
        ("Sans", 100, "sans thin", "serif bold"),
    ):
        for letters in (look.PROBE, "БДЖЗИЛПФбгджзийклнптш"):
            small_font(letters, family).save(tmp_path / "font.ttf")
            font = references(tmp_path / "font.ttf", axes={"wght": weight})
            order = [tag.name for tag in client.describe_font(font)]
            for one, other in zip(wanted.split(), unwanted.split(), strict=True):
                assert order.index(one) < order.index(other)
    assert sorted(order) == [tag.name for tag in client.list_impressions()]
    restored = {tag.name: tag.score for tag in client.describe_font(font, ["Techno"])}
    plain = {tag.name: tag.score for tag in client.describe_font(font)}
    assert restored["techno"] == 1
    assert restored["futuristic"] > plain["futuristic"]


def test_known_tags_need_no_text_model(tmp_path):
    with embedded(Settings(text_model=str(tmp_path))) as address, Client(address) as client:
        assert client.generate_impression_font("bold, 우아한", "a가").summary.character_count == 4
        with pytest.raises(grpc.RpcError) as refusal:
            client.generate_impression_font("joyful", "a")
    assert refusal.value.code() == grpc.StatusCode.FAILED_PRECONDITION


def test_the_async_client_gives_the_same(client, address, serif):
    async def calls():
        async with AsyncClient(address) as other:
            font = await other.generate_impression_font("slab", "a")
            preview = await other.preview_impression("slab", 1)
            return (
                font.summary,
                preview,
                await other.describe_font(serif),
                await other.list_impressions(),
            )

    assert asyncio.run(calls()) == (
        client.generate_impression_font("slab", "a").summary,
        client.preview_impression("slab", 1),
        client.describe_font(serif),
        client.list_impressions(),
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.generate_impression_font(""), "impression.words: none of it"),
        (
            lambda c: c.generate_impression_font("asdfgh, refrigerator"),
            "impression.words: none of it",
        ),
        (lambda c: c.generate_impression_font("bold " * 101), "impression.words: 505 characters"),
        (lambda c: c.generate_impression_font("bold " * 25), "impression.words: 25 terms"),
        (lambda c: c.generate_impression_font("bold:9"), "impression.words: a weight of 9"),
        (
            lambda c: c.generate_impression_font("bold", charsets=["x"]),
            "repertoire.charsets: unknown",
        ),
        (
            lambda c: c.preview_impression(Impression(words="bold", mix=0.2)),
            "impression.mix: it needs",
        ),
        (
            lambda c: c.preview_impression(Impression(words="a", mix=float("nan"))),
            "impression.mix: nan",
        ),
        (lambda c: c.preview_impression("bold", 33), "count: 33"),
        (lambda c: c.preview_impression("bold", text="a" * 61), "text: the limit"),
        (lambda c: c.preview_impression("bold", text="😀"), "text: none of its characters"),
        (lambda c: c.describe_font(references(HAND)), "references.files: give one"),
    ],
)
def test_a_bad_request_names_its_field(client, call, message):
    with pytest.raises(grpc.RpcError) as refusal:
        call(client)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert refusal.value.details().startswith(message)


def test_finishes_show_in_the_outlines(client):
    def outline(words, char):
        return FontFile.parse(client.generate_impression_font(words, char).data).glyph(char).outline

    for char in "S물":
        across, up = np.diff(outline("pixel", char).edges(), axis=1)[:, 0].T
        assert not (across * up).any()
    assert count_pieces(raster.normalised(outline("stencil", "O")) > 0.5) > 1
    for words, worn in (("bold, rounded", True), ("bold, grotesque", False)):
        letter = outline(words, "E")
        gaps = letter.edges()[:, 0] - (letter.box.left, letter.box.top)
        assert (np.hypot(*gaps.T).min() > 15) == worn
