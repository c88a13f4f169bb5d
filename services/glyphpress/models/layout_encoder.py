"""A layout as one vector. It learns without labels; RALF and FID then use it frozen."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models import tokens
from glyphpress.models.transformer import Encoder, table
from glyphpress.specs.layouts import CATEGORIES, FEATURE


@dataclass(frozen=True)
class Config:
    width: int = 96


class LayoutEncoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.category = table(max(map(len, CATEGORIES.values())) + 1, config.width)
        self.box = nn.Linear(8 * tokens.WAVES, config.width)
        self.encoder, self.summary = Encoder(config.width, 2), nn.Linear(config.width, FEATURE)

    def forward(self, layouts: Tensor) -> Tensor:
        """From [B, elements, category and box], padded with -1."""
        rows = F.pad(layouts, (0, 0, 1, 0), value=-1.0)  # the summary token
        real = rows[..., 0] >= 0
        real[:, 0] = True
        x = self.category(rows[..., 0].long() + 1) + self.box(tokens.described(rows[..., 1:]))
        feature = self.summary(self.encoder(x, real)[:, 0]).float()
        return F.layer_norm(feature, feature.shape[1:])


class Served(nn.Module):
    """The served `specs.layouts.LAYOUT_ENCODER`."""

    def __init__(self, net: LayoutEncoder) -> None:
        super().__init__()
        self.net = net

    def forward(self, layouts: Tensor) -> tuple[Tensor]:
        return (torch.unflatten(self.net(layouts.flatten(0, 1)), 0, layouts.shape[:2]),)
