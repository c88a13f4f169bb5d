import pytest
from support import font_of, likeness, outline_of

from glyphpress.fonts import sources
from glyphpress.fonts.outline import Glyph
from glyphpress.specs.charsets import charset

SANS, SERIF = sources.SQUARE[3], sources.SQUARE[7]


def narrowed(source, chars):
    """Not quite the source itself."""
    glyphs = source.font.glyphs(chars).items()
    return font_of({c: Glyph(g.outline.transformed((0.85, 0.95)), 850) for c, g in glyphs})


@pytest.mark.parametrize("chars", ["永東國愛風道心書", "한글사랑봄꽃별빛"])
@pytest.mark.parametrize("source", [SANS, SERIF])
def test_a_face_is_drawn_from_skeletons_of_its_own_kind(client, chars, source):
    style = client.read_references(narrowed(source, chars))
    assert style.square.serifed == (source == SERIF)
    for glyph in client.generate_glyphs(style, "春花가을").glyphs:
        made = outline_of(glyph).transformed((1 / 0.85, 1 / 0.95))
        kinds = {s: likeness(made, s.glyph(glyph.character).outline) for s in (SANS, SERIF)}
        assert max(kinds, key=kinds.get) == source


@pytest.mark.parametrize(("index", "serifed"), [(0, False), (3, True)])
def test_latin_letters_choose_for_the_scripts_that_they_lack(client, index, serifed):
    look = font_of(sources.ALPHABETIC[index].font.glyphs("HOAgenas"))
    assert client.read_references(look).square.serifed == serifed


def test_a_regions_serif_borrows_what_it_lacks_from_another():
    def drawn_from(chars, region):
        return {sources.square_source(char, region, serifed=True) for char in chars}

    assert drawn_from("가힣", "sc") == {7}
    assert drawn_from("们这", "kr") == {4}
    assert drawn_from((char for char in charset("jis") if "一" <= char <= "鿿"), "jp") == {5}
    assert drawn_from("\U0003134a", "sc") == {None}
