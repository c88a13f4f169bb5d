"""`glyphpress font`."""

from pathlib import Path

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect
from glyphpress.errors import InvalidInputError
from glyphpress.specs.charsets import compose
from glyphpress.specs.limits import MAX_FAMILY_NAME


@click.command()
@click.argument("references", metavar="REFERENCE...", nargs=-1, required=True, type=PATH)
@click.option(
    "--ref-chars",
    callback=making.text,
    help="Read only these characters; for a grid, its boxes' in reading order.",
)
@click.option("--name", callback=making.text, help="The family name. Default: the file's name.")
@click.option("--specimen", type=PATH, help="Also write a PNG of text set in the font.")
@click.option(
    "--model",
    type=click.Choice(["auto", "mxfont"]),
    expose_value=False,
    help="The network that draws.",
)
@making.options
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

    Without --chars or --charset, the font covers the references' scripts.
    """
    from glyphpress import files

    if specimen and specimen.suffix.lower() != ".png":
        raise InvalidInputError("--specimen", "the name must end in .png")
    outputs = [out, specimen] if specimen else [out]
    inputs = [file for path in references for file in files.listing(path)]
    kind = making.checked_format(outputs, [*inputs, source])
    look = files.references(
        *inputs, characters=ref_chars, source=source, face_index=face, axes=axes
    )
    family = name or compose(out.stem.encode(errors="replace").decode())[:MAX_FAMILY_NAME]
    with connect(server, models) as client, making.progress_bar() as show:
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
    making.report(summary)
