"""`glyphpress font`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect

if TYPE_CHECKING:
    from glyphpress.client import ModelName


@click.command()
@click.argument("references", metavar="REFERENCE...", nargs=-1, required=True, type=PATH)
@click.option(
    "--ref-chars",
    callback=making.text,
    help="Read only these characters; for a grid, its boxes' in reading order.",
)
@making.naming
@making.imitating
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
    model: "ModelName",
    models: Path | None,
    server: str | None,
) -> None:
    """Make a font in the style of some reference glyphs.

    A reference is a font file, a picture of one glyph named after its character (가.png,
    U+AC00.png), a photo or PDF of a sheet, or a folder of those.

    Without --chars or --charset, the font covers the references' scripts.
    """
    from glyphpress import files

    inputs = [file for path in references for file in files.listing(path)]
    kind = making.checked_format(out, specimen, [*inputs, source])
    look = files.references(
        *inputs, characters=ref_chars, source=source, face_index=face, axes=axes
    )
    with connect(server, models) as client, making.progress_bar() as show:
        made = client.generate_font(
            look,
            chars,
            charsets,
            kind,
            show,
            family_name=making.family(name, out),
            seed=seed,
            model=model,
            specimen=bool(specimen),
        )
    summary = made.summary
    making.write(made, out, specimen)
    counts = f"{summary.character_count:,} characters, {len(summary.given):,} from the references"
    click.echo(f"{click.format_filename(out)}: {counts}")
    making.report(summary)
