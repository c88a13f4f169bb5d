"""Turning fonts and tag tables into what the impression model trains on."""

import json
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import torch
from tqdm import tqdm

from glyphpress.client import Client, references
from glyphpress.errors import InvalidInputError
from glyphpress.fonts.fontfile import FontError, FontFile
from glyphpress.impression import look, tags
from glyphpress.impression.text import tokenizer, tokens
from glyphpress.models import text
from glyphpress.specs.impressions import LOOK
from glyphpress.training.impression import PREPARED
from glyphpress.training.kept import fingerprint
from glyphpress.training.prepare import list_fonts, placed
from glyphpress.training.tag_tables import family_key, read_tags

_LEAST_FAMILIES = 5  # with a tag, for it to be learnt; fewer in a small set


def _describe(folder: Path, info: dict[str, str]) -> dict[str, Any] | None:
    """A face's split, family and measured tags, if it has the probe letters."""
    try:
        font = FontFile.parse((folder / info["file"]).read_bytes())
    except FontError:
        return None
    if len(glyphs := font.glyphs(look.PROBE)) < len(look.PROBE):
        return None
    family = font.name(16) or font.name(1)
    return placed(info, font) | {"family": family_key(family), "measures": look.measures(glyphs)}


def labelled_faces(folder: Path, tables: Iterable[Path], cache: Path) -> list[dict[str, Any]]:
    """Each face with its `tags`, and whether any of those were `given` by a table."""
    given, listed = read_tags(tables), list_fonts(folder)
    files = (folder / info["file"] for info in listed)
    kept = cache / f"faces-{fingerprint(files, listed)}.json"
    if not kept.exists():
        found = (_describe(folder, info) for info in tqdm(listed, "Measuring", disable=None))
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(list(filter(None, found))))
    faces: list[dict[str, Any]] = json.loads(kept.read_text())
    for face in faces:
        face["given"] = face["family"] in given
        face["tags"] = sorted(given.get(face["family"], set()) | tags.measured(face["measures"]))
    if not any(face["given"] for face in faces):
        cause = f"they name no family in {folder} that has the letters {look.PROBE}"
        raise InvalidInputError("--tags", cause)
    return faces


def vocabulary(faces: list[dict[str, Any]]) -> list[str]:
    train = [face for face in faces if face["split"] == "train"]
    families = Counter(tag for _, tag in {(f["family"], tag) for f in train for tag in f["tags"]})
    least = min(_LEAST_FAMILIES, 1 + len({face["family"] for face in train}) // 100)
    return sorted(tag for tag, count in families.items() if count >= least)


def _looks(client: Client, folder: Path, files: list[str], cache: Path) -> tuple[np.ndarray, str]:
    """The look of each font, or NaN if the glyph service refuses it; and the weights' hash."""

    def read(file: str) -> tuple[np.ndarray, str]:
        try:
            style = client.read_references(
                references(folder / file, characters=look.PROBE), look.PROBE
            )
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.INVALID_ARGUMENT:
                raise
            return np.full(LOOK, np.nan, np.float32), ""
        return look.vector(style), style.weights_hash

    weights = next(filter(None, (read(file)[1] for file in files)), "")
    kept = cache / f"looks-{fingerprint((folder / file for file in files), files, weights)}.npy"
    if not kept.exists():
        with ThreadPoolExecutor(4) as threads:
            looks = tqdm(threads.map(read, files), "Reading fonts", len(files), disable=None)
            np.save(kept, np.stack([vector for vector, _ in looks]))
    return np.load(kept), weights


def prepare_looks(
    client: Client, folder: Path, tables: Iterable[Path], text_model: str, cache: Path, out: Path
) -> None:
    # Of a family's faces that have the same tags, one is enough.
    distinct = {
        (f["split"], f["family"], *f["tags"]): f for f in labelled_faces(folder, tables, cache)
    }
    faces = [face for face in distinct.values() if face["split"] != "test"]
    looks, weights = _looks(client, folder, [face["file"] for face in faces], cache)
    usable = np.isfinite(looks).all(1)
    names = vocabulary(faces := [face for face, kept in zip(faces, usable, strict=True) if kept])
    anchors = tags.anchors(names)
    fetched = text.fetch(text_model)
    rows = tokens(tokenizer(fetched), [*names, *anchors])
    with torch.no_grad():
        vectors = text.TextEncoder(fetched)(torch.from_numpy(rows[None]))[0][0].numpy()
    out.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(
        out / PREPARED,
        looks=looks[usable],
        labels=[[name in face["tags"] for name in names] for face in faces],
        given=[face["given"] for face in faces],
        families=[face["family"] for face in faces],
        train=[face["split"] == "train" for face in faces],
        phrase_vectors=vectors,
        config=json.dumps(
            {"tags": names, "anchors": list(anchors.values()), "glyphs_hash": weights}
        ),
    )
