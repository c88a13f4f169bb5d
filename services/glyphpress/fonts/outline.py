"""Glyph outlines as flat arrays, in font units: 1000 to the em, y up, the baseline at 0."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float]

UNITS_PER_EM = 1000
MOVE, ON, OFF = 0, 1, 2

_T = np.linspace(0, 1, 11, dtype=np.float32)[:, None]
_QUADRATIC = np.hstack([(1 - _T) ** 2, _T * (1 - _T), _T * (1 - _T), _T**2])
_CUBIC = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @staticmethod
    def around(boxes: Iterable[Box]) -> Box:
        left, bottom, right, top = zip(*boxes, strict=True)
        return Box(min(left), min(bottom), max(right), max(top))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2


@dataclass(frozen=True, eq=False)
class Outline:
    """Closed contours, filled by the non-zero rule.

    A contour opens with a MOVE point and ends with an ON point in the same place. Between two
    points on the curve, no OFF point makes a line, one a quadratic curve and two a cubic one.
    """

    points: Array  # [N, 2] float32
    tags: Array  # [N] uint8

    def __len__(self) -> int:
        return len(self.tags)

    @staticmethod
    def join(parts: Iterable[Outline]) -> Outline:
        parts = [EMPTY, *parts]
        return Outline(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.tags for part in parts]),
        )

    def _segments(self) -> tuple[Array, Array]:
        """Each segment's four control points (some repeated), and its degree."""
        on = np.flatnonzero(self.tags != OFF)
        drawn = self.tags[on[1:]] != MOVE
        start, end = on[:-1][drawn], on[1:][drawn]
        return self.points[np.stack([start, start + 1, end - 1, end], 1)], end - start

    def edges(self) -> Array:
        """The outline as straight pieces in no order, [E, 2 ends, xy]."""
        control, degree = self._segments()
        curves = np.concatenate([_QUADRATIC @ control[degree == 2], _CUBIC @ control[degree == 3]])
        pieces = np.stack([curves[:, :-1], curves[:, 1:]], 2).reshape(-1, 2, 2)
        return np.concatenate([control[degree == 1][:, ::3], pieces])

    def samples(self, step: float) -> Array:
        """Evenly spaced points along one contour, as complex numbers."""
        control, degree = self._segments()
        x, y = (
            np.where(degree[:, None, None] == 3, _CUBIC @ control, _QUADRATIC @ control)
            .reshape(-1, 2)
            .T
        )
        along = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
        return np.asarray(np.interp(np.arange(0, along[-1], step), along, x + 1j * y))

    def perimeter(self) -> float:
        return float(np.linalg.norm(np.diff(self.edges(), axis=1), axis=2).sum())

    @cached_property
    def box(self) -> Box:
        """The bounds of the ink."""
        x, y = self.edges().reshape(-1, 2).T
        if not len(x):
            return Box(0, 0, 0, 0)
        return Box(float(x.min()), float(y.min()), float(x.max()), float(y.max()))

    @property
    def has_ink(self) -> bool:
        return self.box.width > 0 and self.box.height > 0

    @property
    def point_count(self) -> int:
        """Points as a font stores them: TrueType leaves out one midway between two controls."""
        p, off = self.points, self.tags == OFF
        between = off[1:-3] & off[3:-1] & ~(off[:-4] | off[2:-2] | off[4:])
        midway = np.abs(p[1:-3] + p[3:-1] - 2 * p[2:-2]).max(1, initial=0) < 0.01
        return int(np.count_nonzero(self.tags != MOVE) - np.count_nonzero(between & midway))

    def area(self) -> float:
        """The enclosed area: positive where outer contours run anticlockwise."""
        (x0, x1), (y0, y1) = self.edges().T
        return float((x0 * y1 - x1 * y0).sum() / 2)

    def transformed(
        self, scale: Point = (1, 1), shift: Point = (0, 0), shear: float = 0
    ) -> Outline:
        """Scaled about the origin, leant to the right by `shear`, then shifted."""
        matrix = np.array([[scale[0], 0], [shear * scale[1], scale[1]]], np.float32)
        moved = Outline(self.points @ matrix + np.array(shift, np.float32), self.tags)
        if "box" in vars(self) and not shear and min(scale) > 0 and len(self):  # spare the work
            corners = np.reshape(self.box, (2, 2)) * scale + shift
            vars(moved)["box"] = Box(*corners.ravel().tolist())
        return moved

    def rounded(self) -> Outline:
        return Outline(np.rint(self.points), self.tags)

    def reversed(self) -> Outline:
        """Each contour the other way round, from the same first point."""
        return Outline.join(
            Outline(contour.points[::-1], np.array([MOVE, *contour.tags[-2:0:-1], ON], np.uint8))
            for contour in self.contours()
        )

    def body(self) -> Outline:
        """The tallest contour: a letter without its dots and accents."""
        return max(self.contours(), key=lambda contour: contour.box.height)

    def contours(self) -> Iterator[Outline]:
        for start, end in pairwise([*np.flatnonzero(self.tags == MOVE), len(self)]):
            yield Outline(self.points[start:end], self.tags[start:end])

    def draw(self, pen: Any) -> None:
        """Replay into a fontTools segment pen."""
        pending: list[Point] = []
        ends = [*(self.tags[1:] == MOVE).tolist(), True]
        for (x, y), tag, last in zip(self.points.tolist(), self.tags.tolist(), ends, strict=False):
            if tag == MOVE:
                pen.moveTo((x, y))
            elif tag == OFF:
                pending.append((x, y))
            elif pending:
                (pen.qCurveTo if len(pending) == 1 else pen.curveTo)(*pending, (x, y))
                pending = []
            elif not last:
                pen.lineTo((x, y))
            if last:
                pen.closePath()


EMPTY = Outline(np.zeros((0, 2), np.float32), np.zeros(0, np.uint8))


@dataclass(frozen=True)
class Glyph:
    """An outline and how far the pen moves after it. Glyphs cut from pictures have no advance."""

    outline: Outline
    advance: float | None

    @property
    def box(self) -> Box:
        return self.outline.box

    def leant(self, shear: float) -> Glyph:
        """Leant to the right about the middle of a letter, so that it stays in its advance."""
        return Glyph(self.outline.transformed(shift=(-300 * shear, 0), shear=shear), self.advance)


class OutlinePen:
    """A segment pen that collects an `Outline`."""

    def __init__(self) -> None:
        self._points: list[Point] = []
        self._tags: list[int] = []
        self._start = 0

    def moveTo(self, point: Point) -> None:  # noqa: N802
        self._start = len(self._points)
        self._points.append(point)
        self._tags.append(MOVE)

    def lineTo(self, point: Point) -> None:  # noqa: N802
        self._points.append(point)
        self._tags.append(ON)

    def qCurveTo(self, control: Point, point: Point) -> None:  # noqa: N802
        self._points += (control, point)
        self._tags += (OFF, ON)

    def curveTo(self, first: Point, second: Point, point: Point) -> None:  # noqa: N802
        self._points += (first, second, point)
        self._tags += (OFF, OFF, ON)

    def closePath(self) -> None:  # noqa: N802
        if len(self._points) - self._start < 3:
            del self._points[self._start :], self._tags[self._start :]
        elif self._points[-1] != self._points[self._start]:
            self.lineTo(self._points[self._start])

    endPath = closePath

    def outline(self) -> Outline:
        return Outline(
            np.array(self._points, np.float32).reshape(-1, 2), np.array(self._tags, np.uint8)
        )
