"""Scoring inspection, repair and generation with no photo."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from glyphpress.client import Client, Element, Layout
from glyphpress.fonts.outline import Array
from glyphpress.layout import brief, iteration
from glyphpress.layout import geometry as g
from glyphpress.layout.checking import networks
from glyphpress.layout.inspection import ATTRIBUTES
from glyphpress.models import layout_encoder, weights
from glyphpress.runtime.inference import Inference
from glyphpress.specs import layouts as spec
from glyphpress.specs.limits import MAX_ELEMENTS
from glyphpress.training import layout_measures as measures
from glyphpress.training.damage import damaged
from glyphpress.training.pages import Page

_DAMAGINGS = 2  # of each layout
_SAMPLES = 2  # generated for each layout
_DOUBTED = 50  # layouts for the baseline, which decodes once for every attribute


def _layout(page: Page, rows: Array) -> Layout:
    names, (width, height) = spec.CATEGORIES[page.domain], page.size
    elements = [
        Element(category=names[int(row[0])], box=brief.message(row[1:] * (page.size * 2)))
        for row in rows
    ]
    return Layout(domain=page.domain, width=width, height=height, elements=elements)


def _f1(flagged: Array, wrong: Array) -> float:
    return float(2 * (flagged & wrong).sum() / max(flagged.sum() + wrong.sum(), 1))


def _in_order(rows: Array) -> Array:
    return np.lexsort(rows[:, 1:3].T)


class Scorer:
    """Each method gives some figures for the layouts of one domain."""

    def __init__(self, client: Client, inference: Inference, pages: Sequence[Page]) -> None:
        self._client, self._inference, self._pages = client, inference, pages
        rng = np.random.default_rng(0)
        self._cases = list[tuple[Page, Array, Array]]()
        for page in list(pages) * _DAMAGINGS:
            (rows,), (wrong,) = damaged(rng, page.rows[None], rng.integers(1, 4, 1))
            self._cases.append((page, rows, wrong))

    def _networks(self, page: Page) -> iteration.Networks:
        return networks(self._inference, iteration.setting(page.domain, page.size))

    def _flagged(self, page: Page, rows: Array) -> Array:
        """For each element, 0, or 1 more than the attribute that is blamed first."""
        flags = np.zeros(len(rows), int)
        for finding in self._client.inspect_layout(_layout(page, rows)).findings[::-1]:
            flags[finding.element] = 1 + ATTRIBUTES.index(finding.attributes[0])
        return flags

    def inspect(self) -> dict[str, float]:
        flags = np.concatenate([self._flagged(page, rows) for page, rows, _ in self._cases])
        wrong = np.concatenate([wrong for *_, wrong in self._cases])
        hit = (flags > 0) & wrong.max(1)
        clean = np.concatenate([self._flagged(page, page.rows) for page in self._pages])
        asked = (
            self._networks(page).locate(rows[None].astype(np.float32))
            for page, rows, _ in self._cases
        )
        odds = np.concatenate([asyncio.run(one)[0, :, spec.SUSPECT] for one in asked])
        misses = np.bincount((odds * 10).astype(int), odds - wrong.max(1))
        return {
            "F1": _f1(flags > 0, wrong.max(1)),
            "F1, the locator alone": _f1(odds > 0.5, wrong.max(1)),
            "attribute right": float(wrong[hit, flags[hit] - 1].mean()),
            "flagged when undamaged": float((clean > 0).mean()),
            "calibration error": float(np.abs(misses).sum() / len(odds)),
        }

    def confidence(self) -> dict[str, float]:
        """Flagging by each attribute's odds given the rest, at the best threshold for that."""
        doubts, wrongs, flags = [], [], []
        for page, rows, wrong in self._cases[:_DOUBTED]:
            rows, wrong = rows[order := _in_order(rows)], wrong[order]
            each, (element, attribute) = (
                np.arange(4 * len(rows)),
                np.indices(wrong.shape).reshape(2, -1),
            )
            asked = np.tile(rows.astype(np.float32), (len(each), 1, 1))
            asked[each, element, 1 + attribute] = -1
            odds = asyncio.run(self._networks(page).decode(asked))
            doubts += list(
                odds[each, element, attribute, iteration.bins_of(rows[:, 1:]).ravel()]
                .reshape(-1, 4)
                .min(1)
            )
            wrongs += list(wrong.max(1))
            flags += list(self._flagged(page, rows) > 0)
        return {
            "F1 on a subset": _f1(np.array(flags), np.array(wrongs)),
            "F1 on it by confidence": max(
                _f1(np.array(doubts) <= at, np.array(wrongs)) for at in doubts
            ),
        }

    def repair(self) -> dict[str, float]:
        added, ious = np.zeros(2), list[Array]()
        for page, rows, wrong in self._cases:
            mended = brief.read(self._client.repair_layout(_layout(page, rows)).layout)
            true, stages = page.rows[:, 1:], np.array([rows[:, 1:], mended.boxes / mended.scale])
            added += [
                (measures.intersections(one) - measures.intersections(true)).clip(0).sum()
                for one in stages
            ]
            ious += list(g.iou(stages, true).T[wrong.max(1)])
        before, after = np.mean(ious, 0)
        return {
            "added overlap removed": 1 - added[1] / added[0],
            "IoU damaged": before,
            "IoU repaired": after,
        }

    @torch.no_grad()
    def generate(self, encoder: Path) -> dict[str, float]:
        """From categories in reading order; the iteration's own output, with nothing tidied."""
        weights.load(net := layout_encoder.LayoutEncoder(layout_encoder.Config()), encoder)

        def features(layouts: Sequence[Array]) -> Array:
            rows = np.array([brief.padded(one, MAX_ELEMENTS) for one in layouts], np.float32)
            return np.asarray(net(torch.from_numpy(rows)))

        real = [page.rows for page in self._pages]
        figures = {"overlap, real": measures.mean(map(measures.overlap, real))}
        for name in ("locator", "confidence"):
            rng, made = np.random.default_rng(0), list[Array]()
            for page in self._pages:
                asked = np.full((_SAMPLES, *page.rows.shape), -1, np.float32)
                asked[..., 0] = page.rows[_in_order(page.rows), 0]
                made += list(
                    asyncio.run(
                        iteration.generate(rng, asked, self._networks(page), name == "confidence")
                    )
                )
            figures[f"overlap, {name}"] = measures.mean(map(measures.overlap, made))
            figures[f"FID, {name}"] = measures.fid(features(made), features(real))
        return figures
