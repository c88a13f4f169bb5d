"""`glyphpress layout` and `poster`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect, models_option, server_option
from glyphpress.errors import InvalidInputError
from glyphpress.specs import limits

if TYPE_CHECKING:
    from glyphpress.client import Box, Layout

Size = tuple[int, int]
_FORMATS: dict[str, Any] = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".svg": "svg",
    ".pdf": "pdf",
}


def _sizes(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> list[Size]:
    found = [re.fullmatch(r"\s*(\d{1,9})\s*[xX×*]\s*(\d{1,9})\s*(?:px)?", v) for v in values]
    if not all(found):
        raise click.BadParameter("write it like 1080x1350")
    return list(dict.fromkeys((int(size[1]), int(size[2])) for size in found if size))


def _boxes(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> list["Box"]:
    from glyphpress.v1.layout_pb2 import Box

    try:
        numbers = [map(float, value.split(",")) for value in values]
        return [Box(left=x, top=y, width=width, height=height) for x, y, width, height in numbers]
    except ValueError:
        raise click.BadParameter("write it as LEFT,TOP,WIDTH,HEIGHT") from None


_options = making.group(
    click.option(
        "--text",
        "texts",
        multiple=True,
        callback=making.texts,
        metavar="COPY",
        help="One text, the headline first; repeatable.",
    ),
    click.option("--from", "start", type=PATH, help="A layout file to start from."),
    click.option(
        "--size",
        "sizes",
        multiple=True,
        callback=_sizes,
        metavar="WxH",
        help="In pixels. Default: the layout's, or the photo's.",
    ),
    click.option("--logo", type=PATH, help="A picture; transparency is kept."),
    click.option("--font", type=PATH, help="The font to set the text in."),
    click.option("--mask", type=PATH, help="A picture that is white on the photo's subject."),
    click.option(
        "--keep-out",
        multiple=True,
        callback=_boxes,
        metavar="L,T,W,H",
        help="A part of the photo, in its pixels, to leave clear; repeatable.",
    ),
    click.option(
        "--library", callback=making.text, metavar="NAME", help="Your own past posters to follow."
    ),
    making.seed_option,
    models_option,
    server_option,
)


def _asked(start: Path | None, texts: Sequence[str]) -> "Layout":
    from glyphpress.client import Element, Layout, read_layout

    asked = read_layout(start) if start else Layout()
    asked.elements.extend(Element(category="text", text=text) for text in texts)
    return asked


def _named(out: Path, endings: Sequence[object]) -> list[Path]:
    return [out.with_stem(f"{out.stem}-{end}") for end in endings] if len(endings) > 1 else [out]


@click.command()
@click.argument("photo", required=False, type=PATH)
@click.option("-o", "--out", required=True, type=PATH, help="A .json file.")
@click.option(
    "--candidates",
    type=click.IntRange(1, limits.MAX_LAYOUTS),
    default=1,
    help="Write up to this many, the best first, as OUT-1.json and so on.",
)
@click.option("--complete", is_flag=True, help="Add elements to those given.")
@click.option("--saliency-out", type=PATH, help="Also write a PNG of where the subject is.")
@_options
def layout(
    photo: Path | None,
    out: Path,
    candidates: int,
    complete: bool,
    saliency_out: Path | None,
    texts: tuple[str, ...],
    start: Path | None,
    sizes: list[Size],
    logo: Path | None,
    font: Path | None,
    mask: Path | None,
    keep_out: list["Box"],
    library: str,
    seed: int,
    models: Path | None,
    server: str | None,
) -> None:
    """Place copy, or the elements of a layout file, on PHOTO or on an empty canvas."""
    from glyphpress import files
    from glyphpress.client import layout_json, materials

    if len(sizes) > 1:
        raise click.UsageError("a layout has one --size")
    outs, extra = _named(out, range(1, candidates + 1)), [saliency_out] if saliency_out else []
    making.check_outputs([*outs, *extra], [photo, logo, font, mask])
    making.check_suffix("--out", out, ".json")
    making.check_suffix("--saliency-out", saliency_out, ".png")
    asked, given = _asked(start, texts), materials(photo, logo, font, mask, keep_out)
    if not (photo or sizes or asked.width):
        raise click.UsageError("give a PHOTO, or the canvas's --size")
    if (
        sizes
        and asked.width
        and sizes != [(asked.width, asked.height)]
        and any(e.HasField("box") for e in asked.elements)
    ):
        raise InvalidInputError("--size", f"the file's boxes are for {asked.width}x{asked.height}")
    with connect(server, models, ["layout"]) as client:
        reply = client.generate_layout(
            asked,
            given,
            *sizes,
            complete=complete,
            count=candidates,
            seed=seed,
            library=library,
            saliency=bool(extra),
        )
    made = dict(zip(outs, reply.candidates, strict=False))
    files.write(
        {path: layout_json(one.layout) for path, one in made.items()}
        | dict.fromkeys(extra, reply.saliency_png)
    )
    for path, one in made.items():
        click.echo(f"{click.format_filename(path)}: score {one.score:.2f}")


@click.command()
@click.argument("photo", type=PATH)
@click.option(
    "-o",
    "--out",
    required=True,
    type=PATH,
    help="A .png, .jpg, .svg or .pdf. With several sizes, each is added to the name.",
)
@click.option(
    "--impression", callback=making.text, metavar="WORDS", help="Make a font from these words."
)
@click.option(
    "--font-seed",
    type=making.SEED,
    default=0,
    help="Varies that font, as `impression --seed` does.",
)
@click.option(
    "--color",
    "colors",
    multiple=True,
    callback=making.texts,
    metavar="COLOR",
    help="A brand colour such as '#c8102e', the main one first; repeatable.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print each file's layout and warnings as JSON."
)
@click.option("--strict", is_flag=True, help="Exit with status 3 if there is any warning.")
@_options
def poster(
    photo: Path,
    out: Path,
    impression: str,
    font_seed: int,
    colors: tuple[str, ...],
    as_json: bool,
    strict: bool,
    texts: tuple[str, ...],
    start: Path | None,
    sizes: list[Size],
    logo: Path | None,
    font: Path | None,
    mask: Path | None,
    keep_out: list["Box"],
    library: str,
    seed: int,
    models: Path | None,
    server: str | None,
) -> int:
    """Make a poster of PHOTO and copy, or of an edited layout, at each --size."""
    from glyphpress import files
    from glyphpress.client import layout_json, materials

    if font and impression:
        raise click.UsageError("give --font or --impression, not both")
    if not (texts or start or logo):
        raise click.UsageError("give the copy with --text, or a layout with --from")
    making.check_suffix("--out", out, *_FORMATS)
    outs = _named(out, [f"{width}x{height}" for width, height in sizes])
    making.check_outputs(outs, [photo, logo, font, mask, start])
    asked, given = _asked(start, texts), materials(photo, logo, font, mask, keep_out)
    with connect(
        server, models, ["glyphs", "impression"] * bool(impression) + ["layout"]
    ) as client:
        if impression:
            letters = " " + "".join(element.text for element in asked.elements)
            ascii_too = ["ascii"] * (out.suffix.lower() == ".svg")
            given.font = client.generate_impression_font(
                impression, letters, ascii_too, seed=font_seed
            ).data
        made = client.render_poster(
            asked,
            given,
            sizes,
            _FORMATS[out.suffix.lower()],
            colors=colors,
            seed=seed,
            library=library,
        )
    files.write({path: one.data for path, one in zip(outs, made, strict=True)})
    report = []
    for name, one in zip(map(click.format_filename, outs), made, strict=True):
        warnings = [{"kind": warning.kind, "message": warning.message} for warning in one.warnings]
        report.append(
            {"file": name, "warnings": warnings, "layout": json.loads(layout_json(one.layout))}
        )
        if not as_json:
            click.echo(f"{name}: {one.layout.width} x {one.layout.height}")
            for warning in one.warnings:
                click.echo(f"{name}: {warning.kind}: {warning.message}", err=True)
    if as_json:
        click.echo(json.dumps(report, ensure_ascii=False))
    return 3 * (strict and any(one.warnings for one in made))
