"""Prepared training data: outlines in compressed shards, which NumPy alone can read."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glyphpress.fonts.outline import Array, Glyph, Outline
from glyphpress.fonts.scripts import is_square

SKELETONS = "skeletons.npz"


@dataclass
class Face:
    """The glyphs of one font, packed."""

    info: dict[str, str]  # file, group, split, handwriting, and each voice's lean
    codes: Array  # [G] code points, ascending
    advances: Array  # [G]
    starts: Array  # [G + 1] into points and tags
    points: Array  # [N, 2] int16
    tags: Array  # [N]

    @classmethod
    def pack(cls, info: dict[str, str], glyphs: Mapping[str, Glyph]) -> "Face":
        chars = sorted(glyphs)
        whole = Outline.join(glyphs[char].outline for char in chars)
        return cls(
            info,
            np.array([ord(char) for char in chars], np.int32),
            np.array([glyphs[char].advance for char in chars], np.float32),
            np.cumsum([0, *(len(glyphs[char].outline) for char in chars)]),
            np.rint(whole.points).astype(np.int16),
            whole.tags,
        )

    def characters(self) -> list[str]:
        return [chr(code) for code in self.codes.tolist()]

    def has(self, chars: str) -> bool:
        return bool(np.isin([ord(char) for char in chars], self.codes).all())

    def glyph(self, char: str) -> Glyph | None:
        index = int(np.searchsorted(self.codes, ord(char)))
        if index == len(self.codes) or self.codes[index] != ord(char):
            return None
        span = slice(*self.starts[index : index + 2])
        outline = Outline(self.points[span].astype(np.float32), self.tags[span])
        return Glyph(outline, float(self.advances[index]))

    def upright(self, char: str) -> Glyph:
        """The glyph as the models see it: without the slant that the service takes out."""
        glyph = self.glyph(char)
        assert glyph is not None
        return glyph.leant(-float(self.info["square lean" if is_square(char) else "lean"]))


def write_shard(path: Path, faces: list[Face]) -> None:
    points = np.concatenate([face.points for face in faces])
    np.savez_compressed(
        path,
        info=json.dumps([face.info for face in faces]),
        counts=[len(face.codes) for face in faces],
        codes=np.concatenate([face.codes for face in faces]),
        advances=np.concatenate([face.advances for face in faces]),
        lengths=np.concatenate([np.diff(face.starts) for face in faces]).astype(np.int32),
        steps=np.diff(points, axis=0, prepend=np.zeros((1, 2), np.int16)).T.copy(),
        tags=np.concatenate([face.tags for face in faces]),
    )


def read_shard(path: Path) -> Iterable[Face]:
    with np.load(path) as file:
        shard = dict(file)
    points = np.cumsum(shard["steps"], axis=1, dtype=np.int16).T.copy()
    starts = np.concatenate([[0], np.cumsum(shard["lengths"])])
    first = 0
    for info, count in zip(json.loads(str(shard["info"])), shard["counts"], strict=True):
        glyphs, own = slice(first, first + count), starts[first : first + count + 1]
        span = slice(own[0], own[-1])
        codes, advances = shard["codes"][glyphs], shard["advances"][glyphs]
        yield Face(info, codes, advances, own - own[0], points[span], shard["tags"][span])
        first += count


def read_faces(folder: Path, split: str) -> list[Face]:
    """The faces of a split, from whichever of its shards are in the folder."""
    return [face for path in sorted(folder.glob(f"{split}-*.npz")) for face in read_shard(path)]
