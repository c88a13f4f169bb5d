"""From the network's rough boxes to a layout that is set for the real copy.

A proposal says which texts go together, how wide and large they are, and about where. Each such
block is broken into lines, aligned, and moved to the clearest place that a designer might use.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import Brief
from glyphpress.layout.framing import Canvas
from glyphpress.layout.wording import Copy
from glyphpress.specs import layouts as spec

SIDES = np.array([0, 0.5, 1])  # flush left, centred, flush right
_COVERING = 3  # the cost of lying wholly on the subject, beyond its burden
_CARD = 0.04  # the crowding that a card counts as, wherever it lies
_FILL = 0.27  # of a panel, the least that its texts cover
_LIST = 6  # texts of one size


class Proposal(NamedTuple):
    boxes: Array  # in pixels
    text_area: float  # to aim at, in pixels
    pull: float  # the cost of straying across the whole canvas


class Variant(NamedTuple):
    widen: float = 1
    scale: float = 1
    joined: bool = False  # all the texts in one block


class Stack(NamedTuple):
    boxes: Array  # flush left
    slack: Array  # how far right each moves when they are flush right
    cost: float  # of its shape


class Draft(NamedTuple):
    boxes: Array
    sizes: Array  # of the type; 0 where it is not chosen
    aligns: Array  # in `SIDES`; -1 likewise
    cost: float  # of all but what it lies on


def unit(size: tuple[int, int]) -> float:
    """The length that margins and type sizes are shares of."""
    return float(min(np.sqrt(size[0] * size[1]), 2.2 * min(size)))


def legible(size: tuple[int, int]) -> float:
    """The least size of type that does not count as tiny."""
    return max(9, 0.015 * unit(size))


def burden(canvas: Canvas, boxes: Array, brief: Brief) -> Array:
    """The mean cost under boxes, [..., boxes, 4], in whichever of light and dark text suits."""
    parts = g.grown(boxes, 0.012 * unit(brief.size)) / brief.scale
    return np.asarray(g.mass(canvas.costs, parts).sum(-2).min(-1) / g.area(parts).sum(-1))


def _stacked(extents: Array, sizes: Array, heights: Array, room: float) -> tuple[Array, Array]:
    """Boxes one under another and their slack; a long list goes in two columns if they fit."""
    spaces = 0.22 * np.maximum(heights[:-1], heights[1:])
    spaces += 0.38 * np.minimum(heights[:-1], heights[1:])
    runs = np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes)) + 1)
    items, size = (items := max(runs, key=len)), sizes[items[0]]
    spaces[items[:-1]] *= 0.6 if size else 1  # texts of one size read as lines of one text
    tops = np.append(0, (extents[:-1, 1] + spaces).cumsum())
    boxes, widths = np.column_stack([np.zeros(len(tops)), tops, extents]), extents[:, 0].copy()
    if size and len(items) >= _LIST:
        left, right = np.array_split(items, 2)
        apart = widths[left].max() + 1.6 * size
        if apart + widths[right].max() <= room:
            foot = g.far(boxes[items[-1]])[1]
            boxes[right, :2] += apart, tops[left[0]] - tops[right[0]]
            boxes[items[-1] + 1 :, 1] -= foot - g.far(g.hull(boxes[items]))[1]
            widths[left] += 1.6 * size + widths[right].max()
            widths[right] += apart
    return boxes, g.hull(boxes)[2] - widths


@dataclass
class Composer:
    brief: Brief
    canvas: Canvas
    copies: Mapping[int, Copy]
    logo_aspect: float | None

    def __post_init__(self) -> None:
        self._unit, self._size = unit(self.brief.size), self.brief.scale[:2]
        self._margin = np.ceil(np.minimum(0.065 * self._unit, 0.11 * self._size))
        self._room, self._panel = self._size - 2 * self._margin, None
        if self.canvas.panel is not None and not (self.brief.placed.any() or self.brief.links):
            self._panel = self.canvas.panel * self.brief.scale
            self._room = np.maximum(self._panel[2:] - 1.6 * self._margin, self._panel[2:] / 2)
            self._room = np.minimum(self._room, self._size - 2 * self._margin)
        self._gap = 0.035 * self._unit

    def _aim(self, text_area: float) -> float:
        """Type that would be lost in its panel is made larger."""
        return max(text_area, 0 if self._panel is None else _FILL * float(g.area(self._panel)))

    def _blocks(self, rough: Array, variant: Variant) -> list[list[int]]:
        """The texts, cut where the proposal leaves the widest gaps; then what stands alone."""
        brief, free = self.brief, ~self.brief.placed
        texts = np.flatnonzero(free & (brief.categories == spec.TEXT))
        gaps = (g.gaps(rough[texts[:-1]], rough[texts[1:]]) / self._unit + (0.1, 0)).max(1)
        linked = np.isin(texts, [end for link in brief.links for end in link[::2]])
        cuts = np.argsort(-gaps)[
            : 0 if variant.joined else min(1 + len(texts) // 6, (gaps > 0.1).sum())
        ]
        if not variant.joined:
            cuts = np.union1d(cuts, np.flatnonzero(linked[:-1] | linked[1:]))
        blocks = [part.tolist() for part in np.split(texts, np.sort(cuts) + 1) if len(part)]
        others = np.flatnonzero(free & np.isin(brief.categories, (spec.LOGO, spec.EMBELLISHMENT)))
        if blocks and len(others) and variant.joined and brief.categories[others[0]] == spec.LOGO:
            blocks[0], others = [others[0], *blocks[0]], others[1:]
        return blocks + [[index] for index in others]

    def _type_sizes(self, proposal: Proposal, scale: float) -> Array:
        """A headline and at most two smaller sizes, in the proposal's proportions and area."""
        brief, sizes = self.brief, np.zeros(len(self.brief))
        worded = np.array([i for i in self.copies if np.isnan(brief.boxes[i, 2])], int)
        if not len(worded):
            return sizes
        ems = np.array([1.1 * np.prod(self.copies[i].wraps[0][1:]) for i in worded])
        implied, levels = (
            np.sqrt(g.area(proposal.boxes[worded]) / ems),
            brief.ranks[worded].clip(0, 2),
        )
        means = [implied[levels == n].mean() if n in levels else np.nan for n in range(3)]
        second = np.clip(np.nan_to_num(means[1] / means[0], nan=0.45), 0.36, 0.52)
        third = second * np.clip(np.nan_to_num(means[2] / means[1], nan=1), 0.68, 0.8)
        ratios = np.array([1, second, third])[levels]
        fixed = np.array([i for i in self.copies if i not in worded], int)
        aim = self._aim(proposal.text_area)
        total = max(aim - g.area(brief.boxes[fixed]).sum(), aim / 4)
        for _ in range(2):
            first = min(
                scale * np.sqrt(total / (ems @ ratios**2)), 0.22 * self._unit / ratios.max()
            )
            least = max(legible(brief.size) * 1.15, 0.024 * self._unit) / first
            ratios = np.maximum(ratios, np.minimum(least, (1, 0.66, 0.58))[levels])
        given = np.array([brief.layout.elements[i].font_size for i in worded])
        sizes[worded] = np.where(given > 0, given, first * ratios)
        return sizes

    def _extent(self, index: int, rough: Array, size: float, width: float) -> tuple[float, ...]:
        """An element's width and height, and its number of lines."""
        if self.brief.sized[index]:
            return *self.brief.boxes[index, 2:], 1
        if size:
            wrap = self.copies[index].within(width / size)
            return wrap.width * size, wrap.height * size, len(wrap.lines)
        if self.brief.categories[index] == spec.LOGO and self.logo_aspect:
            side = np.clip(np.sqrt(g.area(rough)), 0.09 * self._unit, 0.125 * self._unit)
            return side * self.logo_aspect**0.5, side / self.logo_aspect**0.5, 1
        return *np.maximum(rough[2:], 0.012 * self._unit), 1

    def _stack(
        self, block: list[int], rough: Array, sizes: Array, widen: float, tries: int = 4
    ) -> Stack:
        """It may shrink `sizes`."""
        width = min(g.hull(rough[block])[2] * widen * 1.1, self._room[0])
        for index in (index for index in block if sizes[index]):
            shortest = self.copies[index].wraps[-1].width
            width = max(width, min(sizes[index] * shortest, self._room[0]))
            if sizes[index] * shortest > width:
                # Smaller texts follow, but only so far as to stay clearly smaller.
                shares, fitted = sizes[block] / sizes[index], width / shortest
                limits = fitted * np.where(
                    shares < 1, (1.25 * shares).clip(max=0.6).clip(shares), 1
                )
                sizes[block] = np.where(shares <= 1, sizes[block].clip(max=limits), sizes[block])
        extents = np.array([self._extent(i, rough[i], sizes[i], width * 1.001) for i in block])
        heights = np.where(sizes[block] > 0, sizes[block], extents[:, 1].clip(0, 0.08 * self._unit))
        boxes, slack = _stacked(extents[:, :2], sizes[block], heights, self._room[0])
        if (over := g.hull(boxes)[3] / self._room[1]) > 1.03 and extents[:, 2].max() > 1 and tries:
            # Sooner wider than smaller; and smaller type takes fewer lines.
            sizes[block] /= 1 if width < self._room[0] else np.sqrt(over)
            return self._stack(block, rough, sizes, 1.5 * widen, tries - 1)
        if (
            not self.brief.sized[block].any()
            and (over := (g.hull(boxes)[2:] / self._room).max()) > 1
        ):
            boxes, slack = boxes / over, slack / over
            sizes[block] /= over
        rounded = np.where(
            self.brief.sized[block, None], boxes[:, 2:], np.ceil(boxes[:, 2:] - 1e-6)
        )
        slack -= rounded[:, 0] - boxes[:, 2]
        boxes[:, 2:] = rounded
        # Lines of a word or two read badly, as do many lines of a headline.
        ems = extents[:, 0] / np.where(sizes[block] > 0, sizes[block], 1)
        wanted = np.where(self.brief.ranks[block] == 0, 5, 11)
        cost = 0.035 * (extents[:, 2] - 1).clip(0, 5) @ (0.15 + (1 - ems / wanted).clip(0))
        cost += 0.004 * (ems * (sizes[block] > 0) - 34).clip(0).sum()
        return Stack(boxes, slack - slack.min(), float(cost))

    def _stops(self, axis: int, extent: float, wanted: float, pull: float) -> tuple[Array, Array]:
        """Where a block may start along an axis, and for each alignment what that costs."""
        low, high = self._margin[axis], self._size[axis] - self._margin[axis] - extent
        rooms = self.canvas.rooms[axis] * self._size[axis]  # clear before the subject, and after it
        before, after = rooms[0] / 2 - extent / 2, (rooms[1] + self._size[axis] - extent) / 2
        stops = [
            low,
            (low + high) / 2,
            high,
            before,
            after,
            rooms[1] + low,
            wanted,
            *np.linspace(low, high, 9)[1:-1],
        ]
        costs = np.full((3, len(stops)), 0.06 if axis == 0 else 0.035)
        if axis == 0:
            costs[:, :6] = [
                [0, 0.07, 0.03, 0.03, 0.02, 0.015],
                [0.06, 0, 0.06, 0.015, 0.015, 0.06],
                [0.3, 0.3, 0.05, 0.3, 0.3, 0.3],
            ]
            costs[2, 6:] = 0.3
            if self._panel is not None and self._panel[2] == self._size[0]:
                costs[:, 2:] += 0.2
        else:
            costs[:, :5] = 0.015, 0.01, 0.02, 0, 0
            if self._panel is not None and self._panel[3] == self._size[1]:
                costs[:, 1] -= 0.05
        costs[:, 6] -= 0.06 * min(pull, 1)
        starts = np.rint(np.clip(stops, min(low, (low + high) / 2), max(high, (low + high) / 2)))
        return starts, costs + pull * np.abs(starts - wanted) / self._size[axis]

    def _place(self, block: list[int], stack: Stack, proposal: Proposal, draft: Draft) -> float:
        """Put a block in the draft, clear of what is there; gives the cost of its place."""
        brief, whole, rough = self.brief, g.hull(stack.boxes), proposal.boxes[block]
        wanted = g.centre(g.hull(rough)) - whole[2:] / 2
        (xs, across), (ys, down) = (
            self._stops(a, whole[2 + a], wanted[a], proposal.pull) for a in (0, 1)
        )
        if self._panel is not None and brief.categories[block[-1]] == spec.LOGO:
            inner = g.grown(self._panel, -self._margin[0])  # whose corners are the logo's
            xs = np.rint(xs.clip(inner[0], g.far(inner)[0] - whole[2]))
        costs = across[:, :, None] + down[:, None]
        if len(block) > 1:
            costs += (
                0.1
                * proposal.pull
                * (np.arange(3) != g.lines(rough)[..., 0].std(0).argmin())[:, None, None]
            )
        corners = np.stack(np.broadcast_arrays(xs[:, None], ys), -1)
        hulls = np.concatenate([corners, np.broadcast_to(whole[2:], corners.shape)], -1)
        boxes = np.tile(stack.boxes, (*costs.shape, 1, 1))
        boxes[..., :2] += corners[:, :, None]
        boxes[..., 0] += SIDES[:, None, None, None] * stack.slack
        halo = 0.5 * burden(self.canvas, g.grown(hulls[..., None, :], self._gap), brief)
        costs += halo
        if brief.categories[block[-1]] == spec.TEXT:
            costs += (
                0.04
                * (SIDES != 1)[:, None, None]
                * any(self.copies[i].rtl for i in block if i in self.copies)
            )
        elif brief.categories[block[0]] == spec.LOGO:  # a mark belongs in a corner
            costs[:, :, 1] += 0.1
            costs[:, :, 3:] += 0.08
            costs[:, 3:] += 0.08
        there = np.flatnonzero(~np.isnan(draft.boxes[:, 0]) & (brief.categories != spec.UNDERLAY))
        taken = np.vstack([draft.boxes[there], self.canvas.keep_out])
        near = g.shared(g.grown(hulls, self._gap)[..., None, :], taken).sum(-1)
        costs += (near > 0) * 0.4 + 2 * near / g.area(whole)
        for other in there[draft.aligns[there] >= 0][-1:]:
            costs += self._beside(block[-1], hulls, other, draft)
        for first, kind, second in brief.links:
            ends = [
                boxes[..., block.index(i), :] if i in block else draft.boxes[i]
                for i in (first, second)
            ]
            if (first in block or second in block) and not any(np.isnan(end).any() for end in ends):
                costs += 0.5 * ~g.holds(ends[0], ends[1], brief.size[1])[..., kind]
        best = np.unravel_index((costs + burden(self.canvas, boxes, brief)).argmin(), costs.shape)
        draft.boxes[block], draft.aligns[block] = boxes[best], best[0]
        return float(costs[best])

    def _beside(self, index: int, hulls: Array, other: int, draft: Draft) -> Array:
        """The cost of sharing no line with an earlier block, or of being read before it."""
        box, side = draft.boxes[other], draft.aligns[other]
        in_line = np.abs(g.lines(hulls)[..., side, 0] - g.lines(box)[side, 0]) < 1.5
        abreast = np.abs(g.centre(hulls)[..., 1] - self._size[1] / 2) < 1.5
        abreast &= self._size[0] > 2.5 * self._size[1]
        cost = 0.09 * ~((in_line & (np.arange(3) == side)[:, None, None]) | abreast)
        if self.brief.categories[index] != spec.TEXT:
            return np.asarray(cost / 3)
        follows = (hulls[..., 1] >= g.far(box)[1]) | ((hulls[..., 0] >= g.far(box)[0]) & abreast)
        return np.asarray(cost + 0.3 * ~follows)

    def _underlay(
        self, index: int, rough: Array, blocks: Sequence[list[int]], draft: Draft
    ) -> Array:
        """Around the block that the proposal had most of on it, and that has no underlay yet."""
        brief, solid = self.brief, self.brief.categories <= spec.LOGO
        groups = [b for b in blocks if solid[b].all()] + [
            [i] for i in np.flatnonzero(solid & brief.placed)
        ]
        if not groups:
            return np.asarray(rough[index])
        hulls = np.array([g.hull(draft.boxes[group]) for group in groups])
        held = g.contains(draft.boxes[brief.categories == spec.UNDERLAY, None], hulls).sum(0)
        best = np.argmax([g.iou(g.hull(rough[group]), rough[index]) for group in groups] - held)
        if brief.sized[index]:
            return np.append(
                g.centre(hulls[best]) - brief.boxes[index, 2:] / 2, brief.boxes[index, 2:]
            )
        return g.clipped(g.grown(hulls[best], self._gap * (0.7 + 0.3 * held[best])), brief.safe)

    def compose(self, proposal: Proposal, variant: Variant) -> Draft:
        brief, rough = self.brief, proposal.boxes
        given = np.where(brief.locked[:, None], brief.boxes, rough)
        boxes = np.where(brief.placed[:, None], given, np.nan)
        draft = Draft(boxes, self._type_sizes(proposal, variant.scale), np.full(len(brief), -1), 0)
        blocks, cost = self._blocks(rough, variant), 0.0
        for number, block in enumerate(blocks):
            stack = self._stack(block, rough, draft.sizes, variant.widen)
            placed = self._place(block, stack, proposal, draft)
            cost += stack.cost + (0.6 * placed + 0.01 if number else placed)
        for index in np.flatnonzero(~brief.placed & (brief.categories == spec.UNDERLAY)).tolist():
            boxes[index] = self._underlay(index, rough, blocks, draft)
        return draft._replace(cost=cost)

    def occlusion(self, boxes: Array, margin: float = 0) -> float:
        parts = g.grown(boxes, margin) / self.brief.scale
        return float(g.mass(self.canvas.subject, parts).sum() / g.area(parts).sum())

    def crowding(self, draft: Draft) -> float:
        """How much of the subject is under the marks, and under the card that the text may need."""
        solid, texts = (
            draft.boxes[self.brief.categories <= last] for last in (spec.LOGO, spec.TEXT)
        )
        if not len(solid):
            return 0
        card = g.hull(texts if len(texts) else solid)[None]
        shares = self.occlusion(solid) + self.occlusion(card, self._gap)
        # No shade or veil makes text stand out where a pale photo has something dark in it.
        parts = solid / self.brief.scale
        light, dark = g.mass(self.canvas.tones, parts).sum(0) / g.area(parts).sum()
        carded = light > 0.42 and dark > 1e-6
        return float(np.sqrt(self.canvas.distinct) * shares + _CARD * carded)

    def judge(self, draft: Draft, text_area: float) -> float:
        """A draft's whole cost."""
        brief, cost = self.brief, draft.cost
        if (texts := brief.categories == spec.TEXT).any():
            cost += 0.4 * abs(np.log(g.area(draft.boxes[texts]).sum() / self._aim(text_area)))
        if (solid := brief.categories <= spec.LOGO).any():
            cost += float(burden(self.canvas, draft.boxes[solid], brief))
            cost += _COVERING * self.crowding(draft)
        if self._panel is not None:
            cost += 0.4 * (not g.contains(self._panel, draft.boxes[texts]).all())
        if (chosen := draft.sizes > 0).any():
            sizes, ranks = draft.sizes[chosen], brief.ranks[chosen]
            cost += 0.5 * max(np.log(1.15 * legible(brief.size) / sizes.min()), 0)
            if ranks.min() < ranks.max():
                lead = sizes[ranks == ranks.min()].min() / sizes[ranks > ranks.min()].max()
                cost += 0.5 * max(np.log(1.6 / lead), 0)
        return cost
