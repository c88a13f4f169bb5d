"""MX-Font's localised experts, in front of a decoder that warps a skeleton and then redraws it.

Where a stroke falls is uncertain, and a decoder that has to guess fades it out. So the `Shaper`
alone decides where, as a flow that moves the skeleton, and the `Painter` decides only how. The
`Tracker` finds the flow between a skeleton and a real glyph: for references, and as the
Shaper's teacher.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models.layers import (
    Lookup,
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


@dataclass(frozen=True)
class Config:
    experts: int = 4
    expert_width: int = 32
    flow_width: int = 96
    paint_width: int = 32
    style_width: int = 192


SIDE = spec.FINE[1] // 2


class Features(NamedTuple):
    side: Tensor  # [N, SIDE, 16, 16], before the experts
    whole: Tensor  # [N, experts x width, 8, 8], like the halves
    style: Tensor
    content: Tensor


class Reading(NamedTuple):
    vectors: Tensor  # [N, CODE]; their mean is the style code
    coarse: Tensor
    fine: Tensor
    flow: Tensor


class Experts(nn.Module):
    """A shared stem, then experts with no weights in common: each is one group of channels."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, groups = config.experts * config.expert_width, config.experts
        self.stem = nn.Sequential(
            conv(1, 32, 8, 4), nn.ReLU(), conv(32, SIDE, 3, 2), Residual(SIDE)
        )
        self.experts = nn.Sequential(nn.ReLU(), conv(SIDE, width, 3, 2), Residual(width, groups))
        self.style = conv(width, width, 1, groups=groups)
        self.content = conv(width, width, 1, groups=groups)

    def forward(self, pictures: Tensor) -> Features:
        side = self.stem(pictures.contiguous(memory_format=torch.channels_last))
        whole = F.relu(self.experts(side))
        return Features(side, whole, self.style(whole), self.content(whole))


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
    """Predicts a glyph's flow and placement from its skeleton and the style."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, style = config.flow_width, config.style_width
        content = config.experts * config.expert_width
        self.stem = conv(content + 16 + 2, width, 1)
        self.lookup = Lookup(content, spec.COARSE[1] // 2, width)
        self.blocks = nn.ModuleList(Styled(width, style) for _ in range(4))
        self.head = silent(conv(width, 8))
        self.place = mlp(width + style, 128, 3)

    def forward(
        self, skeletons: Tensor, content: Tensor, style: Tensor, memory: Tensor, picks: Tensor
    ) -> tuple[Tensor, Tensor]:
        coarse = F.pixel_unshuffle(F.avg_pool2d(skeletons, 4), 4).to(content.dtype)
        x = self.stem(with_centres(torch.cat([content, coarse], 1)))
        x = x + self.lookup(content, memory, picks)
        for block in self.blocks:
            x = block(x, style)
        x = F.relu(x)
        flow = 0.05 * F.pixel_shuffle(self.head(x), 2).float()
        return flow, 0.1 * self.place(torch.cat([x.mean((2, 3)), style], 1)).float()


class Painter(nn.Module):
    """A U-Net that redraws a warped skeleton in the style; gives logits of ink."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, style = config.paint_width, config.style_width
        self.stem = conv(1, width, 8, 4)
        self.down16, self.down8 = conv(width, 2 * width, 3, 2), conv(2 * width, 4 * width, 3, 2)
        self.content = conv(SIDE + 2, 2 * width, 1)
        self.lookup = Lookup(SIDE, SIDE, 2 * width)
        self.up16, self.up32 = conv(4 * width, 8 * width, 1), conv(2 * width, 4 * width, 1)
        self.early16, self.late16 = Styled(2 * width, style), Styled(2 * width, style)
        self.at8 = Styled(4 * width, style)
        self.early32, self.late32 = Styled(width, style), Styled(width, style)
        self.head = silent(conv(width, 16))

    def forward(
        self, warped: Tensor, content: Tensor, style: Tensor, memory: Tensor, picks: Tensor
    ) -> Tensor:
        x32 = self.stem(warped.contiguous(memory_format=torch.channels_last))
        x16 = self.down16(F.relu(x32)) + self.content(with_centres(content))
        x16 = self.early16(x16 + self.lookup(content, memory, picks), style)
        x8 = self.at8(self.down8(F.relu(x16)), style)
        x16 = self.late16(x16 + F.pixel_shuffle(self.up16(F.relu(x8)), 2), style)
        x32 = self.early32(x32 + F.pixel_shuffle(self.up32(F.relu(x16)), 2), style)
        x32 = self.late32(x32, style)
        return 2 * F.pixel_shuffle(self.head(x32), 4).float() + 3 * warped.float() - 3


class MXFont(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.detail_picks = spec.DETAIL_PICKS
        halves, tracked = config.experts * config.expert_width, 80
        self.experts = Experts(config)
        self.tracker = Tracker(tracked)
        self.shaper = Shaper(config)
        self.painter = Painter(config)
        self.upsample = conv(halves, 4 * SIDE, 1)
        self.coarse_values = conv(tracked + halves + 8, spec.COARSE[1] // 2, 1)
        self.fine_values = nn.Sequential(conv(2 * SIDE, SIDE), nn.ReLU(), conv(SIDE, SIDE, 1))
        self.summary = mlp(halves + tracked + SIDE + 32 + 6, 256, spec.CODE)
        self.condition = nn.Sequential(mlp(spec.CODE + 4, 256, config.style_width), nn.SiLU())
        self.taste = mlp(spec.CODE, 128, spec.SKELETONS + 15)
        self.habits = nn.Parameter(0.02 * torch.randn(len(spec.RANKED) + 1, spec.SKELETONS, 16))

    def _content(self, skeleton: Features, flow: Tensor) -> Tensor:
        """The skeleton's content, moved to where the glyph has it."""
        content = skeleton.side + F.pixel_shuffle(self.upsample(skeleton.content), 2)
        return warp(content, flow.detach()).contiguous(memory_format=torch.channels_last)

    def read(
        self,
        pictures: Tensor,
        own: Features,
        skeletons: Tensor,
        skeleton: Features,
        placements: Tensor,
    ) -> Reading:
        """What each reference says of its font."""
        hidden, flow = self.tracker(skeletons, pictures)
        moves = (10 * flow.detach()).to(hidden.dtype)
        shapes = torch.cat([hidden, own.style, F.pixel_unshuffle(moves, 2)], 1)
        content = self._content(skeleton, flow)
        strokes = self.fine_values(torch.cat([own.side, content], 1))
        widths = torch.cat([stroke_width(pictures), stroke_width(skeletons)], 1).log() - 2
        facts = torch.cat([2 * widths, 10 * placements[:, :3], placements[:, 3:]], 1)
        pooled = torch.cat([own.style.mean((2, 3)), hidden.mean((2, 3)), strokes.mean((2, 3))], 1)
        parts = [F.layer_norm(pooled, pooled.shape[1:]), F.avg_pool2d(moves, 4).flatten(1), facts]
        vectors = self.summary(torch.cat([part.to(hidden.dtype) for part in parts], 1)).float()
        return Reading(
            F.layer_norm(vectors, vectors.shape[1:]),
            self.shaper.lookup.remember(skeleton.content, self.coarse_values(shapes)),
            self.painter.lookup.remember(content, strokes),
            flow,
        )

    def rank(self, codes: Tensor) -> Tensor:
        """Logits of each alphabetic source for each ranked character: [N, characters, sources]."""
        sources = self.habits.shape[1]
        taste: Tensor = self.taste(codes.to(self.habits.dtype))
        leaning = F.pad(taste[:, sources:], (0, 1), value=4.0)
        return (
            taste[:, None, :sources] + torch.einsum("nd,csd->ncs", leaning, self.habits)
        ).float()

    def style(self, codes: Tensor, skeletons: Tensor, placements: Tensor) -> Tensor:
        facts = [codes, 2 * (stroke_width(skeletons).log() - 2), 5 * placements]
        style: Tensor = self.condition(torch.cat(facts, 1).to(self.habits.dtype))
        return style

    def paint(
        self,
        skeletons: Tensor,
        skeleton: Features,
        flow: Tensor,
        style: Tensor,
        fine: Tensor,
        picks: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Logits of ink, and the warped skeletons that they were drawn over."""
        warped = warp(skeletons, flow)
        content = self._content(skeleton, flow)
        return self.painter(warped, content, style, fine, picks[:, : self.detail_picks]), warped

    def pictures(self, pixels: Tensor) -> Tensor:
        """[..., 128, 128] bytes as pictures, in the weights' precision."""
        return pixels.flatten(0, -3)[:, None].to(self.habits.dtype) / 255


class Encoder(nn.Module):
    """The served `specs.glyphs.MXFONT_ENCODER`."""

    def __init__(self, net: MXFont) -> None:
        super().__init__()
        self.net = net

    def forward(
        self, references: Tensor, skeletons: Tensor, placements: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        shape = references.shape[:2]
        pictures, bones = self.net.pictures(references), self.net.pictures(skeletons)
        own, skeleton = self.net.experts(pictures), self.net.experts(bones)
        reading = self.net.read(pictures, own, bones, skeleton, placements.flatten(0, 1))
        code = torch.unflatten(reading.vectors, 0, shape).mean(1)
        coarse = torch.unflatten(reading.coarse, 0, shape)
        fine = torch.unflatten(reading.fine, 0, shape)
        return code, self.net.rank(code).log_softmax(-1), coarse.half(), fine.half()


class Drawer(nn.Module):
    """The served `specs.glyphs.MXFONT`."""

    def __init__(self, net: MXFont) -> None:
        super().__init__()
        self.net = net

    def forward(
        self,
        skeletons: Tensor,
        placements: Tensor,
        codes: Tensor,
        coarse: Tensor,
        fine: Tensor,
        picks: Tensor,
        boldness: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        shape = skeletons.shape[:2]
        first = torch.arange(shape[0], device=picks.device)[:, None, None] * coarse.shape[1]
        rows = torch.where(picks < 0, picks, picks + first).flatten(0, 1)
        bones = self.net.pictures(skeletons)
        coarse, fine = coarse.flatten(0, 1).to(bones.dtype), fine.flatten(0, 1).to(bones.dtype)
        skeleton = self.net.experts(bones)
        style = self.net.style(codes.flatten(0, 1), bones, placements.flatten(0, 1))
        flow, moved = self.net.shaper(bones, skeleton.content, style, coarse, rows)
        flow = flow * boldness.reshape(-1, 1, 1, 1)
        ink, warped = self.net.paint(bones, skeleton, flow, style, fine, rows)
        return (
            torch.unflatten(ink[:, 0], 0, shape).half(),
            torch.unflatten(warped[:, 0].float() * 255, 0, shape).round().to(torch.uint8),
            placements + torch.unflatten(moved, 0, shape),
        )
