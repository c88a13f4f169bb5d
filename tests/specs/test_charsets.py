import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphpress.fonts import sources
from glyphpress.fonts.scripts import script_of
from glyphpress.specs import charsets, glyphs


@pytest.mark.parametrize(
    ("name", "script", "count", "typed"),
    [
        ("hangul-2350", "hangul", 2350 + 51, "ㅋㅋ ₩5,000… 「네」"),
        ("hangul", "hangul", 11172 + 51, "똠뷁"),
        ("gb2312", "han", 6763, "你好，世界。￥"),
        ("big5", "han", 13053, "臺灣，「好」"),
        ("jis", "han", 6355, "人々、コーヒー。"),
        ("cyrillic", "cyrillic", 98, "«Ёж» № ₽ ґї"),
    ],
)
def test_a_set_holds_its_standard_and_what_people_type(name, script, count, typed):
    chars = charsets.charset(name)
    assert sum(script_of(char) == script for char in chars) == count
    assert set(typed + "Az09") <= set(chars)


@pytest.mark.parametrize("name", charsets.NAMES)
def test_every_character_of_a_set_has_a_skeleton(name):
    lacking = [
        c
        for c in charsets.charset(name)
        if not any(sources.offers(c, i) for i in range(len(sources.sources_for(c))))
    ]
    assert lacking == []


@given(st.text(st.sampled_from(charsets.charset("vietnamese") + "한글똠がパйά")))
def test_decomposed_text_means_the_same(text):
    assert charsets.characters(unicodedata.normalize("NFD", text)) == "".join(dict.fromkeys(text))


def test_compatibility_characters_are_kept_and_invisible_ones_dropped():
    assert charsets.characters("\ufeff\uf900\r\n\u2126a\u200b") == "\uf900\u2126a"


def test_the_ranking_has_a_column_for_each_source():
    assert len(sources.ALPHABETIC) == glyphs.SKELETONS
