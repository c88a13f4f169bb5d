"""What the glyph models share: a decoder that warps a skeleton and then redraws it.

Where a stroke falls is uncertain, and a decoder that has to guess fades it out. So the `Shaper`
alone decides where, as a flow that moves the skeleton, and the `Painter` decides only how. The
`Tracker` finds the flow between a skeleton and a real glyph, and is the Shaper's teacher.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models.layers import (
    Residual,
    Styled,
    conv,
    mlp,
    silent,
    stroke_width,
    warp,
    with_centres,
)
from glyphpress.specs import glyphs as spec

SIDE = spec.FINE[1] // 2
TRACKED = 80


@dataclass(frozen=True)
class DecoderConfig:
    groups: int = 4  # of the trunk's channels, with no weights in common: MX-Font's experts
    trunk_width: int = 128
    flow_width: int = 96
    paint_width: int = 32
    style_width: int = 192


class Features(NamedTuple):
    side: Tensor  # [N, SIDE, 16, 16], from the stem
    whole: Tensor  # [N, trunk width, 8, 8], like the next
    content: Tensor


def stem() -> nn.Sequential:
    """From a picture to [N, SIDE, 16, 16]."""
    return nn.Sequential(conv(1, 32, 8, 4), nn.ReLU(), conv(32, SIDE, 3, 2), Residual(SIDE))


class Trunk(nn.Module):
    """Encodes what a glyph is."""

    def __init__(self, config: DecoderConfig) -> None:
        super().__init__()
        width, groups = config.trunk_width, config.groups
        self.stem = stem()
        self.body = nn.Sequential(nn.ReLU(), conv(SIDE, width, 3, 2), Residual(width, groups))
        self.content = conv(width, width, 1, groups=groups)

    def forward(self, pictures: Tensor) -> Features:
        side = self.stem(pictures.contiguous(memory_format=torch.channels_last))
        whole = F.relu(self.body(side))
        return Features(side, whole, self.content(whole))


class Tracker(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv(2, 32, 4, 2), nn.ReLU(), conv(32, width - 2, 3, 2))
        self.body = nn.Sequential(Residual(width), Residual(width), Residual(width), nn.ReLU())
        self.head = silent(conv(width, 8))

    def forward(self, skeletons: Tensor, pictures: Tensor) -> tuple[Tensor, Tensor]:
        pair = F.avg_pool2d(torch.cat([skeletons, pictures], 1), 4)
        pair = pair * 0.3 / (pair.mean((2, 3), keepdim=True) + 0.02)  # alike at any weight
        hidden = self.body(with_centres(self.stem(pair)))
        return hidden, 0.05 * F.pixel_shuffle(self.head(hidden), 2).float()


class Shaper(nn.Module):
    """Predicts a glyph's flow and placement from its skeleton, the style and any hints."""

    def __init__(self, config: DecoderConfig) -> None:
        super().__init__()
        width, style = config.flow_width, config.style_width
        self.stem = conv(config.trunk_width + 16 + 2, width, 1)
        self.early = nn.ModuleList(Styled(width, style) for _ in range(3))
        self.late = nn.ModuleList(Styled(width, style) for _ in range(3))
        self.head = silent(conv(width, 8))
        self.place = mlp(width + style, 128, 3)

    def forward(
        self,
        skeletons: Tensor,
        content: Tensor,
        style: Tensor,
        hints: tuple[Tensor, Tensor] | None = None,
        fitted: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        coarse = F.pixel_unshuffle(F.avg_pool2d(skeletons, 4), 4).to(content.dtype)
        x = self.stem(with_centres(torch.cat([content, coarse], 1)))
        if hints is not None:
            x = x + hints[0]
        for block in self.early:
            x = block(x, style, fitted)
        if hints is not None:
            x = x + hints[1]
        for block in self.late:
            x = block(x, style, fitted)
        x = F.relu(x)
        flow = 0.05 * F.pixel_shuffle(self.head(x), 2).float()
        return flow, 0.1 * self.place(torch.cat([x.mean((2, 3)), style], 1)).float()


class Painter(nn.Module):
    """A U-Net that redraws a warped skeleton in the style; gives logits of ink."""

    def __init__(self, config: DecoderConfig) -> None:
        super().__init__()
        width, style = config.paint_width, config.style_width
        self.stem = conv(1, width, 8, 4)
        self.down16, self.down8 = conv(width, 2 * width, 3, 2), conv(2 * width, 4 * width, 3, 2)
        self.content = conv(SIDE + 2, 2 * width, 1)
        self.up16, self.up32 = conv(4 * width, 8 * width, 1), conv(2 * width, 4 * width, 1)
        self.early16, self.late16 = Styled(2 * width, style), Styled(2 * width, style)
        self.at8 = Styled(4 * width, style)
        self.early32, self.late32 = Styled(width, style), Styled(width, style)
        self.head = silent(conv(width, 16))

    def forward(
        self,
        warped: Tensor,
        content: Tensor,
        style: Tensor,
        hint: Tensor | None = None,
        fitted: Tensor | None = None,
    ) -> Tensor:
        x32 = self.stem(warped.contiguous(memory_format=torch.channels_last))
        x16 = self.down16(F.relu(x32)) + self.content(with_centres(content))
        if hint is not None:
            x16 = x16 + hint
        x16 = self.early16(x16, style, fitted)
        x8 = self.at8(self.down8(F.relu(x16)), style, fitted)
        x16 = self.late16(x16 + F.pixel_shuffle(self.up16(F.relu(x8)), 2), style, fitted)
        x32 = self.early32(x32 + F.pixel_shuffle(self.up32(F.relu(x16)), 2), style, fitted)
        x32 = self.late32(x32, style, fitted)
        return 2 * F.pixel_shuffle(self.head(x32), 4).float() + 3 * warped.float() - 3


class GlyphNet(nn.Module):
    """The decoder. A model adds its way of reading references."""

    def __init__(self, config: DecoderConfig) -> None:
        super().__init__()
        self.config = config
        self.trunk = Trunk(config)
        self.tracker = Tracker(TRACKED)
        self.shaper = Shaper(config)
        self.painter = Painter(config)
        self.upsample = conv(config.trunk_width, 4 * SIDE, 1)
        self.condition = nn.Sequential(mlp(spec.CODE + 4, 256, config.style_width), nn.SiLU())
        self.fitted_size = 0
        for block in self.modules():
            if isinstance(block, Styled):
                block.start = self.fitted_size
                self.fitted_size += block.first.in_channels**2

    def pictures(self, pixels: Tensor) -> Tensor:
        """[..., 128, 128] bytes as pictures, in the weights' precision."""
        return pixels.flatten(0, -3)[:, None].to(self.upsample.weight.dtype) / 255

    def style(self, codes: Tensor, skeletons: Tensor, placements: Tensor) -> Tensor:
        facts = [codes, 2 * (stroke_width(skeletons).log() - 2), 5 * placements]
        style: Tensor = self.condition(torch.cat(facts, 1).to(self.upsample.weight.dtype))
        return style

    def content(self, skeleton: Features, flow: Tensor) -> Tensor:
        """The skeleton's content, moved to where the glyph has it."""
        content = skeleton.side + F.pixel_shuffle(self.upsample(skeleton.content), 2)
        return warp(content, flow.detach()).contiguous(memory_format=torch.channels_last)


def measured(pictures: Tensor, skeletons: Tensor, placements: Tensor) -> Tensor:
    """What is known exactly of each reference: [N, 6]."""
    widths = torch.cat([stroke_width(pictures), stroke_width(skeletons)], 1).log() - 2
    return torch.cat([2 * widths, 10 * placements[:, :3], placements[:, 3:]], 1)


def served(
    ink: Tensor, warped: Tensor, moved: Tensor, placements: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """A drawing as `specs.glyphs` has it, given the skeletons' placements font by font."""
    shape = placements.shape[:2]
    return (
        torch.unflatten(ink[:, 0], 0, shape).half(),
        torch.unflatten(warped[:, 0].float() * 255, 0, shape).round().to(torch.uint8),
        placements + torch.unflatten(moved, 0, shape),
    )
