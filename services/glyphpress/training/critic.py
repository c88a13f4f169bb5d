"""MX-Font's projection critic, FTransGAN's patch critics, and their losses."""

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


class PatchCritics(nn.Module):
    """Scores each patch of a glyph twice: beside its skeleton, and beside its font's references."""

    def __init__(self, references: int) -> None:
        super().__init__()
        self.content, self.style = self._critic(2), self._critic(references + 1)

    @staticmethod
    def _critic(inputs: int) -> nn.Sequential:
        layers = [conv(inputs, 32, 8, 4), conv(32, 32, 4, 2), conv(32, 48)]
        hidden = (part for layer in layers for part in (spectral_norm(layer), nn.LeakyReLU(0.2)))
        return nn.Sequential(*hidden, spectral_norm(conv(48, 1)))

    def forward(
        self, pictures: Tensor, skeletons: Tensor, references: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        scores = [
            critic(2 * torch.cat([beside, pictures], 1) - 1).flatten().float()
            for critic, beside in ((self.content, skeletons), (self.style, references))
        ]
        return torch.stack(scores, 1), []


def adversarial_losses(
    critic: nn.Module, real: Tensor, fake: Tensor, *conditions: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The critic's hinge loss, then the generator's adversarial and feature-matching losses.

    The first reaches only the critic and the others only the generator, so they can be summed.
    """
    twice = (torch.cat([condition, condition]) for condition in conditions)
    scores, features = critic(torch.cat([real, fake.detach()]), *twice)
    believed, doubted = scores.chunk(2)
    hinge = F.relu(1 - believed).mean(0) + F.relu(1 + doubted).mean(0)
    critic.requires_grad_(False)
    fooled, imitated = critic(fake, *conditions)
    critic.requires_grad_(True)
    gaps = [F.l1_loss(a, b[: len(real)].detach()) for a, b in zip(imitated, features, strict=True)]
    return hinge.sum(), -fooled.mean(0).sum(), torch.stack(gaps or [hinge.new_zeros(())]).mean()
