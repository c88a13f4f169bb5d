"""MX-Font's recipe."""

from dataclasses import replace
from typing import ClassVar, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.scripts import SCRIPTS
from glyphpress.models import weights
from glyphpress.models.decoder import DecoderConfig, Features
from glyphpress.models.layers import warp
from glyphpress.models.mxfont import MXFont, Reading
from glyphpress.specs.glyphs import CODE_NOISE
from glyphpress.training import experts
from glyphpress.training.batches import GROUP
from glyphpress.training.critic import ProjectionCritic, adversarial_losses
from glyphpress.training.drawing import (
    Drawing,
    GlyphRecipe,
    Losses,
    decoder_losses,
    guided,
    in_batch,
    painted,
)
from glyphpress.training.loop import Batch, Options

CRITIC_FROM = 0.5  # of the budget; before that there is little for a critic to sharpen


class Pass(NamedTuple):
    drawing: Drawing
    reading: Reading
    codes: Tensor


def _run(net: MXFont, batch: Batch, guide: bool) -> Pass:
    pictures, skeletons = net.pictures(batch["pictures"]), net.pictures(batch["skeletons"])
    skeleton, picks = net.trunk(skeletons), in_batch(batch["picks"])
    reading = net.read(pictures, skeletons, skeleton, batch["told_placements"].flatten(0, 1))
    codes = batch["shares"] @ torch.unflatten(reading.vectors, 0, (-1, GROUP))
    codes = codes.flatten(0, 1).float()
    noisy = codes + CODE_NOISE * torch.randn_like(codes)
    style = net.style(noisy, skeletons, batch["skeleton_placements"].flatten(0, 1))
    flow, placements = net.shape(skeletons, skeleton, style, reading.memory, picks)
    used = painted(guided(flow, reading.flow, pictures, batch) if guide else flow)
    warped = warp(painted(skeletons), used)
    content = net.content(Features(*map(painted, skeleton)), used)
    ink = net.paint(warped, content, painted(style), reading.memory, painted(picks))
    drawing = Drawing(pictures, skeletons, reading.flow, flow, placements, warped, ink)
    return Pass(drawing, reading, codes)


def _misranking(net: MXFont, codes: Tensor, batch: Batch) -> Tensor:
    """The ranking predicts how far each source will trail the likest, so the best is the safest."""
    rows, likeness = batch["rows"].flatten(), batch["likeness"].flatten(0, 1)
    ranking = net.rank(codes)[torch.arange(len(rows), device=rows.device), rows]
    leads = 20 * (likeness - likeness.amax(1, keepdim=True)).clamp(min=-0.25) + 3
    counted = (likeness > -1) & (rows[:, None] >= 0)
    return (F.mse_loss(ranking, leads, reduction="none") * counted).mean()


def _drawing_losses(net: MXFont, batch: Batch) -> tuple[Losses, Pass]:
    out = _run(net, batch, guide=True)
    own, style = out.reading.own, out.reading.style
    return decoder_losses(out.drawing, batch) | {
        "ranking": 0.06 * _misranking(net, out.codes, batch),
        "hsic": 0.3 * experts.independence(own.whole, style, own.content, net.config.groups),
    }, out


class MXFontRecipe(GlyphRecipe):
    name = "mxfont"
    parts: ClassVar[tuple[str, ...]] = ("experts", "hsic", *SCRIPTS)
    mix: ClassVar = {
        ("hangul",): 0.2,
        ("han",): 0.34,
        ("latin",): 0.3,
        ("kana",): 0.02,
        ("cyrillic",): 0.02,
        ("greek",): 0.01,
        ("latin", "hangul"): 0.02,
        ("latin", "han"): 0.03,
        ("latin", "cyrillic"): 0.025,
        ("latin", "greek"): 0.015,
        ("latin", "kana"): 0.005,
        ("han", "kana"): 0.01,
        ("han", "hangul"): 0.005,
    }

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        config = weights.config(DecoderConfig, options.start_from)
        if "experts" in options.without:
            config = replace(config, groups=1)
        labels = len(self.train.styles), len(self.train.parts)
        width = config.trunk_width // config.groups
        self.modules = nn.ModuleDict(
            {
                "net": MXFont(config),
                "classifier": experts.Classifier(config.groups, width, *labels),
                "critic": ProjectionCritic(*labels),
            }
        )
        self._drawing_losses, self._without = self.compiled(_drawing_losses), options.without

    def draw(self, net: nn.Module, batch: Batch) -> Drawing:
        return _run(cast(MXFont, net), batch, guide=False).drawing

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> Losses:
        losses, (drawing, reading, _) = self._drawing_losses(self.modules["net"], batch)
        losses = {name: loss for name, loss in losses.items() if name not in self._without}
        styles, parts = painted(batch["styles"].flatten()), painted(batch["parts"].flatten(0, 1))
        halves = painted(reading.style), painted(reading.own.content)
        classes, confusion = self.modules["classifier"](*halves, styles, parts)
        losses |= {"classes": 0.004 * classes, "confusion": 0.002 * confusion}
        if progress < CRITIC_FROM:
            return losses
        real, fake = painted(drawing.pictures)[::2], drawing.ink[::2].sigmoid()
        labels = styles[::2], parts[::2]
        hinge, fooling, matching = adversarial_losses(self.modules["critic"], real, fake, *labels)
        settled = cast(MXFont, average["net"])
        again = settled.trunk(fake)
        halves = settled.halves(again.whole), again.content
        classes, confusion = average["classifier"](*halves, *labels)
        return losses | {
            "critic": hinge,
            "adversarial": 0.002 * fooling,
            "feature matching": 0.5 * matching,
            "generated classes": 0.001 * (classes + confusion / 2),
        }
