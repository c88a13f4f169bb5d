"""The calls of the glyph and impression services."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import grpc

from glyphpress import files
from glyphpress.errors import InvalidInputError
from glyphpress.specs import limits
from glyphpress.v1 import glyph_service_pb2 as pb
from glyphpress.v1 import impression_service_pb2 as words_pb
from glyphpress.v1.glyph_service_pb2_grpc import GlyphServiceStub
from glyphpress.v1.impression_service_pb2 import Impression
from glyphpress.v1.impression_service_pb2_grpc import ImpressionServiceStub
from glyphpress.v1.style_pb2 import Style

Look = pb.References | Style
Format = Literal["ttf", "otf", "woff2", "ufo"]
ModelName = Literal["auto", "mxfont", "ftransgan"]
Paper = Literal["a4", "letter"]
OnProgress = Callable[[pb.Progress], None]

_SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {
    ".ttf": (b"\0\1\0\0", b"true"),
    ".otf": b"OTTO",
    ".woff2": b"wOF2",
    ".ufo": b"PK",
}


class DrawOptions(TypedDict, total=False):
    seed: int
    model: ModelName


class GlyphOptions(DrawOptions, total=False):
    image_height_px: int


class FontOptions(DrawOptions, total=False):
    family_name: str
    specimen: bool


class ImpressionOptions(TypedDict, total=False):
    family_name: str
    seed: int
    specimen: bool


@dataclass(frozen=True)
class Font:
    data: bytes  # a UFO is zipped
    summary: pb.FontSummary
    understanding: words_pb.Understanding | None = None  # of a font from words

    def save(self, path: files.StrPath) -> None:
        """Write the font whole or not at all. A path that ends in .ufo becomes a folder."""
        suffix = Path(path).suffix.lower()
        if suffix in _SIGNATURES and not self.data.startswith(_SIGNATURES[suffix]):
            cause = f'the font is in another format; make it with format="{suffix[1:]}"'
            raise InvalidInputError(str(path), cause)
        files.write({Path(path): self.data})


def _pieces(file: pb.Reference) -> Iterator[pb.Reference]:
    data, first = file.data, pb.Reference()
    first.CopyFrom(file)
    first.data = data[: limits.CHUNK_BYTES]
    yield first
    for start in range(limits.CHUNK_BYTES, len(data), limits.CHUNK_BYTES):
        yield pb.Reference(data=data[start : start + limits.CHUNK_BYTES], continues=True)


def _chunked(look: pb.References) -> Iterator[pb.References]:
    yield pb.References(characters=look.characters)
    for file in look.files:
        yield from (pb.References(files=[piece]) for piece in _pieces(file))
    if look.HasField("source"):
        yield from (pb.References(source=piece) for piece in _pieces(look.source))


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _repertoire(characters: str, charsets: Sequence[str]) -> pb.Repertoire:
    return pb.Repertoire(characters=characters, charsets=_listed(charsets))


def _upload(
    look: pb.References, characters: str, charsets: Sequence[str]
) -> Iterator[pb.ReadReferencesRequest]:
    yield pb.ReadReferencesRequest(repertoire=_repertoire(characters, charsets))
    yield from (pb.ReadReferencesRequest(references=part) for part in _chunked(look))


def _format(name: Format | None) -> pb.FontFormat.ValueType:
    return pb.FontFormat.Value(f"FONT_FORMAT_{name or 'unspecified'}".upper())


def _fields(options: DrawOptions) -> dict[str, Any]:
    name = options.get("model", "auto").replace("auto", "unspecified")
    return {**options, "model": pb.Model.Value(f"MODEL_{name.upper()}")}


def _extend_requests(
    look: pb.References,
    characters: str,
    charsets: Sequence[str],
    format: Format | None,
    options: DrawOptions,
) -> Iterator[pb.ExtendFontRequest]:
    wanted = _repertoire(characters, charsets)
    first = pb.ExtendFontRequest(repertoire=wanted, format=_format(format), **_fields(options))
    return chain([first], (pb.ExtendFontRequest(references=part) for part in _chunked(look)))


def _is_large(look: pb.References) -> bool:
    return look.ByteSize() > limits.MAX_MESSAGE_BYTES - limits.CHUNK_BYTES


def _set_look(request: pb.GenerateGlyphsRequest | pb.GenerateFontRequest, look: Look) -> None:
    if isinstance(look, Style):
        request.style.CopyFrom(look)
    else:
        request.references.CopyFrom(look)


def _glyphs_request(look: Look, characters: str, options: GlyphOptions) -> pb.GenerateGlyphsRequest:
    _set_look(request := pb.GenerateGlyphsRequest(characters=characters, **_fields(options)), look)
    return request


def _font_request(
    look: Look, characters: str, charsets: Sequence[str], format: Format, options: FontOptions
) -> pb.GenerateFontRequest:
    wanted = _repertoire(characters, charsets)
    request = pb.GenerateFontRequest(repertoire=wanted, format=_format(format), **_fields(options))
    _set_look(request, look)
    return request


def _template_request(charsets: Sequence[str], paper: Paper) -> pb.CreateTemplateRequest:
    return pb.CreateTemplateRequest(
        charsets=_listed(charsets), paper=pb.Paper.Value(f"PAPER_{paper.upper()}")
    )


def _impression(words: str | Impression) -> Impression:
    return Impression(words=words) if isinstance(words, str) else words


def _impression_request(
    words: str | Impression,
    characters: str,
    charsets: Sequence[str],
    format: Format,
    options: ImpressionOptions,
) -> words_pb.GenerateImpressionFontRequest:
    wanted = _repertoire(characters, charsets)
    return words_pb.GenerateImpressionFontRequest(
        impression=_impression(words), repertoire=wanted, format=_format(format), **options
    )


def _preview_request(
    words: str | Impression, count: int, seed: int, text: str
) -> words_pb.PreviewImpressionRequest:
    return words_pb.PreviewImpressionRequest(
        impression=_impression(words), count=count, seed=seed, text=text
    )


def _describe_requests(
    font: pb.References, tags: Sequence[str]
) -> Iterator[words_pb.DescribeFontRequest]:
    yield words_pb.DescribeFontRequest(tags=_listed(tags))
    yield from (words_pb.DescribeFontRequest(references=part) for part in _chunked(font))


class _Download:
    def __init__(self, on_progress: OnProgress | None) -> None:
        self._on_progress = on_progress
        self._chunks = list[bytes]()
        self._summary = pb.FontSummary()
        self._understanding: words_pb.Understanding | None = None

    def _take(self, event: Any) -> None:
        if event.HasField("summary"):
            self._summary = event.summary
        elif event.WhichOneof("event") == "understanding":
            self._understanding = event.understanding
        elif event.HasField("progress") and self._on_progress:
            self._on_progress(event.progress)
        self._chunks.append(event.chunk)

    def read(self, call: Any) -> Font:
        try:
            for event in call:
                self._take(event)
        finally:
            call.cancel()
        return Font(b"".join(self._chunks), self._summary, self._understanding)

    async def read_async(self, call: Any) -> Font:
        try:
            async for event in call:
                self._take(event)
        finally:
            call.cancel()
        return Font(b"".join(self._chunks), self._summary, self._understanding)


class FontCalls:
    def __init__(self, channel: grpc.Channel, timeout: float | None) -> None:
        self.stub, self._impressions = GlyphServiceStub(channel), ImpressionServiceStub(channel)
        self._timeout = timeout

    def read_references(
        self, look: pb.References, characters: str = "", charsets: Sequence[str] = ()
    ) -> Style:
        """A style to reuse. Of a reference font's own glyphs, it keeps those named here."""
        return self.stub.ReadReferences(
            _upload(look, characters, charsets), timeout=self._timeout
        ).style

    def create_template(
        self, charsets: Sequence[str], paper: Paper = "a4"
    ) -> pb.CreateTemplateResponse:
        return self.stub.CreateTemplate(_template_request(charsets, paper), timeout=self._timeout)

    def generate_glyphs(
        self, look: Look, characters: str, **options: Unpack[GlyphOptions]
    ) -> pb.GenerateGlyphsResponse:
        if isinstance(look, pb.References) and _is_large(look):
            look = self.read_references(look, characters)
        return self.stub.GenerateGlyphs(
            _glyphs_request(look, characters, options), timeout=self._timeout
        )

    def generate_font(
        self,
        look: Look,
        characters: str = "",
        charsets: Sequence[str] = (),
        format: Format = "ttf",
        on_progress: OnProgress | None = None,
        **options: Unpack[FontOptions],
    ) -> Font:
        if isinstance(look, pb.References) and _is_large(look):
            look = self.read_references(look, characters, charsets)
        request = _font_request(look, characters, charsets, format, options)
        return _Download(on_progress).read(self.stub.GenerateFont(request, timeout=self._timeout))

    def extend_font(
        self,
        font: pb.References,
        characters: str = "",
        charsets: Sequence[str] = (),
        format: Format | None = None,
        on_progress: OnProgress | None = None,
        **options: Unpack[DrawOptions],
    ) -> Font:
        """Add what a font lacks, by default in its own format. `font_file` reads one."""
        requests = _extend_requests(font, characters, charsets, format, options)
        return _Download(on_progress).read(self.stub.ExtendFont(requests, timeout=self._timeout))

    def generate_impression_font(
        self,
        words: str | Impression,
        characters: str = "",
        charsets: Sequence[str] = (),
        format: Format = "ttf",
        on_progress: OnProgress | None = None,
        **options: Unpack[ImpressionOptions],
    ) -> Font:
        request = _impression_request(words, characters, charsets, format, options)
        call = self._impressions.GenerateImpressionFont(request, timeout=self._timeout)
        return _Download(on_progress).read(call)

    def preview_impression(
        self, words: str | Impression, count: int = 8, seed: int = 0, text: str = ""
    ) -> words_pb.PreviewImpressionResponse:
        request = _preview_request(words, count, seed, text)
        return self._impressions.PreviewImpression(request, timeout=self._timeout)

    def describe_font(self, font: pb.References, tags: Sequence[str] = ()) -> list[words_pb.Tag]:
        requests = _describe_requests(font, tags)
        return list(self._impressions.DescribeFont(requests, timeout=self._timeout).tags)

    def list_impressions(self) -> list[words_pb.Tag]:
        request = words_pb.ListImpressionsRequest()
        return list(self._impressions.ListImpressions(request, timeout=self._timeout).tags)


class AsyncFontCalls:
    def __init__(self, channel: grpc.aio.Channel, timeout: float | None) -> None:
        self.stub, self._impressions = GlyphServiceStub(channel), ImpressionServiceStub(channel)
        self._timeout = timeout

    async def read_references(
        self, look: pb.References, characters: str = "", charsets: Sequence[str] = ()
    ) -> Style:
        return (
            await self.stub.ReadReferences(
                _upload(look, characters, charsets), timeout=self._timeout
            )
        ).style

    async def create_template(
        self, charsets: Sequence[str], paper: Paper = "a4"
    ) -> pb.CreateTemplateResponse:
        return await self.stub.CreateTemplate(
            _template_request(charsets, paper), timeout=self._timeout
        )

    async def generate_glyphs(
        self, look: Look, characters: str, **options: Unpack[GlyphOptions]
    ) -> pb.GenerateGlyphsResponse:
        if isinstance(look, pb.References) and _is_large(look):
            look = await self.read_references(look, characters)
        return await self.stub.GenerateGlyphs(
            _glyphs_request(look, characters, options), timeout=self._timeout
        )

    async def generate_font(
        self,
        look: Look,
        characters: str = "",
        charsets: Sequence[str] = (),
        format: Format = "ttf",
        on_progress: OnProgress | None = None,
        **options: Unpack[FontOptions],
    ) -> Font:
        if isinstance(look, pb.References) and _is_large(look):
            look = await self.read_references(look, characters, charsets)
        request = _font_request(look, characters, charsets, format, options)
        return await _Download(on_progress).read_async(
            self.stub.GenerateFont(request, timeout=self._timeout)
        )

    async def extend_font(
        self,
        font: pb.References,
        characters: str = "",
        charsets: Sequence[str] = (),
        format: Format | None = None,
        on_progress: OnProgress | None = None,
        **options: Unpack[DrawOptions],
    ) -> Font:
        requests = _extend_requests(font, characters, charsets, format, options)
        return await _Download(on_progress).read_async(
            self.stub.ExtendFont(requests, timeout=self._timeout)
        )

    async def generate_impression_font(
        self,
        words: str | Impression,
        characters: str = "",
        charsets: Sequence[str] = (),
        format: Format = "ttf",
        on_progress: OnProgress | None = None,
        **options: Unpack[ImpressionOptions],
    ) -> Font:
        request = _impression_request(words, characters, charsets, format, options)
        call = self._impressions.GenerateImpressionFont(request, timeout=self._timeout)
        return await _Download(on_progress).read_async(call)

    async def preview_impression(
        self, words: str | Impression, count: int = 8, seed: int = 0, text: str = ""
    ) -> words_pb.PreviewImpressionResponse:
        request = _preview_request(words, count, seed, text)
        return await self._impressions.PreviewImpression(request, timeout=self._timeout)

    async def describe_font(
        self, font: pb.References, tags: Sequence[str] = ()
    ) -> list[words_pb.Tag]:
        requests = _describe_requests(font, tags)
        return list((await self._impressions.DescribeFont(requests, timeout=self._timeout)).tags)

    async def list_impressions(self) -> list[words_pb.Tag]:
        request = words_pb.ListImpressionsRequest()
        return list((await self._impressions.ListImpressions(request, timeout=self._timeout)).tags)
