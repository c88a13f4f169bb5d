"""MX-Font's localised experts, with attention from each glyph to the references like it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models.decoder import (
    SIDE,
    TRACKED,
    DecoderConfig,
    Features,
    GlyphNet,
    measured,
    served,
)
from glyphpress.models.layers import Lookup, conv, mlp, silent, warp
from glyphpress.specs import glyphs as spec


class Memory(NamedTuple):
    """Keys and values, a row for each reference."""

    coarse: Tensor  # how it lays out its parts
    moves: Tensor  # where it puts each stroke
    fine: Tensor  # how it draws each stroke


class Reading(NamedTuple):
    vectors: Tensor  # [N, CODE]; their mean is the style code
    memory: Memory
    flow: Tensor
    own: Features
    style: Tensor  # the experts' style halves


class MXFont(GlyphNet):
    """Each of the trunk's groups is an expert, and `halves` splits its style from its content."""

    def __init__(self, config: DecoderConfig) -> None:
        super().__init__(config)
        self.detail_picks = spec.DETAIL_PICKS
        width, coarse = config.trunk_width, spec.COARSE[1] // 2
        self.halves = conv(width, width, 1, groups=config.groups)
        self.coarse = Lookup(width, coarse, config.flow_width)
        self.moves = Lookup(SIDE, SIDE, config.flow_width)
        self.fine = Lookup(SIDE, SIDE, 2 * config.paint_width)
        silent(self.moves.out)
        self.coarse_values = conv(TRACKED + width + 8, coarse, 1)
        self.move_values = conv(2, SIDE, 5)
        self.fine_values = nn.Sequential(conv(2 * SIDE, SIDE), nn.ReLU(), conv(SIDE, SIDE, 1))
        self.summary = mlp(width + TRACKED + SIDE + 32 + 6, 256, spec.CODE)
        self.taste = mlp(spec.CODE, 256, spec.SKELETONS + 15)
        self.habits = nn.Parameter(0.02 * torch.randn(len(spec.RANKED) + 1, spec.SKELETONS, 16))

    def read(
        self, pictures: Tensor, skeletons: Tensor, skeleton: Features, placements: Tensor
    ) -> Reading:
        """What each reference says of its font."""
        own = self.trunk(pictures)
        style = self.halves(own.whole)
        hidden, flow = self.tracker(skeletons, pictures)
        moves = (10 * flow.detach()).to(hidden.dtype)
        shapes = torch.cat([hidden, style, F.pixel_unshuffle(moves, 2)], 1)
        content = self.content(skeleton, flow)
        strokes = self.fine_values(torch.cat([own.side, content], 1))
        pooled = torch.cat([style.mean((2, 3)), hidden.mean((2, 3)), strokes.mean((2, 3))], 1)
        parts = [
            F.layer_norm(pooled, pooled.shape[1:]),
            F.avg_pool2d(moves, 4).flatten(1),
            measured(pictures, skeletons, placements),
        ]
        vectors = self.summary(torch.cat([part.to(hidden.dtype) for part in parts], 1)).float()
        memory = Memory(
            self.coarse.remember(skeleton.content, self.coarse_values(shapes)),
            self.moves.remember(skeleton.side, self.move_values(moves)),
            self.fine.remember(content, strokes),
        )
        return Reading(F.layer_norm(vectors, vectors.shape[1:]), memory, flow, own, style)

    def rank(self, codes: Tensor) -> Tensor:
        """How well each alphabetic source will suit each ranked character: [N, rows, sources]."""
        sources = self.habits.shape[1]
        taste: Tensor = self.taste(codes.to(self.habits.dtype))
        leaning = F.pad(taste[:, sources:], (0, 1), value=4.0)
        return (
            taste[:, None, :sources] + torch.einsum("nd,csd->ncs", leaning, self.habits)
        ).float()

    def shape(
        self,
        skeletons: Tensor,
        skeleton: Features,
        style: Tensor,
        memory: Memory,
        picks: Tensor,
        fitted: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The flow, and the change of placement."""
        hints = (
            self.coarse(skeleton.content, memory.coarse, picks),
            self.moves(skeleton.side[:, :, ::2, ::2], memory.moves, picks, True),
        )
        flow, moved = self.shaper(skeletons, skeleton.content, style, hints, fitted)
        return flow, moved

    def paint(
        self,
        warped: Tensor,
        content: Tensor,
        style: Tensor,
        memory: Memory,
        picks: Tensor,
        fitted: Tensor | None = None,
    ) -> Tensor:
        hint = self.fine(content, memory.fine, picks[:, : self.detail_picks])
        ink: Tensor = self.painter(warped, content, style, hint, fitted)
        return ink


class Encoder(nn.Module):
    """The served `specs.glyphs.MXFONT.encoder`."""

    def __init__(self, net: MXFont) -> None:
        super().__init__()
        self.net = net

    def forward(
        self, references: Tensor, skeletons: Tensor, placements: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        shape = references.shape[:2]
        pictures, bones = self.net.pictures(references), self.net.pictures(skeletons)
        reading = self.net.read(pictures, bones, self.net.trunk(bones), placements.flatten(0, 1))
        code = torch.unflatten(reading.vectors, 0, shape).mean(1)
        coarse, moves, fine = [torch.unflatten(part, 0, shape).half() for part in reading.memory]
        return code, self.net.rank(code), coarse, moves, fine


class Drawer(nn.Module):
    """The served `specs.glyphs.MXFONT.drawer`."""

    def __init__(self, net: MXFont) -> None:
        super().__init__()
        self.net = net

    def forward(
        self,
        skeletons: Tensor,
        placements: Tensor,
        codes: Tensor,
        boldness: Tensor,
        coarse: Tensor,
        moves: Tensor,
        fine: Tensor,
        picks: Tensor,
        fitted: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        own = fitted if fitted.shape[1] > 1 else None
        first = torch.arange(len(picks), device=picks.device)[:, None, None] * coarse.shape[1]
        rows = torch.where(picks < 0, picks, picks + first).flatten(0, 1)
        bones = self.net.pictures(skeletons)
        coarse, moves, fine = [part.flatten(0, 1).to(bones.dtype) for part in (coarse, moves, fine)]
        memory = Memory(coarse, moves, fine)
        skeleton = self.net.trunk(bones)
        style = self.net.style(codes.flatten(0, 1), bones, placements.flatten(0, 1))
        flow, moved = self.net.shape(bones, skeleton, style, memory, rows, own)
        flow = flow * boldness.reshape(-1, 1, 1, 1)
        warped = warp(bones, flow)
        ink = self.net.paint(warped, self.net.content(skeleton, flow), style, memory, rows, own)
        return served(ink, warped, moved, placements)
