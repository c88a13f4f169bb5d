"""MX-Font's recipe: its losses, and what is shown and scored at a checkpoint."""

from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.models import weights
from glyphpress.models.layers import stroke_width, warp
from glyphpress.models.mxfont import Config, Features, MXFont
from glyphpress.specs.glyphs import CODE_NOISE
from glyphpress.training import experts, optim
from glyphpress.training.batches import GROUP, Sampler, stack
from glyphpress.training.critic import ProjectionCritic, adversarial_losses
from glyphpress.training.loop import Batch, Options

CRITIC_FROM = 0.5  # of the budget; before that there is little for a critic to sharpen
CRITIC_STRIDE = 3  # it sees every third glyph


class Pass(NamedTuple):
    """A batch through the network, each glyph drawn from the others of its group."""

    pictures: Tensor
    skeletons: Tensor
    own: Features
    codes: Tensor
    tracked: Tensor  # the flow that lays the skeleton on the real glyph
    predicted: Tensor
    placements: Tensor
    ink: Tensor


def _run(net: MXFont, batch: Batch, guided: bool) -> Pass:
    pictures, skeletons = net.pictures(batch["pictures"]), net.pictures(batch["skeletons"])
    both = net.experts(torch.cat([pictures, skeletons]))
    own, skeleton = (Features(*half) for half in zip(*(x.chunk(2) for x in both), strict=True))
    reading = net.read(pictures, own, skeletons, skeleton, batch["told_placements"].flatten(0, 1))
    codes = (
        (batch["shares"] @ torch.unflatten(reading.vectors, 0, (-1, GROUP))).flatten(0, 1).float()
    )
    first = GROUP * torch.arange(len(batch["picks"]), device=codes.device)[:, None, None]
    picks = torch.where(batch["picks"] < 0, -1, batch["picks"] + first).flatten(0, 1)
    noisy = codes + CODE_NOISE * torch.randn_like(codes)
    style = net.style(noisy, skeletons, batch["skeleton_placements"].flatten(0, 1))
    flow, placements = net.shaper(skeletons, skeleton.content, style, reading.coarse, picks)
    used = flow
    if guided:
        # The painter gets the true flow, bent towards the predicted one by less than a stroke's
        # width: it learns to mend small errors, but never that a stroke may be somewhere else.
        error = flow - reading.flow
        pixels = 64 * (_where(pictures) * error.detach().square()).sum(1).mean((1, 2)).sqrt()
        slack = torch.where(batch["rows"].flatten() < 0, 0.4, 0.7) * stroke_width(pictures)[:, 0]
        share = (slack * (0.3 + torch.rand_like(slack)) / (pixels + 1e-3)).clamp(max=1)
        used = reading.flow + share[:, None, None, None] * error
    ink, _ = net.paint(skeletons, skeleton, used, style, reading.fine, picks)
    return Pass(pictures, skeletons, own, codes, reading.flow, flow, placements, ink)


def _where(pictures: Tensor) -> Tensor:
    """How much each control point of the flow matters: near ink. The mean is 1."""
    near = F.avg_pool2d(pictures, 8).sqrt() + 0.03
    return near / near.mean((2, 3), keepdim=True)


def _blurred(pictures: Tensor) -> list[Tensor]:
    """32 px pictures at three scales, each summing alike whatever its weight."""
    levels = [pictures / (pictures.mean((2, 3), keepdim=True) + 1e-3)]
    levels += [F.avg_pool2d(levels[0], 3, 1, 1)]
    return [*levels, F.avg_pool2d(F.avg_pool2d(levels[1], 2), 3, 1, 1)]


def _misalignment(skeletons: Tensor, flow: Tensor, wanted: list[Tensor]) -> Tensor:
    moved = _blurred(F.avg_pool2d(warp(skeletons, flow), 2))
    return torch.stack([F.l1_loss(a, b) for a, b in zip(moved, wanted, strict=True)]).mean()


def _roughness(flow: Tensor) -> Tensor:
    """Mostly bending. Moving a stem along its own axis keeps it straight, and so costs less."""
    across, down = flow.diff(dim=3), flow.diff(dim=2)
    xx, yy = across.diff(dim=3).square().mean((0, 2, 3)), down.diff(dim=2).square().mean((0, 2, 3))
    bends = xx[1] + yy[0] + 2 * across.diff(dim=2).square().mean()
    return 8 * bends + 3 * (xx[0] + yy[1]) + across.square().mean() + down.square().mean()


def _textures(pictures: Tensor) -> Tensor:
    """How much ink, and how much edge of each direction, lies about each place: [N, 5, 31, 31].

    Comparing these forgives a stroke that is a pixel or two away, but not one that is faint,
    wavy or round-cornered, which is how a pixel loss hedges.
    """
    x = F.pad(pictures, (0, 1, 0, 1))
    a, b, c, d = x[..., :-1, :-1], x[..., :-1, 1:], x[..., 1:, :-1], x[..., 1:, 1:]
    steps = [(b + d - a - c) / 2, (c + d - a - b) / 2, (d - a) / 1.414, (c - b) / 1.414]
    edges = [2 * (step.square() + 0.005).sqrt() for step in steps]  # faint edges count for little
    pooled = torch.cat([F.avg_pool2d(layer, 4) for layer in (3 * pictures, *edges)], 1)
    return F.avg_pool2d(pooled, 2, 1)


def _wobble(ink: Tensor, pictures: Tensor) -> Tensor:
    """Edge that strays from upright or level, where the real glyph has only one of the two."""

    def edges(x: Tensor) -> Tensor:
        across, down = x[..., 1:, 1:] - x[..., 1:, :-1], x[..., 1:, 1:] - x[..., :-1, 1:]
        return torch.cat([F.avg_pool2d(step.abs(), 4) for step in (across, down)], 1)

    true = F.avg_pool2d(edges(pictures), 3, 1, 1)
    return 16 * (edges(ink) * (true < 0.02 * true.flip(1))).sum((1, 2, 3))


def _overlap(ink: Tensor, pictures: Tensor) -> Tensor:
    return torch.minimum(ink, pictures).sum((1, 2, 3)) / torch.maximum(ink, pictures).sum((1, 2, 3))


def _drawing_losses(net: MXFont, batch: Batch) -> tuple[dict[str, Tensor], Pass]:
    out = _run(net, batch, guided=True)
    ink, pictures = out.ink.sigmoid(), out.pictures
    amount = pictures.sum((1, 2, 3)) + 300  # so that thin styles count as much as bold ones
    entropy = F.binary_cross_entropy_with_logits(out.ink, pictures, reduction="none")
    half, wanted = F.avg_pool2d(out.skeletons, 2), _blurred(F.avg_pool2d(pictures, 4))
    apart = (out.predicted - out.tracked.detach()).square().sum(1, keepdim=True).add(1e-5).sqrt()
    rows, likeness = batch["rows"].flatten(), batch["likeness"].flatten(0, 1)
    ranking = net.rank(out.codes)[torch.arange(len(rows), device=rows.device), rows]
    ranking = ranking.masked_fill(likeness <= -1, -30)
    ranked = F.cross_entropy(ranking, (likeness / 0.04).softmax(1), reduction="none")
    losses = {
        "pixel": 0.05 * (entropy.sum((1, 2, 3)) / amount).mean(),
        "overlap": 0.2 * ((ink - pictures).abs().sum((1, 2, 3)) / amount).mean(),
        "haze": 0.5 * ((ink * (1 - ink)).sum((1, 2, 3)) / amount).mean(),
        "texture": 2
        * ((_textures(ink) - _textures(pictures)).abs().sum((1, 2, 3)) / amount).mean(),
        "wobble": 1.5 * (_wobble(ink, pictures) / amount).mean(),
        "tracking": 0.3 * _misalignment(half, out.tracked, wanted),
        "roughness": 4 * (_roughness(out.tracked) + 0.5 * _roughness(out.predicted)),
        "flow": 3 * (_where(pictures) * apart).mean(),
        "shaping": 0.2 * _misalignment(half, out.predicted, wanted),
        "placement": F.l1_loss(out.placements, batch["placements"].flatten(0, 1)),
        "ranking": 0.05 * (ranked * (rows >= 0)).mean(),
        "independence": 0.3 * experts.independence(out.own, net.config.experts),
    }
    return losses, out


class MXFontRecipe:
    name = "mxfont"

    def __init__(self, options: Options) -> None:
        self.train, val = Sampler(options.data, "train"), Sampler(options.data, "val")
        config = Config(**weights.config(options.start_from)) if options.start_from else Config()
        labels = len(self.train.styles), len(self.train.parts)
        self.modules = nn.ModuleDict(
            {
                "net": MXFont(config),
                "classifier": experts.Classifier(config.experts, config.expert_width, *labels),
                "critic": ProjectionCritic(*labels),
            }
        )
        self._drawing_losses = _drawing_losses
        if options.compile:
            self._drawing_losses = torch.compile(_drawing_losses, dynamic=False)
        # A folder too small to hold fonts out is reviewed on those it trains on, with no scores.
        self._scored, shown = bool(val.kinds), val if val.kinds else self.train
        rng = np.random.default_rng(0)
        self._samples = {
            "+".join(kind): stack([shown.group(rng, kind, plain=True) for _ in range(groups)])
            for kind in shown.kinds
            if (groups := {"hangul": 16, "latin": 16, "han": 8}.get("+".join(kind), 2))
        }

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        learners = nn.ModuleList([self.modules["net"], self.modules["classifier"]])
        critic = self.modules["critic"].parameters()
        return [
            *optim.optimisers(learners, learning_rate),
            torch.optim.Adam(critic, learning_rate, betas=(0.0, 0.9), fused=True),
        ]

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        return self.train.batch(rng, size)

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> dict[str, Tensor]:
        losses, out = self._drawing_losses(cast(MXFont, self.modules["net"]), batch)
        labels = batch["styles"].flatten(), batch["parts"].flatten(0, 1)
        classes, confusion = self.modules["classifier"](out.own, *labels)
        losses |= {"classes": 0.004 * classes, "confusion": 0.002 * confusion}
        if progress < CRITIC_FROM:
            return losses
        real, fake = out.pictures[::CRITIC_STRIDE], out.ink[::CRITIC_STRIDE].sigmoid()
        styles, parts = (label[::CRITIC_STRIDE] for label in labels)
        hinge, fooling, matching = adversarial_losses(
            self.modules["critic"], real, fake, styles, parts
        )
        again = average["net"].get_submodule("experts")(fake)
        classes, confusion = average["classifier"](again, styles, parts)
        return losses | {
            "critic": hinge,
            "adversarial": 0.002 * fooling,
            "feature matching": 0.5 * matching,
            "generated classes": 0.001 * (classes + confusion / 2),
        }

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array]:
        """Overlap on the canvas, and rows of true glyphs beside those drawn without guidance."""
        net = cast(MXFont, average["net"])
        scores, rows = {}, []
        for kind, arrays in self._samples.items():
            batch = {k: torch.from_numpy(v).to(net.habits.device) for k, v in arrays.items()}
            out = _run(net, batch, guided=False)
            ink = (4 * out.ink).sigmoid()
            scores[kind] = round(float(_overlap(ink, out.pictures).mean()), 4)
            pair = torch.stack([out.pictures, ink]).view(2, -1, GROUP, *ink.shape[2:])[:, :, 2:8]
            shown = pair[:, : max(1, pair.shape[1] // 4)]
            rows.append(shown.permute(1, 3, 0, 2, 4).flatten(2).flatten(0, 1))
        sheet = (255 - 255 * torch.cat(rows)).byte().cpu().numpy()
        return scores if self._scored else {}, sheet
