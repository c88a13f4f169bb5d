"""What makes MX-Font's experts differ: allocation, classification, confusion and independence."""

import itertools
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array


@cache
def _allocations(experts: int, parts: int) -> Array:
    """Every table of max(experts, parts) pairings that leaves no expert and no part out."""
    few, many = sorted((experts, parts))
    maps = [m for m in itertools.product(range(few), repeat=many) if len(set(m)) == few]
    tables: Array = np.eye(few, dtype=np.float32)[np.array(maps)]
    return tables if experts >= parts else tables.transpose(0, 2, 1)


def allocate(probabilities: Array) -> Array:
    """The best bipartite B-matching of an [experts, parts] table. Small, so solved exactly."""
    tables = _allocations(*probabilities.shape)
    return np.asarray(tables[(tables * probabilities).sum((1, 2)).argmax()])


def hsic(x: Tensor) -> Tensor:
    """Unbiased HSIC between every two of the variables in [variables, samples, width]."""
    n = x.shape[1]
    x = x.float()
    kernels = torch.exp(-(x[:, :, None] - x[:, None]).square().sum(-1) / 2)
    kernels = kernels * (1 - torch.eye(n, device=x.device))
    rows = kernels.sum(2)
    traces = (kernels[:, None] * kernels).sum((2, 3))
    totals = rows.sum(1)[:, None] * rows.sum(1) / ((n - 1) * (n - 2))
    return (traces + totals - 2 * (rows[:, None] * rows).sum(2) / (n - 2)) / (n * (n - 3))


def _pooled(x: Tensor, experts: int) -> Tensor:
    return torch.unflatten(x.mean((2, 3)), 1, (experts, -1))


def independence(whole: Tensor, style: Tensor, content: Tensor, experts: int) -> Tensor:
    """HSIC between the experts, plus HSIC between each expert's style and content."""
    parts = [_pooled(x, experts) for x in (whole, style, content)]
    pooled = torch.cat(parts, 1).transpose(0, 1).float()
    table = hsic(F.normalize(pooled - pooled.mean(1, keepdim=True), dim=2))
    halves = table[experts : 2 * experts, 2 * experts :]
    return table[:experts, :experts].triu(1).sum() + halves.trace()


class Classifier(nn.Module):
    """Names the font and the components from one half of one expert. All experts share it."""

    def __init__(self, experts: int, width: int, styles: int, parts: int) -> None:
        super().__init__()
        self.experts = experts
        self.body = nn.Sequential(nn.Conv2d(width, 96, 2, 2), nn.ReLU())
        self.styles, self.parts = nn.Linear(96, styles), nn.Linear(96, parts)

    def forward(
        self, style: Tensor, content: Tensor, styles: Tensor, parts: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The style and component losses together, and the confusion loss."""
        halves = torch.cat([style, content])
        hidden = self.body(torch.unflatten(halves, 1, (self.experts, -1)).flatten(0, 1))
        hidden = torch.unflatten(hidden.amax((2, 3)), 0, (2, -1, self.experts))
        font, font_of_content = self.styles(hidden).float().log_softmax(-1)
        part_of_style, part = self.parts(hidden).float().log_softmax(-1)

        font_loss = F.nll_loss(font.flatten(0, 1), styles.repeat_interleave(self.experts))
        own = part.gather(2, parts.clamp(min=0)[:, None].expand(-1, self.experts, -1))
        probabilities = own.detach().exp().cpu().numpy()
        shares = np.zeros_like(probabilities)
        for row, count in enumerate((parts >= 0).sum(1).tolist()):
            shares[row, :, :count] = allocate(probabilities[row, :, :count]) / max(
                count, self.experts
            )
        part_loss = -(own * torch.from_numpy(shares).to(own.device)).sum((1, 2)).mean()
        entropies = [-(p.exp() * p).sum(-1).mean() for p in (font_of_content, part_of_style)]
        return font_loss + part_loss, -torch.stack(entropies).sum()
