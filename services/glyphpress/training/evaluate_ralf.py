"""Scoring posters: the bare network, the final result, and what each is held against."""

import asyncio
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from glyphpress.client import Client, Element, Layout, materials
from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import brief, candidates, formats, framing, retrieval
from glyphpress.layout.library import BuiltIn
from glyphpress.layout.photo import Scene, resized
from glyphpress.runtime.inference import Inference
from glyphpress.specs import layouts as spec
from glyphpress.specs.tensors import ModelSpec
from glyphpress.training import layout_measures as measures
from glyphpress.training import pairs
from glyphpress.training.designs import Design, Shot
from glyphpress.training.layout_encoder import LAYOUTS

SIZES = ((1080, 1350), (1080, 1080), (1080, 1920), (1200, 628))
_PIXELS = 350 * 240  # that the paper measures at
_SHOWN = 24


def _copy(design: Design, size: framing.Size) -> Layout:
    texts = design.rows[:, 0] == spec.TEXT
    ranks = design.rows[texts, 6].astype(int) + 1
    elements = [
        Element(category="text", text=t, rank=r) for t, r in zip(design.texts, ranks, strict=False)
    ]
    return Layout(width=size[0], height=size[1], elements=elements)


def _at_the_top(rows: Array) -> Array:
    texts = rows[rows[:, 0] == spec.TEXT].copy()
    texts[:, 1] = 0.5 - texts[:, 3] / 2
    texts[:, 2] = 0.05 + (texts[:, 4] + 0.02).cumsum() - texts[:, 4] - 0.02
    return np.asarray(texts)


def _sheet(posters: Sequence[bytes]) -> bytes:
    """Rows of six, each row of one size."""
    rows = []
    for first in range(len(SIZES)):
        images = [np.asarray(Image.open(io.BytesIO(data))) for data in posters[first :: len(SIZES)]]
        cells = [resized(one, (320, 320 * one.shape[0] // one.shape[1])) for one in images]
        padded = [np.pad(cell, ((4, 4), (4, 4), (0, 0)), constant_values=150) for cell in cells]
        rows += [np.hstack(padded)] if padded else []
    return formats.png(
        np.vstack([np.pad(r, ((0, 0), (0, rows[0].shape[1] - r.shape[1]), (0, 0))) for r in rows])
    )


class Scorer:
    def __init__(
        self, client: Client | None, inference: Inference, library: Path, prepared: Path
    ) -> None:
        """With no client, only the bare network is scored."""
        self._client, self._inference, self._library = client, inference, BuiltIn(library)
        data = np.load(prepared / LAYOUTS)
        self._index = retrieval.Index(data["library_keys"])
        self._retrieved = data["train_layouts"][data["library"]].astype(float)
        self._values = defaultdict[str, list[float | None]](list)
        self._layouts = defaultdict[str, list[Array]](list)

    def _infer(self, model: ModelSpec, **inputs: Array) -> Array:
        return asyncio.run(self._inference.infer(model, inputs))[model.outputs[0].name]

    def _bare(self, layout: Layout, canvas: framing.Canvas, key: Array, seed: int) -> list[Array]:
        inputs = candidates.request(brief.read(layout), canvas, not layout.elements, seed)
        neighbours, _ = asyncio.run(self._library.neighbours(key))
        return [
            rows[rows[:, 0] >= 0]
            for rows in self._infer(spec.RALF, neighbours=neighbours, **inputs)
        ]

    def _measure(
        self,
        name: str,
        made: dict[str, Array],
        scene: Scene,
        mask: Array | None,
        frame: Array,
        size: framing.Size,
    ) -> None:
        width, height = (round(side * (_PIXELS / size[0] / size[1]) ** 0.5) for side in size)
        pixels = framing.paint(
            scene, scene.photo.pixels, frame, (width, height), scene.palette.panel
        )
        for who, rows in made.items():
            rows, values = rows[rows[:, 0] >= 0], dict[str, float | None]()
            if mask is not None:
                values["occlusion"] = measures.occlusion(
                    rows, framing.framed(mask, frame, scene.photo.size, (width, height))
                )
            values |= {
                "readability": measures.readability(rows, pixels),
                "text area": pairs.text_area(rows),
                "underlay area": measures.underlay_area(rows),
                "overlay": measures.overlay(rows),
                "strict underlay": measures.strict_underlay(rows),
            }
            for measure, value in values.items():
                self._values[f"{name}, {who}: {measure}"].append(value)

    def _poster(
        self,
        shot: Shot,
        scene: Scene,
        embedding: Array,
        mask: Array | None,
        design: Design,
        layout: Layout,
        seed: int,
    ) -> bytes:
        name, size = (
            "plain crop" if layout.HasField("crop") else "chosen crop",
            (layout.width, layout.height),
        )
        made, data = {"designers": design.rows}, b""
        if self._client:
            (poster,) = self._client.render_poster(layout, materials(shot.file), format="jpeg")
            final, data = brief.read(poster.layout), poster.data
            made |= {"final": (rows := final.rows(final.boxes)), "at the top": _at_the_top(rows)}
            hard = [not element.feather for element in poster.layout.elements]
            made["final, but for soft shades"] = rows[hard]
            layout.crop.CopyFrom(poster.layout.crop)
        frame = brief.box_of(layout.crop, "crop")
        canvas = framing.canvas(scene, frame, size)
        key = retrieval.key(embedding, canvas.maps, size)
        made["top-1 retrieval"] = self._retrieved[self._index.search(key[None], 1)[0, 0]]
        self._values[f"{name}: with a panel"].append(canvas.panel is not None)
        made["bare"] = self._bare(layout, canvas, key, seed)[0]
        if name == "plain crop":
            free = self._bare(Layout(width=size[0], height=size[1]), canvas, key, seed)
            made["bare, unconstrained"] = free[0]
            self._layouts["unconstrained"] += free
            self._layouts["top-1 retrieval"].append(made["top-1 retrieval"])
        self._measure(name, made, scene, mask, frame, size)
        return data

    def _features(self, layouts: Sequence[Array]) -> Array:
        rows = np.array([brief.padded(one[:, :5]) for one in layouts], np.float32)
        return self._infer(spec.LAYOUT_ENCODER, layouts=rows)

    def score(
        self, shots: Sequence[Shot], unpaired: Sequence[Design]
    ) -> tuple[dict[str, float], bytes]:
        """The figures, and a sheet of posters of evenly spaced photos."""
        if not (every := [*unpaired, *(shot.design for shot in shots if shot.design)]) or not shots:
            raise InvalidInputError("--data", "the split needs both photos and layouts")
        rng, designs, posters = np.random.default_rng(0), pairs.Designs(every), list[bytes]()
        shown = np.linspace(0, len(shots) - 1, min(_SHOWN, len(shots))).round().tolist()
        for number, shot in enumerate(tqdm(shots, "Scoring", disable=None, leave=False)):
            scene, embedding = pairs.seen(shot, pairs.looker(self._inference))
            mask = (
                np.asarray(Image.open(shot.mask).convert("L")) / np.float32(255)
                if shot.mask
                else None
            )
            if mask is not None:
                true, found = (
                    mask > 0.5,
                    resized(scene.subject, (mask.shape[1], mask.shape[0])) > 0.5,
                )
                self._values["saliency IoU"].append((true & found).sum() / (true | found).sum())
            for place, size in enumerate(SIZES):
                design, frame = (
                    designs.all[rng.choice(designs.near(size))],
                    framing.on_subject(scene, size),
                )
                canvas = framing.canvas(scene, frame, size)
                self._layouts["real"] += [designs.suiting(rng, canvas, size)[1] for _ in range(4)]
                plain, seed = _copy(design, size), len(SIZES) * number + place
                plain.crop.CopyFrom(brief.message(frame))
                for layout in [plain, _copy(design, size)] if self._client else [plain]:
                    data = self._poster(shot, scene, embedding, mask, design, layout, seed)
                if data and number in shown and place == shown.index(number) % len(SIZES):
                    posters.append(data)
        figures = {name: measures.mean(values) for name, values in sorted(self._values.items())}
        real = self._features(self._layouts.pop("real"))
        figures |= {
            f"FID, {name}": measures.fid(self._features(rows), real)
            for name, rows in self._layouts.items()
        }
        return figures, _sheet(posters) if posters else b""
