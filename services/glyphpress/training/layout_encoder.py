"""The layout encoder's recipe: tell real layouts from shaken ones, and draw each again."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.models.layout_encoder import Config, LayoutEncoder
from glyphpress.models.transformer import Encoder, table
from glyphpress.specs.layouts import FEATURE
from glyphpress.training import optim
from glyphpress.training.loop import Batch, Options

LAYOUTS = "layouts.npz"  # prepared, with or without canvases


def trimmed(layouts: Array) -> Array:
    """Without the padding that all of a batch has."""
    return layouts[:, : max((layouts[..., 0] >= 0).sum(1).max(), 1)].astype(np.float32)


def alike(rng: np.random.Generator, by_count: Array, size: int, stretches: int = 3) -> Array:
    """A batch from one stretch of an order by count, so that little of it is padding."""
    places = rng.integers(len(by_count)) + rng.integers(len(by_count) // stretches + 1, size=size)
    return np.asarray(by_count[places % len(by_count)])


class _Redrawer(nn.Module):
    def __init__(self, width: int, categories: int, slots: int) -> None:
        super().__init__()
        self.read, self.place = nn.Linear(FEATURE, width), table(slots, width)
        self.decoder, self.rows = Encoder(width, 2), nn.Linear(width, 4 + categories)
        self.real = nn.Linear(FEATURE, 1)

    def forward(self, features: Tensor, count: int) -> Tensor:
        out: Tensor = self.rows(
            self.decoder(self.read(features)[:, None] + self.place.weight[:count])
        )
        return out.float()


class LayoutEncoderRecipe:
    name: ClassVar = "layout_encoder"
    parts: ClassVar[tuple[str, ...]] = ()

    def __init__(self, options: Options) -> None:
        self._layouts = np.load(options.data / LAYOUTS)["train_layouts"][..., :5]
        self._by_count = (self._layouts[..., 0] >= 0).sum(1).argsort()
        net = LayoutEncoder(Config())
        self._redrawer = _Redrawer(
            Config().width, len(net.category.weight), self._layouts.shape[1] + 1
        )
        self.modules = nn.ModuleDict({"net": net, "redrawer": self._redrawer})

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return optim.optimisers(self.modules, learning_rate)

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        layouts = trimmed(self._layouts[alike(rng, self._by_count, 12 * size)])
        shaken = rng.random(len(layouts)) < 0.5
        moved = (layouts[..., 1:] + rng.normal(0, 0.05, layouts[..., 1:].shape)).clip(0.002, 1)
        np.copyto(layouts[..., 1:], moved, where=shaken[:, None, None] & (layouts[..., :1] >= 0))
        return {"layouts": layouts, "shaken": shaken.astype(np.float32)}

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> Batch:
        features = self.modules["net"](batch["layouts"])
        layouts = F.pad(batch["layouts"], (0, 0, 0, 1), value=-1.0)
        rows, real = self._redrawer(features, layouts.shape[1]), layouts[..., 0] >= 0
        shaken = self._redrawer.real(features)[:, 0].float()
        return {
            "real": 0.3 * F.binary_cross_entropy_with_logits(shaken, batch["shaken"]),
            "category": F.cross_entropy(rows[..., 4:].mT, layouts[..., 0].long() + 1),
            "box": 40 * F.mse_loss(rows[..., :4][real], layouts[..., 1:][real]),
        }

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array | None]:
        return {}, None
