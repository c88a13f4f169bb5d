"""The files that users install, checked by other people's tools."""

import io
import json
import subprocess

import ots
import pytest
import ufoLib2
import uharfbuzz as hb
from fontTools.ttLib import TTFont
from support import TOOLS, likeness

from glyphpress.client import references
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import OutlinePen
from glyphpress.fonts.trace import without_overlaps
from glyphpress.training import measures

SETS = ["latin", "vietnamese", "greek", "cyrillic", "kana"]


@pytest.fixture(scope="module")
def made(client, serif, hand, serif_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    fixed = TTFont(serif_path)
    for name, (_, left) in fixed["hmtx"].metrics.items():
        fixed["hmtx"][name] = 700, left
    fixed.save(folder / "reference.ttf")
    jobs = {
        "wide.ttf": (serif, "한글永𠮷", SETS, "Test Serif"),
        "wide.otf": (serif, "한글永𠮷", SETS, "Test Serif"),
        "ascii.woff2": (serif, "", ["ascii"], '<b> & "Co" (1)'),
        "ascii.ufo": (serif, "", ["ascii"], '<b> & "Co" (1)'),
        "hangul.ttf": (hand, "눈물", [], "내 손글씨"),
        "mono.ttf": (references(folder / "reference.ttf"), "", ["latin"], "Test Mono"),
    }
    for name, (look, chars, sets, family) in jobs.items():
        font = client.generate_font(look, chars, sets, name.split(".")[1], family_name=family)
        assert font.summary.missing == ""
        font.save(folder / name)
    return folder


@pytest.mark.parametrize("name", ["wide.ttf", "wide.otf", "ascii.woff2", "hangul.ttf", "mono.ttf"])
def test_the_sanitizer_accepts_it(made, name):
    done = ots.sanitize(str(made / name), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("name", ["wide.ttf", "wide.otf", "hangul.ttf", "mono.ttf"])
def test_fontbakery_finds_no_failure(made, needs, name):
    fontbakery, report = TOOLS / "fontbakery/bin/fontbakery", made / f"{name}.json"
    needs(fontbakery.exists(), "FontBakery is not installed: run `make tools`")
    command = [fontbakery, "check-opentype", "--skip-network", "-n", "--json", report, made / name]
    done = subprocess.run(command, capture_output=True, text=True)
    counts = json.loads(report.read_text())["result"]
    assert counts["PASS"] > 20
    assert not counts.keys() & {"FAIL", "ERROR", "FATAL"}, done.stdout


def width(path, text):
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(hb.Font(hb.Face(path.read_bytes())), buffer)
    return sum(position.x_advance for position in buffer.glyph_positions)


@pytest.mark.parametrize("name", ["wide.ttf", "wide.otf"])
def test_harfbuzz_kerns_the_alphabets(made, name):
    def kerning(pair):
        return width(made / name, pair) - sum(width(made / name, char) for char in pair)

    assert all(kerning(pair) < -30 for pair in ("AV", "LT", "ÁV", "P.", "Г.", "ΑΤ"))
    assert kerning("HH") == kerning("nn") == kerning("한글") == 0
    assert kerning("Vö") > kerning("Vo")


def test_a_monospaced_reference_gives_a_monospaced_font(made):
    font = TTFont(made / "mono.ttf")
    assert {advance for advance, _ in font["hmtx"].metrics.values()} == {700}
    assert font["post"].isFixedPitch
    assert "GPOS" not in font


def test_names_bits_and_notices(made):
    wide, hangul = TTFont(made / "wide.ttf"), TTFont(made / "hangul.ttf")
    assert all(wide["OS/2"].ulCodePageRange1 >> bit & 1 for bit in (0, 1, 2, 3, 8, 17, 19))
    assert hangul["OS/2"].ulCodePageRange1 == 1 << 19
    assert wide["OS/2"].fsType == 0
    assert wide["OS/2"].usWinAscent >= wide["head"].yMax
    assert wide["OS/2"].usWinDescent >= -wide["head"].yMin
    assert 0x20BB7 in wide.getBestCmap()
    assert hangul["name"].getDebugName(1) == "내 손글씨"
    assert hangul["name"].getDebugName(6).isascii()
    assert "Adobe" in hangul["name"].getDebugName(0)
    assert "SIL Open Font License" in hangul["name"].getDebugName(13)


def test_stored_bounds_are_what_fonttools_would_work_out(made):
    stored, font = TTFont(made / "wide.ttf"), TTFont(made / "wide.ttf")
    font.ensureDecompiled()
    font.save(again := io.BytesIO())
    assert all(TTFont(again).reader[tag] == stored.reader[tag] for tag in ("hhea", "maxp"))


def test_no_glyph_is_blank_or_overlaps_itself(made):
    font = FontFile.parse((made / "wide.otf").read_bytes())
    for char in filter(str.strip, font.characters()):
        outline = font.glyph(char).outline
        assert without_overlaps(outline).area() == pytest.approx(outline.area(), rel=0.002), char


def test_the_formats_agree(made):
    ufo = ufoLib2.Font.open(made / "ascii.ufo", validate=True)
    web = FontFile.parse((made / "ascii.woff2").read_bytes())
    assert ufo.info.familyName == web.name(1) == '<b> & "Co" (1)'
    assert ufo.kerning["public.kern1.A", "public.kern2.V"] < 0
    for char in "Bk":
        ufo[char].draw(pen := OutlinePen())
        assert likeness(pen.outline(), web.glyph(char).outline) > 0.96
        assert ufo[char].width == web.advance(char)


@pytest.mark.parametrize("script", ["latin", "hangul"])
def test_tesseract_reads_the_demo_hand(client, hand, needs, script):
    text = measures.PASSAGES[script][1][:170]
    glyphs = (font := FontFile.parse(client.generate_font(hand, text).data)).glyphs(text)
    accuracy = measures.accuracy(glyphs, font.advance(" "), script, text)
    needs(accuracy is not None, "Tesseract, with its Korean data, is not installed")
    assert accuracy > 0.85
