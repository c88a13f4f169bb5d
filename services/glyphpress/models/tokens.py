"""Boxes as tokens: a bin for each of width, height, centre x and centre y."""

import math

import torch
from torch import Tensor, nn

from glyphpress.specs.layouts import BINS

WAVES = 16


def attributes(boxes: Tensor) -> Tensor:
    """From left, top, width and height. The roots of the sizes give small boxes finer bins."""
    corner, size = boxes[..., :2], boxes[..., 2:]
    sizes = torch.where(size < 0, size, size.abs().sqrt())
    return torch.cat([sizes, torch.where(corner < 0, corner, corner + size / 2)], -1)


def boxes(values: Tensor) -> Tensor:
    size = values[..., :2].square()
    return torch.cat([values[..., 2:] - size / 2, size], -1)


def waves(values: Tensor) -> Tensor:
    """Numbers from 0 to 1 as `WAVES` sines each, along the last axis; zeros for -1."""
    angles = values[..., None] * (math.pi * 1.8 ** torch.arange(8, device=values.device))
    return (torch.cat([angles.sin(), angles.cos()], -1) * (values >= 0)[..., None]).flatten(-2)


def described(boxes: Tensor) -> Tensor:
    """A box's attributes and its four edges, as 8 * `WAVES` numbers."""
    corner = boxes[..., :2]
    far = torch.where(corner < 0, corner, corner + boxes[..., 2:])
    return waves(torch.cat([attributes(boxes), corner, far], -1))


def pick(logits: Tensor, noise: Tensor) -> Tensor:
    """A class for each row, by uniform noise."""
    total = logits.float().softmax(-1).cumsum(-1)
    return (total < noise.clamp(1e-6, 1)[..., None] * total[..., -1:]).sum(-1)


class Bins(nn.Module):
    """Scores for an attribute's bins. They are sums of waves, so near bins learn together."""

    basis: Tensor
    centres: Tensor

    def __init__(self, width: int, bins: int = BINS) -> None:
        super().__init__()
        centres = (torch.arange(bins) + 0.5) / bins
        orders = torch.arange(1, bins * 3 // 4 + 1)[:, None]
        basis = (math.pi * orders * centres).cos() * 2 / (orders + 2).sqrt()
        self.register_buffer("basis", basis, persistent=False)
        self.register_buffer("centres", centres, persistent=False)
        self.weights = nn.Linear(width, len(orders))

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.weights(x) @ self.basis
        return out


def bin_loss(logits: Tensor, values: Tensor, spread: float) -> Tensor:
    """Cross-entropy against a bell around each true value, `spread` bins wide."""
    bins = torch.arange(logits.shape[-1], device=logits.device) + 0.5
    target = (-0.5 * ((bins - values[..., None] * len(bins)) / spread).square()).softmax(-1)
    return -(target * logits.float().log_softmax(-1)).sum(-1)
