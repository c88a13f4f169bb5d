"""Extending keeps all that a font has, as HarfBuzz and fontTools see it."""

import io
import subprocess

import grpc
import ots
import pytest
import ufoLib2
import uharfbuzz as hb
from fontTools import subset
from fontTools.ttLib import TTFont
from fontTools.ttLib.scaleUpem import scale_upem
from fontTools.varLib import instancer
from support import CJK, GLYPHPRESS, noto, saved

from glyphpress.client import font_file
from glyphpress.fonts.fontfile import FontFile
from glyphpress.specs.charsets import charset
from glyphpress.v1.glyph_service_pb2 import Reference, References

HAS = charset("ascii") + "é\u0301"
ADDED = "śąłíАЖж한𠮷"
TEXT = "AVATAR Two fine office waffles, 1/2 q\u0301 é P. Yo!"


def cut(font, **options):
    cutter = subset.Subsetter(
        subset.Options(
            layout_features=["*"], name_IDs=["*"], notdef_outline=True, glyph_names=True, **options
        )
    )
    cutter.populate(text=HAS)
    cutter.subset(font)
    return font


@pytest.fixture(scope="module")
def fonts(client, serif):
    variable = cut(TTFont(noto("Serif"), lazy=False))
    variable = TTFont(io.BytesIO(saved(variable)))
    static = instancer.instantiateVariableFont(variable, {"wght": 700, "wdth": 100})
    static["OS/2"].fsType = 4
    static = TTFont(io.BytesIO(saved(static)))
    scale_upem(static, 2048)
    unkerned = TTFont(io.BytesIO(saved(static)))
    del unkerned["GPOS"]
    return {
        "variable": saved(variable),
        "truetype": saved(static),
        "unkerned": saved(unkerned),
        "cid": saved(cut(TTFont(CJK, fontNumber=1))),
        "cff": client.generate_font(serif, "é", ["ascii"], "otf").data,
    }


def one(data, **fields):
    return References(files=[Reference(data=data, **fields)])


def shaped(data, text, **features):
    buffer, font = hb.Buffer(), hb.Font(hb.Face(data))
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(font, buffer, features)
    placed = zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    return [(glyph.codepoint, at.x_advance, at.x_offset, at.y_offset) for glyph, at in placed]


@pytest.fixture(scope="module", params=["truetype", "unkerned", "cid", "cff"])
def pair(request, client, fonts):
    before = fonts[request.param]
    made = client.extend_font(one(before), ADDED + "AB")
    assert made.data[:4] == before[:4]
    assert made.summary.character_count == len(ADDED)
    assert ("Noto Sans CJK" if request.param == "cid" else "Noto Serif KR") in made.summary.notice
    return before, made.data


def test_what_the_font_had_survives(pair):
    before, after = pair
    for features in ({}, {"smcp": True, "frac": True}, {"kern": False}):
        assert shaped(after, TEXT, **features) == shaped(before, TEXT, **features)
    old, new = (TTFont(io.BytesIO(data)) for data in pair)
    for name, renamed in zip(old.getGlyphOrder(), new.getGlyphOrder(), strict=False):
        assert (renamed, new["hmtx"][name]) == (name, old["hmtx"][name])
        if "glyf" in old:
            assert new["glyf"][name] == old["glyf"][name]
        else:
            first, second = (font["CFF "].cff[0].CharStrings[name].bytecode for font in (old, new))
            assert first == second
    assert all(
        new["name"].getDebugName(r.nameID) == old["name"].getDebugName(r.nameID)
        for r in old["name"].names
    )
    assert new["OS/2"].fsType == old["OS/2"].fsType
    assert all(new.reader[tag] == old.reader[tag] for tag in ("prep", "gasp") if tag in old)


def test_the_new_glyphs_belong(pair, tmp_path):
    (path := tmp_path / "font").write_bytes(pair[1])
    assert ots.sanitize(str(path), capture_output=True).returncode == 0
    font, tables = FontFile.parse(pair[1]), TTFont(path)
    assert set(font.glyphs(ADDED)) == set(ADDED)
    assert (font.advance("ś"), font.advance("А")) == pytest.approx(
        (font.advance("s"), font.advance("A")), abs=1
    )
    assert font.glyph("ж").box.top == pytest.approx(font.glyph("x").box.top, abs=15)
    assert tables["OS/2"].getCodePageRanges() >= {1, 2, 19}
    assert any("added with Glyphpress" in str(record) for record in tables["name"].names)
    assert font.kerning("V", "ą") == font.kerning("V", "a")
    if "GPOS" in tables:
        assert "cyrl" in {
            record.ScriptTag for record in tables["GPOS"].table.ScriptList.ScriptRecord
        }


def test_accented_letters_are_components_with_the_fonts_own_accent(client, fonts):
    data = client.extend_font(one(fonts["truetype"]), "śА").data
    glyf, font = TTFont(io.BytesIO(data))["glyf"], FontFile.parse(data)
    assert [glyf[name].components[0].glyphName for name in ("sacute", "uni0410")] == ["s", "A"]
    ours, theirs = (
        max(font.glyph(c).outline.contours(), key=lambda c: c.box.top).box for c in "śé"
    )
    assert (ours.width, ours.height) == pytest.approx((theirs.width, theirs.height), abs=2)


def test_a_variable_font_needs_an_instance(client, fonts):
    with pytest.raises(grpc.RpcError, match="one static instance: pick it by its axes"):
        client.extend_font(one(fonts["variable"]), "Ж")
    made = TTFont(
        io.BytesIO(
            client.extend_font(one(fonts["variable"], axes={"wght": 700}), "Ж", format="woff2").data
        )
    )
    assert "fvar" not in made
    assert (made.flavor, made["OS/2"].usWeightClass) == ("woff2", 700)


@pytest.mark.parametrize(
    ("chars", "kind", "cause"), [("Ж", "otf", "only as TTF or WOFF2"), ("AB", "ttf", "lacks none")]
)
def test_what_cannot_be_done_is_said(client, fonts, chars, kind, cause):
    with pytest.raises(grpc.RpcError, match=cause):
        client.extend_font(one(fonts["truetype"]), chars, format=kind)


def test_a_ufo_is_extended_from_the_command_line(client, address, serif, tmp_path):
    client.generate_font(serif, charsets=["ascii"], format="ufo").save(tmp_path / "a.ufo")
    old = ufoLib2.Font.open(tmp_path / "a.ufo")
    old.features.text = "languagesystem latn dflt;\n"
    old.lib["mine"] = 1
    old.data["kept.txt"] = b"x"
    old.save()
    command = [*GLYPHPRESS, "extend", "a.ufo", "--chars", "ąЖ", "--server", address, "-o", "b.ufo"]
    assert "2 characters added" in subprocess.check_output(command, cwd=tmp_path, text=True)
    new = ufoLib2.Font.open(tmp_path / "b.ufo", validate=True)
    assert all(new[glyph.name] == glyph for glyph in old)
    assert old.kerning.items() < new.kerning.items()
    assert (new.lib["mine"], new.data["kept.txt"]) == (1, b"x")
    assert new["aogonek"].components[0].baseGlyph == "a"
    assert new["uni0416"].contours
    assert "languagesystem cyrl dflt;" in new.features.text
    with pytest.raises(grpc.RpcError, match="lacks none"):
        client.extend_font(font_file(tmp_path / "b.ufo"), "ąЖ", format="ufo")
