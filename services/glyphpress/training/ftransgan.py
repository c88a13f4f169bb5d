"""FTransGAN's recipe."""

from dataclasses import replace
from typing import ClassVar, cast

import torch
from torch import nn

from glyphpress.fonts.scripts import SCRIPTS
from glyphpress.models import weights
from glyphpress.models.decoder import Features
from glyphpress.models.ftransgan import SCALES, Config, FTransGAN
from glyphpress.models.layers import warp
from glyphpress.specs.glyphs import CODE_NOISE
from glyphpress.training.batches import GROUP
from glyphpress.training.critic import PatchCritics, adversarial_losses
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

SHOWN = 4  # references that the style critic sees


def _run(net: FTransGAN, batch: Batch, guide: bool) -> Drawing:
    pictures, skeletons = net.pictures(batch["pictures"]), net.pictures(batch["skeletons"])
    told, skeleton = batch["told_placements"].flatten(0, 1), net.trunk(skeletons)
    codes = net.read(pictures, skeletons, told, batch["shares"]).flatten(0, 1)
    noisy = codes + CODE_NOISE * torch.randn_like(codes)
    style = net.style(noisy, skeletons, batch["skeleton_placements"].flatten(0, 1))
    flow, placements = net.shaper(skeletons, skeleton.content, style)
    tracked = net.tracker(skeletons, pictures)[1]
    used = painted(guided(flow, tracked, pictures, batch) if guide else flow)
    warped = warp(painted(skeletons), used)
    ink = net.painter(warped, net.content(Features(*map(painted, skeleton)), used), painted(style))
    return Drawing(pictures, skeletons, tracked, flow, placements, warped, ink)


def _drawing_losses(net: FTransGAN, batch: Batch) -> tuple[Losses, Drawing]:
    drawing = _run(net, batch, guide=True)
    return decoder_losses(drawing, batch), drawing


class FTransGANRecipe(GlyphRecipe):
    name = "ftransgan"
    parts = ("attention", *(f"level-{scale}" for scale in SCALES), *SCRIPTS)
    mix: ClassVar = {
        ("latin", "han"): 0.3,
        ("latin", "hangul"): 0.22,
        ("latin", "cyrillic"): 0.15,
        ("latin", "greek"): 0.05,
        ("latin", "kana"): 0.04,
        ("han", "kana"): 0.03,
        ("han", "hangul"): 0.02,
        ("latin",): 0.09,
        ("han",): 0.06,
        ("hangul",): 0.04,
    }

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        config = weights.config(Config, options.start_from)
        config = replace(
            config,
            scales=tuple(s for s in config.scales if f"level-{s}" not in options.without),
            attentive=config.attentive and "attention" not in options.without,
        )
        self.modules = nn.ModuleDict({"net": FTransGAN(config), "critic": PatchCritics(SHOWN)})
        self._drawing_losses = self.compiled(_drawing_losses)

    def draw(self, net: nn.Module, batch: Batch) -> Drawing:
        return _run(cast(FTransGAN, net), batch, guide=False)

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> Losses:
        losses, out = self._drawing_losses(self.modules["net"], batch)
        shares = batch["shares"].flatten(0, 1)
        picks = in_batch(torch.multinomial(shares, SHOWN, replacement=True).view(-1, GROUP, SHOWN))
        references = out.pictures[painted(picks)[::2], 0]
        real, fake = painted(out.pictures)[::2], out.ink[::2].sigmoid()
        hinge, fooling, _ = adversarial_losses(
            self.modules["critic"], real, fake, painted(out.skeletons)[::2], references
        )
        return {**losses, "critic": hinge / 2, "adversarial": 0.005 * fooling}
