"""Transformer blocks for the layout models."""

import torch
from torch import Tensor, nn

HEADS = 4


def feed_forward(width: int, inner: int, out: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, out)
    )


class Attention(nn.Module):
    """Keys and values are made apart from the queries, so that they can be kept."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = HEADS
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.memory = nn.Linear(width, 2 * width)

    def remember(self, x: Tensor) -> Tensor:
        """[keys and values, B, heads, tokens, width of a head]."""
        return torch.unflatten(self.memory(x), 2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor | None = None) -> Tensor:
        query = torch.unflatten(self.query(x), 2, (self.heads, -1)).transpose(1, 2)
        # Written out: on a CPU, torch's fused attention is far slower to train at these lengths.
        scores = (query * query.shape[3] ** -0.5) @ memory[0].mT
        if mask is not None:
            scores = scores + (torch.where(mask, 0, -1e4) if mask.dtype == torch.bool else mask).to(
                scores.dtype
            )
        out: Tensor = self.out((scores.softmax(3) @ memory[1]).transpose(1, 2).flatten(2))
        return out


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width)
        self.mlp = feed_forward(width, 3 * width, width)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        normed = self.norm(x)
        x = x + self.attention(normed, self.attention.remember(normed), mask)
        out: Tensor = x + self.mlp(x)
        return out


class Encoder(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(width) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, real: Tensor | None = None) -> Tensor:
        """`real` is [B, tokens], false for padding."""
        for block in self.blocks:
            x = block(x, None if real is None else real[:, None, None])
        out: Tensor = self.norm(x)
        return out


def table(rows: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(rows, width)
    nn.init.normal_(embedding.weight, std=0.3)
    return embedding
