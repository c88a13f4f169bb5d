"""`glyphpress library`."""

from pathlib import Path
from urllib.parse import quote

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect, models_option, server_option
from glyphpress.errors import InvalidInputError
from glyphpress.specs.layouts import EMBEDDERS
from glyphpress.specs.limits import MAX_NAME

_name = click.argument("name", callback=making.text)
_where = making.group(models_option, server_option)


@click.group()
def library() -> None:
    """Keep your own past posters, for new layouts to follow."""


def _examples(count: int) -> str:
    return f"{count:,} example" + "s" * (count != 1)


def _pairs(paths: tuple[Path, ...]) -> list[tuple[Path, Path]]:
    from glyphpress import files

    if len(paths) == 2 and [path.suffix.lower() == ".json" for path in paths] == [False, True]:
        return [(paths[0], paths[1])]
    given = [file for path in paths if path.suffix != ".json" for file in files.listing(path)]
    photos = [file for file in given if file in paths or file.suffix.lower() in files.PICTURES]
    for lone in (path for path in paths if path.suffix == ".json"):
        if not any(photo.with_suffix(".json") == lone for photo in photos):
            raise InvalidInputError(str(lone), "no photo of the same name was given")
    return [(photo, photo.with_suffix(".json")) for photo in photos]


@library.command()
@_name
@click.argument("paths", nargs=-1, type=PATH)
@click.option(
    "--embedder",
    type=click.Choice(list(EMBEDDERS)),
    help="Build the library with this, or rebuild it. A new one's default: dinov2.",
)
@_where
def add(
    name: str,
    paths: tuple[Path, ...],
    embedder: str | None,
    models: Path | None,
    server: str | None,
) -> None:
    """Add to NAME a photo and its layout file, or photos or folders with a .json by each photo."""
    import hashlib

    from glyphpress import files
    from glyphpress.client import read_layout

    if not (paths or embedder):
        raise click.UsageError("give some photos, or --embedder")
    pairs = [(photo, file, read_layout(file)) for photo, file in _pairs(paths)]
    with connect(server, models, ["layout"]) as client:
        if embedder:
            count = client.rebuild_library(name, embedder).count
            click.echo(f"{name}: {_examples(count)} embedded with {embedder}")
        for photo, file, layout in pairs:
            data = files.read(photo)
            digest = hashlib.sha256(data + layout.SerializeToString()).hexdigest()[:8]
            stem = "".join(filter(str.isprintable, photo.stem))[: MAX_NAME - 9]
            with making.about(file):
                click.echo(f"Added {client.add_example(name, data, layout, f'{stem}-{digest}')}")


@library.command("list")
@click.argument("name", required=False, callback=making.text)
@_where
def listing(name: str, models: Path | None, server: str | None) -> None:
    """List the libraries, or the examples in NAME."""
    with connect(server, models, ["layout"]) as client:
        for one in client.export_examples(name, thumbnails=False) if name else ():
            size = f"{one.layout.width}x{one.layout.height}"
            click.echo(f"{one.id}\t{size}\t{len(one.layout.elements)} elements")
        for found in () if name else client.list_libraries():
            click.echo(f"{found.name}\t{_examples(found.count)}\t{found.embedder}")


@library.command()
@_name
@click.option("-o", "--out", required=True, type=PATH, help="A new or empty folder.")
@_where
def export(name: str, out: Path, models: Path | None, server: str | None) -> None:
    """Write NAME's examples as small photos and layout files, which `add` reads again."""
    from glyphpress import files
    from glyphpress.client import layout_json

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InvalidInputError(str(out), "it must be a new or empty folder")
    files.check_writable([] if out.exists() else [out])
    count = 0
    with connect(server, models, ["layout"]) as client:
        for count, one in enumerate(client.export_examples(name), 1):
            out.mkdir(exist_ok=True)
            one.layout.ClearField("crop")
            stem = f"{count:06}-" + "".join(c if c.isalnum() else quote(c, "") for c in one.id[:50])
            files.write(
                {out / f"{stem}.jpg": one.thumbnail, out / f"{stem}.json": layout_json(one.layout)}
            )
    click.echo(f"{click.format_filename(out)}: {_examples(count)}")


@library.command()
@_name
@click.argument("ids", nargs=-1, callback=making.texts)
@click.option("--all", "everything", is_flag=True, help="Delete the whole library.")
@_where
def delete(
    name: str, ids: tuple[str, ...], everything: bool, models: Path | None, server: str | None
) -> None:
    """Delete the examples IDS from NAME."""
    if everything == bool(ids):
        raise click.UsageError("give the examples' ids, or --all")
    with connect(server, models, ["layout"]) as client:
        click.echo(f"Deleted {_examples(client.delete_examples(name, ids, everything))}")
