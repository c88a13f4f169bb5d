"""Optimisers: Muon for the inner weight matrices, AdamW for everything else."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from glyphpress.models.precision import fast_dtype


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring the singular values of [N, rows, columns] near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    dtype = fast_dtype(matrices.device, training=True)
    x: Tensor = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised steps, sized like AdamW's. torch's own takes no convolutions."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
            for weight in group["params"]:
                if "momentum" not in self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 0.07)
                ahead = weight.grad.lerp(momentum, 0.93).movedim(1, -1).flatten(1)
                by_shape.setdefault(ahead.shape, []).append((weight, ahead))
            for shape, members in by_shape.items():
                steps = _orthogonalised(torch.stack([ahead for _, ahead in members]))
                for (weight, _), step in zip(members, steps, strict=True):
                    stored = weight.movedim(1, -1).mul_(1 - group["lr"] * group["weight_decay"])
                    stored.add_(
                        step.reshape(stored.shape), alpha=-group["lr"] * 0.2 * max(shape) ** 0.5
                    )


def optimisers(module: nn.Module, lr: float) -> list[torch.optim.Optimizer]:
    inner: list[Tensor] = []
    rest: list[Tensor] = []
    for weight in (weight for weight in module.parameters() if weight.requires_grad):
        is_matrix = weight.dim() in (2, 4) and 32 <= len(weight) <= 512
        (inner if is_matrix else rest).append(weight)
    return [
        Muon(inner, lr, weight_decay=0.05),
        torch.optim.AdamW(rest, lr / 2, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
    ]
