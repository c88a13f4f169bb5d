"""`glyphpress impression`, `describe` and `impressions`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphpress.cli import making
from glyphpress.cli.common import connect, models_option, server_option
from glyphpress.errors import InvalidInputError
from glyphpress.specs.limits import MAX_CANDIDATES

if TYPE_CHECKING:
    from glyphpress.v1.impression_service_pb2 import Understanding

json_option = click.option("--json", "as_json", is_flag=True, help="Print every tag, as JSON.")


def _explain(understood: "Understanding | None") -> None:
    for term in (*understood.terms, *understood.towards) if understood else ():
        meaning = ", ".join(tag.name for tag in term.tags) or "not understood, so ignored"
        weight = f" x {term.weight:.2g}" if term.weight != 1 and term.tags else ""
        click.echo(f"{term.text}: {meaning}{weight}")


@click.command()
@click.argument("words", callback=making.text)
@click.option(
    "--towards", callback=making.text, metavar="WORDS", help="A second impression to move to."
)
@click.option("--mix", type=click.FloatRange(0, 1), help="How far towards it. Default: 0.5.")
@click.option(
    "--candidates", type=click.IntRange(1, MAX_CANDIDATES), help="Rows on a .png sheet. Default: 8."
)
@making.naming
@making.options
def impression(
    words: str,
    towards: str,
    mix: float | None,
    candidates: int | None,
    name: str,
    specimen: Path | None,
    out: Path,
    chars: str,
    charsets: tuple[str, ...],
    seed: int,
    models: Path | None,
    server: str | None,
) -> None:
    """Make a new font that looks the way WORDS sound: "elegant, thin, a little playful".

    With -o SHEET.png, show several candidates instead, set in --chars. Each row has the --seed
    that makes its font.
    """
    from glyphpress import files
    from glyphpress.client import Impression

    asked = Impression(words=words, towards=towards, mix=mix)
    if out.suffix.lower() == ".png":
        if name or specimen or charsets:
            raise click.UsageError("a sheet of candidates takes no --name, --specimen or --charset")
        files.check_writable([out])
        with connect(server, models) as client:
            preview = client.preview_impression(asked, candidates or 8, seed, chars)
        files.write({out: preview.sheet_png})
        _explain(preview.understanding)
        click.echo(f"{click.format_filename(out)}: {len(preview.candidates)} candidates")
        return
    if candidates:
        raise InvalidInputError("--out", "for --candidates, the name must end in .png")
    kind = making.checked_format(out, specimen, [])
    with connect(server, models) as client, making.progress_bar() as show:
        made = client.generate_impression_font(
            asked,
            chars,
            charsets,
            kind,
            show,
            family_name=making.family(name, out),
            seed=seed,
            specimen=bool(specimen),
        )
    making.write(made, out, specimen)
    _explain(made.understanding)
    click.echo(f"{click.format_filename(out)}: {made.summary.character_count:,} characters")
    making.report(made.summary)


@click.command()
@click.argument("font", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--tag",
    "tags",
    multiple=True,
    callback=making.texts,
    help="One that it is known to have; repeatable.",
)
@json_option
@making.instance
@models_option
@server_option
def describe(
    font: Path,
    tags: tuple[str, ...],
    as_json: bool,
    face: int,
    axes: dict[str, float],
    models: Path | None,
    server: str | None,
) -> None:
    """List the impressions that FONT gives, the likeliest first."""
    from glyphpress import files

    look = files.references(font, face_index=face, axes=axes)
    with connect(server, models) as client:
        found = client.describe_font(look, tags)
    if as_json:
        click.echo(json.dumps([{"tag": tag.name, "score": round(tag.score, 4)} for tag in found]))
    else:
        click.echo("\n".join(f"{tag.score:4.0%}  {tag.name}" for tag in found[:12]))


@click.command()
@models_option
@server_option
def impressions(models: Path | None, server: str | None) -> None:
    """List the known tags, each with the other words for it."""
    with connect(server, models) as client:
        for tag in client.list_impressions():
            click.echo(f"{tag.name}: {', '.join(tag.aliases)}" if tag.aliases else tag.name)
