"""A poster as a file. None carries anything of the photo's metadata."""

import base64
import io
from collections.abc import Callable, Iterable
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, tostring

import cv2
import numpy as np
import uharfbuzz as hb
from PIL import Image

from glyphpress.fonts import raster, shaping
from glyphpress.fonts.outline import Array
from glyphpress.layout import colours
from glyphpress.layout.dressing import Artwork, blend, window
from glyphpress.layout.wording import Line
from glyphpress.v1 import layout_service_pb2 as pb

_EDITABLE = range(0x20, 0x7F)  # embedded too, so that prices and dates can be retyped
# A5 to A2, Letter and Tabloid, at 300 dpi.
_PAPERS = (1748, 2480), (2480, 3508), (3508, 4961), (4961, 7016), (2550, 3300), (3300, 5100)


def jpeg(pixels: Array, quality: int = 93) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


def png(pixels: Array) -> bytes:
    order = [2, 1, 0, 3][: pixels.shape[2]] if pixels.ndim == 3 else slice(None)
    return cv2.imencode(".png", pixels[..., order])[1].tobytes()


def _pixels(art: Artwork) -> Array:
    pixels = art.background()
    for logo, box in art.logos:
        left, top, width, height = box.astype(int).tolist()
        image, fitted = (
            Image.fromarray(pixels),
            logo.resize((width, height), Image.Resampling.LANCZOS),
        )
        image.paste(fitted, (left, top), fitted)
        pixels = np.array(image)
    for lines, colour, _ in art.texts:
        for line in lines:
            rows, columns = window(line.box)
            edges = line.edges - (columns.start, rows.start)
            if (part := pixels[rows, columns]).size:
                blend(part, raster.fill(edges, *part.shape[1::-1]), colour)
    return pixels


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _css_string(text: str) -> str:
    return '"' + "".join(c if c.isalnum() or c == " " else f"\\{ord(c):06x}" for c in text) + '"'


def _font_rules(runs: Iterable[shaping.Run]) -> str:
    """The fonts, cut down to the text and ASCII, but for any whose licence forbids embedding."""
    used = dict[tuple[str, int], tuple[shaping.Face, set[int]]]()
    for face, text, *_ in runs:
        used.setdefault((face.family, face.weight), (face, set(_EDITABLE)))[1].update(
            map(ord, text)
        )
    rules = []
    for face, codes in used.values():
        if face.face.reference_table("OS/2").data[9:10] == b"\2":
            continue
        wanted = hb.SubsetInput()
        wanted.unicode_set.update(codes)
        wanted.flags = hb.SubsetFlags.NO_HINTING
        wanted.name_id_set.update((7, 13, 14))
        data = _address("font/ttf", hb.subset(face.face, wanted).blob.data)
        rules.append(
            f"@font-face{{font-family:{_css_string(face.family)};font-weight:{face.weight};src:url({data})}}"
        )
    return "\n".join(rules)


def _svg_line(text: Element, line: Line, side: float, first: shaping.Face) -> None:
    x = line.origin[0] + side * line.size * sum(run.advances.sum() for run in line.runs)
    span = SubElement(text, "tspan", x=f"{x:.2f}", y=f"{line.origin[1]:.2f}")
    runs = sorted(line.runs, key=lambda run: run.clusters.min(initial=len(line.text)))
    for face, group in groupby(runs, lambda run: run.face):
        words = "".join(run.text for run in group)
        if face is first and not face.thickened and not len(span):
            span.text = words
            continue
        (part := SubElement(span, "tspan", _font_attributes(face))).text = words
        if face.thickened:
            part.attrib |= {
                "stroke": text.attrib["fill"],
                "stroke-width": f"{shaping.THICKENING * line.size:.2f}",
            }


def _font_attributes(face: shaping.Face) -> dict[str, str]:
    return {
        "font-family": f"{_css_string(face.family)}, sans-serif",
        "font-weight": str(face.weight),
    }


def svg(art: Artwork) -> bytes:
    def at(box: Iterable[float]) -> dict[str, str]:
        return {
            name: f"{value:g}"
            for name, value in zip(("x", "y", "width", "height"), box, strict=True)
        }

    height, width = art.photo.shape[:2]
    spaces = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}
    root = Element(
        "svg", spaces, width=str(width), height=str(height), viewBox=f"0 0 {width} {height}"
    )
    runs = (run for lines, *_ in art.texts for line in lines for run in line.runs)
    SubElement(root, "style").text = _font_rules(runs)
    SubElement(
        root,
        "image",
        at((0, 0, width, height)) | {"xlink:href": _address("image/jpeg", jpeg(art.photo))},
    )
    for shape in art.shapes:
        SubElement(
            root,
            "rect",
            at(shape.box),
            fill=colours.spell(shape.colour),
            opacity=f"{shape.opacity:g}",
        )
    for logo, box in art.logos:
        SubElement(
            root, "image", at(box) | {"xlink:href": _address("image/png", png(np.asarray(logo)))}
        )
    for lines, colour, side in art.texts:
        face, rtl = lines[0].runs[0].face, lines[0].rtl
        text = SubElement(root, "text", _font_attributes(face), fill=colours.spell(colour))
        text.attrib |= {
            "font-size": f"{lines[0].size:.2f}",
            "text-anchor": ("start", "middle", "end")[round(2 * abs(rtl - side))],
            "direction": "rtl" if rtl else "ltr",
        }
        for line in lines:
            _svg_line(text, line, side, face)
    return bytes(tostring(root, "utf-8"))


def pdf(art: Artwork) -> bytes:
    from fontTools.pens.basePen import BasePen
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import FILL_NON_ZERO, Canvas

    height, width = art.photo.shape[:2]
    points = 72 / (300 if tuple(sorted((width, height))) in _PAPERS else 96)  # to a pixel
    page = Canvas(file := io.BytesIO(), (points * width, points * height), invariant=True)
    page.transform(points, 0, 0, -points, 0, points * height)

    def picture(data: bytes, left: float, top: float, width: float, height: float) -> None:
        page.saveState()
        page.transform(1, 0, 0, -1, left, top + height)
        page.drawImage(ImageReader(io.BytesIO(data)), 0, 0, width, height, "auto")
        page.restoreState()

    picture(jpeg(art.photo), 0, 0, width, height)
    for shape in art.shapes:
        page.setFillColor(colours.spell(shape.colour), shape.opacity)
        page.rect(*shape.box, stroke=0, fill=1)
    page.setFillAlpha(1)
    for logo, box in art.logos:
        picture(png(np.asarray(logo)), *box)
    for lines, colour, _ in art.texts:
        page.setFillColor(colours.spell(colour))
        for line in lines:
            pen, path = BasePen(), page.beginPath()
            pen._moveTo, pen._lineTo = (
                (lambda at, p=path: p.moveTo(*at)),
                (lambda at, p=path: p.lineTo(*at)),
            )
            pen._curveToOne, pen._closePath = (
                (lambda a, b, c, p=path: p.curveTo(*a, *b, *c)),
                path.close,
            )
            for run in line.runs:
                for glyph, origin in zip(
                    run.glyphs, line.origin + run.origins * line.size, strict=True
                ):
                    run.face.outline(glyph).transformed((line.size,) * 2, origin).draw(pen)
            if len(line.edges):
                page.drawPath(path, stroke=0, fill=1, fillMode=FILL_NON_ZERO)
            # Unseen letters over the outlines stand for the line in a search.
            unseen = page.beginText()
            unseen.setFont("Courier", 1)
            unseen.setTextRenderMode(3)
            unseen.setTextTransform(
                max(line.box[2], 1) / 0.6 / len(line.text), 0, 0, -line.size, *line.origin
            )
            unseen.textOut("x" * len(line.text))
            page.addLiteral(
                f"/Span <</ActualText <feff{line.text.encode('utf-16-be').hex()}>>> BDC"
            )
            page.drawText(unseen)
            page.addLiteral("EMC")
    page.setAuthor("")
    page.setSubject("")
    page.setTitle(" ".join(line.text for lines, *_ in art.texts[:1] for line in lines))
    page.save()
    return file.getvalue()


WRITERS: dict[int, Callable[[Artwork], bytes]] = {
    pb.POSTER_FORMAT_UNSPECIFIED: lambda art: png(_pixels(art)),
    pb.POSTER_FORMAT_PNG: lambda art: png(_pixels(art)),
    pb.POSTER_FORMAT_JPEG: lambda art: jpeg(_pixels(art)),
    pb.POSTER_FORMAT_PDF: pdf,
    pb.POSTER_FORMAT_SVG: svg,
}
