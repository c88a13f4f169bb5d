"""The glyph service's calls: read, draw, assemble."""

import unicodedata
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping, Sequence
from contextlib import aclosing

from glyphpress.errors import InvalidInputError
from glyphpress.fonts import build, specimen
from glyphpress.fonts.kerning import kern
from glyphpress.fonts.metadata import Metadata
from glyphpress.fonts.scripts import is_square, script_of
from glyphpress.glyphs import choice, extension, plan, repertoire
from glyphpress.glyphs.hand import Hand, Press, batched
from glyphpress.glyphs.inking import DOUBT
from glyphpress.glyphs.plan import Drawn
from glyphpress.glyphs.style import heights_of
from glyphpress.glyphs.template import template
from glyphpress.runtime import upload
from glyphpress.runtime.server import Handlers
from glyphpress.runtime.spread import spread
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
        for char, (glyph, confidence, given, _) in made.items()
    ]
    return pb.GenerateGlyphsResponse(
        glyphs=glyphs, doubtful=_doubtful(made), missing=_missing(chars, made)
    )


def _format(number: int) -> build.Format:
    if number not in _FORMATS:
        raise InvalidInputError("format", f"there is no format {number}")
    return _FORMATS[number]


def _summary(chars: str, made: Mapping[str, Drawn], file: bytes, hand: Hand) -> pb.FontSummary:
    drawn = (
        char
        for char, one in made.items()
        if len(one.glyph.outline) and not (one.given or one.parts)
    )
    return pb.FontSummary(
        character_count=len(made),
        size_bytes=len(file),
        given="".join(char for char, one in made.items() if one.given),
        doubtful=_doubtful(made),
        missing=_missing(chars, made),
        confidences={char: one.confidence for char, one in made.items()},
        models={
            script: choice.NUMBERS[hand.models[script]] for script in set(map(script_of, drawn))
        },
    )


def _chunks(file: bytes) -> Iterator[bytes]:
    return (file[at : at + limits.CHUNK_BYTES] for at in range(0, len(file), limits.CHUNK_BYTES))


class GlyphService:
    def __init__(self, press: Press) -> None:
        self._press, self._workers = press, press.workers

    def handlers(self) -> Handlers:
        return {
            "GenerateGlyphs": self.generate_glyphs,
            "GenerateFont": self.generate_font,
            "ReadReferences": self.read_references,
            "ExtendFont": self.extend_font,
            "CreateTemplate": self.create_template,
        }

    async def _hand(
        self, request: pb.GenerateGlyphsRequest | pb.GenerateFontRequest, wanted: str
    ) -> Hand:
        asked = choice.asked_for(request.model)
        if request.HasField("style"):
            return await Hand.reopen(self._press, request.style, asked)
        return await Hand.read(self._press, request.references, wanted, asked)

    async def read_references(
        self, parts: AsyncIterator[pb.ReadReferencesRequest]
    ) -> pb.ReadReferencesResponse:
        request = await upload.gather(parts, pb.ReadReferencesRequest())
        wanted = repertoire.expand(request.repertoire)
        hand = await Hand.read(self._press, request.references, wanted)
        await hand.fit()
        style = hand.style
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
        region = repertoire.region((), chars, hand.style)
        planned = await self._workers.run(plan.plan, hand.style, chars, region)
        await hand.fit(planned.pieces.values())
        async with aclosing(hand.draw(list(planned.pieces.values()), request.seed)) as results:
            drawn = {key: piece async for _, run in results for key, piece in run.items()}
        response = await self._workers.run(_describe, planned, drawn, chars, height)
        if response.ByteSize() > limits.MAX_MESSAGE_BYTES:
            raise InvalidInputError(
                "characters", "the reply would pass 4 MiB; ask for fewer, or smaller pictures"
            )
        return response

    async def _draw(
        self, hand: Hand, planned: plan.Plan, seed: int, made: dict[str, Drawn]
    ) -> AsyncGenerator[pb.Progress, None]:
        """Fill `made` with a plan's glyphs, reporting on the way."""
        drawn: dict[str, Drawn] = {}
        done, total = 0, len(planned.pieces)
        yield pb.Progress(stage="drawing", total=total)
        await hand.fit(planned.pieces.values())
        async with aclosing(hand.draw(list(planned.pieces.values()), seed)) as results:
            async for tried, run in results:
                drawn |= run
                yield pb.Progress(stage="drawing", done=(done := done + tried), total=total)
        made |= await self._workers.run(plan.compose, planned, drawn)
        if not any(len(one.glyph.outline) for one in made.values()):
            cause = "none of its characters can be drawn; give a source font that has them"
            raise InvalidInputError("repertoire", cause)

    async def generate_font(
        self, request: pb.GenerateFontRequest
    ) -> AsyncIterator[pb.GenerateFontResponse]:
        kind, family = _format(request.format), _family_name(request.family_name)
        chars, names = repertoire.expand(request.repertoire), request.repertoire.charsets
        hand = await self._hand(request, chars)
        style, made = hand.style, dict[str, Drawn]()
        if not chars:
            names = style.charsets
            chars = "".join([*map(charsets.charset, names), *(g.character for g in style.given)])
        chars = "".join(dict.fromkeys(f" {chars}\u00a0"))
        region = repertoire.region(names, chars, style)
        planned = await self._workers.run(plan.plan, style, chars, region)
        async with aclosing(self._draw(hand, planned, request.seed, made)) as steps:
            async for progress in steps:
                yield pb.GenerateFontResponse(progress=progress)

        glyphs = {char: one.glyph for char, one in made.items()}
        letters = {c: glyph for c, glyph in glyphs.items() if not (planned.pitch or is_square(c))}
        kerning = await self._workers.run(kern, letters, planned.size, planned.slant)

        async def encode(run: Sequence[str]) -> dict[str, build.Encoded]:
            return await self._workers.run(build.encode, {char: glyphs[char] for char in run}, kind)

        encoded: dict[str, build.Encoded] = {}
        runs = batched(list(glyphs), 128)
        async with aclosing(spread(encode, runs, self._workers.count + 1)) as parts:
            async for part in parts:
                encoded |= part
                progress = pb.Progress(stage="assembling", done=len(encoded), total=len(glyphs))
                yield pb.GenerateFontResponse(progress=progress)
        notices = [*planned.source_notices, *((n.copyright, n.licence) for n in style.notices)]
        about = Metadata(family, heights_of(style), region, notices)
        file = await self._workers.run(build.assemble, encoded, kerning, about, kind)
        for chunk in _chunks(file):
            yield pb.GenerateFontResponse(chunk=chunk)
        summary = _summary(chars, made, file, hand)
        if request.specimen:
            typed = charsets.compose(request.repertoire.characters)
            shown, paragraphs = specimen.subset(glyphs, typed)
            summary.specimen_png = await self._workers.run(
                specimen.specimen, shown, paragraphs, kerning
            )
        yield pb.GenerateFontResponse(summary=summary)

    async def extend_font(
        self, parts: AsyncIterator[pb.ExtendFontRequest]
    ) -> AsyncIterator[pb.ExtendFontResponse]:
        request = await upload.gather(parts, pb.ExtendFontRequest())
        kind = _format(request.format) if request.format else None
        wanted = repertoire.expand(request.repertoire)
        asked = choice.asked_for(request.model)
        if len(files := request.references.files) != 1:
            raise InvalidInputError(
                "references.files", f"{len(files)} files; give the one to extend"
            )
        host = await self._workers.run(extension.open_host, files[0], wanted, kind)
        if not host.lacking:
            raise InvalidInputError("repertoire", "the font lacks none of its characters")
        files[0].CopyFrom(host.reference)
        hand = await Hand.read(self._press, request.references, host.letters + host.lacking, asked)
        region = repertoire.region(request.repertoire.charsets, host.lacking, hand.style)
        made = dict[str, Drawn]()
        planned = await self._workers.run(plan.plan, hand.style, host.lacking, region)
        async with aclosing(self._draw(hand, planned, request.seed, made)) as steps:
            async for progress in steps:
                yield pb.ExtendFontResponse(progress=progress)
        yield pb.ExtendFontResponse(progress=pb.Progress(stage="assembling", total=len(made)))
        file = await self._workers.run(extension.graft, host, planned, made, region)
        for chunk in _chunks(file):
            yield pb.ExtendFontResponse(chunk=chunk)
        summary = _summary(host.lacking, made, file, hand)
        summary.notice = extension.notice(planned)
        yield pb.ExtendFontResponse(summary=summary)
