"""Mending flagged elements, one attribute each, and touching nothing else."""

from collections.abc import Sequence

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import Brief
from glyphpress.layout.inspection import ATTRIBUTES, clashes, shown
from glyphpress.layout.iteration import Networks, bins_of, values_of
from glyphpress.specs import layouts as spec
from glyphpress.v1.layout_service_pb2 import Finding

_TRIED = 5  # boxes that the locator judges for each element
_GAP_VOTES = 3  # that a usual gap has against shared edges
_SNAP = 0.006  # of the canvas
_CLASH, _COVER = 12, 60  # in log odds: of a whole clash, and of any overlap as large as the canvas


def _usual_gaps(boxes: Array, axis: int) -> Array:
    """The commonest one or two distances along an axis from a box to the next."""
    gaps = boxes[:, axis] - g.far(boxes)[:, None, axis]
    facing = (g.gaps(boxes[:, None], boxes)[..., 1 - axis] < 0) & (gaps > -0.5)
    nearest = np.where(facing, gaps, np.inf).min(1, initial=np.inf)
    values, counts = np.unique(nearest[np.isfinite(nearest)].clip(0).round(), return_counts=True)
    return np.asarray(values[np.argsort(-counts, kind="stable")[:2]])


def _lined_up(brief: Brief, boxes: Array, index: int, attribute: int) -> Array:
    """The values at which a box shares an edge, a middle, a size or a gap with others."""
    axis, own, others = attribute % 2, boxes[index], np.delete(boxes, index, 0)
    facing, gaps = others[g.gaps(own, others)[:, 1 - axis] < 0], _usual_gaps(others, axis)[:, None]
    after, before = (g.far(facing)[:, axis] + gaps).ravel(), (facing[:, axis] - gaps).ravel()
    after, before = np.repeat(after, _GAP_VOTES), np.repeat(before, _GAP_VOTES)
    others = np.vstack([others, [0, 0, *brief.size]])
    starts, middles, ends = g.lines(others)[..., axis].T
    if attribute < 2:
        size = own[2 + axis]
        return np.concatenate([starts, ends - size, middles - size / 2, after, before - size])
    return np.concatenate([ends - own[axis], others[:, attribute], before - own[axis]])


def _options(
    brief: Brief, boxes: Array, index: int, attribute: int, odds: Array
) -> tuple[Array, Array]:
    """Boxes that differ in one attribute, and the log odds of each."""
    extent, lined = brief.scale[attribute], _lined_up(brief, boxes, index, attribute)
    values = np.rint(values_of(np.arange(spec.FINE_BINS)[:, None])[:, attribute] * extent)
    # Of the lines within reach, the one that the most boxes share.
    apart = np.abs(lined[:, None] - lined)
    alike = apart < 0.0008 * extent
    shared, lined = alike.sum(1), lined[(alike * (apart < 1e-6).sum(1)).argmax(1)]
    gaps = np.abs(values[:, None] - lined) / (_SNAP * extent)
    pulls = np.where(gaps <= 1, shared - gaps / 2, 0)
    snapped = np.log1p(pulls.max(1))
    values = np.where(snapped > 0, lined[pulls.argmax(1)], values)
    options = np.tile(boxes[index], (len(values), 1))
    options[:, attribute] = values
    moved = np.abs(values - boxes[index, attribute]) / extent
    fits = (
        g.contains(np.array([0, 0, *brief.size]), options, 0.5)
        & (values >= attribute // 2)
        & (moved > 0)
    )
    options, moved, snapped = options[fits], moved[fits], snapped[fits]
    scores = np.log(odds[bins_of(options / brief.scale)[:, attribute]] + 1e-5) + 0.5 * snapped
    # A slight change would not have been flagged, and the least that serves is the best.
    scores -= 60 * (0.045 - moved).clip(0) + 25 * (moved - 0.2).clip(0) + 2 * moved
    others = np.delete(boxes, index, 0)
    scores -= _COVER * g.shared(options[:, None], others).sum(1) / np.prod(brief.size)
    return options, scores - _CLASH * np.sqrt(clashes(brief, boxes, index, options)).sum(1)


def _best_few(options: Array, scores: Array, scale: Array) -> list[int]:
    chosen, left = list[int](), scores.copy()
    while len(chosen) < _TRIED and np.isfinite(left).any():
        chosen.append(best := int(left.argmax()))
        left[(np.abs(options - options[best]) / scale).max(1) < _SNAP] = -np.inf
    return chosen


def _on_canvas(box: Array, size: Array) -> Array:
    extent = np.minimum(box[2:], size)
    off = (box[:2] < -0.5) | (g.far(box) > size + 0.5)
    return np.where(np.tile(off, 2), np.append(box[:2].clip(0, size - extent), extent), box)


async def repaired(brief: Brief, found: Sequence[Finding], wrong: Array, nets: Networks) -> Array:
    """The boxes, in pixels. A suspect stays as it is unless some other box is better."""
    boxes, flagged = brief.boxes.copy(), dict[int, list[int]]()
    for finding in (finding for finding in found if not brief.locked[finding.element]):
        boxes[finding.element] = _on_canvas(boxes[finding.element], brief.scale[:2])
        flagged.setdefault(finding.element, []).extend(map(ATTRIBUTES.index, finding.attributes))
    for index in list(flagged):
        attributes, order = sorted(set(flagged.pop(index))), np.lexsort(boxes[:, :2].T)
        asked = np.tile(shown(brief, boxes), (len(attributes), 1, 1))
        for other, theirs in flagged.items():
            asked[:, other, 1 + theirs[0]] = -1
        asked[range(len(attributes)), index, 1 + np.array(attributes)] = -1
        odds = (await nets.decode(asked[:, order]))[:, np.argsort(order)[index]]
        each = [_options(brief, boxes, index, a, odds[row, a]) for row, a in enumerate(attributes)]
        options = np.concatenate([options for options, _ in each])
        priors = np.log(wrong[index, spec.ATTRIBUTES] + 1e-3)
        scores = np.concatenate(
            [scores + priors[a] for a, (_, scores) in zip(attributes, each, strict=True)]
        )
        if not (few := _best_few(options, scores, brief.scale)):
            continue
        tried = np.tile(boxes, (len(few) + 1, 1, 1))
        tried[1:, index] = options[few]
        doubts = (await nets.locate(shown(brief, tried)))[..., spec.SUSPECT]
        total = np.log(1.001 - doubts).sum(1) - 0.5 * np.log(doubts[:, index] + 0.01)
        best = 1 + (scores[few] + total[1:]).argmax()
        before, after = clashes(brief, boxes, index, tried[[0, best], index]).sum(1)
        # It may have looked wrong only beside one that is now mended.
        still = doubts[0, index] > wrong[index, spec.SUSPECT] / 2
        if after < before - 0.05 or (still and total[best] > total[0] and after < before + 0.1):
            boxes = tried[best]
    return boxes
