"""What the glyph models' recipes share: the decoder's losses, the data, and the review."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.models.layers import stroke_width
from glyphpress.models.losses import (
    blurred,
    flow_error,
    misalignment,
    near_ink,
    roughness,
    stroke_losses,
)
from glyphpress.training import optim
from glyphpress.training.batches import GROUP, Kind, Sampler, stack
from glyphpress.training.loop import Batch, Options

Losses = dict[str, Tensor]


class Drawing(NamedTuple):
    """A batch through a network, each glyph drawn from the others of its group."""

    pictures: Tensor
    skeletons: Tensor
    tracked: Tensor  # the flow that lays the skeleton on the real glyph
    predicted: Tensor
    placements: Tensor
    warped: Tensor  # of the `painted` glyphs only, like the next
    ink: Tensor


def painted(x: Tensor) -> Tensor:
    """Every other glyph of each group. Painting costs the most, and shaping has more to learn."""
    return torch.unflatten(x, 0, (-1, GROUP))[:, 1::2].flatten(0, 1)


def in_batch(picks: Tensor) -> Tensor:
    """Picks within each group as rows of the whole batch."""
    first = GROUP * torch.arange(len(picks), device=picks.device)[:, None, None]
    return torch.where(picks < 0, -1, picks + first).flatten(0, 1)


def guided(predicted: Tensor, tracked: Tensor, pictures: Tensor, batch: Batch) -> Tensor:
    """The true flow, bent towards the predicted one by less than a stroke's width.

    Given this, the painter learns to mend small errors, but never that a stroke may be elsewhere.
    """
    error = predicted - tracked
    pixels = 64 * (near_ink(pictures) * error.detach().square()).sum(1).mean((1, 2)).sqrt()
    slack = torch.where(batch["rows"].flatten() < 0, 0.4, 0.7) * stroke_width(pictures)[:, 0]
    share = (slack * (0.3 + torch.rand_like(slack)) / (pixels + 1e-3)).clamp(max=1)
    return tracked + share[:, None, None, None] * error


def _overlap(ink: Tensor, pictures: Tensor) -> Tensor:
    return torch.minimum(ink, pictures).sum((1, 2, 3)) / torch.maximum(ink, pictures).sum((1, 2, 3))


def decoder_losses(out: Drawing, batch: Batch) -> Losses:
    half, wanted = F.avg_pool2d(out.skeletons, 2), blurred(F.avg_pool2d(out.pictures, 4))
    return stroke_losses(out.ink, painted(out.pictures)) | {
        "tracking": 0.3 * misalignment(half, out.tracked, wanted),
        "roughness": 4 * (roughness(out.tracked) + 0.5 * roughness(out.predicted)),
        "flow": 3 * flow_error(out.predicted, out.tracked.detach(), out.pictures),
        "shaping": 0.3 * misalignment(half, out.predicted, wanted),
        "placement": F.l1_loss(out.placements, batch["placements"].flatten(0, 1)),
    }


class GlyphRecipe(ABC):
    name: ClassVar[str]
    modules: nn.ModuleDict  # of which "critic" is trained against the rest
    parts: ClassVar[tuple[str, ...]]
    mix: ClassVar[Mapping[Kind, float]]  # how often each kind of group is drawn

    def __init__(self, options: Options) -> None:
        mix = {kind: odds for kind, odds in self.mix.items() if not set(kind) & {*options.without}}
        self.train, val = Sampler(options.data, "train", mix), Sampler(options.data, "val", mix)
        self.compiled: Callable = torch.compile(dynamic=False) if options.compile else lambda f: f  # type: ignore[type-arg]
        # A folder too small to hold fonts out is reviewed on those it trains on, with no scores.
        self._scored, shown = bool(val.kinds), val if val.kinds else self.train
        rng = np.random.default_rng(0)
        self._samples = {
            "+".join(kind): stack(
                [shown.group(rng, kind, plain=True) for _ in range(24 if mix[kind] > 0.1 else 2)]
            )
            for kind in shown.kinds
        }

    @abstractmethod
    def draw(self, net: nn.Module, batch: Batch) -> Drawing:
        """Without guidance, as when serving."""

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        learners = nn.ModuleList(m for name, m in self.modules.items() if name != "critic")
        critic = self.modules["critic"].parameters()
        return [
            *optim.optimisers(learners, learning_rate),
            torch.optim.Adam(critic, learning_rate, betas=(0.0, 0.9), fused=True),
        ]

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        return self.train.batch(rng, size)

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array]:
        """Overlap on the canvas, and rows of true glyphs beside generated ones."""
        device = next(average.parameters()).device
        scores, rows = {}, []
        for kind, arrays in self._samples.items():
            batch = {key: torch.from_numpy(value).to(device) for key, value in arrays.items()}
            out = self.draw(average["net"], batch)
            ink, pictures = (4 * out.ink).sigmoid(), painted(out.pictures)
            scores[kind] = round(float(_overlap(ink, pictures).mean()), 4)
            pair = torch.stack([pictures, ink]).view(2, -1, 8, *ink.shape[2:])[:, :3]
            rows.append(pair.permute(1, 3, 0, 2, 4).flatten(2).flatten(0, 1))
        sheet = (255 - 255 * torch.cat(rows)).byte().cpu().numpy()
        return scores if self._scored else {}, sheet
