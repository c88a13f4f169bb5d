"""`glyphpress extend`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect

if TYPE_CHECKING:
    from glyphpress.client import ModelName


@click.command()
@click.argument("font", type=PATH)
@making.imitating
@making.options
def extend(
    font: Path,
    out: Path,
    chars: str,
    charsets: tuple[str, ...],
    source: Path | None,
    face: int,
    axes: dict[str, float],
    seed: int,
    model: "ModelName",
    models: Path | None,
    server: str | None,
) -> None:
    """Add the characters that FONT lacks, in its style, and change nothing that it has.

    FONT is TrueType, CFF or a UFO, and the result is of the same kind, or WOFF2. A variable font
    becomes the one instance that --axis picks.
    """
    from glyphpress import files

    if not chars and not charsets:
        raise click.UsageError("say what to add, with --chars or --charset")
    kind = making.checked_format(out, None, [font, source])
    look = files.font_file(font, source=source, face_index=face, axes=axes)
    with connect(server, models) as client, making.progress_bar() as show:
        made = client.extend_font(look, chars, charsets, kind, show, seed=seed, model=model)
    making.write(made, out, None)
    click.echo(f"{click.format_filename(out)}: {made.summary.character_count:,} characters added")
    click.echo(made.summary.notice)
    making.report(made.summary)
