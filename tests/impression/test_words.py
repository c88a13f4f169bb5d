import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphpress.errors import InvalidInputError
from glyphpress.impression import tags
from glyphpress.impression.words import plain, terms

KNOWN = {*tags.aliases(), *tags.aliases().values(), *tags.MEASURED}


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("elegant, thin, a little playful", [("elegant", 1), ("thin", 1), ("playful", 0.5)]),
        ("Not too BOLD Sans-Serif.", [("bold", -1), ("sans serif", 1)]),
        ("ｂｏｌｄ：1.5 serif\r\n-italic", [("bold", 1.5), ("serif", 1), ("italic", -1)]),
        ("non-italic but very wide", [("italic", -1), ("wide", 1.5)]),
        ("“thin” font for a law firm", [("thin", 1), ("law firm", 1)]),
        ("don’t make it bold", [("bold", -1)]),
        ("bold:0,5", [("bold", 0.5)]),
        ("not bold or italic", [("bold", -1), ("italic", -1)]),
        ("boldness", [("boldness", 1)]),
        ("굵지 않은 고딕", [("굵지", -1), ("고딕", 1)]),
        ("不要粗的黑体，有点可爱", [("粗", -1), ("黑体", 1), ("可爱", 0.5)]),
        ("细致", [("细致", 1)]),
        ("太くない上品な明朝体", [("太く", -1), ("上品", 1), ("明朝", 1)]),
    ],
)
def test_terms_are_found_as_people_type_them(typed, wanted):
    assert terms("words", typed, KNOWN) == wanted


@given(st.text(max_size=40))
def test_any_text_gives_bounded_terms_or_a_refusal(typed):
    try:
        found = terms("words", typed, KNOWN)
    except InvalidInputError as error:
        found = None
        assert error.field == "words"  # noqa: PT017
    assert all(text == text.strip() != "" and np.isfinite(weight) for text, weight in found or ())


@given(st.lists(st.sampled_from(sorted(KNOWN)), min_size=1, max_size=6))
def test_a_list_of_known_words_comes_back_whole(words):
    assert terms("words", ", ".join(words), KNOWN) == [(word, 1) for word in words]


def test_aliases_are_written_as_terms_are():
    assert all(plain(word) == word for word in KNOWN)


def test_cmle_gives_a_missing_tag_its_mean_share_among_the_present():
    labels = np.array([[1, 1, 0], [1, 0, 1], [1, 1, 0], [0, 0, 1]], np.float32)
    completed = tags.complete(labels, tags.cooccurrence(labels))
    assert completed[0] == pytest.approx([1, 1, (1 / 3 + 0) / 2])
    assert completed[3] == pytest.approx([1 / 2, 0, 1])
