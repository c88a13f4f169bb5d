"""`glyphpress font`."""

from pathlib import Path
from typing import Any

import click

from glyphpress.cli.common import PATH, connect, models_option, server_option
from glyphpress.errors import InvalidInputError
from glyphpress.specs import charsets as sets
from glyphpress.specs.limits import MAX_FAMILY_NAME

_FORMATS = ("ttf", "otf", "woff2", "ufo")


def _axes(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> dict[str, float]:
    try:
        return {
            tag.strip(): float(number) for tag, number in (value.split("=") for value in values)
        }
    except ValueError:
        raise click.BadParameter("write it like wght=700") from None


def _text(_context: click.Context, _option: click.Parameter, value: str | None) -> str:
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty")
    if value and any("\ud800" <= char <= "\udfff" for char in value):
        raise click.BadParameter("it is not valid text in this terminal's encoding")
    return value or ""


def _report(what: str, chars: str) -> None:
    if chars:
        shown = " ".join(char if char.isprintable() else sets.label(char) for char in chars)
        click.echo(f"{len(chars):,} {what}: {shown}", err=True)


@click.command()
@click.argument("references", metavar="REFERENCE...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", required=True, type=PATH, help="The font: .ttf, .otf, .woff2 or .ufo.")
@click.option(
    "--ref-chars",
    callback=_text,
    help="Read only these characters; for a grid, its boxes' in reading order.",
)
@click.option("--chars", callback=_text, help="Characters to put in the font.")
@click.option(
    "--charset",
    "charsets",
    multiple=True,
    type=click.Choice(sets.NAMES, False),
    help="A set to put in it; repeatable.",
)
@click.option(
    "--model",
    type=click.Choice(["auto", "mxfont"]),
    expose_value=False,
    help="The network that draws.",
)
@click.option("--source", type=PATH, help="A font to take skeletons from, instead of Noto.")
@click.option("--name", callback=_text, help="The family name. Default: the output file's name.")
@click.option("--specimen", type=PATH, help="Also write a PNG of text set in the font.")
@click.option(
    "--face",
    type=click.IntRange(0, 1 << 16),
    default=0,
    help="Which face of a collection to read, from 0.",
)
@click.option(
    "--axis",
    "axes",
    multiple=True,
    callback=_axes,
    metavar="TAG=VALUE",
    help="Where to read a variable font.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, (1 << 64) - 1),
    default=0,
    metavar="N",
    help="Varies the drawing slightly.",
)
@models_option
@server_option
def font(
    references: tuple[Path, ...],
    out: Path,
    ref_chars: str,
    chars: str,
    charsets: tuple[str, ...],
    source: Path | None,
    name: str,
    specimen: Path | None,
    face: int,
    axes: dict[str, float],
    seed: int,
    models: Path | None,
    server: str | None,
) -> None:
    """Make a font in the style of some reference glyphs.

    A reference is a font file, a picture of one glyph named after its character (가.png,
    U+AC00.png), a photo or PDF of a sheet, or a folder of those.

    Without --chars or --charset, the font covers the
    references' scripts.
    """
    from tqdm import tqdm

    from glyphpress import files

    kind: Any = out.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise InvalidInputError("--out", "the name must end in .ttf, .otf, .woff2 or .ufo")
    if specimen and specimen.suffix.lower() != ".png":
        raise InvalidInputError("--specimen", "the name must end in .png")
    outputs = [out, specimen] if specimen else [out]
    files.check_writable(outputs)
    read = {file.resolve() for path in references for file in files.listing(path)} | {
        source and source.resolve()
    }
    for path in outputs:
        if path.resolve() in read:
            raise InvalidInputError(
                str(path), "this file is one of the inputs; choose another name"
            )
    look = files.references(
        *references, characters=ref_chars, source=source, face_index=face, axes=axes
    )
    family = name or sets.compose(out.stem.encode(errors="replace").decode())[:MAX_FAMILY_NAME]

    stages: set[str] = set()
    with (
        connect(server, models) as client,
        tqdm(desc="reading", unit=" glyphs", disable=None, leave=False) as bar,
    ):

        def show(progress: Any) -> None:
            if progress.stage not in stages:
                stages.add(progress.stage)
                bar.set_description_str(progress.stage, refresh=False)
                bar.reset(progress.total)
            bar.update(progress.done - bar.n)

        made = client.generate_font(
            look,
            chars,
            charsets,
            kind,
            show,
            family_name=family,
            seed=seed,
            specimen=bool(specimen),
        )
    summary = made.summary
    files.write(dict(zip(outputs, (made.data, summary.specimen_png), strict=False)))
    counts = f"{summary.character_count:,} characters, {len(summary.given):,} from the references"
    click.echo(f"{click.format_filename(out)}: {counts}")
    _report("in doubt, the worst first", summary.doubtful)
    _report("could not be drawn, and left out", summary.missing)
