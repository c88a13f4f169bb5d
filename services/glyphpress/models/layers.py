"""Building blocks of the glyph networks. Pictures are [N, 1, 128, 128], 1 for ink."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, groups=groups)
    nn.init.kaiming_normal_(layer.weight, a=0.5)
    nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return layer


def silent(layer: nn.Module) -> nn.Module:
    """The layer, starting with no output."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class Residual(nn.Module):
    def __init__(self, width: int, groups: int = 1) -> None:
        super().__init__()
        self.first = conv(width, width, groups=groups)
        self.second = silent(conv(width, width, groups=groups))

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(x, self.second(F.relu(self.first(F.relu(x)), inplace=True)))


class Styled(nn.Module):
    """A residual block whose inner features a style vector scales and shifts.

    `fitted` has a row for each font, which from `start` on holds a 1 x 1 layer to follow the block.
    """

    def __init__(self, width: int, style: int) -> None:
        super().__init__()
        self.first = conv(width, width)
        self.second = silent(conv(width, width))
        self.film = silent(nn.Linear(style, 2 * width))
        self.start = 0

    def forward(self, x: Tensor, style: Tensor, fitted: Tensor | None) -> Tensor:
        scale, shift = self.film(style)[:, :, None, None].chunk(2, 1)
        inner = torch.addcmul(shift, self.first(F.relu(x)), 1 + scale)
        x = torch.add(x, self.second(F.relu(inner, inplace=True)))
        if fitted is None:
            return x
        width, places = x.shape[1], x.permute(0, 2, 3, 1)
        layer = fitted[:, self.start : self.start + width * width].reshape(-1, width, width)
        rows = places.reshape(len(fitted), -1, width)
        return torch.baddbmm(rows, rows, layer.to(x.dtype)).view(places.shape).permute(0, 3, 1, 2)


def centres(side: int, like: Tensor) -> Tensor:
    """Where the cells of a grid lie, from -1 to 1: [side, side, xy]."""
    steps = (torch.arange(side, device=like.device) * 2 + 1).float() / side - 1
    return torch.stack([steps.expand(side, side), steps[:, None].expand(side, side)], -1)


def with_centres(x: Tensor) -> Tensor:
    grid = centres(x.shape[-1], x).permute(2, 0, 1).to(x.dtype).expand(x.shape[0], -1, -1, -1)
    return torch.cat([x, grid], 1).contiguous(memory_format=torch.channels_last)


def warp(x: Tensor, flow: Tensor) -> Tensor:
    """`x` read through a flow: cubic B-spline control points, [N, xy, 16, 16]."""
    side, knots = x.shape[-1], flow.shape[-1]
    grid = centres(side, x)
    apart = (grid[0, :, :1] - centres(knots, x)[0, :, 0]).abs() * (knots / 2)
    basis = F.relu(2 - apart) ** 3 - 4 * F.relu(1 - apart) ** 3
    basis = basis / basis.sum(1, keepdim=True)
    moved = (basis @ flow.float().contiguous() @ basis.T).float() + grid.permute(
        2, 0, 1
    ).contiguous()
    return F.grid_sample(x.float(), moved.permute(0, 2, 3, 1), align_corners=False).to(x.dtype)


def stroke_width(pictures: Tensor) -> Tensor:
    """Twice the area over the perimeter, in pixels: [N, 1]."""
    x = pictures.float()
    across, down = x[..., 1:, 1:] - x[..., 1:, :-1], x[..., 1:, 1:] - x[..., :-1, 1:]
    return (2 * x.sum((2, 3)) + 1) / (torch.hypot(across, down).sum((2, 3)) + 1)


def tokens(x: Tensor) -> Tensor:
    return x.flatten(2).transpose(1, 2)


class Lookup(nn.Module):
    """Attention from a glyph's skeleton to its references', by likeness and nearness.

    Queries and keys both come from skeletons, so they compare content. Values say what the
    font's maker did at that place.
    """

    def __init__(self, content: int, width: int, outputs: int) -> None:
        super().__init__()
        self.key = conv(content, width - 3, 1)
        self.out = nn.Linear(width, outputs, bias=False)

    def _keys(self, content: Tensor) -> tuple[Tensor, Tensor]:
        keys = F.normalize(tokens(self.key(content)).float(), dim=-1)
        where = centres(content.shape[-1], content).flatten(0, 1)
        return keys, where.expand(content.shape[0], -1, -1)

    def remember(self, content: Tensor, values: Tensor) -> Tensor:
        keys, where = self._keys(content)
        keys = torch.cat([keys, where, where.square().sum(-1, keepdim=True)], -1)
        return torch.cat([keys.to(values.dtype), tokens(values)], -1)

    def forward(
        self, content: Tensor, memory: Tensor, picks: Tensor, choosy: bool = False
    ) -> Tensor:
        """A `choosy` lookup finds nothing where no reference has a close match."""
        # The product with a key is 20 x cosine - 3 x squared distance, less a constant.
        keys, where = self._keys(content)
        query = torch.cat([20 * keys, 6 * where, torch.full_like(where[..., :1], -3)], -1)
        key, value = [
            half.contiguous()
            .index_select(0, picks.clamp(min=0).flatten())
            .view(picks.shape[0], -1, half.shape[-1])
            for half in memory.chunk(2, -1)
        ]
        # On CPUs this is nearly three times as fast as scaled_dot_product_attention.
        logits = query.to(key.dtype) @ key.transpose(1, 2)
        found = logits.softmax(-1) @ value
        if choosy:
            best = logits.max(-1, keepdim=True)[0] - 3 * where.square().sum(-1, keepdim=True)
            found = found * (best - 17).sigmoid().to(found.dtype)
        found = self.out(found * (picks[:, :1, None] >= 0))
        return torch.unflatten(found.transpose(1, 2), 2, content.shape[2:])
