"""RALF's training data: canvases, each with the layouts that suit it."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import framing, retrieval
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import padded
from glyphpress.layout.photo import NO_BOXES, Photo, Scene, read_photo, resized, study, subject_of
from glyphpress.runtime.inference import Inference, Tensors
from glyphpress.specs import layouts as spec
from glyphpress.training.designs import Design, Shot
from glyphpress.training.layout_encoder import LAYOUTS
from glyphpress.training.ralf import LIBRARY_SIZE

Look = Callable[[Photo], Tensors]

_CANVASES, _LAYOUTS = 18, 10  # for each photo, and for each of those
_POOL = 16  # designs that compete for a canvas
_MARGIN = 0.06


def looker(inference: Inference) -> Look:
    return lambda photo: asyncio.run(inference.infer(spec.PHOTO_ENCODER, {"photo": photo.square}))


def text_area(rows: Array) -> float:
    return float(g.area(rows[rows[:, 0] == spec.TEXT, 1:5]).sum())


class Designs:
    """Designs with no photo. Rivals have like areas of text, so that small text cannot win."""

    def __init__(self, designs: Sequence[Design]) -> None:
        self.all = sorted(designs, key=lambda design: text_area(design.rows))
        self._aspects = np.log([design.size[0] / design.size[1] for design in self.all])
        self._rows = np.stack([padded(design.rows) for design in self.all])
        # Each as it is, mirrored, and slid to each margin.
        self._boxes = np.zeros((len(self.all), 18, spec.SLOTS, 4), np.float32)
        self._changes = np.zeros((len(self.all), 18))
        for index, design in enumerate(self.all):
            for way, (mirror, x, y) in enumerate(product((0, 1), range(3), range(3))):
                boxes = design.rows[:, 1:5].copy()
                if mirror:
                    boxes[:, 0] = 1 - boxes[:, 0] - boxes[:, 2]
                whole = g.hull(boxes)
                slides = [
                    np.zeros(2),
                    (_MARGIN - whole[:2]).clip(max=0),
                    (1 - _MARGIN - g.far(whole)).clip(0),
                ]
                boxes[:, :2] += (slide := (slides[x][0], slides[y][1]))
                self._boxes[index, way, : len(boxes)] = boxes
                self._changes[index, way] = 0.05 * mirror + 0.06 * np.abs(slide).sum()

    def near(self, size: framing.Size) -> Array:
        gaps = np.abs(self._aspects - np.log(size[0] / size[1]))
        return np.flatnonzero(gaps <= max(0.2, np.sort(gaps)[: 3 * _POOL][-1]))

    def suiting(
        self, rng: np.random.Generator, canvas: framing.Canvas, size: framing.Size
    ) -> tuple[int, Array]:
        """A design, and its rows as they lie on the canvas."""
        near = self.near(size)
        start = np.clip(rng.integers(len(near)) - _POOL // 2, 0, max(len(near) - _POOL, 0))
        boxes = self._boxes[pool := near[start : start + _POOL]]
        costs = g.mass(canvas.costs, boxes).sum(2).min(2) / g.area(boxes).sum(2)
        costs += self._changes[pool] + rng.normal(0, 0.02, (len(pool), 1))
        index, way = np.unravel_index(costs.argmin(), costs.shape)
        rows = self._rows[pool[index]].copy()
        real = rows[:, 0] >= 0
        rows[real, 1:5] = boxes[index, way, real].clip(0, 1)
        return int(pool[index]), rows


def _erased(photo: Photo, design: Design) -> Photo:
    mask = g.covered(g.grown(design.rows[:, 1:5], 0.01), *photo.pixels.shape[1::-1])
    pixels = cv2.inpaint(photo.pixels, mask.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    return replace(photo, pixels=pixels, square=resized(pixels, (spec.PHOTO_SIDE,) * 2))


def seen(shot: Shot, look: Look) -> tuple[Scene, Array]:
    photo = read_photo(shot.file.read_bytes(), str(shot.file))
    if shot.finished and shot.design:
        photo = _erased(photo, shot.design)
    found = look(photo)
    return study(photo, subject_of(found["saliency"], photo), NO_BOXES, NO_BOXES), found[
        "embedding"
    ]


def _composed(
    rng: np.random.Generator, scene: Scene, designs: Designs
) -> Iterator[tuple[framing.Size, framing.Canvas, list[Array]]]:
    mirrored = replace(scene.photo, pixels=scene.photo.pixels[:, ::-1].copy())
    views = scene, study(mirrored, scene.subject[:, ::-1].copy(), NO_BOXES, NO_BOXES)
    for index in range(_CANVASES):
        view, size = views[index % 2], designs.all[rng.integers(len(designs.all))].size
        if rng.random() < 0.5:
            frames = framing.choose(view, size, rng.uniform(0.08, 0.22))
            frame = frames[min(rng.geometric(0.6), len(frames)) - 1][1]
        else:
            frame = framing.filling(view.photo.size, size, rng.random(2), rng.uniform(0.7, 1.3))
        canvas = framing.canvas(view, frame, size)
        yield size, canvas, [designs.suiting(rng, canvas, size)[1] for _ in range(_LAYOUTS)]


def _split(shots: Sequence[Shot], unpaired: Sequence[Design], look: Look) -> dict[str, Array]:
    rng, designs = np.random.default_rng(0), Designs(unpaired) if unpaired else None
    canvases, pairs = list[tuple[Any, ...]](), list[tuple[int, Array]]()
    for number, shot in enumerate(tqdm(shots, "Pairing", disable=None, leave=False)):
        if not (shot.design or designs):
            continue
        scene, embedding = seen(shot, look)
        if own := shot.design:
            frame = framing.filling(scene.photo.size, own.size) if own.crop is None else own.crop
            made = [(own.size, framing.canvas(scene, frame, own.size), [padded(own.rows)])]
        elif designs:
            made = list(_composed(rng, scene, designs))
        for size, canvas, layouts in made:
            pairs += [(len(canvases), rows) for rows in layouts]
            key = retrieval.key(embedding, canvas.maps, size).astype(np.float16)
            canvases.append((canvas.maps, np.log(size[0] / size[1]), key, number))
    if not pairs:
        return {}
    columns = map(np.array, (*zip(*canvases, strict=True), *zip(*pairs, strict=True)))
    data = dict(
        zip(("maps", "aspects", "keys", "photos", "canvases", "layouts"), columns, strict=True)
    )
    return data | {"layouts": data["layouts"].astype(np.float16)}


def prepare_pairs(shots: Sequence[Shot], designs: Sequence[Design], look: Look, out: Path) -> None:
    """Photos and designs meet only within a split, and only `train` is retrieved from."""
    train, val = (
        _split([s for s in shots if s.split == name], [d for d in designs if d.split == name], look)
        for name in ("train", "val")
    )
    if not train:
        raise InvalidInputError("--data", "no training photo has a layout file of the same name")
    chosen = np.sort(np.random.default_rng(0).permutation(len(train["keys"]))[:LIBRARY_SIZE])
    index = retrieval.Index(train["keys"][chosen])
    arrays = {
        "library": np.searchsorted(train["canvases"], chosen),
        "library_keys": train["keys"][chosen],
    }
    for name, data in (("train", train), ("val", val or train)):
        hits = index.search(data["keys"].astype(np.float32), spec.NEIGHBOURS + _CANVASES)
        own = (train["photos"][chosen][hits] == data["photos"][:, None]) & (data is train)
        others = np.take_along_axis(hits, own.argsort(1, kind="stable"), 1)
        arrays[f"{name}_neighbours"] = others[:, np.arange(spec.NEIGHBOURS) % others.shape[1]]
        arrays |= {f"{name}_{k}": data[k] for k in ("maps", "aspects", "canvases", "layouts")}
    out.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out / LAYOUTS, **arrays)  # type: ignore[arg-type]
