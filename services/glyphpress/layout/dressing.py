"""Dressing a layout: its background, colours, the underlays that contrast needs, and warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, product
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from glyphpress.errors import InvalidInputError
from glyphpress.fonts.outline import Array
from glyphpress.imaging import decode
from glyphpress.layout import colours, framing
from glyphpress.layout import geometry as g
from glyphpress.layout.brief import ALIGNS, Brief, box_of, copied, message
from glyphpress.layout.colours import BLACK, CONTRAST, WHITE, Colour
from glyphpress.layout.composing import SIDES, legible, unit
from glyphpress.layout.materials import Kit
from glyphpress.layout.photo import Scene, blamed, flattened
from glyphpress.layout.wording import Line, set_lines
from glyphpress.specs import charsets
from glyphpress.specs import layouts as spec
from glyphpress.v1.layout_service_pb2 import Poster

_AIM = CONTRAST + 0.25  # so that it survives JPEG
_LOGO_CONTRAST = 1.8
_VEIL = 0.35  # the most that a photo is whitened; beyond that it gets a card
_COVERED = 0.12  # of the boxes
_ENLARGED = 3


class Shape(NamedTuple):
    box: Array
    colour: Colour
    opacity: float = 1
    feather: float = 0


@dataclass
class Artwork:
    """A poster from the back to the front."""

    photo: Array  # with the feathered shapes, which no format draws alike
    shapes: list[Shape] = field(default_factory=list)
    logos: list[tuple[Image.Image, Array]] = field(default_factory=list)
    texts: list[tuple[list[Line], Colour, float]] = field(default_factory=list)  # and the side

    def add(self, shape: Shape) -> None:
        if shape.feather:
            lay(self.photo, shape)
        else:
            self.shapes.append(shape)

    def background(self) -> Array:
        pixels = self.photo.copy()
        for shape in self.shapes:
            lay(pixels, shape)
        return pixels


def window(box: Array) -> tuple[slice, slice]:
    (left, top), (right, bottom) = np.floor(box[:2]).clip(0), np.ceil(g.far(box)).clip(0)
    return slice(int(top), int(bottom)), slice(int(left), int(right))


def blend(pixels: Array, alpha: Array, colour: Colour) -> None:
    if pixels.size:
        alpha = alpha[: pixels.shape[0], : pixels.shape[1]].astype(np.float32)
        solid = cv2.merge([np.full(alpha.shape, value, np.uint8) for value in colour])
        pixels[:] = cv2.blendLinear(solid, pixels, alpha, 1 - alpha)


def lay(pixels: Array, shape: Shape) -> None:
    rows, columns = window(g.grown(shape.box, shape.feather))
    fades = []
    for axis, span in ((1, rows), (0, columns)):
        at = np.arange(span.start, min(span.stop, pixels.shape[1 - axis]), dtype=np.float32) + 0.5
        beyond = np.abs(at - g.centre(shape.box)[axis]) - shape.box[2 + axis] / 2
        share = (1 - beyond / shape.feather if shape.feather else 0.5 - beyond).clip(0, 1)
        fades.append((share * share * (3 - 2 * share)).astype(np.float32))
    blend(pixels[rows, columns], np.outer(fades[0] * shape.opacity, fades[1]), shape.colour)


def _behind(pixels: Array, boxes: Sequence[Array]) -> Array:
    """The darkest and the lightest pixel behind any of the boxes."""
    found = [np.zeros((0, 3), np.uint8)]
    for part in (pixels[window(box)] for box in boxes):
        if part.size:
            light = cv2.transform(cv2.LUT(part, colours.LINEAR), colours.SHARES[None])
            found += [part[y, x] for x, y in cv2.minMaxLoc(light)[2:]]
    ends = np.vstack(found if found[1:] else [pixels[0, 0]])
    return np.asarray(ends[colours.luminance(ends).argsort()[[0, -1]]])


def _span(ends: Array) -> tuple[float, float]:
    low, high = colours.luminance(ends).tolist()
    return low, high


class Mark(NamedTuple):
    """A text or a logo, which must stand out."""

    element: int
    boxes: list[Array]
    fixed: Colour | None  # the caller's, or a logo's own
    need: float


class Dresser:
    def __init__(self, brief: Brief, scene: Scene, kit: Kit, brand: Sequence[Colour]) -> None:
        self._brief, self._scene, self._kit, self._brand = brief, scene, kit, brand
        panels = [scene.palette.panel, scene.palette.light, scene.palette.dark]
        if rim := kit.logo_rim:
            panels = sorted(panels, key=lambda c: colours.contrast(rim, colours.flat(c)) < 3)
        self._palette = scene.palette._replace(panel=(*brand, *panels)[0])
        self._unit, self._frame = unit(brief.size), box_of(brief.layout.crop, "crop")
        self.poster = Poster(layout=copied(brief.layout))

    def _warn(self, kind: str, words: str) -> None:
        self.poster.warnings.add(kind=kind, message=words)

    def _given(self, index: int) -> Colour | None:
        colour = self._brief.layout.elements[index].color
        return colours.parse(colour, f"elements[{index}].color") if colour else None

    def _photo(self, data: bytes) -> Array:
        photo, size = self._scene.photo, self._brief.size
        if (scale := (size / self._frame[2:]).max()) > _ENLARGED:
            self._warn("low_resolution", f"the photo is enlarged {scale:.1f} times")
        with blamed("photo"):
            image = decode.photo(data, int(np.ceil(min(scale, 1) * max(photo.size))))[0]
        pixels = flattened(image, photo.backdrop)
        return framing.paint(self._scene, pixels, self._frame, size, self._palette.panel)

    def _side(self, index: int) -> float:
        """As asked; else by the line that the box shares best with other texts, or the canvas."""
        brief = self._brief
        if align := brief.layout.elements[index].align:
            return float(SIDES[ALIGNS.index(align)])
        others = brief.boxes[(brief.ranks >= 0) & (np.arange(len(brief)) != index)]
        own = g.lines(brief.boxes[index])[:, 0]
        gaps = np.abs(g.lines(others)[..., 0] - own).min(0, initial=np.inf) / brief.size[0]
        if gaps.min() < 0.01 and gaps.max() >= 0.01:
            return float(SIDES[gaps.argmin()])
        return 0.5 if abs(own[1] / brief.size[0] - 0.5) < 0.03 else 0.0

    def _texts(self) -> Iterator[tuple[Mark, list[Line], float]]:
        brief = self._brief
        for index, copy in self._kit.copies(brief).items():
            if copy.missing:
                cause = f"no font has {charsets.label(copy.missing[0])}; give one that does"
                raise InvalidInputError(f"elements[{index}].text", cause)
            element, side = self.poster.layout.elements[index], self._side(index)
            lines = set_lines(copy, brief.boxes[index], element.font_size, side)
            element.font_size, element.align = round(lines[0].size, 1), ALIGNS[round(2 * side)]
            if lines[0].size < legible(brief.size):
                self._warn("tiny_text", f"{brief.name(index)} is set at {lines[0].size:.1f} px")
            if self._kit.own_font and copy.borrowed:
                lacked = "".join(dict.fromkeys(copy.borrowed))[:20]
                self._warn("fallback_font", f"{brief.name(index)}: the font lacks {lacked}")
            inked = [line.box for line in lines if len(line.edges)]
            yield (
                Mark(index, inked or [brief.boxes[index]], self._given(index), _AIM * bool(inked)),
                lines,
                side,
            )

    def _logos(self, art: Artwork) -> Iterator[Mark]:
        for index in np.flatnonzero(self._brief.categories == spec.LOGO).tolist():
            if not (logo := self._kit.logo):
                raise InvalidInputError("logo", f"{self._brief.name(index)} needs its picture")
            box = self._brief.boxes[index]
            size = (np.array(logo.size) * (box[2:] / logo.size).min()).astype(int).clip(1)
            box = np.append(np.rint(g.centre(box) - size / 2), size)
            art.logos.append((logo, box))
            if rim := self._kit.logo_rim:
                yield Mark(index, [box], rim, _LOGO_CONTRAST)

    def _ink(
        self, mark: Mark, span: tuple[float, float], light: bool | None = None
    ) -> Colour | None:
        """The first colour that stands out: the brand's, the photo's, then white or black."""
        palette, headline = self._palette, self._brief.ranks[mark.element] == 0
        vivid = headline and np.ptp(palette.accent) > 50 and not self._brand
        tints = [colours.toned(palette.accent, lightness, 0.85) for lightness in (0.72, 0.42, 0.34)]
        accents = [c for c in tints if colours.contrast(c, span) > 5.2 and not colours.is_muddy(c)]
        choices = (
            [mark.fixed]
            if mark.fixed
            else [
                *self._brand[: None if headline else 0],
                *accents[: int(vivid)],
                palette.light,
                palette.dark,
                WHITE,
                BLACK,
            ]
        )
        good = [c for c in choices if colours.contrast(c, span) >= mark.need]
        return next(
            (c for c in good if light in (None, colours.luminance(c) > span[0]) or mark.fixed), None
        )

    def _underlay(self, pixels: Array, group: list[Mark], soft: bool) -> Shape:
        """The faintest shade or veil that does, or else a card."""
        brief, ends = self._brief, [_behind(pixels, mark.boxes) for mark in group]
        whole = g.hull(brief.boxes[[mark.element for mark in group]])
        limit = g.hull(np.array([whole, brief.safe]))

        def suits(colour: Colour, opacity: float, light: bool | None) -> bool:
            shaded = (np.rint(end + np.subtract(colour, end) * opacity).astype(int) for end in ends)
            return all(
                self._ink(m, _span(end), light) for m, end in zip(group, shaded, strict=True)
            )

        part = pixels[window(whole)][::4, ::4]
        if soft and part.size and brief.ranks[[mark.element for mark in group]].max() >= 0:
            lightness = colours.luminance(part).mean()
            for opacity, pale in product(np.arange(0.08, 0.61, 0.04), (False, True)):
                shade = WHITE if pale else colours.toned(self._palette.dark, 0.04)
                fitting = lightness > 0.25 and opacity < _VEIL if pale else lightness < 0.42
                if fitting and suits(shade, opacity - 0.02, not pale):
                    feather = round(self._unit * (0.75 - 0.5 * opacity))
                    return Shape(whole, shade, round(float(opacity), 2), feather)
        cards = self._palette.panel, self._palette.light, self._palette.dark, WHITE, BLACK
        colour = next((card for card in cards if suits(card, 1, None)), cards[0])
        return Shape(g.clipped(g.grown(whole, round(0.038 * self._unit)), limit), colour)

    def _groups(self, marks: list[Mark]) -> list[list[Mark]]:
        """Those that are near one another, and on the same underlays."""
        boxes = self._brief.boxes[[mark.element for mark in marks]]
        under = g.contains(
            self._brief.boxes[self._brief.categories == spec.UNDERLAY], boxes[:, None]
        )
        near = (g.gaps(boxes[:, None], boxes) < 0.09 * self._unit).all(2)
        joined = np.linalg.matrix_power(near & (under[:, None] == under).all(2), len(marks))
        return [list(compress(marks, row)) for row in dict.fromkeys(map(tuple, joined))]

    def _inks(self, pixels: Array, group: list[Mark]) -> list[Colour | None]:
        """A group's colours, all light or all dark if that can be."""
        spans = [_span(_behind(pixels, mark.boxes)) for mark in group]
        tries = [
            [self._ink(*pair, light) for pair in zip(group, spans, strict=True)]
            for light in (True, False)
        ]
        return min(tries[:: 1 if np.mean(spans) < 0.2 else -1], key=lambda inks: inks.count(None))

    def _check(self, art: Artwork) -> None:
        brief = self._brief
        solid = np.flatnonzero((brief.ranks >= 0) | (brief.categories == spec.LOGO))
        subject = framing.framed(
            self._scene.subject, self._frame, self._scene.photo.size, (128, 128)
        )
        hiding = np.vstack([brief.boxes[solid], *(shape.box for shape in art.shapes)])
        under = g.covered(hiding / brief.scale, 128, 128)
        faces = framing.to_poster(self._scene.faces, self._frame, brief.size)
        if (g.shared(faces[:, None], hiding).max(1, initial=0) > 0.05 * g.area(faces)).any():
            self._warn("covered_subject", "a face is covered")
        elif (share := subject[under].sum() / max(under.sum(), 1)) > _COVERED:
            self._warn("covered_subject", f"{share:.0%} of what is set lies on the subject")
        piled = np.triu(g.shared(brief.boxes[solid, None], brief.boxes[solid]), 1) > 1
        for first, second in solid[np.argwhere(piled)]:
            self._warn("overlap", f"{brief.name(first)} overlaps {brief.name(second)}")

    def dress(self, photo: bytes) -> Artwork:
        brief, art = self._brief, Artwork(self._photo(photo))
        shapes = np.flatnonzero(brief.categories >= spec.UNDERLAY).tolist()
        for index in sorted(shapes, key=lambda i: (brief.categories[i], -g.area(brief.boxes[i]))):
            element, under = brief.layout.elements[index], brief.categories[index] == spec.UNDERLAY
            usual = self._palette.panel if under else (*self._brand, self._palette.accent)[0]
            opacity = element.opacity if element.HasField("opacity") else 1
            art.add(
                Shape(brief.boxes[index], self._given(index) or usual, opacity, element.feather)
            )
        texts = list(self._texts())
        groups = self._groups([*(mark for mark, *_ in texts), *self._logos(art)])
        pixels = art.background()
        # An underlay for one group can reach another, so look again.
        for soft in (True, True, False):
            for group in groups:
                if None in self._inks(pixels, group):
                    hard = any(g.shared(s.box, m.boxes[0]) for s in art.shapes for m in group)
                    art.add(shape := self._underlay(pixels, group, soft and not hard))
                    pixels = art.background()
                    added = {"color": colours.spell(shape.colour), "feather": shape.feather}
                    self.poster.layout.elements.add(
                        category="underlay", box=message(shape.box), opacity=shape.opacity, **added
                    )
        inks = {
            m.element: ink
            for group in groups
            for m, ink in zip(group, self._inks(pixels, group), strict=True)
        }
        for mark, lines, side in texts:
            span = _span(_behind(pixels, mark.boxes))
            ink = (
                inks[mark.element]
                or mark.fixed
                or max(WHITE, BLACK, key=lambda c: colours.contrast(c, span))
            )
            if (ratio := colours.contrast(ink, span)) < CONTRAST:
                self._warn(
                    "low_contrast", f"{brief.name(mark.element)} has a contrast of {ratio:.1f}"
                )
            self.poster.layout.elements[mark.element].color = colours.spell(ink)
            art.texts.append((lines, ink, side))
        self._check(art)
        return art
