"""The layout service's calls."""

from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.layout import brief, colours, formats, framing, jobs, rules
from glyphpress.layout.brief import Brief
from glyphpress.layout.checking import Checker
from glyphpress.layout.designer import Designer, Studio
from glyphpress.layout.examples import Examples, named
from glyphpress.layout.library import BuiltIn, Indexes
from glyphpress.layout.materials import Kit
from glyphpress.runtime.server import Handlers
from glyphpress.runtime.spread import spread
from glyphpress.runtime.storage import Storage
from glyphpress.runtime.upload import joined
from glyphpress.specs import layouts as spec
from glyphpress.specs import limits
from glyphpress.v1 import layout_service_pb2 as pb
from glyphpress.v1.layout_pb2 import Layout


def _poster(layout: Layout, materials: pb.Materials, limit: int) -> Brief:
    given = brief.read(layout, limit)
    if given.domain != "poster":
        raise InvalidInputError("domain", "only a poster has a photo or a logo")
    if layout.width or layout.height:
        brief.check_size(*given.size)
    for index, element in enumerate(layout.elements):
        if element.color:
            colours.parse(element.color, f"elements[{index}].color")
    wanted = bool(materials.logo) and spec.LOGO not in given.categories
    return given.with_added([spec.LOGO] * wanted)


def _with_canvas(given: Brief, whole: framing.Size) -> Brief:
    """Without a size, a layout has its crop's or its photo's, within the limit."""
    layout = brief.copied(given.layout)
    if not layout.width:
        if not layout.HasField("crop"):
            layout.crop.CopyFrom(brief.message(np.array([0, 0, *whole], float)))
        size = np.array([layout.crop.width, layout.crop.height])
        layout.width, layout.height = np.rint(
            size * min(limits.CANVAS_SIDES[1] / size.max(), 1)
        ).astype(int)
        brief.check_size(layout.width, layout.height, "photo ")
    if layout.HasField("crop"):
        framing.checked(brief.box_of(layout.crop, "crop"), whole, (layout.width, layout.height))
    return replace(given, layout=layout)


def _resized(given: Brief, size: framing.Size) -> Brief:
    """Boxes are for the layout's own size, so at another only the copy carries over."""
    layout = brief.copied(given.layout)
    if layout.width and given.size != size:
        if (fixed := given.locked | given.sized).any():
            cause = "it is fixed for {} x {}, so no other size can keep it".format(*given.size)
            raise InvalidInputError(f"elements[{fixed.argmax()}].box", cause)
        layout.ClearField("crop")
        for element in layout.elements:
            for name in ("box", "font_size", "align"):
                element.ClearField(name)
    layout.width, layout.height = size
    return brief.read(layout)


class LayoutService:
    def __init__(self, studio: Studio, storage: Storage, library: Path) -> None:
        self._studio, self._built_in, self._checker = studio, BuiltIn(library), Checker(studio)
        self._indexes, self._examples = (
            Indexes(storage, studio.inference),
            Examples(studio, storage),
        )

    def handlers(self) -> Handlers:
        return {
            "GenerateLayout": self._generate,
            "InspectLayout": self._checker.inspect,
            "RepairLayout": self._checker.repair,
            "RenderPoster": self._render,
            "AddExample": self._examples.add,
            "ListLibraries": self._examples.list,
            "ExportExamples": self._examples.export,
            "DeleteExamples": self._examples.delete,
            "RebuildLibrary": self._examples.rebuild,
        }

    async def _designer(self, materials: pb.Materials, library: str) -> Designer:
        chosen = await self._indexes.open(named(library)) if library else self._built_in
        return await Designer.open(self._studio, chosen, materials)

    async def _generate(
        self, parts: AsyncIterator[pb.GenerateLayoutRequest]
    ) -> pb.GenerateLayoutResponse:
        request = await joined(parts, pb.GenerateLayoutRequest())
        if request.count > limits.MAX_LAYOUTS:
            raise InvalidInputError(
                "count", f"it is {request.count}; the limit is {limits.MAX_LAYOUTS}"
            )
        if not request.materials.photo:
            return await self._generate_bare(request)
        given = _poster(request.layout, request.materials, spec.SLOTS)
        designer = await self._designer(request.materials, request.library)
        given = _with_canvas(given, designer.scene.photo.size)
        found = await designer.lay_out(given, request.complete, request.count or 1, request.seed)
        reply = pb.GenerateLayoutResponse(candidates=found)
        if request.saliency:
            crop = brief.box_of(found[0].layout.crop, "crop")
            reply.saliency_png = await self._studio.workers.run(
                jobs.saliency_png, designer.scene, crop, given.size
            )
        return reply

    async def _generate_bare(self, request: pb.GenerateLayoutRequest) -> pb.GenerateLayoutResponse:
        materials = request.materials
        for holder, names in (
            (request, ("complete", "library", "saliency")),
            (materials, ("mask", "keep_out")),
        ):
            if name := next((name for name in names if getattr(holder, name)), None):
                raise InvalidInputError(name, "it needs a photo")
        given = brief.read(request.layout)
        if given.domain == "poster" or materials.logo:
            given = _poster(request.layout, materials, spec.SLOTS)
        kit = Kit(materials.logo, materials.font)
        found = await self._checker.generate(given, kit, request.count or 1, request.seed)
        return pb.GenerateLayoutResponse(candidates=found)

    async def _render(
        self, parts: AsyncIterator[pb.RenderPosterRequest]
    ) -> AsyncIterator[pb.RenderPosterResponse]:
        request = await joined(parts, pb.RenderPosterRequest())
        brief.at_most(request.sizes, limits.MAX_SIZES, "sizes")
        brief.at_most(request.colors, limits.MAX_COLOURS, "colors")
        if request.format not in formats.WRITERS:
            raise InvalidInputError("format", "there is no such format")
        brand = [colours.parse(text, f"colors[{i}]") for i, text in enumerate(request.colors)]
        for index, size in enumerate(request.sizes):
            brief.check_size(size.width, size.height, f"sizes[{index}].")
        given = _poster(request.layout, request.materials, limits.MAX_ELEMENTS)
        if not (any(given.texts) or request.materials.logo):
            raise InvalidInputError("elements", "a poster needs some text or a logo")
        wanted = [_resized(given, (size.width, size.height)) for size in request.sizes] or [given]
        designer = await self._designer(request.materials, request.library)
        scene, photo = designer.scene, request.materials.photo

        async def make(one: Brief) -> tuple[pb.Poster, bytes]:
            one = _with_canvas(one, scene.photo.size)
            if one.placed.all():
                rules.check_alone(replace(one, locked=one.placed))
                layout = one.layout
                if not layout.HasField("crop"):
                    layout.crop.CopyFrom(brief.message(framing.on_subject(scene, one.size)))
            else:  # what the caller has placed stays put
                layout = (
                    await designer.lay_out(replace(one, locked=one.placed), False, 1, request.seed)
                )[0].layout
            run = self._studio.workers.run
            return await run(
                jobs.render, brief.read(layout), scene, designer.kit, photo, brand, request.format
            )

        async for poster, data in spread(make, wanted, self._studio.workers.count):
            yield pb.RenderPosterResponse(poster=poster)
            for start in range(0, len(data), limits.CHUNK_BYTES):
                yield pb.RenderPosterResponse(chunk=data[start : start + limits.CHUNK_BYTES])
