"""Libraries in one SQLite file, which several processes may share."""

import asyncio
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from glyphpress.errors import UnavailableError
from glyphpress.runtime.storage import FORMAT, Example, Name, Shelf, refusal
from glyphpress.specs import limits

T = TypeVar("T")

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS clock AS SELECT 0 AS revision;
CREATE TABLE IF NOT EXISTS libraries (
  owner TEXT, library TEXT, embedder TEXT, revision INTEGER, epoch INTEGER, size INTEGER,
  PRIMARY KEY (owner, library));
CREATE TABLE IF NOT EXISTS examples (
  owner TEXT, library TEXT, id TEXT, layout BLOB, key BLOB, revision INTEGER, thumbnail BLOB,
  PRIMARY KEY (owner, library, id));
CREATE INDEX IF NOT EXISTS by_revision ON examples (owner, library, revision);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_SHELVES = "SELECT library, embedder, revision, epoch, size FROM libraries WHERE owner = ?"
_NAMED = "owner = ? AND library = ?"


def _shelf(db: sqlite3.Connection, name: Name) -> Shelf | None:
    row = db.execute(f"{_SHELVES} AND library = ?", name).fetchone()
    return row and Shelf(*row)


def _changed(db: sqlite3.Connection, name: Name, embedder: str, epoch: int, size: int) -> Shelf:
    """With an epoch of 0, a new one begins."""
    ((revision,),) = db.execute("UPDATE clock SET revision = revision + 1 RETURNING revision")
    shelf = Shelf(name.library, embedder, revision, epoch or revision, size)
    db.execute("REPLACE INTO libraries VALUES (?, ?, ?, ?, ?, ?)", (name.owner, *shelf))
    return shelf


class SQLiteStorage:
    """The file is made when it is first needed."""

    def __init__(self, file: Path) -> None:
        self._file, self._thread = file, ThreadPoolExecutor(1, "sqlite")
        self._db: sqlite3.Connection | None = None

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(self._file, 30, isolation_level=None)
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise refusal("newer")
        db.executescript(
            "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;" + _SCHEMA * (not version)
        )
        return db

    async def _run(self, work: Callable[[sqlite3.Connection], T], writes: bool = True) -> T:
        def transact() -> T:
            try:
                with (db := self._db or self._open()):
                    self._db = db
                    db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                    return work(db)
            except (sqlite3.DatabaseError, OSError) as error:
                raise UnavailableError(f"the libraries' file cannot be used: {error}") from error

        return await asyncio.wrap_future(self._thread.submit(transact))

    async def shelves(self, owner: str) -> list[Shelf]:
        query = f"{_SHELVES} ORDER BY library"
        return await self._run(
            lambda db: [Shelf(*row) for row in db.execute(query, [owner])], False
        )

    async def shelf(self, name: Name) -> Shelf | None:
        return await self._run(lambda db: _shelf(db, name), False)

    async def add(self, name: Name, embedder: str, example: Example) -> Shelf:
        def add(db: sqlite3.Connection) -> Shelf:
            old = _shelf(db, name) or Shelf("", embedder, 0, 0, 0)
            if old.embedder != embedder:
                raise refusal("changed")
            gone = db.execute(
                f"DELETE FROM examples WHERE {_NAMED} AND id = ?", (*name, example.id)
            ).rowcount
            if old.size - gone >= limits.MAX_EXAMPLES:
                raise refusal("full")
            shelf = _changed(db, name, embedder, 0 if gone else old.epoch, old.size - gone + 1)
            row = *name, example.id, example.layout, example.key, shelf.revision, example.thumbnail
            db.execute("INSERT INTO examples VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            return shelf

        return await self._run(add)

    async def examples(self, name: Name, after: int, limit: int, thumbnails: bool) -> list[Example]:
        thumbnail = "thumbnail" if thumbnails else "x''"
        query = f"""SELECT id, layout, {thumbnail}, key, revision FROM examples
            WHERE {_NAMED} AND revision > ? ORDER BY revision LIMIT ?"""
        return await self._run(
            lambda db: [Example(*row) for row in db.execute(query, (*name, after, limit))], False
        )

    async def delete(self, name: Name, ids: Sequence[str] | None) -> int:
        def delete(db: sqlite3.Connection) -> int:
            if not (old := _shelf(db, name)):
                raise refusal("no library")
            if ids is None:
                db.execute(f"DELETE FROM libraries WHERE {_NAMED}", name)
                return db.execute(f"DELETE FROM examples WHERE {_NAMED}", name).rowcount
            rows = [(*name, one) for one in set(ids)]
            if db.executemany(
                f"DELETE FROM examples WHERE {_NAMED} AND id = ?", rows
            ).rowcount < len(rows):
                raise refusal("no example")
            _changed(db, name, old.embedder, 0, old.size - len(rows))
            return len(rows)

        return await self._run(delete)

    async def rekey(
        self, name: Name, revision: int, embedder: str, keys: Mapping[str, bytes]
    ) -> Shelf:
        def rekey(db: sqlite3.Connection) -> Shelf:
            if (old.revision if (old := _shelf(db, name)) else 0) != revision:
                raise refusal("changed")
            rows = ((key, *name, one) for one, key in keys.items())
            db.executemany(f"UPDATE examples SET key = ? WHERE {_NAMED} AND id = ?", rows)
            return _changed(db, name, embedder, 0, len(keys))

        return await self._run(rekey)

    async def aclose(self) -> None:
        if self._db:
            await asyncio.wrap_future(self._thread.submit(self._db.close))
        self._thread.shutdown()
