"""The measures of a generated font: match, nearest, broken and legible."""

import os
import shutil
import subprocess
import unicodedata
from collections.abc import Container, Mapping, Sequence

import cv2
import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from glyphpress.fonts import raster, sources, specimen
from glyphpress.fonts.outline import EMPTY, Array, Glyph
from glyphpress.fonts.traits import count_pieces
from glyphpress.training.corpus import Face
from glyphpress.training.passages import PASSAGES

_TEXT_PIXELS = 48  # to the em: 11.5 pt at 300 dpi


def pictures(glyphs: Sequence[Glyph | None]) -> Array:
    return np.stack([raster.normalised(glyph.outline if glyph else EMPTY) for glyph in glyphs])


def broken(made: Array, true: Array, chars: str) -> Array:
    """Which glyphs have more pieces than both the true and the source glyph, or none at all."""
    source = pictures(
        [sources.PLAIN.glyph(char) or sources.ALPHABETIC[0].glyph(char) for char in chars]
    )
    own, *others = (
        np.array([count_pieces(p > 0.5) for p in group]) for group in (made, true, source)
    )
    return np.asarray((own > np.maximum(*others)) | ~made.any((1, 2)))


def misread(made: Array, true: Array, chars: str) -> Array:
    """Which glyphs look more like another of these characters in the true font than their own."""
    soft = [
        np.stack([cv2.GaussianBlur(p, (0, 0), 2)[::2, ::2] for p in group])
        for group in (made, true)
    ]
    likest = raster.match(soft[0][:, None], soft[1]).argmax(1)
    return np.array(
        [chars[other].lower() != char.lower() for char, other in zip(chars, likest, strict=True)]
    )


def ranks_lower(confidence: Array, bad: Array) -> float | None:
    """The chance that a bad glyph has less confidence than a good one (the area under the ROC)."""
    if bad.all() or not bad.any():
        return None
    good = np.sort(confidence[~bad])
    below = np.searchsorted(good, confidence[bad], "left") + np.searchsorted(
        good, confidence[bad], "right"
    )
    return float(1 - below.mean() / 2 / len(good))


def matches(fonts: Array, pool: Sequence[Face], chars: str) -> Array:
    """The match of each font's pictures of these characters with each face's: [fonts, pool]."""
    total = torch.zeros(len(fonts), len(pool))
    for index, char in enumerate(chars):
        own = torch.from_numpy(fonts[:, index]).flatten(1)
        theirs = torch.from_numpy(pictures([face.glyph(char) for face in pool])).flatten(1)
        both, apart = own.sum(1)[:, None] + theirs.sum(1), torch.cdist(own, theirs, 1)
        total += (both - apart) / (both + apart)
    return np.asarray(total.numpy() / len(chars))


def nearest(
    faces: Sequence[Face], pool: Sequence[Face], references: str, scored: str
) -> list[float | None]:
    """For each face, the match of the face in the pool whose reference characters match best."""
    pool = [face for face in pool if face.has(references + scored)]
    if not pool or not faces:
        return [None] * len(faces)
    total = matches(
        np.stack([pictures([f.glyph(c) for c in references]) for f in faces]), pool, references
    )
    pairs = zip(faces, (pool[index] for index in total.argmax(1).tolist()), strict=True)
    return [
        float(raster.match(*(pictures([f.glyph(c) for c in scored]) for f in pair)).mean())
        for pair in pairs
    ]


def passage(script: str, available: Container[str]) -> str:
    """What a font with only these characters can set of the script's passage."""
    text = PASSAGES[script][1]
    if script == "han":
        return "".join(char for char in text if char in available)
    return " ".join(word for word in text.split() if all(char in available for char in word))


def accuracy(
    glyphs: Mapping[str, Glyph], space: float | None, script: str, text: str
) -> float | None:
    """Tesseract's character accuracy on the text, if it is installed with the script's language."""
    if not text or not shutil.which("tesseract"):
        return None
    page = specimen.Typesetter({**glyphs, " ": Glyph(EMPTY, space)}).page(
        [(text, _TEXT_PIXELS)], 1500, 40
    )
    command = ["tesseract", "-", "-", "-l", PASSAGES[script][0], "--psm", "6", "--dpi", "300"]
    done = subprocess.run(
        command,
        input=specimen.png(page),
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    if done.returncode:
        return None
    read, wanted = (
        "".join(unicodedata.normalize("NFKC", t).split()) for t in (done.stdout.decode(), text)
    )
    return max(0, 1 - Levenshtein.distance(read, wanted) / len(wanted))
