"""RALF: a layout, element by element, from a canvas, retrieved layouts and constraints."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models import layout_encoder, tokens
from glyphpress.models.transformer import Attention, Encoder, feed_forward, table
from glyphpress.specs import layouts as spec

END = len(spec.CATEGORIES["poster"])  # the category that ends a layout


@dataclass(frozen=True)
class Config:
    width: int = 128
    depth: int = 4
    retrieval: bool = True


class Constraints(nn.Module):
    """One token for each slot of a request, and one for each relation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.category, self.place = table(END + 1, width), table(spec.SLOTS, width)
        self.facts = nn.Linear(11 * tokens.WAVES, width)
        self.relation = table(len(spec.RELATIONS) + 1, width)
        self.pair = nn.Linear(2 * width, width)
        self.encoder = Encoder(width, 2)

    def forward(self, slots: Tensor, relations: Tensor, setting: Tensor) -> tuple[Tensor, Tensor]:
        rough, length, rank = slots[..., 5:].unbind(2)
        length = torch.where(length < 0, length, length.abs().log1p() / 7)
        facts = tokens.waves(torch.stack([rough / 2, length, rank / 24], 2))
        x = self.facts(torch.cat([tokens.described(slots[..., 1:5]), facts], 2))
        x = x + self.category(slots[..., 0].long() + 1) + self.place.weight[: x.shape[1]]
        pairs = self.pair(self.place(relations[..., ::2].clamp(min=0)).flatten(2))
        x = torch.cat([x, pairs + self.relation(relations[..., 1] + 1)], 1) + setting
        real = torch.cat([slots[..., 0], relations[..., 1]], 1) >= 0
        real[:, 0] = True
        return self.encoder(x, real), real


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.earlier, self.context = Attention(width), Attention(width)
        self.mlp = feed_forward(width, 3 * width, width)

    def forward(
        self, x: Tensor, cache: Tensor | None, memory: Tensor, real: Tensor
    ) -> tuple[Tensor, Tensor]:
        """All the steps at once, or with a cache the next one. Several rows may share a memory."""
        normed = self.first_norm(x)
        seen = self.earlier.remember(normed)
        if cache is None:
            causal = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool, device=x.device).tril()
            x = x + self.earlier(normed, seen, causal)
        else:
            seen = torch.cat([cache, seen], 3)
            x = x + self.earlier(normed, seen)
        queries = self.second_norm(x).reshape(len(real), -1, x.shape[2])
        x = x + self.context(queries, memory, real[:, None, None]).reshape(x.shape)
        return x + self.mlp(x), seen


class Head(nn.Module):
    """An element's four attributes in turn, each given its category and those before it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.temperature = 0.4  # the neighbours give the variety
        self.category, self.kind = table(END + 1, width), feed_forward(width, width, END + 1)
        self.hidden = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width + index * tokens.WAVES, 2 * width),
                nn.GELU(),
                nn.Linear(2 * width, 2 * width),
                nn.GELU(),
                tokens.Bins(2 * width),
            )
            for index in range(4)
        )

    def forward(self, x: Tensor, categories: Tensor, values: Tensor) -> Tensor:
        x, logits = x + self.category(categories), []
        for index, head in enumerate(self.hidden):
            logits.append(head(torch.cat([x, tokens.waves(values[..., :index])], -1)))
        return torch.stack(logits, -2)

    def sample(self, x: Tensor, categories: Tensor, given: Tensor, noise: Tensor) -> Tensor:
        x, values = x + self.category(categories), given.clone()
        for index, head in enumerate(self.hidden):
            logits = head(torch.cat([x, tokens.waves(values[..., :index])], -1))
            drawn = (tokens.pick(logits / self.temperature, noise[:, index]) + 0.5) / logits.shape[
                1
            ]
            values[:, index] = torch.where(given[:, index] < 0, drawn, given[:, index])
        return values


class RALF(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.retrieval, width = config, config.retrieval, config.width
        self.layout_encoder = layout_encoder.LayoutEncoder(layout_encoder.Config())
        self.layout_encoder.requires_grad_(False)
        self.setting = nn.Linear(2 * tokens.WAVES, width)
        self.patches = nn.Sequential(
            nn.Conv2d(3, 48, 4, 4), nn.GELU(), nn.Conv2d(48, width, 3, padding=1)
        )
        side = spec.CANVAS // 4
        centres = (torch.cartesian_prod(torch.arange(side), torch.arange(side)) + 0.5) / side
        self.register_buffer("centres", tokens.waves(centres), persistent=False)
        self.places, self.image = nn.Linear(2 * tokens.WAVES, width), Encoder(width, 2)
        self.neighbour = feed_forward(spec.FEATURE, 2 * width, width)
        self.exemplar = feed_forward(spec.FEATURE, 2 * width, width)
        self.rank = table(spec.NEIGHBOURS, width)
        self.fusion, self.joined = Attention(width), feed_forward(width, 2 * width, width)
        self.constraints, self.memory_norm = Constraints(width), nn.LayerNorm(width)
        self.previous = nn.Linear(8 * tokens.WAVES, width)
        self.category, self.step = table(END + 2, width), table(spec.SLOTS + 1, width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(config.depth))
        self.dropout = nn.Dropout(0.15)
        self.norm, self.head = nn.LayerNorm(width), Head(width)

    def read(
        self, canvas: Tensor, setting: Tensor, neighbours: Tensor, slots: Tensor, relations: Tensor
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """Each layer's memory, which of its tokens are real, and what leads each step."""
        shape = torch.stack([(setting[:, 0] / 6 + 0.5).clamp(0, 1), setting[:, 1] / 2], 1)
        whole = self.setting(tokens.waves(shape))[:, None]
        x = self.patches(canvas / 80 - 1).flatten(2).mT + self.places(self.centres)
        x = self.image(x + whole)
        if self.retrieval:
            found = self.neighbour(neighbours) + self.rank.weight
            x = torch.cat([x + self.fusion(x, self.fusion.remember(found)), found], 1)
        x = x + self.joined(x)
        asked, real = self.constraints(slots, relations, whole)
        count = slots.shape[1]
        leads = F.pad(asked[:, :count] * (slots[..., :1] >= 0), (0, 0, 0, 1))
        leads = leads + whole + self.step.weight[: count + 1]
        memory = self.memory_norm(torch.cat([x, asked], 1))
        memories = [layer.context.remember(memory) for layer in self.layers]  # type: ignore
        return memories, F.pad(real, (x.shape[1], 0), value=1.0), leads

    def leaning(self, leads: Tensor, exemplars: Tensor) -> Tensor:
        """Each layout follows one of the neighbours more than the rest."""
        return torch.add(leads, self.exemplar(exemplars)[:, None]) if self.retrieval else leads

    def embed(self, rows: Tensor) -> Tensor:
        box = self.previous(tokens.described(rows[..., 1:]))
        return torch.add(box, self.category(rows[..., 0].long() + 1))

    def forward(
        self,
        canvas: Tensor,
        setting: Tensor,
        neighbours: Tensor,
        slots: Tensor,
        relations: Tensor,
        layouts: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The scores of each step's category and bins, given the true steps before it."""
        memories, real, leads = self.read(canvas, setting, neighbours, slots, relations)
        x = self.embed(F.pad(layouts, (0, 0, 1, 0), value=-1.0))
        x = x + self.leaning(leads, neighbours[:, 0])
        x = self.dropout(x)
        for index, layer in enumerate(self.layers):
            x = layer(x, None, memories[index], real)[0]
        x = self.dropout(self.norm(x))
        categories, values = (
            layouts[..., 0].long().clamp(min=0),
            tokens.attributes(layouts[..., 1:]),
        )
        return self.head.kind(x), self.head(x[:, :-1], categories, values)


class Sampler(nn.Module):
    """The served `specs.layouts.RALF`: the whole decoding loop, with a key/value cache."""

    def __init__(self, net: RALF) -> None:
        super().__init__()
        self.net, self.end = net, END

    def forward(
        self,
        canvas: Tensor,
        setting: Tensor,
        neighbours: Tensor,
        slots: Tensor,
        relations: Tensor,
        noise: Tensor,
    ) -> tuple[Tensor]:
        count, draws = noise.shape[1], noise.flatten(0, 1)
        memories, real, leads = self.net.read(canvas, setting, neighbours, slots, relations)
        leads, slots = leads.repeat_interleave(count, 0), slots.repeat_interleave(count, 0)
        turns = torch.arange(count, device=noise.device) % neighbours.shape[1]
        leads = self.net.leaning(leads, neighbours[:, turns].flatten(0, 1))
        closed = setting[:, 1].repeat_interleave(count) == 0
        given = tokens.attributes(slots[..., 1:5]).masked_fill(slots[..., 5:6] > 0, -1.0)
        caches = [memory[:, :1, :, :0].expand(-1, len(slots), -1, -1, -1) for memory in memories]
        made = torch.full_like(draws, -1.0)
        row, ended = made[:, 0].clone(), torch.zeros_like(closed)
        for step in range(slots.shape[1]):
            named = slots[:, step, 0].long()
            ended = ended | (closed & (named < 0))
            if bool(ended.all()):
                break
            x = (self.net.embed(row) + leads[:, step])[:, None]
            for index, layer in enumerate(self.net.layers):
                x, seen = layer(x, caches[index], memories[index], real)
                caches[index] = seen
            x = self.net.norm(x[:, 0])
            kinds = self.net.head.kind(x)[:, : self.end + int(step > 0)]
            category = torch.where(named < 0, tokens.pick(kinds, draws[:, step, 0]), named)
            ended = ended | (category == self.end)
            box = tokens.boxes(
                self.net.head.sample(x, category, given[:, step], draws[:, step, 1:])
            )
            row = torch.cat([category[:, None].to(box.dtype), box.clamp(min=0)], 1)
            made[:, step] = row.masked_fill(ended[:, None], -1.0)
        return (made.reshape(noise.shape),)
