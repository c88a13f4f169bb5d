"""`ImpressionService`. It imagines a `Style`, and the glyph service draws it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from functools import cached_property
from pathlib import Path

import grpc
import numpy as np

from glyphpress.client.fonts import AsyncFontCalls
from glyphpress.errors import InvalidInputError, PreconditionError
from glyphpress.fonts import specimen
from glyphpress.fonts.fontfile import SIGNATURES
from glyphpress.fonts.outline import Array
from glyphpress.fonts.scripts import script_of
from glyphpress.impression import look, tags, words
from glyphpress.impression.lexicon import Embed, Lexicon
from glyphpress.impression.sheet import sheet
from glyphpress.runtime import upload
from glyphpress.runtime.inference import Inference
from glyphpress.runtime.server import Handlers
from glyphpress.runtime.spread import spread
from glyphpress.specs import impressions as spec
from glyphpress.specs import limits
from glyphpress.specs.charsets import compose
from glyphpress.specs.glyphs import SKELETONS
from glyphpress.v1 import glyph_service_pb2 as glyphs
from glyphpress.v1 import impression_service_pb2 as pb
from glyphpress.v1.style_pb2 import Style

# Of so many draws of noise for a seed, the first is used that the classifier finds about as true
# to the words as the truest, or in the truer share. Taking the truest would make all seeds alike.
_DRAWS, _SLACK, _SHARE = 16, 0.3, 0.4
_SPREAD = 1.2  # of the noise, to make up for the variety that choosing among draws takes away
_SETS = {
    "hangul": "hangul-2350",
    "kana": "jis",
    "han": "gb2312",
    "cyrillic": "cyrillic",
    "greek": "greek",
}


def _script(impression: pb.Impression) -> str:
    typed = set(map(script_of, impression.words + impression.towards))
    return next((script for script in _SETS if script in typed), "latin")


class ImpressionService:
    def __init__(
        self,
        inference: Inference,
        embed: Embed,
        weights: Path,
        glyphs: AsyncFontCalls,
        weights_hash: str,
    ) -> None:
        self._inference, self._embed, self._weights = inference, embed, weights
        self._glyphs, self._weights_hash = glyphs, weights_hash

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._weights)

    def handlers(self) -> Handlers:
        return {
            "GenerateImpressionFont": self.generate_impression_font,
            "PreviewImpression": self.preview_impression,
            "DescribeFont": self.describe_font,
            "ListImpressions": self.list_impressions,
        }

    def _check_weights(self) -> None:
        if self._lexicon.glyphs_hash != self._weights_hash:
            raise PreconditionError(spec.MISMATCH)

    async def _understand(self, impression: pb.Impression) -> pb.Understanding:
        self._check_weights()
        if not 0 <= impression.mix <= 1:
            raise InvalidInputError("impression.mix", f"{impression.mix:g} is not from 0 to 1")
        if impression.HasField("mix") and not impression.towards:
            raise InvalidInputError("impression.mix", "it needs words to move towards")
        understand, found = self._lexicon.understand, pb.Understanding()
        found.terms.extend(await understand("impression.words", impression.words, self._embed))
        if impression.towards:
            found.towards.extend(
                await understand("impression.towards", impression.towards, self._embed)
            )
        return found

    async def _generate(self, condition: Array, noise: Array) -> Array:
        inputs = {"tags": np.tile(condition, (len(noise), 1)), "noise": noise}
        return (await self._inference.infer(spec.GENERATOR, inputs))["looks"]

    async def _logits(self, looks: Array) -> Array:
        return (await self._inference.infer(spec.CLASSIFIER, {"looks": looks}))["tags"]

    async def _imagine(self, terms: Sequence[pb.Term], seed: int) -> list[Array]:
        """A look, and the wishes and whims that `look.style_of` takes with it."""
        wishes = self._lexicon.wishes(terms)
        condition = self._lexicon.condition(wishes)
        rng = np.random.default_rng(seed)
        noise = _SPREAD * rng.standard_normal((_DRAWS, spec.NOISE), np.float32)
        logits = await self._logits(looks := await self._generate(condition, noise))
        if (kept := ~self._lexicon.unasked_italics(wishes, logits)).any():
            looks, logits = looks[kept], logits[kept]
        doubt = np.logaddexp(0, -np.sign(wishes) * logits) @ wishes**2
        enough = max(doubt.min() + _SLACK * wishes @ wishes, np.quantile(doubt, _SHARE))
        return [looks[(doubt <= enough).argmax()], wishes, rng.standard_normal(SKELETONS)]

    async def _style(self, understood: pb.Understanding, candidate: pb.Candidate) -> Style:
        near = await self._imagine(understood.terms, candidate.seed)
        if understood.towards:
            asked = candidate.impression
            mix = asked.mix if asked.HasField("mix") else 0.5
            seed = asked.towards_seed if asked.HasField("towards_seed") else candidate.seed
            far = await self._imagine(understood.towards, seed)
            near = [(1 - mix) * one + mix * other for one, other in zip(near, far, strict=True)]
        vector, wishes, whims = near
        style = look.style_of(
            vector, self._weights_hash, dict(zip(self._lexicon.tags, wishes, strict=True)), whims
        )
        style.region = {"hangul": "kr", "han": "sc"}.get(_script(candidate.impression), "jp")
        return style

    async def generate_impression_font(
        self, request: pb.GenerateImpressionFontRequest
    ) -> AsyncIterator[pb.GenerateImpressionFontResponse]:
        understood = await self._understand(request.impression)
        yield pb.GenerateImpressionFontResponse(understanding=understood)
        style = await self._style(
            understood, pb.Candidate(impression=request.impression, seed=request.seed)
        )
        style.charsets.extend(
            dict.fromkeys(["latin", _SETS.get(_script(request.impression), "latin")])
        )
        asked = glyphs.GenerateFontRequest(
            style=style,
            repertoire=request.repertoire,
            format=request.format,
            family_name=request.family_name,
            seed=request.seed,
            specimen=request.specimen,
        )
        call = self._glyphs.stub.GenerateFont(asked)
        try:
            async for event in call:
                yield pb.GenerateImpressionFontResponse(
                    **{f.name: v for f, v in event.ListFields()}
                )
        finally:
            call.cancel()

    async def preview_impression(
        self, request: pb.PreviewImpressionRequest
    ) -> pb.PreviewImpressionResponse:
        impression, count = request.impression, request.count or 8
        if count > limits.MAX_CANDIDATES:
            raise InvalidInputError("count", f"{count:,}; the limit is {limits.MAX_CANDIDATES}")
        if (
            len(text := " ".join(compose(request.text[: limits.MAX_TEXT]).split()))
            > limits.MAX_SAMPLE
        ):
            raise InvalidInputError("text", f"the limit is {limits.MAX_SAMPLE} characters")
        understood, script = await self._understand(impression), _script(impression)
        text = text or (
            "Hamburg Quiz 147" if script == "latin" else f"{specimen.SAMPLES[script][0]} Quiz 147"
        )
        candidates = [pb.Candidate(impression=impression, seed=request.seed) for _ in range(count)]
        for row, candidate in enumerate(candidates):
            if impression.towards and not impression.HasField("mix"):
                candidate.impression.mix = round(row / max(count - 1, 1), 2)
            else:
                candidate.seed = (request.seed + row) % 2**64

        async def draw(candidate: pb.Candidate) -> tuple[str, bytes]:
            style = await self._style(understood, candidate)
            try:
                font = await self._glyphs.generate_font(style, text, seed=candidate.seed)
            except grpc.aio.AioRpcError as error:
                if (error.details() or "").startswith("repertoire"):
                    raise InvalidInputError("text", "none of its characters can be drawn") from None
                raise
            mix = f", mix {candidate.impression.mix:.3g}" if impression.towards else ""
            return f"seed {candidate.seed}{mix}", font.data

        async with aclosing(spread(draw, candidates, 3)) as drawn:
            rows = [row async for row in drawn]
        png = await asyncio.to_thread(sheet, rows, text)
        return pb.PreviewImpressionResponse(
            sheet_png=png, candidates=candidates, understanding=understood
        )

    async def _read(self, font: glyphs.References) -> Style:
        """The style of a font's probe letters. Any that it lacks are first drawn in its style."""
        try:
            probed = glyphs.References(files=font.files, characters=look.PROBE)
            return await self._glyphs.read_references(probed, look.PROBE)
        except grpc.aio.AioRpcError as error:
            if not (error.details() or "").startswith("references.characters"):
                raise
        drawn = glyphs.Reference(data=(await self._glyphs.generate_font(font, look.PROBE)).data)
        return await self._glyphs.read_references(glyphs.References(files=[drawn]), look.PROBE)

    async def describe_font(
        self, parts: AsyncIterator[pb.DescribeFontRequest]
    ) -> pb.DescribeFontResponse:
        self._check_weights()
        request, lexicon = await upload.gather(parts, pb.DescribeFontRequest()), self._lexicon
        if len(files := request.references.files) != 1 or not files[0].data.startswith(SIGNATURES):
            raise InvalidInputError(
                "references.files", "give one TTF, OTF, TTC, WOFF or WOFF2 font"
            )
        given = np.zeros(len(lexicon.tags), np.float32)
        for name in request.tags:
            if not (tag := lexicon.known.get(words.plain(name[:100]))):
                raise InvalidInputError("tags", f"{name[:40]!r} is not a known tag")
            given[lexicon.tags.index(tag)] = 1
        style = await self._read(request.references)
        vector = await asyncio.to_thread(look.vector, style)
        scores = 1 / (1 + np.exp(-(await self._logits(vector[None]))[0].clip(-30, 30)))
        if given.any():
            lift = (tags.complete(given, lexicon.table) - lexicon.shares).clip(0)
            scores = np.maximum(given, scores + (1 - scores) * lift / 2)
        ranked = np.argsort(-scores, kind="stable")
        return pb.DescribeFontResponse(
            tags=[pb.Tag(name=lexicon.tags[i], score=scores[i]) for i in ranked]
        )

    async def list_impressions(self, _: pb.ListImpressionsRequest) -> pb.ListImpressionsResponse:
        known = self._lexicon.known
        listed = [
            pb.Tag(
                name=tag,
                score=share,
                aliases=[word for word in known if word != tag == known[word]],
            )
            for tag, share in zip(self._lexicon.tags, self._lexicon.shares, strict=True)
        ]
        return pb.ListImpressionsResponse(tags=listed)
