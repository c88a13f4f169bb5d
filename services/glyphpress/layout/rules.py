"""What every generated layout must meet, and the least change that meets it."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from glyphpress.errors import ExhaustedError, InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import Brief
from glyphpress.specs import layouts as spec

Edge = tuple[int, int]  # a box, and its left, top, right or bottom
Bound = tuple[dict[Edge, float], float]  # a weighted sum of edges, and the most that it may be

_SECONDS = 3.0  # for one search
_LEAST = 3  # pixels that a box may shrink to


class Rule(NamedTuple):
    words: str
    ways: list[list[Bound]]  # it holds if all the bounds of any one way do


def _before(first: Edge, second: Edge) -> Bound:
    return {first: 1, second: -1}, 0


def _apart(first: int, second: int) -> list[list[Bound]]:
    """In the order of the relations: above, below, left of and right of."""
    pairs = (first, second), (second, first)
    return [[_before((a, axis + 2), (b, axis))] for axis in (1, 0) for a, b in pairs]


def _holding(outer: int, inner: int) -> list[Bound]:
    starts = [_before((outer, edge), (inner, edge)) for edge in (0, 1)]
    return [*starts, *(_before((inner, edge), (outer, edge)) for edge in (2, 3))]


def _related(first: int, kind: str, second: int, boxes: Array, height: int) -> list[Bound]:
    """Sizes are compared by the root of the area, which is linear while a box keeps its shape."""

    def at_most(a: int, b: int, ratio: float) -> Bound:
        own, other = (boxes[[a, b], 3] / boxes[[a, b], 2]) ** 0.5 * (1, ratio**0.5)
        return {(a, 2): own, (a, 0): -own, (b, 2): -other, (b, 0): other}, 0

    if kind == "equal":
        return [at_most(first, second, 1.04), at_most(second, first, 1.04)]
    if kind in ("smaller", "larger"):
        return [at_most(first, second, 0.8) if kind == "smaller" else at_most(second, first, 0.8)]
    if (third := spec.RELATIONS.index(kind) - spec.TO_CANVAS) < 0:
        return _apart(first, second)[spec.RELATIONS.index(kind)]
    low, high = height * third / 3 + 1, height * (third + 1) / 3 - 1
    return [
        ({(first, 1): sign, (first, 3): sign}, 2 * sign * y) for sign, y in ((-1, low), (1, high))
    ]


def broken(brief: Brief, boxes: Array, keep_out: Array) -> Iterator[Rule]:
    """The rules between boxes that these break. Keep-out boxes are numbered after the elements."""
    for number, (first, kind, second) in enumerate(brief.links):
        if not g.holds(boxes[first], boxes[second], brief.size[1])[kind]:
            name, other = spec.RELATIONS[kind], f" {brief.name(second)}" * (first != second)
            words = f"relations[{number}]: {brief.name(first)} {name}{other}"
            yield Rule(words, [_related(first, name, second, boxes, brief.size[1])])
    for index, zone in np.argwhere((g.gaps(boxes[:, None], keep_out) < -1e-6).all(2)):
        words = f"{brief.name(index)} stays off keep_out[{zone}]"
        yield Rule(words, _apart(index, len(boxes) + zone))
    if brief.domain != "poster":
        return
    solid = np.flatnonzero(brief.categories <= spec.LOGO).tolist()
    overlapping = g.gaps(boxes[:, None], boxes).max(2) < -1e-6
    for first, second in combinations(solid, 2):
        if overlapping[first, second]:
            words = f"{brief.name(first)} does not overlap {brief.name(second)}"
            yield Rule(words, _apart(first, second))
    for index in np.flatnonzero(brief.categories == spec.UNDERLAY).tolist():
        if not g.contains(boxes[index], boxes[solid]).any():
            words = f"{brief.name(index)} holds a text or logo"
            yield Rule(words, [_holding(index, inner) for inner in solid])


def inside(brief: Brief, boxes: Array) -> bool:
    return bool((g.contains(brief.safe, boxes) | brief.locked).all())


def check_alone(brief: Brief) -> None:
    """Refuse a box that cannot be on the canvas, whatever the others do."""
    for index in np.flatnonzero(
        brief.locked & ~g.contains(np.array([0, 0, *brief.size]), brief.boxes)
    ).tolist():
        cause = "it is fixed, but not within the {} x {} canvas".format(*brief.size)
        raise InvalidInputError(f"elements[{index}].box", cause)
    for index in np.flatnonzero(
        brief.sized & (brief.boxes[:, 2:] > brief.safe[2:]).any(1)
    ).tolist():
        cause = "it is larger than the {:g} x {:g} inside the safe margin".format(*brief.safe[2:])
        raise InvalidInputError(f"elements[{index}].box", cause)


class _Search:
    """Edges near the wanted ones, as a mixed-integer program with a switch for each way."""

    def __init__(self, brief: Brief, boxes: Array, keep_out: Array) -> None:
        every = np.vstack([boxes, keep_out])
        self._wanted = np.hstack([every[:, :2], g.far(every)])
        fixed = np.append(brief.locked, np.ones(len(keep_out), bool))[:, None]
        self._low = np.where(fixed, self._wanted, np.tile(brief.safe[:2], 2)).ravel()
        self._high = np.where(fixed, self._wanted, np.tile(g.far(brief.safe), 2)).ravel()
        self._always = list[Bound]()
        compared = {i for a, kind, b in brief.links if 4 <= kind < spec.TO_CANVAS for i in (a, b)}
        for index in np.flatnonzero(~brief.locked).tolist():
            width, height = boxes[index, 2:]
            spans = [{(index, axis + 2): 1.0, (index, axis): -1.0} for axis in (0, 1)]
            if brief.sized[index]:
                self._equal(spans[0], width)
                self._equal(spans[1], height)
                continue
            self._always += [(self._times(span, -1), -_LEAST) for span in spans]
            if brief.categories[index] != spec.UNDERLAY or index in compared:
                self._equal(spans[0] | self._times(spans[1], -width / height), 0)

    @staticmethod
    def _times(terms: dict[Edge, float], factor: float) -> dict[Edge, float]:
        return {edge: factor * weight for edge, weight in terms.items()}

    def _equal(self, terms: dict[Edge, float], value: float) -> None:
        self._always += [(terms, value), (self._times(terms, -1), -value)]

    def run(self, rules: Sequence[Rule], best: bool = True) -> Array | None:
        """The edges, or None if there are none. The columns: edges, changes, then switches."""
        from scipy.optimize import Bounds, LinearConstraint, milp  # slow to load, and seldom needed

        count, switches = self._wanted.size, sum(len(rule.ways) for rule in rules)
        rows, limits, switch = list[Array](), list[float](), 2 * count

        def add(bound: Bound, switch: int | None = None) -> None:
            rows.append(row := np.zeros(2 * count + switches))
            row[[4 * box + edge for box, edge in bound[0]]] = list(bound[0].values())
            slack = 0.0
            if switch is not None:
                most = np.maximum(row[:count] * self._low, row[:count] * self._high).sum()
                row[switch] = slack = max(most - bound[1], 0)
            limits.append(bound[1] + slack)

        for bound in self._always:
            add(bound)
        for rule in rules:
            add(({}, -1))
            rows[-1][switch : switch + len(rule.ways)] = -1
            for way in rule.ways:
                for bound in way:
                    add(bound, switch)
                switch += 1
        # The changes are of each box's centre and, at a higher price, of its size.
        parts = np.array([[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [-3, 0, 3, 0], [0, -3, 0, 3]])
        moves = np.kron(np.eye(len(self._wanted)), parts)
        for sign in (1, -1):
            rows += list(np.hstack([sign * moves, -np.eye(count), np.zeros((count, switches))]))
            limits += list(sign * moves @ self._wanted.ravel())
        kinds = np.repeat([0, 1, 2], [count, count, switches])
        low, high = np.zeros(len(kinds)), np.where(kinds == 2, 1, np.inf)
        low[:count], high[:count] = self._low, self._high
        found = milp(
            (kinds == 1) * float(best),
            integrality=kinds == 2,
            bounds=Bounds(low, high),
            constraints=LinearConstraint(np.array(rows), ub=limits),
            options={"time_limit": _SECONDS, "mip_rel_gap": 0.5},
        )
        if found.x is None and found.status == 1:
            raise ExhaustedError(
                "no way to meet the locked boxes, sizes and relations was found in time"
            )
        return None if found.x is None else found.x[:count].reshape(-1, 4)


def _conflict(brief: Brief, search: _Search, rules: list[Rule]) -> InvalidInputError:
    for rule in list(rules):
        if search.run(rest := [other for other in rules if other is not rule], best=False) is None:
            rules = rest
    words = "; ".join(rule.words for rule in rules) or "every box is inside the safe margin"
    given = [
        f"elements[{index}] {'is locked' if brief.locked[index] else 'has a given size'}"
        for index in np.flatnonzero(brief.locked | brief.sized)
        if f"elements[{index}]" in words
    ]
    return InvalidInputError("layout", f"these cannot all hold: {'; '.join([words, *given])}")


def _tidied(brief: Brief, edges: Array, step: float) -> Array:
    edges = np.floor(edges[: len(brief)] / step + 0.5001) * step
    boxes = np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])
    boxes[brief.sized, 2:] = brief.boxes[brief.sized, 2:]
    return np.where(brief.locked[:, None], brief.boxes, boxes)


def settle(brief: Brief, boxes: Array, keep_out: Array) -> Array:
    """Boxes near these that break no rule: on whole pixels, unless only fractions fit."""
    boxes = np.where(
        brief.locked[:, None], brief.boxes, np.maximum(boxes, (-np.inf, -np.inf, 1, 1))
    )
    boxes[brief.sized, 2:] = brief.boxes[brief.sized, 2:]
    edges = np.hstack([boxes[:, :2], g.far(boxes)])
    search, rules = None, dict[str, Rule]()
    while True:
        new = dict[str, Rule]()
        for step in (1, 1e-7) if search else (1,):
            tidy = _tidied(brief, edges, step)
            faults = {rule.words: rule for rule in broken(brief, tidy, keep_out)}
            if not faults and inside(brief, tidy):
                return tidy
            new |= {words: rule for words, rule in faults.items() if words not in rules}
        if search and not new:
            raise InvalidInputError("layout", f"these cannot quite hold: {'; '.join(faults)}")
        search, rules = search or _Search(brief, boxes, keep_out), rules | new
        if (found := search.run(list(rules.values()))) is None:
            raise _conflict(brief, search, list(rules.values()))
        edges = found
