"""Scoring the font files that users get against true fonts."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from glyphpress.client import Client, ModelName, references
from glyphpress.errors import InvalidInputError
from glyphpress.fonts import raster, sources, specimen
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.scripts import is_square
from glyphpress.specs.charsets import charset
from glyphpress.training import measures, tasks
from glyphpress.training.corpus import Face, read_faces
from glyphpress.training.tasks import Task

Scores = dict[str, Any]


def _score(
    client: Client, model: ModelName, folder: Path, name: str, task: Task, face: Face
) -> tuple[Scores, np.ndarray]:
    """A face's scores, and a strip of its true glyphs over the generated ones."""
    has = set(face.characters()) | {" "}
    text = measures.passage(task.script, has)
    common = set(charset("hangul-2350"))
    rare = (
        "".join(c for c in sorted(has) if "가" <= c <= "힣" and c not in common)
        if name == "hangul"
        else ""
    )
    look = references(folder / face.info["file"], characters=task.references)
    font = client.generate_font(look, task.scored + text + rare, model=model)
    made = FontFile.parse(font.data)

    def compare(chars: str) -> tuple[np.ndarray, np.ndarray]:
        return measures.pictures([made.glyph(c) for c in chars]), measures.pictures(
            [face.glyph(c) for c in chars]
        )

    own, true = compare(task.scored)
    broken = measures.broken(own, true, task.scored)
    space = made.advance(" ")
    truth = {char: glyph for char in set(text) if (glyph := face.glyph(char))}
    points = [
        (glyph.outline.point_count, skeleton.outline.point_count)
        for char in task.scored
        if (glyph := made.glyph(char))
        and (skeleton := (sources.PLAIN if is_square(char) else sources.ALPHABETIC[0]).glyph(char))
    ]
    scores = {
        "file": face.info["file"],
        "handwriting": face.info.get("handwriting") == "yes",
        "match": float(raster.match(own, true).mean()),
        "broken": float(broken.mean()),
        "confidences": [round(font.summary.confidences[char], 3) for char in task.scored],
        "bad": (broken | measures.misread(own, true, task.scored)).tolist(),
        "rare broken": float(measures.broken(*compare(rare), rare).mean()) if rare else None,
        "doubtful": len(set(font.summary.doubtful) & set(task.scored)) / len(task.scored),
        "points": float(np.divide(*np.sum(points, 0))),
        "read": measures.accuracy(made.glyphs(text), space, task.script, text),
        "true read": measures.accuracy(truth, space, task.script, text),
    }
    shown = slice(None, len(own) // 12 * 12, len(own) // 12)
    return scores, np.hstack([*true[shown], np.zeros((64, 32)), *own[shown]])


def _nearest(prepared: Path, key: str, task: Task, faces: list[Face]) -> list[float | None]:
    """Slow, and the same for every model, so it is kept with the data."""
    kept = prepared / f"nearest-{key}.json"
    if not kept.exists() or json.loads(kept.read_text())[0] != task.eight + task.scored:
        pool = [face for face in read_faces(prepared, "train") if "instance" not in face.info]
        found = measures.nearest(faces, pool, task.eight, task.scored)
        kept.write_text(json.dumps([task.eight + task.scored, found]))
    return list(json.loads(kept.read_text())[1])


def evaluate(
    client: Client,
    model: ModelName,
    folder: Path,
    prepared: Path,
    split: str,
    names: Sequence[str],
    sheets: Path | None,
) -> dict[str, list[Scores]]:
    """Each task's scores, face by face. A face that lacks a needed character is left out."""
    chosen = {name: tasks.task(folder, name) for name in names or tasks.USUAL}
    splits = ("train", "val", "test") if split == "all" else (split,)
    all_faces = [
        face
        for name in splits
        for face in read_faces(prepared, name)
        if "instance" not in face.info
    ]
    results = {}
    for name, task in chosen.items():
        if not (faces := task.faces(all_faces)):
            continue
        with ThreadPoolExecutor(2) as threads:
            scored = threads.map(partial(_score, client, model, folder, name, task), faces)
            rows, strips = zip(
                *tqdm(scored, name, len(faces), leave=False, disable=None), strict=True
            )
        # With every split scored, a face would be its own nearest.
        nearest = (
            [None] * len(faces)
            if split == "all"
            else _nearest(prepared, f"{split}-{name}", task, faces)
        )
        results[name] = [row | {"nearest": value} for row, value in zip(rows, nearest, strict=True)]
        if sheets:
            order = np.argsort([-row["match"] for row in rows])
            order = order[np.linspace(0, len(order) - 1, min(len(order), 16)).round().astype(int)]
            sheets.mkdir(parents=True, exist_ok=True)
            (sheets / f"{name}.png").write_bytes(
                specimen.png(np.vstack([strips[i] for i in order]))
            )
    if not results:
        raise InvalidInputError(
            "--data", f"no font in the {split} split has the characters of a task; try --split all"
        )
    return results


def table(results: dict[str, list[Scores]]) -> str:
    """Means over faces, in Markdown."""
    lines = [
        "| Task | Faces | Match | Nearest | Over nearest | Broken | Rare broken | Legible "
        "| Points | Doubtful | AUC |",
        "|---" * 11 + "|",
    ]

    def add(name: str, rows: list[Scores]) -> None:
        def cell(form: str, key: str, over: str | None = None) -> str:
            if any(row[k] is None for row in rows for k in (key, over or key)):
                return ""
            return format(
                sum(row[key] for row in rows)
                / (sum(row[over] for row in rows) or 1 if over else len(rows)),
                form,
            )

        cells = [
            cell(".3f", "match"),
            cell(".3f", "nearest"),
            cell(".3f", "match", "nearest"),
            cell(".1%", "broken"),
        ]
        rare = [row["rare broken"] for row in rows if row["rare broken"] is not None]
        cells += [
            f"{np.mean(rare):.1%}" if rare else "",
            cell(".3f", "read", "true read"),
            cell(".2f", "points"),
            cell(".1%", "doubtful"),
        ]
        pooled = (np.concatenate([row[key] for row in rows]) for key in ("confidences", "bad"))
        cells.append("" if (area := measures.ranks_lower(*pooled)) is None else f"{area:.2f}")
        lines.append(f"| {name} | {len(rows)} | {' | '.join(cells)} |")

    for name, rows in results.items():
        add(name, rows)
        if name.startswith("hangul") and (hands := [row for row in rows if row["handwriting"]]):
            add(f"{name}, handwriting", hands)
    return "\n".join(lines)
