"""Breaking copy into lines, and fitting it to a box."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from glyphpress.fonts import shaping
from glyphpress.fonts.outline import Array
from glyphpress.fonts.scripts import is_square
from glyphpress.layout.breaking import breaks

_BODY = 0.8, 0.27  # ems above and below, whatever the letters, so that a list is evenly spaced


class Wrap(NamedTuple):
    """One way to break a text; its size is in ems."""

    lines: tuple[tuple[int, int], ...]  # where each starts and ends
    width: float
    height: float


class Copy:
    """One text in its fonts, with its evenest breaks for each number of lines."""

    def __init__(self, text: str, faces: Sequence[shaping.Face], headline: bool) -> None:
        self.text, self.faces, self.rtl = text, faces, shaping.is_rtl(text)
        runs = shaping.shape(text.replace("\n", " "), faces, self.rtl)
        least = (0.5, 0) if headline else _BODY
        self.above, self.below = map(max, shaping.reach(runs), least)
        airy = 0.12 * any(map(is_square, text))
        self.leading = max((1.1 if headline else 1.28) + airy, self.above + self.below + 0.06)
        self.borrowed = "".join(run.text for run in runs if run.face is not faces[0]).strip()
        self.missing = "".join(c for c in text if c != "\n" and not any(f.has(c) for f in faces))
        clusters, advances = (
            np.concatenate(parts) for parts in zip(*(r[4:] for r in runs), strict=True)
        )
        self.wraps = self._wraps(np.append(0, np.bincount(clusters, advances, len(text)).cumsum()))

    def _wraps(self, along: Array) -> list[Wrap]:
        text, factors = self.text, breaks(self.text)
        cuts = np.array([0, *factors, len(text)])
        ends = np.array([len(text[:cut].rstrip(" \n")) for cut in cuts])
        widths = along[ends] - along[cuts][:, None]  # from one cut to another
        paragraphs = np.array([text.count("\n", 0, cut) for cut in cuts])
        whole = paragraphs[:, None] == np.append(-1, paragraphs[:-1])
        costs = np.where(np.triu(whole, 1), widths**2 * (1, *factors.values(), 1), np.inf)
        best, steps, wraps = costs[0], [np.zeros(len(cuts), int)], list[Wrap]()
        for count in range(1, min(len(cuts), paragraphs[-1] + 42)):
            if np.isfinite(best[-1]):
                path = list(accumulate(steps[::-1], lambda at, step: step[at], initial=-1))[::-1]
                width = max(1.01 * widths[path[:-1], path[1:]].max(), 0.1)
                if not wraps or width < 0.97 * wraps[-1].width:
                    lines = tuple(
                        zip(cuts[path[:-1]].tolist(), ends[path[1:]].tolist(), strict=True)
                    )
                    wraps.append(Wrap(lines, width, self.height(count)))
            totals = best[:, None] + costs
            best, steps = totals.min(0), [*steps, totals.argmin(0)]
        return wraps

    def height(self, lines: int) -> float:
        return self.above + self.below + (lines - 1) * self.leading

    def within(self, ems: float) -> Wrap:
        """The fewest lines that are no wider, or else the narrowest."""
        return next((wrap for wrap in self.wraps if wrap.width <= ems), self.wraps[-1])

    def fitted(self, width: float, height: float, size: float = 0) -> tuple[Wrap, float]:
        """The breaks and size that fill a box, up to `size` if that is given."""
        sizes = [min(width / w.width, height / w.height, size or np.inf) for w in self.wraps]
        best = int(np.argmax(np.array(sizes) >= 0.99 * max(sizes)))
        return self.wraps[best], sizes[best]


class Line(NamedTuple):
    text: str
    runs: list[shaping.Run]
    origin: Array  # of its baseline, in pixels
    size: float
    edges: Array  # in pixels
    rtl: bool

    @property
    def box(self) -> Array:
        points = self.edges.reshape(-1, 2) if len(self.edges) else self.origin[None]
        return np.append(points.min(0), np.ptp(points, axis=0))


def set_lines(copy: Copy, box: Array, size: float, side: float) -> list[Line]:
    """The text's ink inside a box. `side` is 0 for flush left, 0.5 for centred and 1 for right."""
    wrap, size = copy.fitted(box[2], box[3], size)
    texts = [copy.text[start:end] for start, end in wrap.lines]
    shaped = [shaping.shape(text, copy.faces, copy.rtl) for text in texts]
    inks = list(map(shaping.edges, shaped))
    spans = np.array(
        [(ink[..., 0].min(), ink[..., 0].max()) if len(ink) else (0, 0) for ink in inks]
    )
    # Shaped alone, a line can be a little larger than it was within the text.
    drops = copy.leading * np.arange(len(inks))
    top = min(
        -copy.above, *(ink[..., 1].min(initial=0) + y for ink, y in zip(inks, drops, strict=True))
    )
    bottom = max(ink[..., 1].max(initial=0) + y for ink, y in zip(inks, drops, strict=True))
    bottom = max(bottom, drops[-1] + copy.below)
    size = min(size, box[2] / max(np.ptp(spans, axis=1).max(), 1e-6), box[3] / (bottom - top))
    xs = box[0] + side * (box[2] - size * np.ptp(spans, axis=1)) - size * spans[:, 0]
    ys = box[1] + (box[3] - size * (bottom - top)) / 2 + size * (drops - top)
    return [
        Line(text, runs, origin, size, ink * size + origin, copy.rtl)
        for text, runs, ink, origin in zip(
            texts, shaped, inks, np.column_stack([xs, ys]), strict=True
        )
    ]
