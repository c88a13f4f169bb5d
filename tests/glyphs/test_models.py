import grpc
import numpy as np
import pytest
from support import font_of, many_syllables, outline_of

from glyphpress.client import references
from glyphpress.fonts import sources
from glyphpress.fonts.outline import Glyph, Outline
from glyphpress.glyphs.choice import by_script
from glyphpress.glyphs.repertoire import region
from glyphpress.glyphs.style import compare
from glyphpress.specs import repository
from glyphpress.v1.glyph_service_pb2 import Model
from glyphpress.v1.style_pb2 import Study, Style

BETTER = {("latin", "han"): "ftransgan", ("hangul", "latin"): "ftransgan"}


@pytest.mark.parametrize(
    ("studied", "asked", "scripts"),
    [
        ("abc", None, {"han", "wide"}),
        ("abc一二三", None, set()),
        ("가나다", None, {"latin"}),
        ("", None, {"han", "wide"}),
        ("abc", "mxfont", set()),
    ],
)
def test_each_script_gets_the_better_model_from_the_references_script(studied, asked, scripts):
    chosen = by_script(Style(studies=[Study(character=char) for char in studied]), asked, BETTER)
    assert {script for script, model in chosen.items() if model == "ftransgan"} == scripts


def test_auto_draws_as_the_model_that_it_names(client, serif):
    better = repository.choices(repository.shipped())
    used = client.generate_font(serif, "bж永물").summary.models
    for char, script in zip("bж永물", ("latin", "cyrillic", "han", "hangul"), strict=True):
        name = better["latin", script]
        assert Model.Name(used[script]) == f"MODEL_{name.upper()}"
        replies = {
            m: client.generate_glyphs(serif, char, model=m) for m in ("auto", "mxfont", "ftransgan")
        }
        assert replies["auto"] == replies[name]
        assert replies["mxfont"] != replies["ftransgan"]


@pytest.mark.parametrize("given", ["n", "HOAgenas"])
def test_ftransgan_carries_weight_to_other_scripts(client, serif_path, given):
    looks = (references(serif_path, characters=given, axes={"wght": w}) for w in (100, 900))
    styles = map(client.read_references, looks)
    thin, bold = (client.generate_glyphs(s, "물永ж", model="ftransgan").glyphs for s in styles)
    for light, heavy in zip(thin, bold, strict=True):
        assert outline_of(heavy).area() > 1.6 * outline_of(light).area()


def test_a_component_is_drawn_where_the_references_put_it(client):
    """Two fonts differ only in how far their ㅏ stands from its consonant."""
    widths = []
    for shift in (-50, 90):
        glyphs = {char: sources.PLAIN.glyph(char) for char in "고두므보소"}
        for char in "다마바사자파":
            glyph = sources.PLAIN.glyph(char)
            moved = [
                c.transformed(shift=(shift * (c.box.left > 600), 0))
                for c in glyph.outline.contours()
            ]
            glyphs[char] = Glyph(Outline.join(moved), glyph.advance)
        reply = client.generate_glyphs(font_of(glyphs), "라루", model="mxfont")
        widths.append([outline_of(glyph).box.width for glyph in reply.glyphs])
    with_part, without = np.subtract(widths[1], widths[0])
    assert with_part > 70 > abs(without)


def test_a_fit_travels_in_the_style(client):
    look = many_syllables()
    style = client.read_references(look)
    assert (bool(style.alphabetic.fitted), bool(style.square.fitted)) == (False, True)
    fitted = client.generate_glyphs(style, "물꽃", model="mxfont")
    assert fitted == client.generate_glyphs(look, "물꽃", model="mxfont")
    style.square.fitted = bytes(len(style.square.fitted))
    assert fitted != client.generate_glyphs(style, "물꽃", model="mxfont")
    style.square.fitted += b"1"
    with pytest.raises(grpc.RpcError, match="style: its fit"):
        client.generate_glyphs(style, "h")


@pytest.mark.parametrize(
    ("sets", "chars", "studied", "wanted"),
    [
        (["big5"], "这", "骨", "tc"),
        ([], "这骨", "骨", "kr"),
        ([], "这骨", "a", "sc"),
        ([], "骨の", "a", "jp"),
        ([], "骨", "a", "kr"),
    ],
)
def test_han_takes_its_forms_from_the_sets_the_references_or_the_text(sets, chars, studied, wanted):
    assert region(sets, chars, Style(region="kr", studies=[Study(character=studied)])) == wanted


@pytest.mark.parametrize("letters", ["ДЖЛФбджя", "HOAgenas"])
def test_a_heavy_serif_favours_its_own_source(letters):
    leads = compare({char: sources.ALPHABETIC[5].glyph(char).outline for char in letters})[1]
    assert np.flatnonzero(leads > -0.01).tolist() == [5]
