"""Reading data sets of layouts that have no photo."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import brief
from glyphpress.layout import geometry as g
from glyphpress.layout.iteration import setting
from glyphpress.layout_files import read_layout
from glyphpress.specs.layouts import CATEGORIES
from glyphpress.specs.limits import MAX_ELEMENTS
from glyphpress.training.designs import CANVAS, crello, json_lines, split_of
from glyphpress.training.layout_encoder import LAYOUTS

SIZES = {"document": (1025, 1325), "screen": (1080, 1920)}  # for sets that give only fractions
# PubLayNet's and RICO's names for our categories. Any other element is left out.
_RENAMED = {
    "document": {"list": "list-item", "figure": "picture", "title": "section-header"},
    "screen": {
        **{"icon": "pictogram", "text button": "button", "list item": "list_item"},
        **{"input": "text_input", "bottom navigation": "navigation_bar", "map view": "map"},
        **{"radio button": "radio_button", "on/off switch": "switch"},
        **{"pager indicator": "pager_indicator", "background image": "image"},
    },
}


class Page(NamedTuple):
    domain: str
    split: str
    size: tuple[int, int]
    rows: Array  # category and box, in fractions


def _page(
    domain: str,
    split: str,
    size: tuple[int, int],
    elements: list[tuple[str, Any]],
    renamed: bool = False,
) -> Page:
    known, other = CATEGORIES[domain], _RENAMED[domain] if renamed else {}
    named = [(other.get(label.lower(), label.lower()), box) for label, box in elements]
    rows = np.reshape([[known.index(n), *box] for n, box in named if n in known], (-1, 5))
    rows[:, 1:] = g.clipped(rows[:, 1:], CANVAS)
    return Page(domain, split, size, rows[(rows[:, 3:] > 0).all(1)])


def _coco(data: dict[str, Any], file: Path) -> Iterator[Page]:
    labels = {one["id"]: one["name"] for one in data["categories"]}
    found = defaultdict[int, list[dict[str, Any]]](list)
    for one in data["annotations"]:
        found[one["image_id"]].append(one)
    for image in data["images"]:
        size = image["width"], image["height"]
        elements = [
            (labels[e["category_id"]], np.divide(e["bbox"], size * 2)) for e in found[image["id"]]
        ]
        split = file.stem if file.stem in ("train", "val", "test") else split_of(str(image["id"]))
        yield _page("document", split, size, elements, "figure" in labels.values())


def _rico(root: dict[str, Any], file: Path) -> Page:
    def walk(node: dict[str, Any]) -> Iterator[tuple[str, Array]]:
        for child in node.get("children") or ():
            corners = np.reshape(child["bounds"], (2, 2)) / (1440, 2560)
            yield child.get("componentLabel", ""), np.append(corners[0], corners[1] - corners[0])
            yield from walk(child)

    return _page("screen", split_of(file.stem), SIZES["screen"], list(walk(root)), True)


def _in_file(file: Path) -> Iterator[Page]:
    if file.name.startswith("crello.jsonl"):
        designs = filter(None, map(crello, json_lines(file)))
        yield from (
            Page("poster", one.split, one.size, one.rows[:, :5].astype(float)) for one in designs
        )
    elif file.name.startswith(("doclaynet.jsonl", "screens.jsonl")):
        domain = "screen" if file.name.startswith("screens") else "document"
        for line in json_lines(file):
            elements = [(one["label"], one["box"]) for one in line["elements"]]
            yield _page(domain, line["split"], SIZES[domain], elements)
    elif file.suffix == ".json" and isinstance(data := json.loads(file.read_bytes()), dict):
        if "annotations" in data:
            yield from _coco(data, file)
        elif "bounds" in data:
            yield _rico(data, file)
        elif "elements" in data:
            (own := brief.read(read_layout(file))).need_boxes()
            brief.check_size(*own.size)
            rows = np.column_stack([own.categories, g.clipped(own.boxes / own.scale, CANVAS)])
            yield Page(own.domain, split_of(file.stem), own.size, rows)


def read_pages(folder: Path) -> list[Page]:
    pages = list[Page]()
    for file in sorted(folder.rglob("[!.]*.json*")):
        try:
            pages += (page for page in _in_file(file) if 0 < len(page.rows) <= MAX_ELEMENTS)
        except (KeyError, ValueError, TypeError, InvalidInputError) as error:
            raise InvalidInputError(str(file), f"it cannot be read: {error!s:.200}") from None
    if not pages:
        raise InvalidInputError(
            "--data", f"the folder holds no layout of 1 to {MAX_ELEMENTS} elements"
        )
    return pages


def prepare_pages(pages: list[Page], out: Path) -> None:
    arrays = {}
    for split in ("train", "val"):
        chosen = [page for page in pages if page.split == split]
        if not (chosen := chosen or [page for page in pages if page.split == "train"]):
            raise InvalidInputError("--data", "none of the layouts is in the train split")
        rows = [brief.padded(page.rows, MAX_ELEMENTS) for page in chosen]
        arrays[f"{split}_layouts"] = np.array(rows, np.float32)
        arrays[f"{split}_settings"] = np.array([setting(page.domain, page.size) for page in chosen])
    out.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out / LAYOUTS, **arrays)  # type: ignore[arg-type]
