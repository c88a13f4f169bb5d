"""Who may call, and how often."""

import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glyphpress import key_files
from glyphpress.errors import ExhaustedError, GlyphpressError, UnauthenticatedError

logger = logging.getLogger(__name__)

_REREAD_SECONDS = 1.0


class Keys:
    """Each owner may spend a minute's calls at once, and earns them back evenly."""

    def __init__(self, file: Path) -> None:
        self._file, self._keys, self._read_at = file, key_files.read(file), time.monotonic()
        self._spent = dict[str, tuple[float, float]]()  # by owner: calls, and when

    def _current(self, now: float) -> dict[str, key_files.Entry]:
        if now > self._read_at + _REREAD_SECONDS:
            self._read_at = now
            try:
                self._keys = key_files.read(self._file)
            except GlyphpressError as error:  # the edit may have been meant to revoke a key
                self._keys = {}
                logger.error("no key works until this is mended: %s", error)
        return self._keys

    def identify(self, metadata: Mapping[str, Any]) -> str:
        scheme, _, key = metadata.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (key := key.strip()):
            raise UnauthenticatedError("this server needs a key")
        if not (entry := self._current(now := time.monotonic()).get(key_files.digest(key))):
            raise UnauthenticatedError("the key is not known here")
        spent, when = self._spent.get(entry.owner, (0, now))
        spent = max(spent - (now - when) * entry.rate / 60, 0) + 1
        if spent > entry.rate:
            wait = (spent - entry.rate) * 60 / entry.rate
            cause = f"the key's limit is {entry.rate} calls a minute; try in {wait:.1f} s"
            raise ExhaustedError(cause)
        self._spent[entry.owner] = spent, now
        return entry.owner
