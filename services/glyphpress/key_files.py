"""Files of API keys. A line is an owner, the SHA-256 of a key, and its calls a minute."""

import hashlib
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from glyphpress import files
from glyphpress.errors import InvalidInputError

_OWNER = r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}"
_LINE = re.compile(rf"({_OWNER})\s+([0-9a-fA-F]{{64}})\s+([1-9][0-9]{{0,8}})")


class Entry(NamedTuple):
    owner: str
    rate: int


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _lines(file: Path) -> list[str]:
    return files.read(file).decode("utf-8-sig", "replace").splitlines()


def read(file: Path) -> dict[str, Entry]:
    """By digest."""
    entries = dict[str, Entry]()
    for number, line in enumerate(_lines(file), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (found := _LINE.fullmatch(line)):
            cause = f"line {number} is not an owner, a SHA-256 and calls a minute, in UTF-8"
            raise InvalidInputError(str(file), cause)
        entry = Entry(found[1], int(found[3]))
        if entries.setdefault(found[2].lower(), entry) != entry:
            raise InvalidInputError(str(file), f"line {number} has the key of an earlier line")
    return entries


def add(file: Path, owner: str, rate: int | None, replace: bool, usual_rate: int) -> str:
    """Gives the new key, which is stored nowhere."""
    if not re.fullmatch(_OWNER, owner):
        raise InvalidInputError("owner", "use up to 64 ASCII letters, digits and _ . @ -")
    lines, entries = (_lines(file), read(file).values()) if file.exists() else ([], ())
    old = next((entry for entry in entries if entry.owner == owner), None)
    if old and not replace:
        raise InvalidInputError("owner", f"{owner} has a key; --replace revokes it for a new one")
    key, rate = f"gp_{secrets.token_hex(24)}", rate or (old.rate if old else usual_rate)
    lines = [line for line in lines if line.split()[:1] != [owner]]
    files.write({file: "\n".join([*lines, f"{owner} {digest(key)} {rate}", ""]).encode()})
    return key
