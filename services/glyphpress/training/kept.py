"""Naming what is made from some files, so that it is made only once."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def fingerprint(files: Iterable[Path], *more: object) -> str:
    """Differs when any of the files does, or anything in `more`."""
    state = sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256(repr([*state, *more]).encode()).hexdigest()[:16]
