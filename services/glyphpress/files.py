"""The client's side of the disk: reading references, and writing results whole or not at all."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from glyphpress.errors import InvalidInputError
from glyphpress.specs import limits
from glyphpress.v1.glyph_service_pb2 import Reference, References

StrPath = str | os.PathLike[str]

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".heic")
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2", ".pdf", *PICTURES)


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(str(path), error.strerror or "it cannot be used") from None


def read(path: Path, limit: int = limits.MAX_UPLOAD_BYTES) -> bytes:
    with _named(path), path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InvalidInputError(str(path), f"the limit is {limit:,} bytes")
    if not data:
        raise InvalidInputError(str(path), "the file is empty")
    return data


def listing(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    with _named(path):
        found = sorted(
            p for p in path.iterdir() if p.suffix.lower() in _SUFFIXES and p.name[:2] != "._"
        )
    if not found:
        raise InvalidInputError(str(path), "the folder holds no fonts, pictures or PDFs")
    return found


def references(
    *paths: StrPath,
    characters: str = "",
    source: StrPath | None = None,
    face_index: int = 0,
    axes: Mapping[str, float] | None = None,
) -> References:
    """References from fonts, pictures named after their characters, and folders of those."""
    files, size = [file for path in paths for file in listing(Path(path))], 0
    if len(files) > limits.MAX_REFERENCES:
        raise InvalidInputError(
            "references", f"{len(files):,} files; the limit is {limits.MAX_REFERENCES:,}"
        )

    def read(path: Path) -> Reference:
        nonlocal size
        with _named(path), path.open("rb") as file:
            data = file.read(limits.MAX_UPLOAD_BYTES - size + 1)
        if (size := size + len(data)) > limits.MAX_UPLOAD_BYTES:
            raise InvalidInputError(
                str(path), f"the limit is {limits.MAX_UPLOAD_BYTES:,} bytes for all files"
            )
        return Reference(name=path.name.encode(errors="replace").decode(), data=data)

    made = References(files=map(read, files), characters=characters)
    for file in made.files:
        file.MergeFrom(Reference(face_index=face_index, axes=axes))
    if source is not None:
        made.source.CopyFrom(read(Path(source)))
    return made


def font_file(
    path: StrPath,
    source: StrPath | None = None,
    face_index: int = 0,
    axes: Mapping[str, float] | None = None,
) -> References:
    """One font to extend: a file, or a UFO's folder, which is zipped."""
    with tempfile.TemporaryDirectory() as folder:
        if (file := Path(path)).is_dir():
            if not (file / "metainfo.plist").exists():
                raise InvalidInputError(str(path), "the folder is not a UFO")
            with _named(file):
                zipped = shutil.make_archive(
                    f"{folder}/{file.name}", "zip", file.absolute().parent, file.absolute().name
                )
            file = Path(zipped)
        return references(file, source=source, face_index=face_index, axes=axes)


def check_writable(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise InvalidInputError(str(path), "its folder does not exist or cannot be written to")
        if path.is_dir() and not (_is_ufo(path) and (path / "metainfo.plist").exists()):
            raise InvalidInputError(str(path), "a folder of that name is in the way")


def _is_ufo(path: Path) -> bool:
    return path.suffix.lower() == ".ufo"


def write(contents: Mapping[Path, bytes]) -> None:
    """Write all the files aside, then move them into place. A zipped .ufo becomes a folder."""
    check_writable(contents)
    with ExitStack() as stack:
        ready = {}
        for path, data in contents.items():
            with _named(path):
                aside = Path(tempfile.mkdtemp(prefix=".glyphpress-", dir=path.parent))
                stack.callback(shutil.rmtree, aside)
                if _is_ufo(path):
                    zipfile.ZipFile(io.BytesIO(data)).extractall(aside)
                else:
                    (aside / "new").write_bytes(data)
            (ready[path],) = aside.iterdir()
        for path, new in ready.items():
            with _named(path):
                if _is_ufo(path) and path.exists():  # a folder cannot replace another in one step
                    path.replace(new.with_name("old"))
                new.replace(path)
