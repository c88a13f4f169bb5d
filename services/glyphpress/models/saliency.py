"""Where a photo's subject is, from the backbone pass that also gives its embedding."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models.backbone import Dino
from glyphpress.specs.layouts import EMBEDDERS, SALIENCY_SIDE

_GRID = 16


@dataclass(frozen=True)
class Config:
    width: int = 64


def likenesses(tokens: Tensor) -> Tensor:
    """How like the border and the class token each patch is: [B, patches, 3]."""
    unit = F.normalize(tokens, dim=2)
    patches = unit[:, 1:]
    grid = torch.unflatten(patches, 1, (16, 16))
    border = patches @ torch.cat([grid[:, 0], grid[:, -1], grid[:, :, 0], grid[:, :, -1]], 1).mT
    whole = (patches * unit[:, :1]).sum(2)
    return 4 * torch.stack([border.topk(8, 2).values.mean(2), border.mean(2), whole], 2)


class Saliency(nn.Module):
    """A coarse map from the patches, then edges from the colours."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.side, self.grid, width = config, SALIENCY_SIDE, _GRID, config.width
        self.patches = nn.Sequential(nn.Dropout(0.15), nn.Linear(EMBEDDERS["dinov2"], width))
        self.likenesses = nn.Linear(3, width)
        self.coarse = nn.Sequential(nn.GELU(), nn.Conv2d(width, width, 3, padding=1), nn.GELU())
        self.first = nn.Conv2d(width, 1, 1)
        self.spread = nn.Sequential(nn.Conv2d(width + 2, 8 * 16, 1), nn.PixelShuffle(4))
        self.fine = nn.Sequential(
            nn.Conv2d(16, 16, 3, padding=1, padding_mode="replicate"),
            nn.GELU(),
            nn.Conv2d(16, 16, 3, padding=2, dilation=2),
            nn.GELU(),
            nn.Conv2d(16, 1, 3, padding=1),
        )

    def forward(self, tokens: Tensor, photos: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, coarse and fine."""
        x = self.patches(tokens[:, 1:] / 2) + self.likenesses(likenesses(tokens))
        x = self.coarse(torch.unflatten(x.mT, 2, (self.grid, self.grid)))
        coarse = self.first(x)
        # Each patch against the mean of the subject's and of the rest.
        shares = torch.cat([coarse, -coarse], 1).flatten(2).sigmoid()
        means = F.normalize(shares @ tokens[:, 1:], dim=2)
        like = torch.unflatten(means @ F.normalize(tokens[:, 1:], dim=2).mT, 2, x.shape[2:])
        colours = F.adaptive_avg_pool2d(photos.permute(0, 3, 1, 2).float(), self.side) / 64 - 2
        rough = F.interpolate(coarse, self.side, mode="bilinear")
        # And each pixel's colour against theirs nearby.
        inside = rough.float().sigmoid()
        sides = [inside.square(), (1 - inside).square()]
        near = [
            F.avg_pool2d(torch.cat([colours * side, side], 1), 12, 4, 4) + 1e-4 for side in sides
        ]
        near = [F.interpolate(n[:, :3] / n[:, 3:], self.side, mode="bilinear") for n in near]
        gaps = [(colours - n).square().sum(1, keepdim=True).add(1e-3).sqrt() for n in near]
        facts = torch.cat([colours, gaps[0], gaps[1], gaps[0] - gaps[1], inside, rough / 4], 1)
        detail = torch.cat([self.spread(torch.cat([x, 4 * like], 1)), facts.to(x.dtype)], 1)
        return coarse[:, 0], (rough + self.fine(detail))[:, 0]


class PhotoEncoder(nn.Module):
    """The served `specs.layouts.PHOTO_ENCODER`."""

    def __init__(self, backbone: Dino, net: Saliency) -> None:
        super().__init__()
        self.backbone, self.net = backbone, net

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.backbone(photo)
        return F.normalize(tokens[:, 0].float(), dim=1), self.net(tokens, photo)[1].float()
