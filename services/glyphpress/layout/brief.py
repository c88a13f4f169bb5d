"""A `Layout` message, checked and put as arrays."""

import re
import unicodedata
from collections.abc import Iterable, Sized
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.specs import layouts as spec
from glyphpress.specs import limits
from glyphpress.v1.layout_pb2 import Box, Element, Layout

FIELDS = ("left", "top", "width", "height")
ALIGNS = ("left", "center", "right")
SAFE_MARGIN = 0.025  # of the shorter side
_FAR = 1e7  # pixels
_PRICED = re.compile(r"\w.* (\d+[.,]\d\d|[$€£¥₩] ?\d[\d.,]*|\d[\d.,]* ?[$€£원円元])")


class Link(NamedTuple):
    """A relation. One to the canvas has the same element twice."""

    element: int
    kind: int
    other: int


@dataclass(frozen=True)
class Brief:
    layout: Layout
    domain: str
    categories: Array
    boxes: Array  # in pixels; NaN where not given
    locked: Array
    texts: tuple[str, ...]
    ranks: Array  # from 0 for the headline; -1 for what has no text
    links: tuple[Link, ...]

    def __len__(self) -> int:
        return len(self.categories)

    @property
    def size(self) -> tuple[int, int]:
        return self.layout.width, self.layout.height

    @property
    def scale(self) -> Array:
        """From fractions of the canvas to pixels."""
        return np.array(self.size * 2, float)

    @property
    def placed(self) -> Array:
        return np.asarray(~np.isnan(self.boxes[:, 0]))

    @property
    def sized(self) -> Array:
        """Those of which a size alone is given."""
        return np.asarray(~np.isnan(self.boxes[:, 2]) & ~self.placed)

    @property
    def safe(self) -> Array:
        """The box that all but locked elements stay in."""
        margin = np.ceil(SAFE_MARGIN * min(self.size)) * (self.domain == "poster")
        return np.array([margin, margin, *(self.scale[:2] - 2 * margin)])

    def name(self, index: int) -> str:
        return f"elements[{index}] ({spec.CATEGORIES[self.domain][self.categories[index]]})"

    def with_added(self, categories: Iterable[int]) -> "Brief":
        layout, names = copied(self.layout), spec.CATEGORIES[self.domain]
        layout.elements.extend(Element(category=names[category]) for category in categories)
        return replace(read(layout), links=self.links) if len(layout.elements) > len(self) else self

    def rows(self, boxes: Array) -> Array:
        """Category and box in fractions, as the networks take them."""
        return np.column_stack([self.categories, boxes / self.scale]).astype(np.float32)

    def need_boxes(self) -> None:
        if not self.placed.all():
            field = f"elements[{self.placed.argmin()}].box"
            raise InvalidInputError(field, "give its left, top, width and height")

    def filled(self, boxes: Array) -> Layout:
        layout = copied(self.layout)
        for element, box in zip(layout.elements, boxes, strict=True):
            element.box.CopyFrom(message(box))
        return layout


def copied(layout: Layout) -> Layout:
    (copy := Layout()).CopyFrom(layout)
    return copy


def message(box: Array) -> Box:
    return Box(**dict(zip(FIELDS, box.tolist(), strict=True)))


def padded(rows: Array, length: int = spec.SLOTS) -> Array:
    return np.pad(rows[:length], ((0, max(length - len(rows), 0)), (0, 0)), constant_values=-1)


def at_most(items: Sized, limit: int, field: str, unit: str = "") -> None:
    if len(items) > limit:
        raise InvalidInputError(field, f"it has {len(items):,}{unit}; the limit is {limit:,}")


def box_of(box: Box, field: str, whole: bool = False) -> Array:
    given = [box.HasField(name) for name in FIELDS]  # type: ignore[arg-type]
    if not all(given) and (whole or (any(given) and given != [False, False, True, True])):
        missing = FIELDS[3 - given[::-1].index(False)]
        raise InvalidInputError(f"{field}.{missing}", "it is missing")
    values = np.where(given, [getattr(box, name) for name in FIELDS], np.nan)
    for index in np.flatnonzero(given):
        if not (0 if index > 1 else -_FAR) < values[index] < _FAR:
            low = "above 0" if index > 1 else f"from {-_FAR:,.0f}"
            cause = f"it is {values[index]:g}; it must be a number {low}, up to {_FAR:,.0f}"
            raise InvalidInputError(f"{field}.{FIELDS[index]}", cause)
    return values


def check_size(width: int, height: int, field: str = "") -> None:
    low, high = limits.CANVAS_SIDES
    for name, value in (("width", width), ("height", height)):
        if not low <= value <= high:
            cause = f"it is {value:,}; it must be from {low} to {high:,} pixels"
            raise InvalidInputError(field + name, cause)


def _one_of(value: str, choices: tuple[str, ...], field: str) -> int:
    """Case does not matter, nor whether words are joined by a hyphen, a space or an underscore."""
    joints = str.maketrans("- ", "__")
    known = [choice.translate(joints) for choice in choices]
    if (key := value.strip().lower().translate(joints)) not in known:
        raise InvalidInputError(field, f"{value[:30]!r} is not one of {', '.join(choices)}")
    return known.index(key)


def _tidy(text: str) -> str:
    """Composed, with single spaces, and without blank lines or control characters."""
    lines = (
        " ".join(filter(None, line.replace("\t", " ").split(" "))) for line in text.splitlines()
    )
    kept = "\n".join(line for line in lines if line.strip())
    plain = (
        c
        for c in kept
        if c == "\n" or (unicodedata.category(c) != "Cc" and c not in "\ufeff\ufffe\uffff")
    )
    return unicodedata.normalize("NFC", "".join(plain)).strip()


def _check(element: Element, field: str, names: tuple[str, ...]) -> int:
    at_most(element.text, limits.MAX_COPY, f"{field}.text", " characters")
    at_most(element.id, limits.MAX_NAME, f"{field}.id", " characters")
    for name, high in (("font_size", _FAR), ("opacity", 1), ("feather", limits.CANVAS_SIDES[1])):
        if not 0 <= getattr(element, name) <= high:
            raise InvalidInputError(f"{field}.{name}", f"it must be from 0 to {high:,.0f}")
    if element.align:
        given = element.align.lower().replace("centre", "center")
        element.align = ALIGNS[_one_of(given, ALIGNS, f"{field}.align")]
    category = element.category or "text" * bool(element.text)
    element.category = element.category or category
    return _one_of(category, names, f"{field}.category")


def _links(layout: Layout) -> Iterable[Link]:
    names = [element.id for element in layout.elements]

    def find(name: str, field: str) -> int:
        if name and names.count(name) > 1:
            raise InvalidInputError(field, "several elements have that id")
        if name and name in names:
            return names.index(name)
        if name not in map(str, range(len(names))):
            raise InvalidInputError(field, f"no element has the id or position {name[:30]!r}")
        return int(name)

    for index, relation in enumerate(layout.relations):
        field = f"relations[{index}]"
        kind = _one_of(relation.kind, spec.RELATIONS, f"{field}.kind")
        element = other = find(relation.element, f"{field}.element")
        if kind < spec.TO_CANVAS:
            if (other := find(relation.other, f"{field}.other")) == element:
                raise InvalidInputError(field, "it relates an element to itself")
        elif relation.other:
            raise InvalidInputError(f"{field}.other", f"{spec.RELATIONS[kind]} takes none")
        yield Link(element, kind, other)


def read(given: Layout, limit: int = limits.MAX_ELEMENTS) -> Brief:
    """The canvas is not checked, since a photo or a request may yet give it."""
    at_most(given.elements, limit, "elements")
    at_most(given.relations, limits.MAX_RELATIONS, "relations")
    layout, domains = copied(given), tuple(spec.CATEGORIES)
    layout.domain = domain = domains[_one_of(layout.domain or "poster", domains, "domain")]
    if layout.HasField("crop"):
        box_of(layout.crop, "crop", whole=True)
    categories, boxes, texts = [], [], []
    for index, element in enumerate(layout.elements):
        field = f"elements[{index}]"
        categories.append(_check(element, field, spec.CATEGORIES[domain]))
        boxes.append(box_of(element.box, f"{field}.box", whole=element.locked))
        texts.append(
            _tidy(element.text) if (domain, categories[-1]) == ("poster", spec.TEXT) else ""
        )
    worded = np.flatnonzero([bool(text) for text in texts])
    asked = np.array([layout.elements[i].rank for i in worded], int)
    priced = np.array([bool(_PRICED.fullmatch(texts[i])) for i in worded], bool) & (asked == 0)
    steps = asked == 0
    steps[2:] &= ~(priced[2:] & priced[1:-1])  # the items of a price list are of one rank
    order = np.where(asked > 0, asked, asked.max(initial=0) + np.cumsum(steps))
    ranks = np.full(len(texts), -1)
    ranks[worded] = np.unique(order, return_inverse=True)[1]
    return Brief(
        layout,
        domain,
        np.array(categories, int),
        np.reshape(boxes, (-1, 4)),
        np.array([element.locked for element in layout.elements], bool),
        tuple(texts),
        ranks,
        tuple(_links(layout)),
    )
