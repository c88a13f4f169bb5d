"""Tags: those measured on a face, other words for them, and the estimator of missing ones."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from glyphpress.fonts.outline import Array

INF = float("inf")
# A face has a tag when that measure of it is in this range. Tags of one measure exclude each other.
MEASURED = {
    "thin": ("weight", 0, 0.075),
    "regular": ("weight", 0.075, 0.155),
    "bold": ("weight", 0.155, INF),
    "condensed": ("width", 0, 0.73),
    "wide": ("width", 1.0, INF),
    "upright": ("slant", -INF, 0.08),
    "italic": ("slant", 0.08, INF),
    "low contrast": ("contrast", 0, 1.25),
    "high contrast": ("contrast", 2.8, INF),
    "proportional": ("pitch", 0, 0.5),
    "monospace": ("pitch", 0.5, INF),
}

# A face is of one of these kinds.
KINDS = ("sans", "serif", "slab", "script")

_JARGON = re.compile(
    "sans|serif|slab|grotesque|humanist|scotch|antiqua|didone|garalde|clarendon|tuscan|fraktur"
    "|glyphic|superellipse|unicase|blobby|swash|scrawl|holi|kwanzaa|diwali|hanukkah|italic|mono"
)
_NONSENSE = (
    "hi",
    "ok",
    "thing",
    "uh huh",
    "jklm",
    "wzrt",
    "ㅎㅎ",
    "ㄱㄴㄷ",
    "뷁쉛",
    "ぬぬぬ",
    "monday",
)


def measured(measures: Mapping[str, float]) -> set[str]:
    return {tag for tag, (name, low, high) in MEASURED.items() if low <= measures[name] < high}


def rivals(tag: str) -> list[str]:
    own = MEASURED.get(tag, ("",))[0]
    return [other for other, (name, *_) in MEASURED.items() if name == own and other != tag]


@cache
def aliases() -> dict[str, str]:
    """The tag that each other word means."""
    table = json.loads((files("glyphpress.impression") / "aliases.json").read_bytes())
    return {alias: tag for tag, words in table.items() for alias in words.split(", ")}


def known(tags: Sequence[str]) -> dict[str, str]:
    """Every word for one of these tags, with its tag."""
    return {alias: tag for alias, tag in aliases().items() if tag in tags} | {t: t for t in tags}


def anchors(tags: Sequence[str]) -> dict[str, str]:
    """The phrases that the text model compares a term with, each with its tag, or "" for none.

    It puts all rare words in one place, so jargon is left out and nonsense stands for that place.
    """
    latin = {word: tag for word, tag in known(tags).items() if not _JARGON.search(word)}
    return {
        word: tag for word, tag in latin.items() if word.isascii() or word == tag
    } | dict.fromkeys(_NONSENSE, "")


def cooccurrence(labels: Array) -> Array:
    """From [fonts, K] of 0 and 1: row i holds each tag's share among the fonts with tag i."""
    return np.asarray(labels.T @ labels / labels.sum(0)[:, None].clip(1), np.float32)


def complete(labels: Array, table: Array) -> Array:
    """CMLE: a missing tag gets the mean of its shares among the tags that are there, by weight."""
    estimate = labels @ table / labels.sum(-1, keepdims=True).clip(1e-6)
    return np.where(labels > 0, labels, estimate)
