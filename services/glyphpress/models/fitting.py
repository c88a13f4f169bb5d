"""Fitting MX-Font to one font's references, as a served model that runs its own training loop."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models import losses
from glyphpress.models.decoder import Features
from glyphpress.models.layers import warp
from glyphpress.models.mxfont import MXFont


class Fitter(nn.Module):
    """The served `specs.glyphs.FITTER`. Only a 1 x 1 layer after each decoder block learns.

    Each reference is drawn from the others, as the glyphs that the font lacks will be.
    """

    def __init__(self, net: MXFont) -> None:
        super().__init__()
        self.net = net
        self.shaping_rate, self.painting_rate = 2e-3, 7e-4
        self.bend = 0.15  # of the true flow towards the predicted, so the painter expects errors
        self.painter_start = net.painter.early16.start

    def _fit(
        self,
        pictures: Tensor,
        bones: Tensor,
        told: Tensor,
        places: Tensor,
        picks: Tensor,
        lessons: Tensor,
    ) -> Tensor:
        skeleton = self.net.trunk(bones)
        reading = self.net.read(pictures, bones, skeleton, told)
        styles = self.net.style(reading.vectors.mean(0).expand(len(bones), -1), bones, places)
        fitted = torch.zeros(1, self.net.fitted_size, device=bones.device)
        mean, variance = torch.zeros_like(fitted), torch.zeros_like(fitted)
        rates = torch.full_like(fitted, self.painting_rate)
        rates[:, : self.painter_start] = self.shaping_rate
        for step in range(len(lessons)):
            rows, learning = lessons[step], fitted.detach().requires_grad_()
            real, bone, style, tracked = (
                pictures[rows].float(),
                bones[rows],
                styles[rows],
                reading.flow[rows],
            )
            own = Features(skeleton.side[rows], skeleton.whole[rows], skeleton.content[rows])
            flow = self.net.shape(bone, own, style, reading.memory, picks[rows], learning)[0]
            used = tracked + self.bend * (flow - tracked)
            content = self.net.content(own, used)
            ink = self.net.paint(
                warp(bone, used), content, style, reading.memory, picks[rows], learning
            )
            wanted = losses.blurred(F.avg_pool2d(real, 4))
            loss = 3 * losses.flow_error(flow, tracked, real) + 2 * losses.roughness(flow)
            loss = loss + 0.3 * losses.misalignment(F.avg_pool2d(bone, 2).float(), flow, wanted)
            for term in losses.stroke_losses(ink, real).values():
                loss = loss + term
            slope = torch.autograd.grad([1000 * loss], [learning])[0]  # scaled for float16
            assert slope is not None
            slope = slope.nan_to_num(0.0, 0.0, 0.0)
            # Adam, at a rate that falls to nothing.
            mean, variance = mean.lerp(slope, 0.2), variance.lerp(slope.square(), 0.05)
            spread = (variance / (1 - 0.95 ** (step + 1))).sqrt() + 1e-6
            fitted = fitted - rates * min(1.0, 2 - 2 * step / len(lessons)) * mean / spread
        return fitted[0]

    def forward(
        self,
        references: Tensor,
        skeletons: Tensor,
        placements: Tensor,
        skeleton_placements: Tensor,
        picks: Tensor,
        lessons: Tensor,
    ) -> tuple[Tensor]:
        before = torch.is_grad_enabled()
        torch.set_grad_enabled(True)  # servers call with gradients off
        fitted = [
            self._fit(
                self.net.pictures(references[font]),
                self.net.pictures(skeletons[font]),
                placements[font],
                skeleton_placements[font],
                picks[font],
                lessons[font],
            )
            for font in range(len(references))
        ]
        torch.set_grad_enabled(before)
        return (torch.stack(fitted).half(),)
