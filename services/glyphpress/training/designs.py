"""Reading data sets of posters: photos, designers' layouts, and pairs of both."""

import ast
import csv
import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.files import PICTURES
from glyphpress.fonts.outline import Array
from glyphpress.layout import brief
from glyphpress.layout import geometry as g
from glyphpress.layout_files import read_layout
from glyphpress.specs import layouts as spec
from glyphpress.training.tables import read_table

CANVAS = np.array([0, 0, 1, 1])
_PKU = {1: spec.TEXT, 2: spec.LOGO, 3: spec.UNDERLAY}
_CGL = {1: spec.LOGO, 2: spec.TEXT, 3: spec.UNDERLAY, 4: spec.EMBELLISHMENT, 5: spec.TEXT}


class Design(NamedTuple):
    split: str
    size: tuple[int, int]
    rows: Array  # category, box in fractions, length and rank: texts from the top, then the rest
    texts: tuple[str, ...]
    crop: Array | None = None


class Shot(NamedTuple):
    file: Path
    split: str
    mask: Path | None = None
    design: Design | None = None  # its own
    finished: bool = False  # whether the design is printed on it, and must be erased


def split_of(name: str) -> str:
    return {0: "val", 1: "test"}.get(zlib.crc32(name.encode()) % 20, "train")


def json_lines(file: Path) -> Iterator[dict[str, Any]]:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as lines:
        yield from map(json.loads, filter(bytes.strip, lines))


def _design(
    split: str, size: tuple[int, int], rows: Array, texts: list[str], weights: Array
) -> Design | None:
    """`weights` rank the texts, the heaviest first."""
    rows = np.column_stack([rows[:, 0], g.clipped(rows[:, 1:], CANVAS)])
    order = [i for i in np.lexsort(rows.T[[1, 2, 0]]) if g.area(rows[i, 1:]) > 0][: spec.SLOTS]
    worded = np.array([bool(texts[i]) for i in order], bool)
    facts = np.full((len(order), 2), -1)
    facts[worded, 0] = [len(texts[i]) for i in order if texts[i]]
    facts[worded, 1] = np.unique(-weights[order][worded], return_inverse=True)[1]
    rows = np.hstack([rows[order], facts]).astype(np.float32)
    return Design(split, size, rows, tuple(texts[i] for i in order)) if order else None


def crello(line: dict[str, Any]) -> Design | None:
    """A design as it would lie on a photo, unless its text is turned, cut off or piled up.

    Large pictures are what the photo stands for, so they go, as do shapes that hold no text.
    """

    def boxes(role: str) -> Array:
        return np.reshape([e["box"] for e in line["elements"] if e["role"] == role], (-1, 4))

    elements = [e for e in line["elements"] if e["role"] == "text"]
    texts, pairs = boxes("text"), np.triu_indices(len(elements), 1)
    if (
        not 0 < len(texts) <= spec.SLOTS
        or any(3 < abs(e["angle"]) % 360 < 357 or not e["text"].strip() for e in elements)
        or not (g.contains(CANVAS, texts, 0.02) & (g.area(texts) > 0)).all()
        or (g.shared(texts[:, None], texts) / g.area(texts))[pairs].max(initial=0) > 0.35
    ):
        return None

    def small(role: str, largest: float, most: int) -> Array:
        found = g.clipped(boxes(role), CANVAS)
        alone = g.shared(found[:, None], texts).sum(1) <= 0.1 * g.area(found)
        return np.asarray(found[alone & (g.area(found) > 2e-4) & (g.area(found) < largest)][:most])

    shapes = g.clipped(boxes("underlay"), CANVAS)
    shapes = shapes[g.area(shapes) < 0.6]
    shapes = shapes[g.area(shapes).argsort()]
    holding = g.contains(shapes[:, None], texts, 0.01)
    smallest = np.unique([column.argmax() for column in holding.T if column.any()]).astype(int)
    underlays = np.array([g.hull(np.vstack([shapes[i], texts[holding[i]]])) for i in smallest])
    groups = texts, small("logo_image", 0.04, 2), underlays, small("embellishment", 0.02, 2)
    rows = np.array([[category, *box] for category, group in enumerate(groups) for box in group])
    rest = len(rows) - len(texts)
    weights = np.round(8 * np.log([max(e["font_size"], 1) for e in elements] + [1] * rest))
    copy = [e["text"].strip() for e in elements] + [""] * rest
    return _design(line["split"], (line["width"], line["height"]), rows, copy, weights)


def _unworded(name: str, size: tuple[int, int], rows: list[list[float]]) -> Design | None:
    scaled = np.reshape(rows, (-1, 5)) / (1, *size, *size)
    return _design(split_of(name), size, scaled, [""] * len(rows), np.zeros(len(rows)))


def _pku(table: Path, pictures: dict[str, list[Path]]) -> Iterator[Shot]:
    """PosterLayout: a row for each box, by its corners, on posters of 513 x 750."""
    posters = defaultdict[str, list[list[float]]](list)
    with table.open(newline="", encoding="utf-8-sig") as lines:
        for row in csv.DictReader(lines):
            x, y = np.sort(np.reshape(ast.literal_eval(row["box_elem"]), (2, 2)).T)
            if (kind := int(row["cls_elem"])) in _PKU:
                box = x[0], y[0], x[1] - x[0], y[1] - y[0]
                posters[Path(row["poster_path"]).stem].append([_PKU[kind], *box])
    for name, rows in posters.items():
        files = pictures[f"{name}_mask"] + pictures[name]
        erased = [file for file in files if file.parent.name == "inpainted_poster"]
        if files and (design := _unworded(name, (513, 750), rows)):
            yield Shot((erased or files)[0], design.split, None, design, not erased)


def _cgl(file: Path, pictures: dict[str, list[Path]]) -> Iterator[Shot]:
    """CGL: COCO, but that its annotations come in a list for each poster."""
    data, boxes = json.loads(file.read_bytes()), defaultdict[int, list[list[float]]](list)
    for group in data.get("annotations", ()):
        for one in group if isinstance(group, list) else [group]:
            boxes[one["image_id"]].append([_CGL[one["category_id"]], *one["bbox"]])
    for image in data["images"]:
        name = Path(image["file_name"]).stem
        design = _unworded(name, (image["width"], image["height"]), boxes[image["id"]])
        if design and pictures[name]:
            yield Shot(pictures[name][0], design.split, None, design, True)


def _own(photo: Path, file: Path, split: str) -> Design | None:
    layout = read_layout(file)
    try:
        (found := brief.read(layout, spec.SLOTS)).need_boxes()
        brief.check_size(*found.size)
    except InvalidInputError as error:
        raise InvalidInputError(str(file), str(error)) from None
    design = _design(split, found.size, found.rows(found.boxes), list(found.texts), -found.ranks)
    crop = brief.box_of(layout.crop, "crop") if layout.HasField("crop") else None
    return design and design._replace(crop=crop)


def read_posters(folder: Path) -> tuple[list[Shot], list[Design]]:
    """The photos in a folder and those below it, and the designs that have no photo."""
    files = sorted(file for file in folder.rglob("[!.]*") if file.is_file())
    pictures = defaultdict[str, list[Path]](list)
    for file in files:
        if file.suffix.lower() in PICTURES:
            pictures[file.stem].append(file)
    shots, designs = list[Shot](), list[Design]()
    for file in files:
        try:
            if file.name.startswith("train_csv_"):
                shots += _pku(file, pictures)
            elif file.match("layout_*.json") and not pictures[file.stem]:
                shots += _cgl(file, pictures)
            elif file.name.startswith("crello.jsonl"):
                designs += filter(None, map(crello, json_lines(file)))
            elif file.name == "manifest.csv" and (file.parent / "files").is_dir():
                for row in read_table(file, "file", "split"):
                    mask = file.parent / "masks" / row["mask"] if row.get("mask") else None
                    if (photo := file.parent / "files" / row["file"]).suffix.lower() in PICTURES:
                        shots.append(Shot(photo, row["split"], mask))
        except (KeyError, ValueError, TypeError, SyntaxError) as error:
            raise InvalidInputError(str(file), f"it is not as published: {error!r:.100}") from None
    for photo in [] if shots else [file for named in pictures.values() for file in named]:
        split, own = split_of(photo.stem), photo.with_suffix(".json")
        shots.append(Shot(photo, split, None, _own(photo, own, split) if own.exists() else None))
    if not shots:
        raise InvalidInputError("--data", "the folder holds no photos")
    return shots, designs
