"""Turning a folder of fonts into prepared data."""

import logging
import multiprocessing
import os
import zlib
from collections import defaultdict
from functools import partial
from pathlib import Path

from tqdm import tqdm

from glyphpress.errors import InvalidInputError
from glyphpress.fonts import sources
from glyphpress.fonts.fontfile import FontError, FontFile
from glyphpress.fonts.outline import Glyph
from glyphpress.fonts.scripts import is_square
from glyphpress.glyphs import study
from glyphpress.training.corpus import SKELETONS, Face, write_shard
from glyphpress.training.kept import fingerprint
from glyphpress.training.tables import read_table

FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".woff", ".woff2")
MAX_SQUARE_GLYPHS = 3000
SHARD_POINTS = 8_000_000  # about 15 MB

logger = logging.getLogger(__name__)


def list_fonts(folder: Path) -> list[dict[str, str]]:
    """Each font's `file`, with the `group`, `split` and `handwriting` of manifest.csv, if any."""
    paths = sorted(
        p for p in folder.rglob("*") if p.suffix.lower() in FONT_SUFFIXES and p.name[:2] != "._"
    )
    if not paths:
        raise InvalidInputError("--data", f"there are no font files under {folder}")
    manifest = folder / "manifest.csv"
    if not manifest.exists():
        few = {"split": "train"} if len(paths) < 20 else {}  # too few to hold any out
        return [{"file": str(path.relative_to(folder)), **few} for path in paths]
    rows = read_table(manifest, "file", "split")
    by_name = {path.name: path for path in paths} | {str(p.relative_to(folder)): p for p in paths}
    fonts = []
    for row in rows:
        info = {key: row.get(key, "") for key in ("file", "group", "split", "handwriting")}
        if info["file"] not in by_name:
            raise InvalidInputError(str(manifest), f"{info['file']} is not under {folder}")
        if info["split"] not in ("train", "val", "test"):
            raise InvalidInputError(
                str(manifest), f"{info['file']}: split is not train, val or test"
            )
        fonts.append(info | {"file": str(by_name[info["file"]].relative_to(folder))})
    return fonts


def placed(info: dict[str, str], font: FontFile) -> dict[str, str]:
    """With a group and a split, where the manifest gave none."""
    group = info.get("group") or font.name(16) or font.name(1) or info["file"]
    split = info.get("split") or {0: "test", 1: "val"}.get(zlib.crc32(group.encode()) % 10, "train")
    return info | {"group": group, "split": split}


def _read(folder: Path, info: dict[str, str]) -> list[Face]:
    """A font's face and, as East Asian styles are scarce, a variable one's other weights."""
    try:
        font = FontFile.parse((folder / info["file"]).read_bytes())
    except FontError as error:
        logger.warning("skipping %s: %s", info["file"], error)
        return []
    chars = [char for char in font.characters() if char.isprintable()]
    square = [char for char in chars if is_square(char)]
    chars = [char for char in chars if not is_square(char)]
    info = placed(info, font)
    split = info["split"]
    for key, voice in (("lean", chars), ("square lean", square)):
        letters = [char for char in voice if char.isalpha()]
        few = font.glyphs(letters[:: max(len(letters[:52]) // 12, 1)][:12])
        info[key] = str(study.lean(few, voice is square).added)
    chars += square[:: len(square) // MAX_SQUARE_GLYPHS + 1] if split == "train" else square
    faces = [Face.pack(info, font.glyphs(chars))]
    if split == "train" and len(square) > 100 and "wght" in font.axes:
        low, high = font.axes["wght"]
        for weight in ((low + high) / 2, high):
            instance = FontFile(font.face, {"wght": weight})
            faces.append(Face.pack(info | {"instance": "yes"}, instance.glyphs(chars)))
    return faces


def _skeleton_faces(chars: set[str]) -> list[Face]:
    glyphs: defaultdict[int, dict[str, Glyph]] = defaultdict(dict)
    for char in chars:
        for index, glyph in enumerate(sources.skeletons(char)):
            if glyph:
                glyphs[index][char] = glyph
    return [Face.pack({}, glyphs[index]) for index in range(len(sources.ALPHABETIC))]


def prepare(fonts: Path, parent: Path) -> Path:
    """Read a folder of fonts into shards under `parent`, unless that was done before."""
    listed = list_fonts(fonts)
    files = (fonts / info["file"] for info in listed)
    out = parent / f"data-{fingerprint(files, listed, sources.ALPHABETIC, sources.SQUARE)}"
    if (out / SKELETONS).exists():  # which is written last
        return out
    listed.sort(key=lambda info: zlib.crc32(Path(info["file"]).name.encode()))  # mixed shards
    out.mkdir(parents=True, exist_ok=True)
    shards: defaultdict[str, list[list[Face]]] = defaultdict(lambda: [[]])
    chars = {"a"}  # so that every source has a glyph
    with multiprocessing.get_context("spawn").Pool(min(os.cpu_count() or 1, 8)) as pool:
        for faces in tqdm(
            pool.imap(partial(_read, fonts), listed), "Reading fonts", len(listed), disable=None
        ):
            for face in faces:
                split = shards[face.info["split"]]
                if sum(len(other.tags) for other in split[-1]) > SHARD_POINTS:
                    split.append([])
                split[-1].append(face)
                chars.update(face.characters())
    for name, split in shards.items():
        for number, faces in enumerate(split):
            write_shard(out / f"{name}-{number:02}.npz", faces)
    write_shard(out / SKELETONS, _skeleton_faces(chars))
    return out
