"""The storage seam: users' libraries of past posters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from glyphpress.errors import ExhaustedError, GlyphpressError, InvalidInputError, PreconditionError
from glyphpress.specs.limits import MAX_EXAMPLES

FORMAT = 1


class Name(NamedTuple):
    owner: str
    library: str


class Shelf(NamedTuple):
    library: str
    embedder: str
    revision: int  # of its last change; no two changes in a store share one
    epoch: int  # the revision of its last change that was not just a new example
    size: int


class Example(NamedTuple):
    id: str
    layout: bytes  # a `Layout` message
    thumbnail: bytes
    key: bytes
    revision: int = 0  # at which it was added


class Storage(Protocol):
    """Each change is whole or not at all, and durable once it returns."""

    async def shelves(self, owner: str) -> list[Shelf]: ...

    async def shelf(self, name: Name) -> Shelf | None: ...

    async def add(self, name: Name, embedder: str, example: Example) -> Shelf: ...

    async def examples(self, name: Name, after: int, limit: int, thumbnails: bool) -> list[Example]:
        """Those added after a revision, the oldest first."""

    async def delete(self, name: Name, ids: Sequence[str] | None) -> int:
        """Some examples, or with None the library."""

    async def rekey(
        self, name: Name, revision: int, embedder: str, keys: Mapping[str, bytes]
    ) -> Shelf:
        """Replace every key, if the library is still at this revision; 0 makes a new one."""

    async def aclose(self) -> None: ...


def refusal(reason: str) -> GlyphpressError:
    return {
        "changed": PreconditionError("the library changed meanwhile; try again"),
        "full": ExhaustedError(f"the library is at its limit of {MAX_EXAMPLES:,} examples"),
        "no library": InvalidInputError("library", "there is none of that name"),
        "no example": InvalidInputError("ids", "one is not in the library, so none was deleted"),
        "newer": PreconditionError("the libraries were stored by a newer Glyphpress"),
    }[reason]
