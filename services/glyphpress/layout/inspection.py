"""Finding what is wrong in a layout: by the locator, and by plain geometry."""

from collections.abc import Iterator

import cv2
import numpy as np

from glyphpress.fonts.outline import Array
from glyphpress.layout import formats
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import Brief
from glyphpress.specs import layouts as spec
from glyphpress.v1.layout_service_pb2 import Finding

ATTRIBUTES = ("x", "y", "width", "height")
THRESHOLDS = {"poster": 0.85, "document": 0.45, "screen": 0.45}

_WORDED = {
    "text",
    "list-item",
    "section-header",
    "page-footer",
    "page-header",
    "caption",
    "footnote",
    "title",
}
_HOLDERS = {
    *("underlay", "picture", "table", "list_item", "button", "toolbar", "navigation_bar"),
    *("text_input", "label", "image", "map", "keyboard"),
}
_PILED = 0.3  # of the smaller of two texts
_LOOSE = 0.2  # a smaller overlap is no clash
_CLASHING = 0.3  # of the threshold, for the likelier of two that clash
_SIDE = 1200  # of the picture
_REASONS = (
    "it is further left or right than the rest suggests",
    "it is higher or lower than the rest suggests",
    "it is wider or narrower than the rest suggests",
    "it is taller or shorter than the rest suggests",
)


def _among(brief: Brief, names: set[str]) -> Array:
    return np.array([name in names for name in spec.CATEGORIES[brief.domain]])[brief.categories]


def shown(brief: Brief, boxes: Array) -> Array:
    """Layouts, [..., elements, 4], as the networks take them: in fractions, and on the canvas."""
    parts = g.clipped(boxes / brief.scale, np.array([0, 0, 1, 1])).clip((0, 0, 1e-4, 1e-4))
    categories = np.broadcast_to(brief.categories[:, None], (*parts.shape[:-1], 1))
    return np.concatenate([categories, parts], -1).astype(np.float32)


def clashes(brief: Brief, boxes: Array, index: int, box: Array) -> Array:
    """How much an element, at each of some boxes, overlaps each other one, but for nesting."""
    box, holders = box[..., None, :], _among(brief, _HOLDERS)
    share = g.shared(box, boxes) / np.minimum(g.area(box), g.area(boxes))
    nests = np.where(g.area(box) > g.area(boxes), holders[index], holders)
    nests &= (brief.categories != brief.categories[index]) | (brief.domain == "poster")
    return np.asarray(
        np.where(nests, np.minimum(share, 1 - share).clip(0), share)
        * (np.arange(len(boxes)) != index)
    )


def _likeliest(wrong: Array) -> list[str]:
    odds = wrong[spec.ATTRIBUTES]
    return [ATTRIBUTES[i] for i in np.argsort(-odds) if odds[i] >= 0.25 * odds.max()]


def _geometry(brief: Brief, wrong: Array) -> Iterator[Finding]:
    boxes, size = brief.boxes, brief.scale[:2]
    off = (boxes[:, :2] < -0.5) | (g.far(boxes) > size + 0.5)
    for index in np.flatnonzero(off.any(1)).tolist():
        guilty = np.append(off[index], boxes[index, 2:] > size)
        names = [ATTRIBUTES[i] for i in np.flatnonzero(guilty)]
        yield Finding(element=index, attributes=names, reason="it is off the canvas")
    worded, blame = np.flatnonzero(_among(brief, _WORDED)), wrong[:, spec.SUSPECT] - brief.locked
    for index in worded.tolist():
        piled = (clashes(brief, boxes, index, boxes[index])[worded] > _PILED) & (
            (blame[worded] < blame[index]) | ((blame[worded] == blame[index]) & (worded < index))
        )
        if piled.any():
            names = list(dict.fromkeys([*_likeliest(wrong[index]), "y"]))
            reason = f"it is text over the text of {brief.name(worded[piled.argmax()])}"
            yield Finding(element=index, attributes=names, reason=reason)


def findings(brief: Brief, wrong: Array, threshold: float) -> list[Finding]:
    """The surest first. `wrong` is the locator's answer."""
    found = list(_geometry(brief, wrong))
    for finding in found:
        finding.source, finding.probability = "geometry", 1
    odds = wrong[:, spec.SUSPECT]
    for index in np.flatnonzero(odds >= _CLASHING * threshold).tolist():
        names, probability = _likeliest(wrong[index]), odds[index]
        reason = _REASONS[ATTRIBUTES.index(names[0])]
        clash = clashes(brief, brief.boxes, index, brief.boxes[index])
        if probability < threshold and not (clash[odds < probability] > _LOOSE).any():
            continue
        if clash.max() > _LOOSE:
            reason += f", and runs into {brief.name(int(clash.argmax()))}"
        found.append(
            Finding(
                element=index,
                attributes=names,
                reason=reason,
                source="locator",
                probability=probability,
            )
        )
    for finding in found:
        finding.id = brief.layout.elements[finding.element].id
    return sorted(found, key=lambda finding: -finding.probability)


def picture(brief: Brief, suspects: dict[int, str]) -> bytes:
    """A wireframe with each suspect in red, labelled with its position and attributes."""
    scale, margin = _SIDE / max(brief.size), 40
    width, height = (round(side * scale) for side in brief.size)
    page = np.full((height + 2 * margin, width + 2 * margin, 3), 228, np.uint8)
    page[margin:-margin, margin:-margin] = 255
    font = cv2.FONT_HERSHEY_SIMPLEX
    for index in sorted(range(len(brief)), key=lambda i: (i in suspects, -g.area(brief.boxes[i]))):
        box = brief.boxes[index] * scale
        ends = np.clip([box[:2] + margin, g.far(box) + margin], 2, np.array(page.shape[1::-1]) - 3)
        (left, top), (right, bottom) = ends.round().astype(int).tolist()
        colour = (210, 30, 45) if index in suspects else (90, 110, 140)
        page[top:bottom, left:right] = 0.88 * page[top:bottom, left:right] + np.multiply(
            colour, 0.12
        )
        cv2.rectangle(page, (left, top), (right, bottom), colour, 1 + 2 * (index in suspects))
        if index in suspects:
            label = f"{index}: {suspects[index]}"
            (length, _), _ = cv2.getTextSize(label, font, 0.55, 1)
            left, top = min(left, page.shape[1] - length - 8), max(top, 22)
            cv2.rectangle(page, (left - 1, top - 22), (left + length + 8, top), colour, -1)
            cv2.putText(
                page, label, (left + 4, top - 6), font, 0.55, (255, 255, 255), 1, cv2.LINE_AA
            )
    return formats.png(page)
