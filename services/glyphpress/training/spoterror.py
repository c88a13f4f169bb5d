"""Spot the Error's recipe. The decoder and the locator learn side by side."""

from collections import defaultdict
from dataclasses import replace
from typing import ClassVar, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.layout.iteration import filled
from glyphpress.models import tokens, weights
from glyphpress.models.spoterror import Config, SpotError, scaled
from glyphpress.specs import layouts as spec
from glyphpress.training import optim
from glyphpress.training.damage import damaged, unmatched
from glyphpress.training.layout_encoder import LAYOUTS, alike, trimmed
from glyphpress.training.loop import Batch, Options

_MATCH_FROM = 0.15  # of the run; before that, all that the decoder makes is wrong
_SHARES = (0.6, 1, 1.8)  # how often a layout of each domain is drawn


def _varied(rng: np.random.Generator, layouts: Array, domains: Array) -> Array:
    """Stretched, shifted and thinned out. Screens keep their width, and only posters mirror."""
    count, real = len(layouts), layouts[..., 0] >= 0
    boxes, free = layouts[..., 1:].copy(), np.ones((count, 1, 2))
    free[domains == 2] = 0, 0.6
    mirrored = (domains == 0) & (rng.random(count) < 0.4)
    boxes[mirrored, :, 0] = 1 - boxes[mirrored, :, 0] - boxes[mirrored, :, 2]
    zoom = np.exp(rng.normal(0, 0.05, free.shape) * free)
    low = (boxes[..., :2] - 0.5) * zoom + 0.5 + rng.normal(0, 0.015, free.shape) * free
    high = low + boxes[..., 2:] * zoom
    # Screens' insides shift sideways about their edges, which stay put.
    bend = rng.normal(0, 0.02, free.shape) * (domains == 2)[:, None, None]
    low, high = (np.clip(p + bend * np.sin(np.pi * p), 0, 1) for p in (low, high))
    kept = real & (high - low > 0.002).all(2)
    kept &= rng.random(real.shape) > 0.15 * (rng.random((count, 1)) < 0.3)
    rows = np.where(kept[..., None], np.concatenate([layouts[..., :1], low, high - low], 2), -1)
    return np.where(kept.any(1)[:, None, None], rows, layouts).astype(np.float32)


def _masked(rng: np.random.Generator, layouts: Array) -> tuple[Array, Array]:
    """Layouts in about reading order, and the same with some attributes masked."""
    count, length = layouts.shape[:2]
    shares = np.where(
        rng.random(count) < 0.35, rng.uniform(0.02, 0.12, count), rng.uniform(0.1, 1.2, count)
    )
    masks = rng.random((count, length, 4)) < shares[:, None, None]
    kinds = rng.random((count, 1, 1))
    masks = np.where(kinds < 0.15, masks[..., :1], masks) & (
        (kinds < 0.85) | (True, True, False, False)
    )
    # A box that is to be repaired is sorted by where it wrongly is.
    astray = rng.normal(0, 0.12, (count, length)) * masks[..., 1] * (shares < 0.12)[:, None]
    keys = layouts[..., 2] + astray + 0.01 * layouts[..., 1] + rng.normal(0, 0.002, astray.shape)
    order = np.where(layouts[..., 0] < 0, 9, keys).argsort(1)[..., None]
    layouts, masks = (np.take_along_axis(part, order, 1) for part in (layouts, masks))
    shown = layouts.copy()
    shown[..., 1:][masks] = -1
    return layouts, shown


class SpotErrorRecipe:
    name: ClassVar = "spoterror"
    parts: ClassVar[tuple[str, ...]] = ("pixels", "tokens", "decoder")

    def __init__(self, options: Options) -> None:
        self._data = data = dict(np.load(options.data / LAYOUTS))
        self._decodes = "decoder" not in options.without
        config = weights.config(Config, options.start_from)
        config = replace(config, **{part: False for part in options.without if part != "decoder"})
        self.modules = nn.ModuleDict({"net": SpotError(config)})
        layouts, domains = data["train_layouts"], data["train_settings"][:, 0].astype(int)
        drawn = np.repeat(
            np.arange(len(layouts)), np.rint(5 * np.take(_SHARES, domains)).astype(int)
        )
        self._by_count = drawn[(layouts[drawn, :, 0] >= 0).sum(1).argsort()]
        self._val_by_count = (data["val_layouts"][..., 0] >= 0).sum(1).argsort()
        self._similar = defaultdict[tuple[float, ...], list[int]](list)
        for index, rows in enumerate(layouts):
            self._similar[domains[index], *np.sort(rows[rows[:, 0] >= 0, 0])].append(index)
        self._rng = np.random.default_rng(options.seed)

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return optim.optimisers(self.modules, learning_rate)

    def _harmed(
        self, rng: np.random.Generator, split: str, rows: Array, prefix: str
    ) -> dict[str, Array]:
        settings, layouts = (
            self._data[f"{split}_settings"][rows],
            trimmed(self._data[f"{split}_layouts"][rows]),
        )
        counts, reach = rng.integers(1, 4, len(rows)), (0.05, 0.2)
        if split == "train":
            layouts = _varied(rng, layouts, settings[:, 0])
            counts = rng.integers(0, max(4, layouts.shape[1] // 6), len(rows))
            reach = (0.05, 0.2) if rng.random() < 0.75 else (0.025, 0.45)
        harmed, wrong = damaged(rng, layouts, counts, *reach)
        return {f"{prefix}setting": settings, f"{prefix}layouts": harmed, f"{prefix}wrong": wrong}

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        rows = alike(rng, self._by_count, 11 * size, 8)
        settings = self._data["train_settings"][own := rows[: 5 * size]]
        true, shown = _masked(
            rng, _varied(rng, trimmed(self._data["train_layouts"][own]), settings[:, 0])
        )
        return {
            **{"whole": true, "shown": shown, "shown_setting": settings},
            **self._harmed(rng, "train", rows[5 * size :], ""),
            **self._harmed(rng, "val", alike(rng, self._val_by_count, size, 8), "val_"),
        }

    def _matched(self, batch: Batch, logits: Tensor) -> tuple[Tensor, Tensor]:
        """What the decoder has just made, and which of its attributes match no real layout."""
        count = len(logits)
        shown, whole, settings = (
            batch[k][:count].cpu().numpy() for k in ("shown", "whole", "shown_setting")
        )
        made = filled(self._rng, shown, logits.detach().float().softmax(3).cpu().numpy())[0]
        labels = []
        for one, source, (domain, _) in zip(made, whole, settings, strict=True):
            others = self._similar.get((domain, *np.sort(one[one[:, 0] >= 0, 0])), [])
            similar = self._data["train_layouts"][
                self._rng.permutation(others)[:6].astype(int), : len(one)
            ]
            labels.append(unmatched(one, np.concatenate([source[None], similar])))
        return torch.tensor(made).to(logits.device), torch.tensor(np.array(labels)).to(
            logits.device
        )

    @staticmethod
    def _spotting(logits: Tensor, layouts: Tensor, wrong: Tensor) -> Tensor:
        wanted, real = (
            torch.cat([wrong.any(2, keepdim=True), wrong], 2).float(),
            layouts[..., 0] >= 0,
        )
        return F.binary_cross_entropy_with_logits(logits[real][:, :5], wanted[real])

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> Batch:
        net = cast(SpotError, self.modules["net"])
        logits = net.locator(batch["layouts"], batch["setting"])
        losses = {"spotting": 5 * self._spotting(logits, batch["layouts"], batch["wrong"])}
        if progress > 0.6:
            with torch.no_grad():
                seen = cast(SpotError, average["net"]).locator(
                    batch["val_layouts"], batch["val_setting"]
                )
            calibrated = net.calibrated(seen, batch["val_setting"])
            losses["calibration"] = 0.3 * self._spotting(
                calibrated, batch["val_layouts"], batch["val_wrong"]
            )
        if self._decodes:
            bins = net.decoder(batch["shown"], batch["shown_setting"])
            masked = (batch["shown"][..., 1:] < 0) & (batch["whole"][..., :1] >= 0)
            each = tokens.bin_loss(bins[masked], scaled(batch["whole"][..., 1:])[masked], 0.8)
            # Layouts with few masks, as in a repair, would otherwise count for next to nothing.
            shares = masked.sum((1, 2), keepdim=True).clamp(min=1).rsqrt().expand_as(masked)[masked]
            losses["filling"] = 0.25 * (each * shares).sum() / shares.sum().clamp(min=1e-6)
            if progress > _MATCH_FROM:
                made, wrong = self._matched(batch, bins[: len(bins) // 3 + 1])
                again, real = (
                    net.locator(made, batch["shown_setting"][: len(made)]),
                    made[..., 0] >= 0,
                )
                losses["matching"] = 0.5 * F.binary_cross_entropy_with_logits(
                    again[real][:, spec.AGAIN], wrong[real].float()
                )
        return losses

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array | None]:
        """The F1 of flagged elements in each domain, and the decoder's loss."""
        net, scores, rng = cast(SpotError, average["net"]), {}, np.random.default_rng(0)
        for number, domain in enumerate(spec.CATEGORIES):
            if len(rows := np.flatnonzero(self._data["val_settings"][:, 0] == number)[:256]):
                examples = self._harmed(rng, "val", rows, "")
                examples["whole"], examples["shown"] = _masked(
                    rng, trimmed(self._data["val_layouts"][rows])
                )
                batch = {k: torch.tensor(v).to(net.calibration.device) for k, v in examples.items()}
                logits = net.calibrated(
                    net.locator(batch["layouts"], batch["setting"]), batch["setting"]
                )
                real, wrong = batch["layouts"][..., 0] >= 0, batch["wrong"].any(2)
                flagged = (logits[..., spec.SUSPECT] > 0) & real
                scores[domain] = round(
                    float(2 * (flagged & wrong).sum() / (flagged.sum() + wrong.sum() + 1e-9)), 3
                )
                each = tokens.bin_loss(
                    net.decoder(batch["shown"], batch["setting"]),
                    scaled(batch["whole"][..., 1:]),
                    0.8,
                )
                scores[f"{domain} filling"] = round(
                    float(each[(batch["shown"][..., 1:] < 0) & real[..., None]].mean()), 3
                )
        return scores, None
