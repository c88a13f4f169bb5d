"""Scoring the font files that users get against true fonts."""

import json
import string
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from glyphpress.client import Client, references
from glyphpress.errors import InvalidInputError
from glyphpress.fonts import raster, sources, specimen
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.scripts import is_square, script_of
from glyphpress.specs.charsets import charset
from glyphpress.training import measures
from glyphpress.training.corpus import Face, read_faces

Scores = dict[str, Any]

_LATIN = "HOAgenas"


@dataclass(frozen=True)
class Task:
    script: str  # of what is scored
    references: str
    scored: str


def _tasks(folder: Path) -> dict[str, Task]:
    def listed(script: str, otherwise: str) -> str:
        """The folder's own list of 400 characters, or common ones."""
        path = folder / f"eval_{script}.txt"
        if path.exists():
            return "".join(path.read_text("utf-8-sig").split())
        common = [
            char for char in charset(otherwise) if script_of(char) == script and char.isalpha()
        ]
        if script == "han":
            common = [
                char
                for char in common
                if all(char.encode(c, "ignore") for c in ("big5", "shift_jis"))
            ]
        return "".join(common[-1 :: -(len(common) // 400)][:400][::-1])

    def others(chars: str, given: str) -> str:
        return "".join(char for char in chars if char not in given)

    hangul, han = listed("hangul", "hangul-2350"), listed("han", "gb2312")
    cyrillic = "".join(map(chr, range(0x410, 0x450)))
    greek = others("".join(map(chr, [*range(0x391, 0x3AA), *range(0x3B1, 0x3CA)])), "\u03a2")
    kana = "".join(map(chr, [*range(0x3042, 0x3090, 2), *range(0x30A2, 0x30F0, 2)]))
    own = {
        "cyrillic": (cyrillic, "НОЖдеиая"),
        "greek": (greek, "ΗΟΔαεησμ"),
        "kana": (kana, kana[::10]),
    }
    return {
        "hangul": Task("hangul", hangul[::50], hangul[1::4]),
        "han": Task("han", han[::50], han[1::4]),
        "latin": Task("latin", _LATIN, others(string.ascii_letters + string.digits, _LATIN)),
        **{name: Task(name, given, others(chars, given)) for name, (chars, given) in own.items()},
        "hangul-96": Task("hangul", hangul[::4][:96], hangul[1::4]),
        "han-96": Task("han", han[::4][:96], han[1::4]),
        "latin-to-hangul": Task("hangul", _LATIN, hangul[1::4]),
        "latin-to-han": Task("han", _LATIN, han[1::4]),
        "latin-to-cyrillic": Task("cyrillic", _LATIN, cyrillic),
    }


def _score(
    client: Client, folder: Path, name: str, task: Task, face: Face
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
    font = client.generate_font(look, task.scored + text + rare)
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
    if not kept.exists() or json.loads(kept.read_text())[0] != task.references + task.scored:
        pool = [face for face in read_faces(prepared, "train") if "instance" not in face.info]
        found = measures.nearest(faces, pool, task.references, task.scored)
        kept.write_text(json.dumps([task.references + task.scored, found]))
    return list(json.loads(kept.read_text())[1])


def evaluate(
    client: Client,
    folder: Path,
    prepared: Path,
    split: str,
    names: Sequence[str],
    sheets: Path | None,
) -> dict[str, list[Scores]]:
    """Each task's scores, face by face. A face that lacks a needed character is left out."""
    tasks = _tasks(folder)
    if unknown := set(names) - set(tasks):
        raise InvalidInputError(
            "--task", f"there is no task {min(unknown)}; choose from {', '.join(tasks)}"
        )
    splits = ("train", "val", "test") if split == "all" else (split,)
    all_faces = [
        face
        for name in splits
        for face in read_faces(prepared, name)
        if "instance" not in face.info
    ]
    results = {}
    for name in names or tasks:
        task = tasks[name]
        faces = [face for face in all_faces if face.has(task.references + task.scored)]
        if not is_square(task.scored[0]):  # an East Asian font's alphabets are an afterthought
            faces = [face for face in faces if sum(map(is_square, face.characters())) < 100]
        if not faces:
            continue
        with ThreadPoolExecutor(2) as threads:
            scored = threads.map(partial(_score, client, folder, name, task), faces)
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
