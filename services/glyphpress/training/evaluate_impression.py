"""Scoring the fonts that users get from words, and the words that they get for fonts."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from glyphpress.client import Client, references
from glyphpress.errors import InvalidInputError
from glyphpress.fonts import raster, sources
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.outline import Array
from glyphpress.impression import look, tags
from glyphpress.impression.sheet import sheet
from glyphpress.specs.limits import MAX_TERMS
from glyphpress.training import judge, measures
from glyphpress.training.corpus import read_faces
from glyphpress.training.impression import mean_average_precision
from glyphpress.training.kept import fingerprint
from glyphpress.training.looks import labelled_faces, vocabulary
from glyphpress.training.passages import PASSAGES
from glyphpress.training.prepare import prepare

A = TypeVar("A")
B = TypeVar("B")

TASKS = ("judge", "describe", "pairs", "variety", "legible")
PAIRS = (
    ("bold", "thin"),
    ("wide", "condensed"),
    ("italic", "upright"),
    ("monospace", "proportional"),
)
KINDS = [
    "serif",
    "sans",
    "slab",
    "script",
    "handwritten",
    "rounded",
    "blackletter",
    "stencil",
    "pixel",
    "techno",
]
PLAIN = [
    "serif",
    "sans",
    "slab",
    "rounded",
    "bold",
    "thin",
    "condensed",
    "business",
    "calm",
    "geometric",
]
_LETTERS = "ABEGMRSaefgkmrsty"  # that variety and novelty are measured on
_LEAST_FAMILIES, _SEEDS = 3, 20


def _each(work: Callable[[A], B], items: Iterable[A]) -> list[B]:
    with ThreadPoolExecutor(3) as threads:
        return list(threads.map(work, items))


class Scorer:
    """A method for each of `TASKS`. Prompts that the weights do not know are left out."""

    def __init__(
        self, client: Client, folder: Path, tables: Sequence[Path], split: str, cache: Path
    ) -> None:
        self.client, self.folder, self.cache = client, folder, cache
        faces = labelled_faces(folder, tables, cache)
        self.names, self.known = vocabulary(faces), {tag.name for tag in client.list_impressions()}
        self.train = [face for face in faces if face["given"] and face["split"] == "train"]
        self.held = [face for face in faces if face["given"] and split in (face["split"], "all")]
        if not self.held:
            raise InvalidInputError(
                "--data", f"no font in the {split} split has tags; try --split all"
            )
        families = [{f["family"] for f in self.held if name in f["tags"]} for name in self.names]
        counted = np.array([len(found) >= _LEAST_FAMILIES for found in families])
        self.counted = counted if counted.any() else np.array(list(map(bool, families)))

    def _labels(self, faces: list[dict[str, Any]]) -> Array:
        return np.array([[name in face["tags"] for name in self.names] for face in faces])

    def _precision(self, scores: Array, measured: bool = True) -> float:
        counted = self.counted & (measured | ~np.isin(self.names, list(tags.MEASURED)))
        return mean_average_precision(scores[:, counted], self._labels(self.held)[:, counted])

    def _font(self, words: str, seed: int, chars: str) -> FontFile:
        return FontFile.parse(self.client.generate_impression_font(words, chars, seed=seed).data)

    def _real(self, faces: list[dict[str, Any]]) -> Array:
        fonts = (FontFile.parse((self.folder / face["file"]).read_bytes()) for face in faces)
        return np.stack([judge.pictures(font.glyphs(judge.SHOWN)) for font in fonts])

    def judge(self) -> dict[str, float]:
        key = fingerprint((self.folder / face["file"] for face in self.train), self.train)
        file, labels = self.cache / f"judge-{key}.pt", self._labels(self.train)
        trained = judge.trained(labels if file.exists() else self._real(self.train), labels, file)

        def generated(index: int) -> Array:
            words = ", ".join([t for t in self.held[index]["tags"] if t in self.known][:MAX_TERMS])
            return judge.pictures(self._font(words, index, judge.SHOWN).glyphs(judge.SHOWN))

        made = trained.scores(np.stack(_each(generated, range(len(self.held)))))
        real = trained.scores(self._real(self.held))
        return {
            "faces": len(self.held),
            "tags": int(self.counted.sum()),
            "judge's mAP on real fonts": self._precision(real),
            "judge's mAP on generated fonts": self._precision(made),
            "generated over real": self._precision(made) / self._precision(real),
            "generated over real, without measured tags": self._precision(made, False)
            / self._precision(real, False),
        }

    def describe(self) -> dict[str, float]:
        def described(face: dict[str, Any]) -> list[float]:
            found = self.client.describe_font(references(self.folder / face["file"]))
            scores = {tag.name: tag.score for tag in found}
            return [scores.get(name, 0) for name in self.names]

        scores = np.array(_each(described, self.held))
        common = np.tile(self._labels(self.train).mean(0), (len(scores), 1))
        return {
            "DescribeFont's mAP": self._precision(scores),
            "over ranking by frequency": self._precision(scores) / self._precision(common),
            "over ranking by frequency, without measured tags": self._precision(scores, False)
            / self._precision(common, False),
        }

    def pairs(self) -> dict[str, float]:
        scores = {}
        for pair in (pair for pair in PAIRS if self.known.issuperset(pair)):
            asked = [(tag, seed, look.PROBE) for seed in range(_SEEDS) for tag in pair]
            found = _each(lambda job: look.measures(self._font(*job).glyphs(look.PROBE)), asked)
            values = np.reshape([one[tags.MEASURED[pair[0]][0]] for one in found], (-1, 2))
            inside = [
                tag in tags.measured(one) for (tag, *_), one in zip(asked, found, strict=True)
            ]
            scores[f"{pair[0]} over {pair[1]}, of all pairings"] = float(
                (values[:, :1] > values[:, 1]).mean()
            )
            scores[f"{' or '.join(pair)}: in the tag's range"] = float(np.mean(inside))
        return scores

    def variety(self) -> dict[str, float]:
        prompts = [tag for tag in dict.fromkeys(KINDS + PLAIN) if tag in self.known] or self.names[
            :4
        ]
        fonts = _each(
            lambda job: self._font(*job, _LETTERS),
            [(p, seed) for p in prompts for seed in range(5)],
        )
        made = np.stack([measures.pictures([font.glyph(c) for c in _LETTERS]) for font in fonts])
        groups = made.reshape(len(prompts), -1, *made.shape[1:])
        alike = [raster.match(a, b).mean() for group in groups for a, b in combinations(group, 2)]
        pool = [
            face
            for face in read_faces(prepare(self.folder, self.cache), "train")
            if face.has(_LETTERS)
        ]
        closest = measures.matches(made, pool, _LETTERS).max(1)
        return {
            "match between seeds": float(np.mean(alike)),
            "above 0.92 of a training font": float((closest > 0.92).mean()),
            "closest to a training font": float(closest.max()),
        }

    def legible(self) -> dict[str, float]:
        text = PASSAGES["latin"][1]

        def read(font: FontFile) -> float | None:
            return measures.accuracy(font.glyphs(text), font.advance(" "), "latin", text)

        if not (usual := read(sources.ALPHABETIC[0].font)):
            return {}
        asked = [(tag, seed, text) for tag in PLAIN if tag in self.known for seed in range(3)]
        found = _each(lambda job: read(self._font(*job)) or 0, asked)
        return {"legible over Noto Sans": float(np.mean(found)) / usual} if found else {}

    def kinds(self) -> bytes:
        """A sheet of the first four seeds of each of `KINDS`."""
        text = "Hamburg Quiz 147"
        asked = [(tag, seed) for tag in KINDS if tag in self.known for seed in range(4)]
        fonts = _each(
            lambda job: self.client.generate_impression_font(job[0], text, seed=job[1]).data, asked
        )
        if not fonts:
            return b""
        return sheet(
            [(f"{tag}, seed {seed}", f) for (tag, seed), f in zip(asked, fonts, strict=True)],
            text,
            4,
        )
