"""The glyph service's calls: read, draw, assemble."""

import unicodedata
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing

from glyphpress.errors import InvalidInputError
from glyphpress.fonts import build, specimen
from glyphpress.fonts.kerning import Kerning, kern
from glyphpress.fonts.metadata import Metadata
from glyphpress.fonts.scripts import is_square
from glyphpress.glyphs import plan, repertoire
from glyphpress.glyphs.hand import Hand, batched, spread
from glyphpress.glyphs.inking import DOUBT
from glyphpress.glyphs.plan import Drawn
from glyphpress.glyphs.style import heights_of
from glyphpress.glyphs.template import template
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.server import Handlers
from glyphpress.runtime.workers import Workers
from glyphpress.specs import charsets, limits, sheets
from glyphpress.v1 import glyph_service_pb2 as pb

_FORMATS: dict[int, build.Format] = {
    pb.FONT_FORMAT_UNSPECIFIED: "ttf",
    pb.FONT_FORMAT_TTF: "ttf",
    pb.FONT_FORMAT_OTF: "otf",
    pb.FONT_FORMAT_WOFF2: "woff2",
    pb.FONT_FORMAT_UFO: "ufo",
}


def _family_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed[:1000]).split()) or "Glyphpress"
    if len(name) > limits.MAX_FAMILY_NAME:
        raise InvalidInputError(
            "family_name", f"font menus hold at most {limits.MAX_FAMILY_NAME} characters"
        )
    if not name.isprintable():
        raise InvalidInputError("family_name", "it holds a control character")
    return name


def _doubtful(made: Mapping[str, Drawn]) -> str:
    doubtful = (char for char, drawn in made.items() if drawn.confidence < DOUBT)
    return "".join(sorted(doubtful, key=lambda char: made[char].confidence))


def _missing(chars: str, made: Mapping[str, Drawn]) -> str:
    return "".join(char for char in chars if char not in made)


def _progress(stage: str, done: int, total: int) -> pb.GenerateFontResponse:
    return pb.GenerateFontResponse(progress=pb.Progress(stage=stage, done=done, total=total))


def _describe(
    planned: plan.Plan, drawn: Mapping[str, Drawn], chars: str, height: int
) -> pb.GenerateGlyphsResponse:
    made = plan.compose(planned, drawn)
    glyphs = [
        pb.Glyph(
            character=char,
            png=specimen.png(specimen.picture(glyph, height)),
            svg_path=specimen.svg_path(glyph.outline),
            advance_units=round(glyph.advance or 0),
            confidence=confidence,
            given=given,
        )
        for char, (glyph, confidence, given) in made.items()
    ]
    return pb.GenerateGlyphsResponse(
        glyphs=glyphs, doubtful=_doubtful(made), missing=_missing(chars, made)
    )


async def _gather_upload(
    parts: AsyncIterator[pb.ReadReferencesRequest],
) -> pb.ReadReferencesRequest:
    whole, size = pb.ReadReferencesRequest(), 0
    references, contents = whole.references, list[list[bytes]]()
    source: list[bytes] = []
    async for part in parts:
        if (size := size + part.ByteSize()) > limits.MAX_UPLOAD_BYTES:
            raise InvalidInputError(
                "references", f"the limit is {limits.MAX_UPLOAD_BYTES:,} bytes in all"
            )
        for file in part.references.files:
            if not file.continues:
                if len(contents) == limits.MAX_REFERENCES:
                    raise InvalidInputError(
                        "references.files", f"the limit is {limits.MAX_REFERENCES:,} files"
                    )
                references.files.append(file)
                contents.append([])
            elif not contents:
                raise InvalidInputError("references.files", "the first file continues nothing")
            contents[-1].append(file.data)
        if part.references.HasField("source"):
            if not part.references.source.continues:
                references.source.CopyFrom(part.references.source)
                source.clear()
            source.append(part.references.source.data)
        references.characters = part.references.characters or references.characters
        whole.repertoire.MergeFrom(part.repertoire)
    for file, chunks in zip(references.files, contents, strict=True):
        file.data = b"".join(chunks)
    if source:
        references.source.data = b"".join(source)
    return whole


class GlyphService:
    def __init__(self, inference: Inference, workers: Workers, weights_hash: str) -> None:
        self._workers, self._parts = workers, (inference, workers, weights_hash)

    def handlers(self) -> Handlers:
        return {
            "GenerateGlyphs": self.generate_glyphs,
            "GenerateFont": self.generate_font,
            "ReadReferences": self.read_references,
            "CreateTemplate": self.create_template,
        }

    async def _hand(
        self, request: pb.GenerateGlyphsRequest | pb.GenerateFontRequest, wanted: str
    ) -> Hand:
        if request.model not in pb.Model.values():
            raise InvalidInputError("model", f"there is no model {request.model}")
        if request.HasField("style"):
            return await Hand.reopen(*self._parts, request.style)
        return await Hand.read(*self._parts, request.references, wanted)

    async def read_references(
        self, parts: AsyncIterator[pb.ReadReferencesRequest]
    ) -> pb.ReadReferencesResponse:
        request = await _gather_upload(parts)
        style = (
            await Hand.read(*self._parts, request.references, repertoire.expand(request.repertoire))
        ).style
        if (size := style.ByteSize()) > limits.MAX_STYLE_BYTES:
            cause = (
                f"the outlines to keep take {size:,} bytes, and the limit is "
                f"{limits.MAX_STYLE_BYTES:,}; read or ask for fewer characters"
            )
            raise InvalidInputError("references", cause)
        return pb.ReadReferencesResponse(style=style)

    async def create_template(self, request: pb.CreateTemplateRequest) -> pb.CreateTemplateResponse:
        repertoire.check_names("charsets", request.charsets)
        numbers = list(
            dict.fromkeys(n for name in request.charsets for n in sheets.FOR_CHARSET[name])
        )
        if not numbers:
            raise InvalidInputError("charsets", "give at least one")
        if request.paper not in pb.Paper.values():
            raise InvalidInputError("paper", f"there is no paper {request.paper}")
        pdf = await self._workers.run(template, numbers, request.paper == pb.PAPER_LETTER)
        return pb.CreateTemplateResponse(pdf=pdf, pages=[sheets.SHEETS[n] for n in numbers])

    async def generate_glyphs(self, request: pb.GenerateGlyphsRequest) -> pb.GenerateGlyphsResponse:
        chars = repertoire.distinct("characters", request.characters, limits.MAX_GLYPHS)
        if not chars:
            raise InvalidInputError("characters", "give at least one")
        if not 16 <= (height := request.image_height_px or 128) <= limits.MAX_IMAGE_SIZE:
            raise InvalidInputError(
                "image_height_px", f"{height} is not from 16 to {limits.MAX_IMAGE_SIZE}"
            )
        hand = await self._hand(request, chars)
        planned = await self._workers.run(plan.plan, hand.style, chars, hand.style.region)
        async with aclosing(hand.draw(list(planned.pieces.values()), request.seed)) as results:
            drawn = {key: piece async for _, run in results for key, piece in run.items()}
        response = await self._workers.run(_describe, planned, drawn, chars, height)
        if response.ByteSize() > limits.MAX_MESSAGE_BYTES:
            raise InvalidInputError(
                "characters", "the reply would pass 4 MiB; ask for fewer, or smaller pictures"
            )
        return response

    async def generate_font(
        self, request: pb.GenerateFontRequest
    ) -> AsyncIterator[pb.GenerateFontResponse]:
        if not (kind := _FORMATS.get(request.format)):
            raise InvalidInputError("format", f"there is no format {request.format}")
        family, chars = _family_name(request.family_name), repertoire.expand(request.repertoire)
        hand = await self._hand(request, chars)
        style, names = hand.style, request.repertoire.charsets
        if not chars:
            names = style.charsets
            chars = "".join(
                [*map(charsets.charset, names), *(glyph.character for glyph in style.given)]
            )
        chars, region = (
            "".join(dict.fromkeys(f" {chars}\u00a0")),
            repertoire.region(names, style.region),
        )
        planned = await self._workers.run(plan.plan, style, chars, region)

        drawn: dict[str, Drawn] = {}
        done, total = 0, len(planned.pieces)
        yield _progress("drawing", done, total)
        async with aclosing(hand.draw(list(planned.pieces.values()), request.seed)) as results:
            async for tried, run in results:
                drawn |= run
                yield _progress("drawing", done := done + tried, total)
        made = await self._workers.run(plan.compose, planned, drawn)
        if not any(len(one.glyph.outline) for one in made.values()):
            raise InvalidInputError(
                "repertoire",
                "none of its characters can be drawn; give a source font that has them",
            )

        glyphs = {char: one.glyph for char, one in made.items()}
        letters = (
            {} if planned.pitch else {c: glyph for c, glyph in glyphs.items() if not is_square(c)}
        )
        kerning: Kerning = await self._workers.run(kern, letters, planned.size, planned.slant)

        async def encode(run: Sequence[str]) -> dict[str, build.Encoded]:
            return await self._workers.run(build.encode, {char: glyphs[char] for char in run}, kind)

        encoded: dict[str, build.Encoded] = {}
        async with aclosing(
            spread(encode, batched(list(glyphs), 128), self._workers.count + 1)
        ) as parts:
            async for part in parts:
                encoded |= part
                yield _progress("assembling", len(encoded), len(glyphs))
        about = Metadata(family, heights_of(style), region, planned.notices)
        file = await self._workers.run(build.assemble, encoded, kerning, about, kind)
        for start in range(0, len(file), limits.CHUNK_BYTES):
            yield pb.GenerateFontResponse(chunk=file[start : start + limits.CHUNK_BYTES])
        summary = pb.FontSummary(
            character_count=len(made),
            size_bytes=len(file),
            given="".join(char for char, one in made.items() if one.given),
            doubtful=_doubtful(made),
            missing=_missing(chars, made),
            confidences={char: one.confidence for char, one in made.items()},
        )
        if request.specimen:
            summary.specimen_png = await self._workers.run(
                specimen.specimen, *specimen.subset(glyphs), kerning
            )
        yield pb.GenerateFontResponse(summary=summary)
