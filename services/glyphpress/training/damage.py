"""Layouts with something wrong, and which attributes those are."""

import numpy as np

from glyphpress.fonts.outline import Array

_TRIES = 12
_WRONG = 0.03  # how far a generated attribute may be from its match


def damaged(
    rng: np.random.Generator, layouts: Array, counts: Array, least: float = 0.05, most: float = 0.2
) -> tuple[Array, Array]:
    """So many elements of each layout get one attribute changed, and stay on the canvas."""
    boxes, shape = layouts[..., 1:], (*layouts.shape[:2], _TRIES)
    steps = rng.uniform(least, most, shape) * rng.choice((-1, 1), shape)
    changes = np.eye(4)[rng.integers(4, size=shape)] * steps[..., None]
    tried = boxes[:, :, None] + changes
    fits = (
        (tried[..., :2] >= 0)
        & (tried[..., 2:] > 0.004)
        & (tried[..., :2] + tried[..., 2:] <= 1 + 1e-6)
    ).all(3)
    able = fits.any(2) & (layouts[..., 0] >= 0)
    chosen = able & ((rng.random(able.shape) + ~able).argsort(1).argsort(1) < counts[:, None])
    change = (
        np.take_along_axis(changes, fits.argmax(2)[..., None, None], 2)[:, :, 0] * chosen[..., None]
    )
    return np.concatenate([layouts[..., :1], boxes + change], 2).astype(layouts.dtype), change != 0


def unmatched(made: Array, similar: Array) -> Array:
    """Which attributes of a generated layout are far from those of its best real match.

    The real ones have the same categories, and elements are matched one to one within those.
    """
    from scipy.optimize import linear_sum_assignment

    count, best = int((made[:, 0] >= 0).sum()), np.ones((1, 4)) * np.inf
    for real in similar:
        gaps = np.abs(made[:count, None] - real[:count])
        pairs = linear_sum_assignment(gaps @ (1000, 1, 1, 1, 1))
        best = min(best, gaps[pairs][:, 1:], key=np.sum)
    return np.pad(best > _WRONG, ((0, len(made) - count), (0, 0)))
