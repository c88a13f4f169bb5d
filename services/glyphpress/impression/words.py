"""Splitting what a person typed into weighted terms."""

import re
import unicodedata
from collections.abc import Container, Iterator
from typing import NamedTuple

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.scripts import script_of
from glyphpress.specs import limits

_BREAKS = re.compile(r"[;/|&+、。!]|[.,](?!\d)|(?<!\d),|\b(?:and|but|yet)\b")
_WEIGHT = re.compile(r"[:=]\s*([-−]?(?:\d+[.,]?\d*|\.\d+))\s*\)?")
_CONTRACTION = re.compile(r"\b\w+n't\b")
# What each word multiplies the weight of the next term by.
_BEFORE = {
    "not no non without never neither nor 안 不 不要 非 没有 沒有 无 無": -1.0,
    "less": -0.5,
    "or": 1.0,  # but after a negated term, it negates too
    "little slightly somewhat mildly touch hint semi 조금 약간 살짝": 0.5,
    "有点 有點 稍微 少し やや ちょっと": 0.5,
    "very extremely really super ultra extra 매우 아주 너무 很 非常 特别 とても 非常に すごく": 1.5,
    "a an the of with in for to it is be that some something too bit i want make use please": 1.0,
    "look looks looking like feel feels style font fonts typeface type letters lettering text": 1.0,
    "느낌 느낌의 글꼴 폰트 서체 글씨체 그리고 的 字体 字體 体 體 风格 風格 又 而 但 和": 1.0,
    "フォント 書体 な の で と 風": 1.0,
}
_AFTER = "않은 않게 않고 없는 없이 아닌 말고 ない なし ではない じゃない"  # negate the term before
_GRAMMAR = {
    word: factor for words, factor in {**_BEFORE, _AFTER: -1.0}.items() for word in words.split()
}
_LONGEST = 20  # characters in a known phrase


class Term(NamedTuple):
    text: str
    weight: float


def plain(text: str) -> str:
    """As tags are written: one width, lower case, single spaces, no hyphens."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"(?<=\w)[-_‐](?=\w)", " ", text).split())


def _is_edge(clause: str, index: int) -> bool:
    """Whether a word can start or end here. Han and kana have no spaces, so anywhere in them."""
    pair = clause[max(index - 1, 0) : index + 1]
    unspaced = any(script_of(char) in ("han", "kana") for char in pair)
    return unspaced or " " in pair or index in (0, len(clause))


def _pieces(clause: str, known: Container[str]) -> Iterator[str]:
    """The longest known phrase or grammar word at each place, and the stretches between them."""

    def phrase(at: int) -> str:
        ends = range(min(len(clause), at + _LONGEST), at, -1) if _is_edge(clause, at) else ()
        phrases = (clause[at:end] for end in ends if _is_edge(clause, end))
        return next((one for one in phrases if one in known or one in _GRAMMAR), "")

    unknown, at = "", 0
    while at < len(clause):
        found = phrase(at)
        # A lone Han character or kana beside unknown ones is likelier to be part of their word.
        if len(found) == 1 and found != "的":
            followed = clause[at + 1 : at + 2].strip() and not phrase(at + 1)
            inside = unknown[-1:].strip() and (followed or found not in "なの")
            found = "" if inside or (followed and found in known) else found
        if found:
            yield from filter(None, [unknown.strip(), found])
        unknown = "" if found else unknown + clause[at]
        at += len(found) or 1
    yield from filter(None, [unknown.strip()])


def terms(field: str, typed: str, known: Container[str]) -> list[Term]:
    if len(typed) > limits.MAX_IMPRESSION:
        cause = f"{len(typed):,} characters; the limit is {limits.MAX_IMPRESSION}"
        raise InvalidInputError(field, cause)
    found: list[Term] = []
    lines = ", ".join(map(plain, typed.splitlines()))
    for clause in _BREAKS.split(_CONTRACTION.sub("not", lines)):
        parts = _WEIGHT.split(clause)
        for text, number in zip(parts[::2], [*parts[1::2], "1"], strict=True):
            if (
                abs(stated := float(number.replace("−", "-").replace(",", ".")))
                > limits.MAX_TERM_WEIGHT
            ):
                cause = f"a weight of {number}; the limit is {limits.MAX_TERM_WEIGHT} either way"
                raise InvalidInputError(field, cause)
            text = re.sub(r"(?<!\w)[-−](?=\w)", " not ", text)
            text = " ".join(re.sub(r"[^\w']|(?<!\w)'|'(?!\w)", " ", text).split())
            own: list[Term] = []
            weight = 1.0
            for piece in _pieces(text, known):
                if piece in known or piece not in _GRAMMAR:
                    own.append(Term(piece, weight))
                    weight = 1.0
                elif piece == "or" and own and own[-1].weight < 0:
                    weight = own[-1].weight
                elif piece not in _AFTER.split():
                    weight *= _GRAMMAR[piece]
                elif own:
                    own[-1] = Term(own[-1].text, -own[-1].weight)
            found += [*own[:-1], *(Term(last, weight * stated) for last, weight in own[-1:])]
    if len(found) > limits.MAX_TERMS:
        raise InvalidInputError(field, f"{len(found)} terms; the limit is {limits.MAX_TERMS}")
    return found
