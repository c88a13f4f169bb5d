"""The saliency head's recipe."""

from typing import ClassVar

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.models import weights
from glyphpress.models.saliency import Config, Saliency
from glyphpress.training.loop import Batch, Options

PREPARED = "subjects.npz"


class SaliencyRecipe:
    name: ClassVar = "saliency"
    parts: ClassVar[tuple[str, ...]] = ()

    def __init__(self, options: Options) -> None:
        self._data = dict(np.load(options.data / PREPARED))
        self._odds = (trust := self._data.pop("trust") + 1e-3) / trust.sum()
        self.modules = nn.ModuleDict({"net": Saliency(weights.config(Config, options.start_from))})

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return [torch.optim.AdamW(self.modules.parameters(), learning_rate, weight_decay=0.2)]

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        rows = rng.choice(len(self._odds), 3 * size, p=self._odds)
        return {name: values[rows] for name, values in self._data.items()}

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> Batch:
        coarse, fine = self.modules["net"](batch["tokens"].float(), batch["photos"])
        masks, found = batch["masks"], fine.float().sigmoid()
        shared = (found * masks).sum((1, 2))
        return {
            "coarse": F.binary_cross_entropy_with_logits(coarse.float(), F.avg_pool2d(masks, 4)),
            "fine": F.binary_cross_entropy_with_logits(fine.float(), masks),
            "overlap": 1 - (shared / ((found + masks).sum((1, 2)) - shared + 1)).mean(),
        }

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array]:
        """There are no true masks to score by, so only a sheet: photos over what is found."""
        device = next(average.parameters()).device
        tokens, photos = (torch.tensor(self._data[k][:16]).to(device) for k in ("tokens", "photos"))
        found = 255 * average["net"](tokens.float(), photos)[1].float().sigmoid()
        return {}, torch.cat(list(torch.cat([photos[..., 1], found.byte()], 1)), 1).cpu().numpy()
