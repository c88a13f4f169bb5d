"""Putting together files that arrive in chunks."""

from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from google.protobuf.message import Message

from glyphpress.errors import InvalidInputError
from glyphpress.specs import limits
from glyphpress.v1 import glyph_service_pb2 as pb
from glyphpress.v1.impression_service_pb2 import DescribeFontRequest

_LEAST_BYTES = 1024  # that a part counts for, so that empty ones cannot go on for ever

Whole = TypeVar("Whole", bound=Message)
Request = TypeVar(
    "Request", bound=pb.ReadReferencesRequest | pb.ExtendFontRequest | DescribeFontRequest
)


async def bounded(parts: AsyncIterator[Whole]) -> AsyncIterator[Whole]:
    size = 0
    async for part in parts:
        if (size := size + max(part.ByteSize(), _LEAST_BYTES)) > limits.MAX_UPLOAD_BYTES:
            cause = f"the limit is {limits.MAX_UPLOAD_BYTES:,} bytes in all"
            raise InvalidInputError("request", cause)
        yield part


async def joined(parts: AsyncIterator[Whole], whole: Whole) -> Whole:
    """Merge the parts of an upload into `whole`, joining the chunks of each `bytes` field."""
    chunks = defaultdict[str, list[bytes]](list)

    def holder(message: Any) -> Any:
        return getattr(message, "materials", message)

    async for part in bounded(parts):
        for field, value in holder(part).ListFields():
            if isinstance(value, bytes):
                chunks[field.name].append(value)
                holder(part).ClearField(field.name)
        whole.MergeFrom(part)
    for name, pieces in chunks.items():
        setattr(holder(whole), name, b"".join(pieces))
    return whole


async def gather(parts: AsyncIterator[Request], whole: Request) -> Request:
    """Merge the parts of an upload into `whole`, joining each file to those that continue it."""
    references = whole.references
    files: list[list[pb.Reference]] = []
    source: list[pb.Reference] = []
    async for part in bounded(parts):
        for file in part.references.files:
            if not file.continues or not files:
                files.append([])
            files[-1].append(file)
        if len(files) > limits.MAX_REFERENCES:
            raise InvalidInputError(
                "references.files", f"the limit is {limits.MAX_REFERENCES:,} files"
            )
        if part.references.HasField("source"):
            source = [*(source if part.references.source.continues else []), part.references.source]
        whole.MergeFrom(part)  # type: ignore[arg-type]
        references.ClearField("files")
        references.ClearField("source")
    for pieces in filter(None, [*files, source]):
        file = references.source if pieces is source else references.files.add()
        file.CopyFrom(pieces[0])
        file.data = b"".join(piece.data for piece in pieces)
    return whole
