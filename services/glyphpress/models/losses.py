"""How far a drawing is from a real glyph: for training, and for fitting to references."""

import torch
from torch import Tensor
from torch.nn import functional as F

from glyphpress.models.layers import warp


def near_ink(pictures: Tensor) -> Tensor:
    """How much each control point of the flow matters: near ink. The mean is 1."""
    near = F.avg_pool2d(pictures, 8).sqrt() + 0.03
    return near / near.mean((2, 3), keepdim=True)


def blurred(pictures: Tensor) -> list[Tensor]:
    """32 px pictures at three scales, each summing alike whatever its weight."""
    sharp = pictures / (pictures.mean((2, 3), keepdim=True) + 1e-3)
    soft = F.avg_pool2d(sharp, 3, 1, 1)
    return [sharp, soft, F.avg_pool2d(F.avg_pool2d(soft, 2), 3, 1, 1)]


def misalignment(skeletons: Tensor, flow: Tensor, wanted: list[Tensor]) -> Tensor:
    moved = blurred(F.avg_pool2d(warp(skeletons, flow), 2))
    return torch.stack([F.l1_loss(a, b) for a, b in zip(moved, wanted)]).mean()  # noqa: B905


def roughness(flow: Tensor) -> Tensor:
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
    edges.insert(0, 3 * pictures)
    pooled = torch.cat([F.avg_pool2d(layer, 4) for layer in edges], 1)
    return F.avg_pool2d(pooled, 2, 1)


def _edges(x: Tensor) -> Tensor:
    across, down = x[..., 1:, 1:] - x[..., 1:, :-1], x[..., 1:, 1:] - x[..., :-1, 1:]
    return torch.cat([F.avg_pool2d(step.abs(), 4) for step in (across, down)], 1)


def _wobble(ink: Tensor, pictures: Tensor) -> Tensor:
    """Edge that strays from upright or level, where the real glyph has only one of the two."""
    true = F.avg_pool2d(_edges(pictures), 3, 1, 1)
    return 16 * (_edges(ink) * (true < 0.02 * true.flip(1))).sum((1, 2, 3))


def stroke_losses(logits: Tensor, pictures: Tensor) -> dict[str, Tensor]:
    ink = logits.sigmoid()
    amount = pictures.sum((1, 2, 3)) + 300  # so that thin styles count as much as bold ones
    entropy = F.binary_cross_entropy_with_logits(logits, pictures, reduction="none")
    texture = (_textures(ink) - _textures(pictures)).abs()
    return {
        "pixel": 0.05 * (entropy.sum((1, 2, 3)) / amount).mean(),
        "l1": 0.3 * ((ink - pictures).abs().sum((1, 2, 3)) / amount).mean(),
        "haze": 0.5 * ((ink * (1 - ink)).sum((1, 2, 3)) / amount).mean(),
        "texture": 2 * (texture.sum((1, 2, 3)) / amount).mean(),
        "wobble": 1.5 * (_wobble(ink, pictures) / amount).mean(),
    }


def flow_error(predicted: Tensor, tracked: Tensor, pictures: Tensor) -> Tensor:
    apart = (predicted - tracked).square().sum(1, keepdim=True).add(1e-5).sqrt()
    return (near_ink(pictures) * apart).mean()
