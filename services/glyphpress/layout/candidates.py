"""The work on each side of RALF: what it is asked, and choosing among what it answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from glyphpress.errors import ExhaustedError, InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.fonts.scripts import is_square
from glyphpress.layout import framing, rules
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import ALIGNS, Brief, box_of, message, padded
from glyphpress.layout.composing import Composer, Draft, Proposal, Variant
from glyphpress.layout.materials import Kit
from glyphpress.layout.photo import Scene
from glyphpress.layout.snapping import aligned
from glyphpress.specs import layouts as spec
from glyphpress.v1.layout_service_pb2 import LayoutCandidate

SAMPLES = 8  # from the network, for each canvas
_VARIANTS = (
    (Variant(), Variant(3, joined=True)),
    (Variant(0.75), Variant(1, joined=True)),
    (Variant(1.35), Variant(1.3, 1.12, joined=True)),
    (Variant(1, 0.88), Variant(0.7, joined=True)),
)
_PULL, _BRAND_PULL = 0.05, 1.5
_FULLER = 1.2  # type is aimed larger than the network draws it, as fitting only ever shrinks it
_ALIKE = 0.5  # the overlap of two candidates' boxes above which they are not really different
_TEMPLATES = 6


class Framed(NamedTuple):
    cost: float
    canvas: framing.Canvas


class Sampled(NamedTuple):
    framed: Framed
    layouts: Array  # the network's
    examples: Sequence[Array]  # the nearest in a user's library


def _letters(text: str) -> int:
    """The designs were in Latin letters, of which an East Asian character is worth three."""
    return len(text) + 2 * sum(map(is_square, text))


def frames(scene: Scene, brief: Brief, count: int, roomier: bool = False) -> list[Framed]:
    """The canvases to try; `roomier` ones are for when the copy found no clear place on those."""
    if brief.layout.HasField("crop"):
        found = [(0.0, box_of(brief.layout.crop, "crop"))] * (not roomier)
    elif brief.placed.any():  # a box that is given was meant for the plain crop
        found = [(0.0, framing.on_subject(scene, brief.size))] * (not roomier)
    else:
        letters = sum(map(_letters, brief.texts)) or 50
        area = 0.064 * letters**0.22 + 0.008 * max(len(brief) - 4, 0)
        found = framing.choose(scene, brief.size, area, roomier)[:count]
    return [Framed(cost, framing.canvas(scene, frame, brief.size)) for cost, frame in found]


def request(brief: Brief, canvas: framing.Canvas, complete: bool, seed: int) -> dict[str, Array]:
    """RALF's inputs, but for the neighbours."""
    lengths = [_letters(text) or -1 for text in brief.texts]
    given = np.nan_to_num(brief.rows(brief.boxes).clip(0, (9, 1, 1, 1, 1)), nan=-1)
    slots = np.column_stack([given, brief.placed & ~brief.locked, lengths, brief.ranks])
    ordered, rng = order(brief), np.random.default_rng(seed)
    links = np.array(brief.links, np.int64).reshape(-1, 3)
    links[:, ::2] = np.argsort(ordered)[links[:, ::2]]
    return {
        "canvas": canvas.maps,
        "setting": np.array([np.log(brief.size[0] / brief.size[1]), complete], np.float32),
        "slots": padded(slots[ordered]).astype(np.float32),
        "relations": padded(links),
        "noise": rng.random((SAMPLES, spec.SLOTS, 5), np.float32),
    }


def order(brief: Brief) -> Array:
    """The network learned texts first and underlays later."""
    return np.argsort(brief.categories, kind="stable")


def unpacked(brief: Brief, rows: Array) -> tuple[Brief, Array]:
    """A sample's boxes in pixels and in the caller's order, with any elements that it adds."""
    rows = rows[rows[:, 0] >= 0].astype(float)
    added = rows[len(brief) :]
    if not (rows[:, 0] <= spec.LOGO).any():
        added = added[added[:, 0] != spec.UNDERLAY]
    rows = np.vstack([rows[np.argsort(order(brief))], added])
    return brief.with_added(added[:, 0].astype(int)), rows[:, 1:] * brief.scale


def _like(brief: Brief, example: Array, sample: Array) -> Array:
    """A sample with an example's boxes; texts share out the room of those that it has."""
    boxes = sample.copy()
    for category in np.unique(brief.categories):
        ours = np.flatnonzero((brief.categories == category) & np.isnan(brief.boxes[:, 2]))
        if len(theirs := example[example[:, 0] == category, 1:5]) and len(ours):
            theirs = theirs[np.argsort(theirs[:, 1], kind="stable")]
            boxes[ours] = theirs[np.arange(len(ours)).clip(max=len(theirs) - 1)] * brief.scale
    return boxes


def _text_area(rows: Array) -> Array:
    return np.asarray((g.area(rows[..., 1:5]) * (rows[..., 0] == spec.TEXT)).sum(-1))


def _proposals(
    brief: Brief, sampled: Sampled, usual: float
) -> Iterator[tuple[Brief, Proposal, float]]:
    """Each with the cost of adding too little, and of being unlike the user's own posters."""
    pixels, examples = brief.size[0] * brief.size[1], sampled.examples[:_TEMPLATES]
    most = max((rows[rows[:, 0] >= 0] for rows in sampled.layouts), key=len)
    for number, rows in enumerate(sampled.layouts):
        whole, boxes = unpacked(brief, rows)
        if whole.placed.all():  # where the samples agree, not one's own jitter
            boxes = np.median([unpacked(brief, one)[1][: len(brief)] for one in sampled.layouts], 0)
        if (whole.placed & ~whole.locked).any():
            near = np.abs(boxes - whole.boxes).max(1, keepdims=True) < 0.04 * max(whole.size)
            boxes = np.where(
                whole.placed[:, None], np.where(near, (boxes + whole.boxes) / 2, whole.boxes), boxes
            )
            boxes = aligned(boxes, whole.placed & ~whole.locked, whole.size)
        area = (
            usual
            if len(whole) == len(brief) and any(brief.texts)
            else max(float(_text_area(rows)), 1e-3)
        )
        if examples and number < SAMPLES // 2:
            boxes = _like(whole, examples[number % len(examples)], boxes)
        gaps = [
            np.abs(g.centre(_like(whole, e, boxes) - boxes) / whole.size).sum(1).mean()
            for e in examples
        ]
        pull = _BRAND_PULL if examples else _PULL
        # The fewer the elements, the less they cost, but the caller asked for more.
        sparse = 0.15 * max(min(len(most), len(brief) + 3) - len(whole), 0)
        sparse += 3 * (len(whole) == len(brief) < len(most))
        unlike = _BRAND_PULL * min(gaps, default=0)
        yield whole, Proposal(boxes, _FULLER * area * pixels, pull), sparse + unlike


def _alike(first: tuple[Composer, Draft], second: tuple[Composer, Draft]) -> bool:
    masks = [g.covered(draft.boxes / one.brief.scale, 48, 48) for one, draft in (first, second)]
    return bool((masks[0] & masks[1]).sum() >= _ALIKE * (masks[0] | masks[1]).sum())


def _candidate(composer: Composer, draft: Draft, cost: float) -> LayoutCandidate:
    brief, canvas = composer.brief, composer.canvas
    layout = brief.filled(draft.boxes)
    layout.crop.CopyFrom(layout.crop if layout.HasField("crop") else message(canvas.frame.round(2)))
    for index, copy in composer.copies.items():
        element = layout.elements[index]
        if draft.aligns[index] >= 0:
            element.align = element.align or ALIGNS[draft.aligns[index]]
        if draft.sizes[index] and not element.font_size:
            width, height = draft.boxes[index, 2:]
            element.font_size = round(copy.fitted(width, height, draft.sizes[index])[1], 1)
    occlusion = composer.occlusion(draft.boxes[brief.categories != spec.UNDERLAY])
    return LayoutCandidate(layout=layout, score=np.exp(-max(cost, 0)), occlusion=min(occlusion, 1))


def choose(
    brief: Brief, kit: Kit, samples: Sequence[Sampled], count: int
) -> tuple[list[LayoutCandidate], float]:
    """The best layouts that break no rule and differ; and the first's crowding."""
    copies, drafts = kit.copies(brief), []
    usual = max(float(np.mean([_text_area(s.layouts) for s in samples])), 1e-3)
    for sampled in samples:
        canvas = sampled.framed.canvas
        for number, (whole, proposal, unlike) in enumerate(_proposals(brief, sampled, usual)):
            composer = Composer(whole, canvas, copies, kit.logo_aspect)
            for variant in (
                (Variant(), _VARIANTS[number % 4][1]) if sampled.examples else _VARIANTS[number % 4]
            ):
                draft = composer.compose(proposal, variant)
                draft = draft._replace(cost=draft.cost + unlike + 0.8 * sampled.framed.cost)
                faults = sum(1 for _ in rules.broken(whole, draft.boxes, canvas.keep_out))
                cost = composer.judge(draft, proposal.text_area) + faults
                drafts.append((cost, composer, draft, proposal.text_area))
    kept, refusals = list[tuple[float, Composer, Draft]](), list[Exception]()
    for _, composer, draft, area in sorted(drafts, key=lambda entry: entry[0]):
        if len(kept) == count or len(refusals) == 3:
            break
        if any(_alike((composer, draft), other[1:]) for other in kept):
            continue
        try:
            boxes = rules.settle(composer.brief, draft.boxes, composer.canvas.keep_out)
        except (InvalidInputError, ExhaustedError) as refusal:  # another crop or shape may yet do
            refusals.append(refusal)
            continue
        draft = draft._replace(boxes=boxes)
        if not any(_alike((composer, draft), other[1:]) for other in kept):
            kept.append((composer.judge(draft, area), composer, draft))
    if not kept:
        raise refusals[0]
    kept.sort(key=lambda entry: entry[0])
    return [_candidate(c, draft, cost) for cost, c, draft in kept], kept[0][1].crowding(kept[0][2])
