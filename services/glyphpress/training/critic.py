"""MX-Font's projection critic and its losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from glyphpress.models.layers import conv


class ProjectionCritic(nn.Module):
    """Scores a glyph twice: as one of its font, and as its character (the sum of its parts)."""

    def __init__(self, styles: int, parts: int) -> None:
        super().__init__()
        stages = [conv(1, 32, 8, 4), conv(32, 48, 3, 2), conv(48, 64, 3, 2), conv(64, 96, 3, 2)]
        self.stages = nn.ModuleList(spectral_norm(stage) for stage in stages)
        # An embedding is an offset from one that all share, as most labels come up rarely.
        self.shared = nn.Parameter(torch.randn(2, 96))
        self.styles = nn.Parameter(torch.zeros(styles, 96))
        self.parts = nn.Parameter(torch.zeros(parts, 96))

    def forward(
        self, pictures: Tensor, styles: Tensor, parts: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        x, features = 2 * pictures - 1, []
        for stage in self.stages:
            x = F.leaky_relu(stage(x), 0.2)
            features.append(x)
        character = (self.parts[parts] * (parts >= 0)[..., None]).sum(1)
        embeddings = F.normalize(
            torch.stack([self.styles[styles], character], 1) + self.shared, dim=2
        )
        return (embeddings * x.float().sum((2, 3))[:, None]).sum(2), features


def adversarial_losses(
    critic: nn.Module, real: Tensor, fake: Tensor, styles: Tensor, parts: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The critic's hinge loss, then the generator's adversarial and feature-matching losses.

    The first reaches only the critic and the others only the generator, so they can be summed.
    """
    scores, features = critic(
        torch.cat([real, fake.detach()]), styles.repeat(2), parts.repeat(2, 1)
    )
    hinge = F.relu(1 - scores[: len(real)]).mean(0) + F.relu(1 + scores[len(real) :]).mean(0)
    critic.requires_grad_(False)
    fooled, imitated = critic(fake, styles, parts)
    critic.requires_grad_(True)
    gaps = [F.l1_loss(a, b[: len(real)].detach()) for a, b in zip(imitated, features, strict=True)]
    return hinge.sum(), -fooled.mean(0).sum(), torch.stack(gaps).mean()
