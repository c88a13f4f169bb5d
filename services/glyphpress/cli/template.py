"""`glyphpress template`."""

from pathlib import Path
from typing import Literal

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect, server_option
from glyphpress.specs.charsets import NAMES


@click.command()
@click.option(
    "--charset",
    "charsets",
    required=True,
    multiple=True,
    type=click.Choice(NAMES, False),
    help="The set that the font will hold; repeatable.",
)
@click.option(
    "--paper", type=click.Choice(["a4", "letter"], False), default="a4", show_default=True
)
@click.option("-o", "--out", required=True, type=PATH, help="The PDF to write.")
@server_option
def template(
    charsets: tuple[str, ...], paper: Literal["a4", "letter"], out: Path, server: str | None
) -> None:
    """Make sheets to write on by hand. Give a photo of each to `glyphpress font`."""
    from glyphpress import files

    making.check_suffix("--out", out, ".pdf")
    files.check_writable([out])
    with connect(server, None) as client:
        made = client.create_template(charsets, paper)
    files.write({out: made.pdf})
    click.echo(f"{click.format_filename(out)}: {sum(map(len, made.pages))} characters to write")
