"""FTransGAN's multi-level attention, which reads a style with no regard to the characters."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models.decoder import SIDE, DecoderConfig, GlyphNet, measured, served, stem
from glyphpress.models.layers import conv, mlp, tokens, warp, with_centres
from glyphpress.specs import glyphs as spec

SCALES = (16, 8, 4)


@dataclass(frozen=True)
class Config(DecoderConfig):
    level_width: int = 96
    scales: tuple[int, ...] = SCALES  # the levels that the style is read from
    attentive: bool = True  # otherwise places and levels are simply averaged


class ContextAttention(nn.Module):
    """Pools a level by how much each place tells, as judged in the context of the whole glyph."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(width, width // 8), nn.Linear(width, width // 8)
        self.value = nn.Linear(width, width)
        self.gain = nn.Parameter(torch.zeros(1))
        self.judge = nn.Sequential(nn.Linear(width, 64), nn.Tanh(), nn.Linear(64, 1, bias=False))

    def forward(self, places: Tensor) -> Tensor:
        context = (self.query(places) @ self.key(places).mT).softmax(-1) @ self.value(places)
        weights: Tensor = self.judge(places + self.gain.to(places.dtype) * context).softmax(1)
        return (weights * places).sum(1)


class FTransGAN(GlyphNet):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        width = config.level_width
        self.used = [SCALES.index(scale) for scale in config.scales]
        self.attentive = config.attentive
        self.stem = stem()
        self.levels = nn.ModuleList(
            [conv(SIDE + 2, width), conv(width, width, 3, 2), conv(width, width, 3, 2)]
        )
        self.attention = nn.ModuleList(ContextAttention(width) for _ in SCALES)
        self.layers = nn.Linear(width * SCALES[-1] ** 2, len(self.used))
        self.summary = mlp(width + 6, 256, spec.CODE)

    def read(
        self, pictures: Tensor, skeletons: Tensor, placements: Tensor, shares: Tensor
    ) -> Tensor:
        """Style codes, [fonts, codes, CODE]. A row of shares weighs the references for each."""
        x = with_centres(self.stem(pictures.contiguous(memory_format=torch.channels_last)))
        pooled = []
        for level, attention in zip(self.levels, self.attention):  # noqa: B905  (TorchScript)
            x = F.relu(level(x))
            places = F.layer_norm(tokens(x), x.shape[1:2])
            pooled.append(attention(places) if self.attentive else places.mean(1))
        levels = torch.stack([pooled[index] for index in self.used], 1)
        logits = self.layers(places.flatten(1)) * (0.1 if self.attentive else 0.0)
        facts = measured(pictures, skeletons, placements)
        levels, logits, facts = [
            shares @ torch.unflatten(part.flatten(1).float(), 0, (len(shares), -1))
            for part in (levels, logits, facts)
        ]
        levels = torch.unflatten(levels, 2, (len(self.used), -1))
        style = (logits.softmax(2)[..., None] * levels).sum(2)
        codes = self.summary(torch.cat([style, facts], 2).to(x.dtype)).float()
        return F.layer_norm(codes, codes.shape[2:])


class Encoder(nn.Module):
    """The served `specs.glyphs.FTRANSGAN.encoder`."""

    def __init__(self, net: FTransGAN) -> None:
        super().__init__()
        self.net = net

    def forward(self, references: Tensor, skeletons: Tensor, placements: Tensor) -> tuple[Tensor]:
        pictures, bones = self.net.pictures(references), self.net.pictures(skeletons)
        shares = torch.ones_like(placements[:, None, :, 0]) / placements.shape[1]
        return (self.net.read(pictures, bones, placements.flatten(0, 1), shares)[:, 0],)


class Drawer(nn.Module):
    """The served `specs.glyphs.FTRANSGAN.drawer`."""

    def __init__(self, net: FTransGAN) -> None:
        super().__init__()
        self.net = net

    def forward(
        self, skeletons: Tensor, placements: Tensor, codes: Tensor, boldness: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        bones = self.net.pictures(skeletons)
        skeleton = self.net.trunk(bones)
        style = self.net.style(codes.flatten(0, 1), bones, placements.flatten(0, 1))
        flow, moved = self.net.shaper(bones, skeleton.content, style)
        flow = flow * boldness.reshape(-1, 1, 1, 1)
        warped = warp(bones, flow)
        ink = self.net.painter(warped, self.net.content(skeleton, flow), style)
        return served(ink, warped, moved, placements)
