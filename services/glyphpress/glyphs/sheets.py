"""Which character is in which box of a sheet."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.glyphs import pictures
from glyphpress.glyphs.pictures import Cutout
from glyphpress.glyphs.style import shipped_candidates
from glyphpress.imaging import ink, sheets
from glyphpress.imaging.decode import PictureError
from glyphpress.specs.sheets import SHEETS

_TRIED = 16  # boxes that are looked at to tell which way up a grid is
_CLEAR_LEAD = 0.05


def _cutout(page: sheets.Page, box: Array) -> Cutout | None:
    darkness = sheets.written(page, box)
    reading = None if darkness is None else ink.cut_out(darkness, None)
    return reading and pictures.traced(reading)


def _cutouts(page: sheets.Page, boxes: Iterable[tuple[str, Array]]) -> dict[str, Cutout]:
    found = [(char, cut) for char, box in boxes if (cut := _cutout(page, box))]
    return dict(reversed(found))


def _fit(page: sheets.Page, boxes: Array, chars: str) -> float:
    """How much the writing looks like these characters, if it is read in this order."""
    step, scores = len(chars) // _TRIED + 1, []
    for char, box in zip(chars[::step], boxes[::step], strict=False):
        cutout, candidates = _cutout(page, box), shipped_candidates(char)
        if cutout and candidates:
            scores.append(candidates.likeness(cutout.at_letter_size).max())
    return float(np.mean(scores)) if scores else -1


def read_marked(page: sheets.Page, needed: Callable[[str], bool]) -> dict[str, Cutout]:
    assert page.number is not None
    boxes = zip(SHEETS[page.number], page.boxes, strict=False)
    return _cutouts(page, ((char, box) for char, box in boxes if needed(char)))


def read_grids(pages: Sequence[sheets.Page], chars: str) -> dict[str, Cutout]:
    """Other grids, whose boxes hold `chars` in reading order. Spare boxes must be empty."""
    total = sum(len(page.boxes) for page in pages)
    mismatch = f"found {total} boxes, but {len(chars)} reference characters were given"
    if total < len(chars):
        raise PictureError(mismatch)
    if unknown := [char for char in chars if not shipped_candidates(char)]:
        raise pictures.no_skeleton(unknown[0])
    if total > len(chars):
        filled = sum(sheets.written(page, box) is not None for page in pages for box in page.boxes)
        if filled > len(chars):
            raise PictureError(mismatch)
    cutouts: dict[str, Cutout] = {}
    for page in pages:
        own, chars = chars[: len(page.boxes)], chars[len(page.boxes) :]
        orders = [sheets.reading_order(page.boxes, turns) for turns in range(4)]
        orders = [
            o for o in orders if all(sheets.written(page, box) is None for box in o[len(own) :])
        ]
        if not orders:
            raise PictureError(mismatch)
        fits = sorted(
            ((_fit(page, order, own), index) for index, order in enumerate(orders)), reverse=True
        )
        if own and len(fits) > 1 and fits[0][0] - fits[1][0] < _CLEAR_LEAD:
            raise PictureError(
                "the writing does not look like the reference characters, in that order, any way up"
            )
        cutouts = _cutouts(page, zip(own, orders[fits[0][1]], strict=False)) | cutouts
    return cutouts
