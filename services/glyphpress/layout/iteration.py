"""Generating with no photo: fill every masked attribute, mask the worst again, and repeat."""

from collections.abc import Callable, Coroutine
from typing import NamedTuple

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.specs import layouts as spec

ROUNDS = 10
_SHARPEN = 1.5  # the power that odds are raised to
_BLAMELESS = 0.3  # the weight of an attribute whose element is not suspected at all


class Networks(NamedTuple):
    """Both take layouts of one setting, [layouts, elements, category and box]."""

    decode: Callable[[Array], Coroutine[None, None, Array]]
    locate: Callable[[Array], Coroutine[None, None, Array]]


def setting(domain: str, size: tuple[int, int]) -> Array:
    shape = np.log(size[0] / size[1]).clip(-1.5, 2.2) * (domain == "poster")
    return np.array([list(spec.CATEGORIES).index(domain), shape], np.float32)


def bins_of(boxes: Array) -> Array:
    scaled = np.abs(boxes) ** (1, 1, 0.5, 0.5)
    return np.asarray((scaled * spec.FINE_BINS).astype(int).clip(0, spec.FINE_BINS - 1))


def values_of(bins: Array) -> Array:
    return np.asarray(((bins + 0.5) / spec.FINE_BINS) ** (1, 1, 2, 2))


def filled(rng: np.random.Generator, layouts: Array, odds: Array) -> tuple[Array, Array]:
    """The layouts with their masked attributes drawn, on the canvas; and the odds of those."""
    total = (odds**_SHARPEN).cumsum(-1)
    bins = (total < rng.random((*odds.shape[:-1], 1)) * total[..., -1:]).sum(-1)
    masked = (layouts[..., 1:] < 0) & (layouts[..., :1] >= 0)
    boxes = np.where(masked, values_of(bins), layouts[..., 1:])
    corner, size = boxes[..., :2], boxes[..., 2:]
    np.copyto(corner, np.minimum(corner, 1 - size), where=masked[..., :2])
    np.copyto(size, np.minimum(size, 1 - corner).clip(1e-3), where=masked[..., 2:])
    made = np.concatenate([layouts[..., :1], boxes], -1).astype(np.float32)
    return made, np.take_along_axis(odds, bins[..., None], -1)[..., 0]


async def generate(
    rng: np.random.Generator, asked: Array, nets: Networks, by_confidence: bool = False
) -> Array:
    """What is given is never masked. `by_confidence` is the baseline that has no locator."""
    layouts = asked.copy()
    free = (asked[..., 1:] < 0) & (asked[..., :1] >= 0)
    for number in range(1, ROUNDS + 1):
        made, confidence = filled(rng, layouts, await nets.decode(layouts))
        if number == ROUNDS:
            break
        if by_confidence:
            doubt = np.where(layouts[..., 1:] < 0, 1 - confidence, -1)
        else:
            wrong = await nets.locate(made)
            doubt = wrong[..., spec.AGAIN] * (_BLAMELESS + wrong[..., spec.SUSPECT, None])
        order = np.argsort(-np.where(free, doubt, -2).reshape(len(made), -1), 1).argsort(1)
        count = np.ceil(free.sum((1, 2)) * (1 - number / ROUNDS))
        layouts = made.copy()
        layouts[..., 1:][(order < count[:, None]).reshape(free.shape) & free] = -1
    return made
