"""Fitting lines and cubic curves to a closed polyline, as a type designer would place them.

Corners are found first, then the straight runs between them; curves fill what is left. Points
are complex numbers, in pixels. Compiled by Numba, as this runs for every contour of every glyph.
"""

import cmath
from typing import Any

import numpy as np
from numba import njit

from glyphpress.fonts.outline import MOVE, OFF, ON, Array

STEP = 0.7  # pixels between samples
REACH = 3  # samples each way over which a turn is measured
TRIM = 2  # samples each side of a corner that rasterising has rounded off
SHORTEST_RUN = 25  # samples; a shorter straight piece inside a curve is part of the curve

Piece = tuple[int, int, bool, complex, complex, complex, complex]
"""First and last sample, whether it is straight, its two ends, and its direction at each."""


def _compiled(function: Any) -> Any:
    return njit(cache=True, error_model="numpy")(function)


@_compiled
def _unit(z: complex) -> complex:
    return z / abs(z) if abs(z) > 1e-9 else 1 + 0j


@_compiled
def _resample(ring: Array) -> Array:
    """Evenly spaced samples, three times round so that any stretch is a plain range."""
    length = 0.0
    for i in range(len(ring) - 1):
        length += abs(ring[i + 1] - ring[i])
    count = max(int(length / STEP), 4 * REACH)
    samples = np.empty(3 * count, np.complex128)
    i, passed = 0, 0.0
    for k in range(count):
        wanted = k * length / count
        while i < len(ring) - 2 and passed + abs(ring[i + 1] - ring[i]) < wanted:
            passed += abs(ring[i + 1] - ring[i])
            i += 1
        point = ring[i] + _unit(ring[i + 1] - ring[i]) * (wanted - passed)
        samples[k] = samples[k + count] = samples[k + 2 * count] = point
    return samples


@_compiled
def _turn(p: Array, i: int, reach: int) -> float:
    """Positive round a corner of ink, negative into a nook."""
    return cmath.phase((p[i + reach] - p[i]) * (p[i] - p[i - reach]).conjugate())


@_compiled
def _corners(p: Array, count: int, sharp: bool) -> list[int]:
    turns = np.empty(count)
    for i in range(count):
        turns[i] = _turn(p, i + count, REACH)
    found = []
    for i in range(count):
        turn, sign = abs(turns[i]), np.sign(turns[i])
        beside = min(sign * turns[i - 2 * REACH], sign * turns[(i + 2 * REACH) % count])
        # A corner turns much more than the curve beside it; a dot turns alike all the way round.
        needed = 3.5 if turn < 0.62 else 2.4 if turn < 0.95 else 0.0
        if turn < max(0.4, needed * beside) or (sign > 0 and not sharp):
            continue
        peak = True
        for k in range(1, REACH + 1):
            peak &= turn > abs(turns[i - k]) and turn >= abs(turns[(i + k) % count])
        if peak:
            found.append(i)
    return found


@_compiled
def _line(p: Array, first: int, last: int) -> tuple[complex, complex, float]:
    """The best line's middle and direction, and the samples' RMS distance from it."""
    total, squares, lengths = 0j, 0j, 0.0
    for i in range(first, last + 1):
        z = p[i] - p[first]
        total, squares, lengths = total + z, squares + z * z, lengths + z.real**2 + z.imag**2
    n = last - first + 1
    mean = total / n
    spread = squares / n - mean * mean
    direction = _unit(cmath.sqrt(spread))
    if (direction.conjugate() * (p[last] - p[first])).real < 0:
        direction = -direction
    across = (lengths / n - abs(mean) ** 2 - abs(spread)) / 2
    return p[first] + mean, direction, max(across, 0.0) ** 0.5


@_compiled
def _squared_up(direction: complex, slack: float) -> complex:
    """The direction, made level or upright if it is within `slack` radians of that."""
    if abs(direction.imag) < slack:
        return complex(np.sign(direction.real), 0)
    if abs(direction.real) < slack:
        return complex(0, np.sign(direction.imag))
    return direction


@_compiled
def _straight(p: Array, first: int, last: int, ruled: bool) -> Piece:
    middle, direction, _ = _line(p, first, last)
    length = STEP * (last - first) + 1
    slack = min(0.35, 0.02 + 1.9 / length) if ruled else min(0.25, 0.01 + 0.7 / length)
    direction = _squared_up(direction, slack)
    start, end = _foot(p[first], middle, direction), _foot(p[last], middle, direction)
    return first, last, True, start, end, direction, direction


@_compiled
def _is_straight(p: Array, first: int, last: int, ruled: bool, bow: float) -> bool:
    """Whether the samples stray from a line by less than `bow` times its length, or a limit."""
    chord = p[last] - p[first]
    length = STEP * (last - first)
    if abs(chord) < 0.8 * length:
        return False
    limit = 0.28
    if ruled and min(abs(chord.real), abs(chord.imag)) < 0.07 * length + 1:  # a stem or a bar
        middle = p[(first + last) // 2] - p[first]
        if abs((middle / _unit(chord)).imag) < 0.3 + 1.5 * bow * length:  # wavering, not an arc
            limit, bow = 0.55, bow * min(2.5, max(1, length / 13))
    stray: float = _line(p, first, last)[2]
    return stray < min(bow * length, limit)


@_compiled
def _longest_run(p: Array, first: int, last: int, ruled: bool) -> tuple[int, int]:
    best_start, best_end = first, first
    for start in range(first, last - SHORTEST_RUN + 1, 2):
        end, misses = start + max(SHORTEST_RUN, best_end - best_start + 1), 0
        while end <= last and misses < 8:
            if _is_straight(p, start, end, ruled, 0.0045):
                best_start, best_end, misses = start, end, 0
            end, misses = end + 2, misses + 1
    if best_end > best_start:  # leave to the curves what has begun to bend
        margin = (best_end - best_start) // 4
        _, _, _, middle, _, direction, _ = _straight(
            p, best_start + margin, best_end - margin, ruled
        )
        for _ in range(margin):
            best_start += abs(((p[best_start] - middle) / direction).imag) > 0.3
            best_end -= abs(((p[best_end] - middle) / direction).imag) > 0.3
    return best_start, best_end


@_compiled
def _divide(p: Array, first: int, last: int, ruled: bool) -> list[Piece]:
    """The stretch between two corners, as straight and curved pieces in order."""
    if last - first < 5 or _is_straight(p, first, last, ruled, 0.011 + 0.13 / (last - first)):
        return [_straight(p, first, last, ruled)]
    pieces, todo = [], [(first, last)]
    while todo:
        a, b = todo.pop()
        start, end = _longest_run(p, a, b, ruled)
        if end == start:
            reach = min(5, (b - a + 1) // 2)
            leaving, arriving = _unit(p[a + reach] - p[a]), _unit(p[b] - p[b - reach])
            pieces.append((a, b, False, p[a], p[b], leaving, arriving))
            continue
        line = _straight(p, start, end, ruled)
        start = first if start - first < 4 else start
        end = last if last - end < 4 else end
        pieces.append((start, end, True, line[3], line[4], line[5], line[6]))
        if start - a > 2:
            todo.append((a, start))
        if b - end > 2:
            todo.append((end, b))
    for i in range(1, len(pieces)):
        while i and pieces[i][0] < pieces[i - 1][0]:
            pieces[i], pieces[i - 1] = pieces[i - 1], pieces[i]
            i -= 1
    return pieces


@_compiled
def _meeting(before: Piece, after: Piece, near: complex, limit: float) -> tuple[complex, bool]:
    """Where two pieces would meet if both ran on, if that is close to `near`."""
    crossing = (after[5] / before[6]).imag
    if abs(crossing) > 0.02:
        point = after[3] - after[5] * ((after[3] - before[4]) / before[6]).imag / crossing
        if abs(point - near) < limit:
            return point, True
    return near, False


@_compiled
def _cubic(
    p: Array, first: int, last: int, ends: tuple[complex, complex, complex, complex]
) -> tuple[complex, complex, float, int]:
    """The handles of the best cubic with these ends and directions; its worst miss, and where."""
    start, end, leaving, arriving = ends
    n = last - first + 1
    lead, tail = abs(p[first] - start), abs(end - p[last])
    length = lead + STEP * (n - 1) + tail
    t = np.empty(n)
    for i in range(n):
        t[i] = (lead + STEP * i) / length
    one = two = start
    worst, where = 0.0, first
    for _ in range(5):
        aa = ab = bb = ar = br = 0.0
        for i in range(n):
            u, v = t[i], 1 - t[i]
            wa, wb = 3 * u * v * v, 3 * u * u * v
            rest = p[first + i] - start * (v * v * v + wa) - end * (u * u * u + wb)
            aa, bb, ab = aa + wa * wa, bb + wb * wb, ab - wa * wb * (leaving / arriving).real
            ar += wa * (rest * leaving.conjugate()).real
            br -= wb * (rest * arriving.conjugate()).real
        aa, bb, ar, br = aa + 0.01, bb + 0.01, ar + length / 300, br + length / 300
        a = min(max((ar * bb - br * ab) / (aa * bb - ab * ab), 0.1 * length), 0.7 * length)
        b = min(max((br * aa - ar * ab) / (aa * bb - ab * ab), 0.1 * length), 0.7 * length)
        one, two, worst = start + a * leaving, end - b * arriving, 0.0
        for i in range(n):
            u, v = t[i], 1 - t[i]
            miss = (
                v * v * (start * v + 3 * u * one) + u * u * (end * u + 3 * v * two) - p[first + i]
            )
            speed = 3 * ((one - start) * v * v + 2 * (two - one) * u * v + (end - two) * u * u)
            along = (miss * speed.conjugate()).real / ((speed * speed.conjugate()).real + 1e-6)
            t[i] = min(max(u - along, 0.0), 1.0)
            size = miss.real * miss.real + miss.imag * miss.imag
            if size > worst:
                worst, where = size, first + i
    return one, two, worst**0.5, where


@_compiled
def _split(p: Array, first: int, last: int, worst: int) -> tuple[int, complex]:
    """Where to part a curve, and its direction there: at an extreme if it has one."""
    margin = max(2, (last - first) // 7)
    best = min(max(worst, first + margin), last - margin)
    direction, distance = _unit(p[best + 2] - p[best - 2]), 1e9
    for i in range(first + margin, last - margin):
        here, then = p[i + 2] - p[i - 2], p[i + 3] - p[i - 1]
        turned = here.real * then.real <= 0 or here.imag * then.imag <= 0
        if turned and abs(i - worst) < distance:
            best, direction, distance = i, _squared_up(_unit(here), 0.35), abs(i - worst)
    return best, direction


@_compiled
def _add_curves(
    p: Array, piece: Piece, tolerance: float, points: list[complex], tags: list[int]
) -> None:
    todo = [(piece[0], piece[1], (piece[3], piece[4], piece[5], piece[6]))]
    while todo:
        first, last, ends = todo.pop()
        one, two, miss, worst = _cubic(p, first, last, ends)
        gentle = (ends[2] / ends[3]).real > -0.3 or last - first < 24  # not much past a right angle
        if (miss < min(tolerance, 0.22 + 0.022 * (last - first)) and gentle) or last - first < 7:
            for point, tag in ((one, OFF), (two, OFF), (ends[1], ON)):
                points.append(point)
                tags.append(tag)
            continue
        at, direction = _split(p, first, last, worst)
        todo.append((at, last, (p[at], ends[1], direction, ends[3])))
        todo.append((first, at, (ends[0], p[at], ends[2], direction)))


@_compiled
def _foot(point: complex, on: complex, direction: complex) -> complex:
    return on + direction * ((point - on) / direction).real


@_compiled
def _join(p: Array, before: Piece, after: Piece, corner: int) -> tuple[Piece, Piece]:
    """Two neighbours, their facing ends moved to where they belong. `corner` is -1 if smooth.

    The ends stay apart, to be joined by a short line, where meeting would skew a straight piece:
    at the square end of a thin stroke or slot, which looks like a single corner.
    """
    end, start, arriving, leaving = before[4], after[3], before[6], after[5]
    if corner >= 0 or (before[2] and after[2]):
        near = p[corner] if corner >= 0 else (end + start) / 2
        point, met = _meeting(before, after, near, 2.4 if corner >= 0 else 4.0)
        end = _foot(point, end, arriving) if before[2] else point
        start = _foot(point, start, leaving) if after[2] else point
        if met or abs(end - start) < 0.8:
            end = start = (
                (end + start) / 2 if before[2] == after[2] else end if before[2] else start
            )
        elif corner < 0:  # two stretches of one wavering edge
            end = start = point
    elif before[2]:
        start, leaving = end, arriving
    elif after[2]:
        end, arriving = start, leaving
    else:  # a contour without corners, which starts at its top
        end = start
        arriving = leaving = _squared_up(_unit(p[before[1] + 2] - p[before[1] - 2]), 0.35)
    return (
        (before[0], before[1], before[2], before[3], end, before[5], arriving),
        (after[0], after[1], after[2], start, after[4], leaving, after[6]),
    )


@_compiled
def _pieces(p: Array, sharp: bool, ruled: bool) -> list[Piece]:
    count = len(p) // 3
    corners = _corners(p, count, sharp)
    pieces, joints = [], []  # joints[i] is the corner at the start of pieces[i], or -1
    for index in range(max(len(corners), 1)):
        if corners:
            corner = corners[index] + count * (corners[index] < 2 * REACH)
            span = (corners[(index + 1) % len(corners)] - corners[index] - 1) % count + 1
            trim = min(TRIM, (span - 2) // 2)
            first, last = corner + trim, corner + span - trim
        else:
            corner, first = -1, _smooth_start(p, count)
            last = first + count
        for piece in _divide(p, first, last, ruled):
            pieces.append(piece)
            joints.append(corner)
            corner = -1
    for i in range(len(pieces)):
        before, after = _join(p, pieces[i - 1], pieces[i], joints[i])
        if len(pieces) == 1:
            after = (after[0], after[1], after[2], after[3], before[4], after[5], before[6])
        pieces[i - 1], pieces[i] = before, after
    return pieces


@_compiled
def fit(ring: Array, tolerance: float, sharp: bool, ruled: bool) -> tuple[Array, Array]:
    """The points and tags of a contour within about `tolerance` of a closed ring.

    Ink lies to the left of the ring. Without `sharp`, only its nooks become corners. With
    `ruled`, what is nearly level or upright and nearly straight is made exactly so.
    """
    p = _resample(ring)
    pieces = _pieces(p, sharp, ruled)
    points, tags = [pieces[-1][4]], [MOVE]
    for piece in pieces:
        if piece[3] != points[-1]:
            points.append(piece[3])
            tags.append(ON)
        if piece[2]:
            points.append(piece[4])
            tags.append(ON)
        else:
            _add_curves(p, piece, tolerance, points, tags)
    return np.array(points), np.array(tags)


@_compiled
def _smooth_start(p: Array, count: int) -> int:
    """A contour without corners starts at its top."""
    top = 2 * REACH
    for i in range(2 * REACH, count + 2 * REACH):
        if p[i].imag > p[top].imag:
            top = i
    return top
