"""Spot the Error: a decoder that fills in masked attributes, and a locator of wrong ones.

A layout is [B, elements, category and box], with -1 for padding and for what is masked.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models import tokens
from glyphpress.models.transformer import HEADS, Attention, Block, feed_forward, table
from glyphpress.specs import layouts as spec
from glyphpress.specs.limits import MAX_ELEMENTS

_KINDS = max(map(len, spec.CATEGORIES.values()))
_SIDE, _PAIR = 128, 32


@dataclass(frozen=True)
class Config:
    width: int = 128
    pixels: bool = True  # whether the locator reads the wireframe
    tokens: bool = True  # and the boxes' numbers


def scaled(boxes: Tensor) -> Tensor:
    """Left and top as they are, and the roots of the sizes, which the bins are even in."""
    return torch.cat([boxes[..., :2], tokens.attributes(boxes)[..., :2]], -1)


def kinds_of(layouts: Tensor, setting: Tensor, kinds: int = _KINDS) -> Tensor:
    """Categories numbered across the domains."""
    return (setting[:, :1] * kinds + layouts[..., 0].clamp(min=0)).long()


class Wireframe(nn.Module):
    """Draws the whole boxes, as outlines over a faint fill in learned colours, and encodes that."""

    def __init__(self) -> None:
        super().__init__()
        self.side, self.colours = _SIDE, table(3 * _KINDS, 4)
        self.fine = nn.Sequential(nn.Conv2d(4, 24, 4, 4), nn.GELU())
        self.coarse = nn.Sequential(
            *(nn.Conv2d(24, 48, 4, 2, 1), nn.GELU(), nn.Conv2d(48, 64, 3, 2, 1), nn.GELU()),
            nn.Conv2d(64, 64, 3, 1, 1),
        )

    def draw(self, boxes: Tensor, kinds: Tensor) -> Tensor:
        at = torch.arange(self.side, device=boxes.device) + 0.5
        low = boxes[..., :2, None] * self.side
        depth = torch.minimum(at - low, low + boxes[..., 2:, None] * self.side - at)
        spans = torch.cat([(depth + 0.5).clamp(0, 1), (depth - 0.5).clamp(0, 1)], 1)
        colours = (self.colours(kinds) * 2 + 0.5) * (boxes.amin(2, keepdim=True) >= 0)
        inks = torch.cat([colours, -0.7 * colours], 1)
        across = (spans[:, :, 0, :, None] * inks[:, :, None]).flatten(2)
        return torch.unflatten(spans[:, :, 1].mT @ across, 2, (self.side, -1)).permute(0, 3, 1, 2)

    def forward(self, boxes: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(self.draw(boxes, kinds))
        return fine, self.coarse(fine)


def relations(boxes: Tensor) -> Tensor:
    """How each box lies to each other one, as far as both are known: [B, N, N, 22]."""
    known = boxes >= 0
    whole = known[..., :2] & known[..., 2:]
    low, size = boxes[..., :2], boxes[..., 2:]
    lines = torch.cat([low, size, low + size, low + size / 2], 2)
    valid = torch.cat([known, whole, whole], 2)
    both = valid[:, :, None] & valid[:, None]
    apart = lines[:, :, None] - lines[:, None]
    alike = both / (1 + 120 * apart.abs())
    high = low + size
    common = torch.minimum(high[:, :, None], high[:, None]) - torch.maximum(
        low[:, :, None], low[:, None]
    )
    common = common * both[..., 4:6]
    share = (common.clamp(min=0) / size[:, :, None].clamp(min=1e-3)).clamp(max=1)
    theirs = share.transpose(1, 2)
    areas = torch.stack([share[..., 0] * share[..., 1], theirs[..., 0] * theirs[..., 1]], 3)
    sides = (both * apart)[..., :6]
    return torch.cat(
        [alike, sides / (0.05 + sides.abs()), common / (0.03 + common.abs()), share, theirs, areas],
        3,
    )


class Pairs(nn.Module):
    """What an element's relations say of it, and how much it should attend to each other one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kinds = table(3 * _KINDS, 2 * _PAIR)
        self.first, self.second = nn.Linear(22, _PAIR), nn.Linear(_PAIR, _PAIR + HEADS)
        self.out, self.split = nn.Linear(2 * _PAIR, width), [_PAIR, HEADS]

    def forward(self, boxes: Tensor, kinds: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        x = self.first(relations(boxes))
        own, other = self.kinds(kinds).to(x.dtype).chunk(2, 2)
        x, bias = self.second((x + own[:, :, None] + other[:, None]).relu()).split(self.split, 3)
        others = real[:, None] & ~torch.eye(real.shape[1], dtype=torch.bool, device=real.device)
        x = x.relu() * others[..., None].to(x.dtype)
        pooled = torch.cat([x.max(2).values, x.sum(2).log1p()], 2)
        return self.out(pooled), 3 * bias.permute(0, 3, 1, 2) - 1e4 * (~real[:, None, None]).to(
            x.dtype
        )


class Decoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.kinds, self.box = table(3 * _KINDS, width), nn.Linear(8 * tokens.WAVES + 1, width)
        # The position codes: of the token, of the element, and of the number of elements.
        self.token = nn.Parameter(0.05 * torch.randn(MAX_ELEMENTS, 4, width))
        self.element, self.count = (
            nn.Linear(2 * tokens.WAVES, width),
            table(MAX_ELEMENTS + 1, width),
        )
        self.pairs, self.wireframe = Pairs(width), Wireframe()
        self.cells, self.places = nn.Linear(64, width), table((_SIDE // 16) ** 2, width)
        self.look, self.look_norm = Attention(width), nn.LayerNorm(width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(4))
        self.head = nn.Sequential(feed_forward(width, 4 * width, 4 * width), nn.GELU())
        self.bins = nn.ModuleList(tokens.Bins(width, spec.FINE_BINS) for _ in range(4))

    def forward(self, layouts: Tensor, setting: Tensor) -> Tensor:
        """Scores for each attribute's bins: [B, N, 4, bins]."""
        boxes, kinds, real = layouts[..., 1:], kinds_of(layouts, setting), layouts[..., 0] >= 0
        whole = (boxes[..., :2] >= 0) & (boxes[..., 2:] >= 0)
        derived = torch.cat(
            [boxes[..., :2] + boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:]], 2
        )
        values = torch.cat([scaled(boxes), derived.masked_fill(~whole.repeat(1, 1, 2), -1.0)], 2)
        count, index = real.sum(1, keepdim=True), torch.arange(real.shape[1], device=real.device)
        shape = setting[:, None, 1:].expand(-1, len(index), -1)
        x = self.kinds(kinds) + self.box(torch.cat([tokens.waves(values), shape], 2))
        x = x + ((boxes < 0)[..., None] * self.token[: len(index)]).sum(2) + self.count(count)
        places = torch.stack([(index + 0.5) / count.clamp(min=1), (index / 50).expand_as(real)], 2)
        related, bias = self.pairs(boxes, kinds, real)
        x = x + self.element(tokens.waves(places)) + related
        cells = self.cells(self.wireframe(boxes, kinds)[1].flatten(2).mT) + self.places.weight
        for number, block in enumerate(self.blocks):
            x = block(x, bias)
            if number == 1:
                x = x + self.look(self.look_norm(x), self.look.remember(cells))
        parts = self.head(x).chunk(4, 2)
        return torch.stack([bins(parts[number]) for number, bins in enumerate(self.bins)], 2)


class Locator(nn.Module):
    """Logits for each element: that any attribute is damaged, that each is, and that each, as the
    decoder made it, should be masked again.
    """

    spots: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.pixels, self.tokens, width = config.pixels, config.tokens, config.width
        self.kinds, self.box = table(3 * _KINDS, width), nn.Linear(8 * tokens.WAVES, width)
        self.pairs, self.wireframe = Pairs(width), Wireframe()
        spots = torch.cartesian_prod(torch.arange(3), torch.arange(3)) / 2
        self.register_buffer("spots", spots, persistent=False)
        self.regions = feed_forward(len(spots) * (24 + 64), width, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(4))
        self.head = feed_forward(width, width, 9)

    def forward(self, layouts: Tensor, setting: Tensor) -> Tensor:
        boxes, kinds, real = layouts[..., 1:], kinds_of(layouts, setting), layouts[..., 0] >= 0
        x, mask = self.kinds(kinds), real[:, None, None]
        if self.tokens:
            related, mask = self.pairs(boxes, kinds, real)
            x = x + self.box(tokens.described(boxes)) + related
        if self.pixels:
            spots = 2 * (boxes[:, :, None, :2] + boxes[:, :, None, 2:] * self.spots) - 1
            pooled = [
                F.grid_sample(level.float(), spots, align_corners=False)
                for level in self.wireframe(boxes, kinds)
            ]
            x = x + self.regions(torch.cat(pooled, 1).permute(0, 2, 3, 1).flatten(2))
        for block in self.blocks:
            x = block(x, mask)
        logits: Tensor = self.head(x)
        return logits.float()


class SpotError(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.decoder, self.locator = Decoder(config.width), Locator(config)
        self.calibration = nn.Parameter(torch.zeros(len(spec.CATEGORIES), 2))

    def calibrated(self, logits: Tensor, setting: Tensor) -> Tensor:
        """Scaled and shifted for the domain, so that they are the odds seen on `val`."""
        slope, shift = (5 * self.calibration[setting[:, 0].long(), None, None]).unbind(3)
        return logits * slope.exp() + shift


class Filler(nn.Module):
    """The served `specs.layouts.DECODER`."""

    def __init__(self, net: SpotError) -> None:
        super().__init__()
        self.decoder = net.decoder

    def forward(self, layouts: Tensor, setting: Tensor) -> tuple[Tensor]:
        logits = self.decoder(layouts.flatten(0, 1), setting.repeat_interleave(layouts.shape[1], 0))
        return (torch.unflatten(logits.float().softmax(3), 0, layouts.shape[:2]),)


class Spotter(nn.Module):
    """The served `specs.layouts.LOCATOR`."""

    def __init__(self, net: SpotError) -> None:
        super().__init__()
        self.net = net

    def forward(self, layouts: Tensor, setting: Tensor) -> tuple[Tensor]:
        settings = setting.repeat_interleave(layouts.shape[1], 0)
        logits = self.net.locator(layouts.flatten(0, 1), settings)
        logits = torch.cat([self.net.calibrated(logits[..., :5], settings), logits[..., 5:]], 2)
        return (torch.unflatten(logits.sigmoid(), 0, layouts.shape[:2]),)
