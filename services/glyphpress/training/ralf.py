"""RALF's recipe. One network learns all the tasks, by what it is told of each layout."""

from pathlib import Path
from typing import ClassVar, cast

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.layout import geometry as g
from glyphpress.models import tokens, weights
from glyphpress.models.ralf import END, RALF, Config, Sampler
from glyphpress.specs import layouts as spec
from glyphpress.specs.repository import LIBRARY, weights_path
from glyphpress.training import optim
from glyphpress.training.layout_encoder import LAYOUTS, LayoutEncoderRecipe, alike, trimmed
from glyphpress.training.loop import Batch, Options

LIBRARY_SIZE = 4096
INPUTS = tuple(tensor.name for tensor in spec.RALF.inputs[:-1])
_TASKS = {
    "unconstrained": 0.15,
    "categories": 0.42,
    "sizes": 0.08,
    "completion": 0.08,
    "refinement": 0.1,
    "relations": 0.09,
    "mixed": 0.08,
}
_OPEN = ("unconstrained", "completion")  # these decide the number of elements too
_KIN = 16


def encoder_run(out: Path) -> Path:
    return out / "encoder"


def _varied(rng: np.random.Generator, layouts: Array, thinned: Array) -> Array:
    """Few designs are seen many times, so they are stretched, reworded and thinned out."""
    real, each = layouts[..., :1] >= 0, (*layouts.shape[:2], 1)
    boxes, lengths = layouts[..., 1:5], layouts[..., 5:6]
    centre = np.append(g.centre(boxes[:, :1]), np.zeros((len(boxes), 1, 2)), 2)
    zoom = np.tile(np.exp(rng.normal(0, 0.06, (len(boxes), 1, 2))), 2)
    boxes = (boxes - centre) * zoom + centre
    boxes[..., 1:2] += rng.normal(0, 0.012, (len(boxes), 1, 1))
    bare = (layouts[..., :1] != spec.UNDERLAY).all(1, keepdims=True)
    stretch = np.exp(rng.normal(0, 0.1, each)) ** bare
    centred = np.abs(g.centre(boxes)[..., :1] - centre[..., :1]) < 0.01
    boxes[..., :1] -= boxes[..., 2:3] * (stretch - 1) / 2 * centred
    boxes[..., 2:3] *= stretch
    boxes = g.clipped(boxes, np.array([0, 0, 1, 1])).clip(0.001)
    lengths = np.where(lengths > 0, lengths * stretch * np.exp(rng.normal(0, 0.25, each)), -1)
    kept = real & (
        rng.random(each) > 0.15 * thinned[:, None, None] * (bare | (layouts[..., :1] != spec.TEXT))
    )
    kept[:, 0] = True
    rows = np.where(
        kept, np.concatenate([layouts[..., :1], boxes, lengths, layouts[..., 6:]], 2), -1
    )
    return trimmed(np.take_along_axis(rows, np.argsort(~kept, 1, kind="stable"), 1))


def _asked(rng: np.random.Generator, rows: Array, task: str) -> tuple[Array, Array, bool]:
    """A request's slots and relations for a layout, which is reordered in place to suit them."""
    count, relations = int((rows[:, 0] >= 0).sum()), np.full((6, 3), -1)
    if task == "completion" or (task != "unconstrained" and rng.random() < 0.08):
        rows[:count] = rows[rng.permutation(count)]
    slots = np.full((len(rows), spec.SLOT), -1, np.float32)
    told = {"unconstrained": 0, "completion": int(rng.integers(count)) // 2 + 1}.get(task, count)
    given = slots[:told]
    given[:, spec.CATEGORY], given[:, spec.ROUGH] = rows[:told, 0], 0
    if rng.random() < 0.85:
        given[:, spec.LENGTH :] = rows[:told, 5:]
    # 0: no box; 1: its size; 2: locked; 3: rough.
    known = np.full(told, {"sizes": 1, "refinement": 3}.get(task, 0))
    if task == "mixed":
        known = rng.choice(4, told, p=(0.5, 0.15, 0.25, 0.1))
    if task == "completion":
        known += 2 * (rng.random() < 0.7)
    boxes = rows[:told, 1:5] + (known == 3)[:, None] * rng.normal(0, 0.01, (told, 4))
    given[:, spec.BOX] = np.where(known[:, None] > (1, 1, 0, 0), boxes.clip(0.002, 1), -1)
    given[:, spec.ROUGH] = known == 3
    if task == "relations":
        true = np.argwhere(g.holds(rows[:count, None, 1:5], rows[:count, 1:5], 1))
        true = true[(true[:, 0] == true[:, 1]) == (true[:, 2] >= spec.TO_CANVAS)]
        chosen = rng.permutation(true)[: rng.integers(1, len(relations) + 1)]
        relations[: len(chosen)] = chosen[:, [0, 2, 1]]
    return slots, relations, task in _OPEN


class RALFRecipe:
    name: ClassVar = "ralf"
    parts: ClassVar[tuple[str, ...]] = ("retrieval",)

    def __init__(self, options: Options) -> None:
        self._data = data = dict(np.load(options.data / LAYOUTS))
        config = weights.config(Config, options.start_from)
        retrieval = config.retrieval and "retrieval" not in options.without
        self.modules = nn.ModuleDict(
            {"net": (net := RALF(Config(config.width, config.depth, retrieval)))}
        )
        if options.start_from:
            weights.load(net, options.start_from)
        else:
            weights.load(
                net.layout_encoder, weights_path(encoder_run(options.out), LayoutEncoderRecipe.name)
            )
        layouts = data["train_layouts"]
        self._by_count = (layouts[..., 0] >= 0).sum(1).argsort()
        with torch.no_grad():
            runs = np.array_split(self._by_count, len(layouts) // 512 + 1)
            encoded = [net.layout_encoder(torch.tensor(trimmed(layouts[r, :, :5]))) for r in runs]
        self._features = torch.cat(encoded).numpy()[self._by_count.argsort()]
        self._library = self._features[data["library"]]
        (file := options.out / LIBRARY).parent.mkdir(parents=True, exist_ok=True)
        shelf = {"keys": data["library_keys"], "features": self._library.astype(np.float16)}
        save_file(shelf, file, {"embedder": "dinov2"})

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return optim.optimisers(self.modules, learning_rate)

    def _as_of_a_brand(self, rng: np.random.Generator, pairs: Array, neighbours: Array) -> None:
        """Make some neighbours resemble their target, so that the network learns to follow them."""
        likest = np.argsort(-(self._features[pairs] @ self._library.T), 1)[:, :_KIN]
        for pair, kin, found in zip(pairs, likest, neighbours, strict=True):
            if rng.random() < 0.75:
                few = self._library[rng.choice(kin, rng.choice((1, 2, 4, 8)))]
                if rng.random() < 0.5:
                    few[0] = 0.7 * self._features[pair] + 0.3 * few[0]
                places = np.append(0, 1 + rng.permutation(len(found) - 1))[
                    : rng.choice((1, 1, 3, 8, 16))
                ]
                found[places] = few[np.arange(len(places)) % len(few)]

    def _examples(self, rng: np.random.Generator, split: str, pairs: Array) -> dict[str, Array]:
        canvases, layouts = (self._data[f"{split}_{k}"][pairs] for k in ("canvases", "layouts"))
        layouts = trimmed(layouts)
        tasks = rng.choice(list(_TASKS), len(pairs), p=list(_TASKS.values()))
        neighbours = self._library[self._data[f"{split}_neighbours"][canvases]]
        if split == "train":
            self._as_of_a_brand(rng, pairs, neighbours)
            layouts = _varied(rng, layouts, ~np.isin(tasks, _OPEN))
        slots, relations, open_ended = map(
            np.array, zip(*map(_asked, [rng] * len(pairs), layouts, tasks), strict=True)
        )
        setting = np.column_stack([self._data[f"{split}_aspects"][canvases], open_ended])
        if split == "train":
            setting[:, 0] += rng.normal(0, 0.08, len(pairs))
        return {
            "canvas": self._data[f"{split}_maps"][canvases],
            "setting": setting.astype(np.float32),
            "neighbours": neighbours,
            "slots": slots,
            "relations": relations,
            "layouts": layouts[..., :5],
        }

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        return self._examples(rng, "train", alike(rng, self._by_count, 12 * size))

    def _losses(self, net: nn.Module, batch: Batch) -> Batch:
        layouts, slots = batch["layouts"], batch["slots"]
        kinds, bins = net(*(batch[name] for name in INPUTS), layouts)
        real, count = layouts[..., 0] >= 0, len(layouts)
        categories = F.pad(layouts[..., 0].long(), (0, 1), value=-1)
        free = F.pad(real, (1, 0), value=True) & F.pad(slots[..., 0] < 0, (0, 1), value=True)
        free &= batch["setting"][:, 1:] > 0
        wanted = categories.masked_fill(categories < 0, END)
        unknown = (tokens.attributes(slots[..., spec.BOX]) < 0) | (slots[..., 5:6] > 0)
        boxes = tokens.bin_loss(bins, tokens.attributes(layouts[..., 1:]), 0.7)
        return {
            "category": F.cross_entropy(kinds.float()[free], wanted[free], reduction="sum")
            / count
            / 20,
            "box": boxes[unknown & real[..., None]].sum() / count / 20,
        }

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> Batch:
        return self._losses(self.modules["net"], batch)

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array]:
        """The loss on `val`, and samples drawn over their canvases' saliency."""
        rng, net = np.random.default_rng(0), cast(RALF, average["net"])
        examples = self._examples(
            rng, "val", rng.integers(len(self._data["val_layouts"]), size=768)
        )
        batch = {k: torch.tensor(v).to(net.step.weight.device) for k, v in examples.items()}
        scores = {name: round(float(value), 4) for name, value in self._losses(net, batch).items()}
        few: list[Tensor] = [batch[name][:32] for name in INPUTS]
        noise = torch.rand(32, 1, *batch["layouts"].shape[1:], device=few[0].device)
        cells = examples["canvas"][:32, 2].repeat(4, 1).repeat(4, 2) // 3
        for cell, rows in zip(cells, Sampler(net)(*few, noise)[0][:, 0].cpu().numpy(), strict=True):
            for box in rows[rows[:, 0] >= 0, None, 1:]:
                cell[g.covered(box, 128, 128) & ~g.covered(g.grown(box, -0.01), 128, 128)] = 255
            cell[0] = cell[:, 0] = 128
        return scores, np.block([list(row) for row in cells.reshape(4, 8, 128, 128)])
