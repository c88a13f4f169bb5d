"""The calls that need no photo: generating, inspecting and repairing."""

from dataclasses import replace

import numpy as np

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.layout import brief, candidates, framing, inspection, iteration, rules
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import Brief
from glyphpress.layout.designer import Studio
from glyphpress.layout.materials import Kit
from glyphpress.layout.repair import repaired
from glyphpress.layout.snapping import aligned
from glyphpress.runtime.inference import Inference
from glyphpress.specs import layouts as spec
from glyphpress.v1 import layout_service_pb2 as pb

_SPARE = 3  # layouts made beyond those wanted


def networks(inference: Inference, setting: Array) -> iteration.Networks:
    async def decode(layouts: Array) -> Array:
        return (await inference.infer(spec.DECODER, {"layouts": layouts, "setting": setting}))[
            "odds"
        ]

    async def locate(layouts: Array) -> Array:
        return (await inference.infer(spec.LOCATOR, {"layouts": layouts, "setting": setting}))[
            "wrong"
        ]

    return iteration.Networks(decode, locate)


def _finished(given: Brief, made: Array, doubts: Array, count: int) -> list[pb.LayoutCandidate]:
    """Documents or screens, lined up and ranked by the locator's doubts and their overlaps."""
    ranked = []
    for rows, doubt in zip(made, doubts, strict=True):
        boxes = np.where(np.isnan(given.boxes), rows[:, 1:] * given.scale, given.boxes)
        boxes = aligned(boxes, ~given.locked, given.size)
        boxes[:, :2] = np.where(
            given.locked[:, None],
            boxes[:, :2],
            boxes[:, :2].clip(0, (given.size - boxes[:, 2:]).clip(0)),
        )
        boxes = rules.settle(given, boxes, np.zeros((0, 4)))
        clash = np.mean(
            [inspection.clashes(given, boxes, i, box).sum() for i, box in enumerate(boxes)]
        )
        ranked.append((float(np.exp(-doubt.mean() - 3 * clash)), boxes))
    kept = list[tuple[float, Array]]()
    for score, boxes in sorted(ranked, key=lambda pair: -pair[0]):
        if all(
            g.iou(boxes, other)[~given.locked].sum() < 0.7 * (~given.locked).sum()
            for _, other in kept
        ):
            kept.append((score, boxes))
    return [
        pb.LayoutCandidate(layout=given.filled(boxes), score=score) for score, boxes in kept[:count]
    ]


class Checker:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio

    def _networks(self, given: Brief) -> iteration.Networks:
        return networks(self._studio.inference, iteration.setting(given.domain, given.size))

    async def generate(
        self, given: Brief, kit: Kit, count: int, seed: int
    ) -> list[pb.LayoutCandidate]:
        brief.check_size(*given.size)
        if not len(given):
            raise InvalidInputError("elements", "with no photo, give each one's category")
        rules.check_alone(given)
        nets, run, poster = (
            self._networks(given),
            self._studio.workers.run,
            given.domain == "poster",
        )
        asked = np.nan_to_num(given.rows(given.boxes).clip(0, (99, 1, 1, 1, 1)), nan=-1)
        asked = np.tile(
            asked.astype(np.float32), (candidates.SAMPLES if poster else count + _SPARE, 1, 1)
        )
        made = await iteration.generate(np.random.default_rng(seed), asked, nets)
        if poster:  # its copy is set as on a photo
            sampled = candidates.Sampled(
                candidates.Framed(0, framing.BLANK), made[:, candidates.order(given)], []
            )
            found, _ = await run(candidates.choose, given, kit, [sampled], count)
            for candidate in found:
                candidate.layout.ClearField("crop")
            return found
        return await run(
            _finished, given, made, (await nets.locate(made))[..., spec.SUSPECT], count
        )

    async def _findings(self, given: Brief, threshold: float) -> tuple[list[pb.Finding], Array]:
        if not 0 <= threshold <= 1:
            raise InvalidInputError("threshold", "it must be from 0 to 1")
        given.need_boxes()
        if not len(given):
            return [], np.zeros(0)
        brief.check_size(*given.size)
        (wrong,) = await self._networks(given).locate(inspection.shown(given, given.boxes[None]))
        return inspection.findings(
            given, wrong, threshold or inspection.THRESHOLDS[given.domain]
        ), wrong

    async def inspect(self, request: pb.InspectLayoutRequest) -> pb.InspectLayoutResponse:
        found, _ = await self._findings(given := brief.read(request.layout), request.threshold)
        reply = pb.InspectLayoutResponse(findings=found)
        if request.picture:
            brief.check_size(*given.size)
            suspects = {finding.element: ", ".join(finding.attributes) for finding in found[::-1]}
            reply.picture_png = await self._studio.workers.run(inspection.picture, given, suspects)
        return reply

    async def repair(self, request: pb.RepairLayoutRequest) -> pb.RepairLayoutResponse:
        found, wrong = await self._findings(given := brief.read(request.layout), request.threshold)
        reply = pb.RepairLayoutResponse(layout=request.layout, remaining=found)
        boxes = await repaired(given, found, wrong, self._networks(given)) if found else given.boxes
        for index, attribute in np.argwhere(boxes != given.boxes).tolist():
            element, after = reply.layout.elements[index], boxes[index, attribute]
            setattr(element.box, brief.FIELDS[attribute], after)
            name, before = inspection.ATTRIBUTES[attribute], given.boxes[index, attribute]
            reply.changes.add(
                element=index, id=element.id, attribute=name, before=before, after=after
            )
        if reply.changes:
            reply.ClearField("remaining")
            reply.remaining.extend(
                (await self._findings(replace(given, boxes=boxes), request.threshold))[0]
            )
        return reply
