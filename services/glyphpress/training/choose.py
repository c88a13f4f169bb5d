"""Measuring which model is better from each script to each, for `--model auto`."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from glyphpress.client import Client, ModelName, references
from glyphpress.fonts import raster
from glyphpress.fonts.fontfile import FontFile
from glyphpress.fonts.scripts import SCRIPTS
from glyphpress.training import measures
from glyphpress.training.corpus import Face, read_faces
from glyphpress.training.tasks import pair_task

_MODELS: tuple[ModelName, ...] = ("mxfont", "ftransgan")
_FACES, _CHARACTERS = 24, 34  # at most, for a pair


def compare(client: Client, folder: Path, prepared: Path) -> dict[str, dict[str, float]]:
    """Each model's match on `val`, for every pair of scripts that some face there has."""
    val, scores = read_faces(prepared, "val"), {}
    for origin, target in tqdm(list(product(SCRIPTS, repeat=2)), "Comparing", disable=None):
        task = pair_task(folder, origin, target)
        chars, faces = task.scored[:: -(-len(task.scored) // _CHARACTERS)], task.faces(val)

        def match(face: Face, given: str = task.references, chars: str = chars) -> list[float]:
            style = client.read_references(references(folder / face.info["file"], characters=given))
            fonts = (
                FontFile.parse(client.generate_font(style, chars, model=m).data) for m in _MODELS
            )
            true = measures.pictures([face.glyph(char) for char in chars])
            made = (measures.pictures([font.glyph(char) for char in chars]) for font in fonts)
            return [float(raster.match(own, true).mean()) for own in made]

        if faces:
            with ThreadPoolExecutor(2) as threads:
                means = np.mean(list(threads.map(match, faces[:: -(-len(faces) // _FACES)])), 0)
            scores[f"{origin}-to-{target}"] = dict(
                zip(_MODELS, means.round(4).tolist(), strict=True)
            )
    return scores
