import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphpress.fonts import shaping
from glyphpress.layout import geometry as g
from glyphpress.layout.wording import Copy, set_lines


def copy_of(text):
    return Copy(text, shaping.faces_for(text, True), True)


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("이번 주 일요일까지 전 품목 할인합니다", ["일요일까지", "할인합니다"]),
        (
            "今週の日曜日まで、「新作コレクション」が三割引です。",
            ["日曜日", "で、", "「新", "ン」", "す。"],
        ),
        ("春季新品上市，全场商品七折优惠。", ["市，", "商品", "惠。"]),
        ("颐和园秋季摄影展免费入场", ["颐和园", "秋季", "摄影"]),
        ("4月12日（土）、中央公園にて開催します。", ["日（土）、", "公園にて"]),
        ("พบกันที่สวนสาธารณะกลางเมือง", ["สาธารณะ", "เมือง"]),
        ("Live from the Cape — tonight · free entry", ["Cape —", "tonight ·"]),
        ("Soldes : 30\u00a0% off well-made shoes !", ["Soldes :", "30\u00a0%", "shoes !"]),
    ],
)
def test_lines_break_only_where_the_language_allows(text, whole):
    wraps = copy_of(text).wraps
    assert len(wraps) >= 3
    for wrap in wraps:
        assert all(any(part in text[a:b] for a, b in wrap.lines) for part in whole)


@given(
    words=st.lists(
        st.text("AVfijgÅệЖΩ봄날春の、。(1%—ก้", min_size=1, max_size=30), min_size=1, max_size=25
    ),
    joint=st.sampled_from([" ", "\n", ""]),
    size=st.tuples(st.floats(20, 900), st.floats(10, 900)),
    side=st.sampled_from([0, 0.5, 1]),
)
def test_any_text_fits_any_box_and_loses_nothing(words, joint, size, side):
    lines = set_lines(copy_of(joint.join(words)), within := np.array([7, 9, *size]), 0, side)
    assert "".join(line.text for line in lines).replace(" ", "") == "".join(words)
    assert all(g.contains(within, line.box, 0.01) for line in lines)
    assert joint != "\n" or len(lines) >= len(words)


def test_right_to_left_runs_are_reordered_and_their_numbers_are_not():
    runs = shaping.shape("אב 30% גד", shaping.faces_for("", False), rtl=True)
    assert [run.text.strip() for run in runs if run.text.strip()] == ["גד", "30%", "אב"]
