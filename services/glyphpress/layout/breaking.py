"""Where a line of copy may end."""

import re
import unicodedata
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import budoux
from uniseg.graphemecluster import grapheme_cluster_boundaries
from uniseg.linebreak import line_break_boundaries

from glyphpress.fonts.scripts import is_square, script_of

_PHRASE = 9  # characters; a longer East Asian phrase may be broken within
_WORD = 40  # and so may any run this long
_PAUSE, _WITHIN = 0.85, 1.4  # the cost of a line that ends after punctuation, or inside a phrase
_SPACE = re.compile(r"\n| (?![!?:;%»]|[-–—·•|] )(?<!« )")
_THAI = re.compile("[\u0e00-\u0e7f]")
# A particle or a short aside stays with the Japanese phrase before it.
_CLINGING = re.compile(r"[ぁ-ゖ]\W*|・.*|（.{1,2}）\W*")


@cache
def _phraser(language: str) -> Any:
    if language == "chinese":
        import rjieba

        return rjieba.cut
    return getattr(budoux, f"load_default_{language}_parser")().parse


def _phrase_starts(text: str, language: str) -> set[int]:
    phrases = list(_phraser(language)(text))
    starts = zip(accumulate(map(len, phrases)), phrases[1:], strict=False)
    return {start for start, phrase in starts if not _CLINGING.fullmatch(phrase)}


def breaks(text: str) -> dict[int, float]:
    """Where a line may start, in order, and the factor on the cost of the line before.

    That is after a space, Korean included, or between Chinese, Japanese or Thai phrases.
    """
    natural, scripts = {found.end() for found in _SPACE.finditer(text)}, set(map(script_of, text))
    unspaced = bool(scripts & {"han", "kana"})
    longest = _PHRASE * (1 if "hangul" in scripts else 2)
    long = unspaced or max(map(len, text.split())) > longest
    legal = set(line_break_boundaries(text)) if long else set()
    if unspaced and "hangul" not in scripts:
        natural |= legal & _phrase_starts(text, "japanese" if "kana" in scripts else "chinese")
    if _THAI.search(text):
        natural |= {
            at
            for at in _phrase_starts(text, "thai") & set(grapheme_cluster_boundaries(text))
            if _THAI.match(text, at) and _THAI.match(text, at - 1)
        }
    chosen = set(natural)
    for start, end in pairwise([0, *sorted(chosen), len(text)]):
        if end - start > (_PHRASE + 1 if any(map(is_square, text[start:end])) else _WORD):
            chosen |= legal & set(range(start, end))
    for start, end in pairwise([0, *sorted(chosen), len(text)]):
        if end - start > 2 * _WORD:
            chosen |= {start + at for at in grapheme_cluster_boundaries(text[start:end])}

    def factor(at: int) -> float:
        pause = unicodedata.category(text[:at].rstrip()[-1:] or " ") in ("Po", "Pd")
        return _PAUSE if pause else 1 if at in natural else _WITHIN

    return {at: factor(at) for at in sorted(chosen - {0, len(text)})}
