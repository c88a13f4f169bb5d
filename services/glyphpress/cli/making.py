"""What the commands that write a font share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glyphpress.cli.common import PATH, models_option, server_option
from glyphpress.errors import InvalidInputError
from glyphpress.specs import charsets

if TYPE_CHECKING:
    from glyphpress.v1.glyph_service_pb2 import FontSummary, Progress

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


def text(_context: click.Context, _option: click.Parameter, value: str | None) -> str:
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty")
    if value and any("\ud800" <= char <= "\udfff" for char in value):
        raise click.BadParameter("it is not valid text in this terminal's encoding")
    return value or ""


_OPTIONS = (
    click.option("-o", "--out", required=True, type=PATH, help="A .ttf, .otf, .woff2 or .ufo."),
    click.option("--chars", callback=text, help="Characters that the font should have."),
    click.option(
        "--charset",
        "charsets",
        multiple=True,
        type=click.Choice(charsets.NAMES, False),
        help="A set that it should have; repeatable.",
    ),
    click.option("--source", type=PATH, help="A font to take skeletons from, instead of Noto."),
    click.option(
        "--face",
        type=click.IntRange(0, 1 << 16),
        default=0,
        help="Which face of a collection to read, from 0.",
    ),
    click.option(
        "--axis",
        "axes",
        multiple=True,
        callback=_axes,
        metavar="TAG=VALUE",
        help="Where to read a variable font; repeatable.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(0, (1 << 64) - 1),
        default=0,
        help="Varies the drawing slightly.",
    ),
    models_option,
    server_option,
)


def options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def checked_format(outputs: Sequence[Path], inputs: Sequence[Path | None]) -> Any:
    """The first output's format, once it is clear that all can be written and none is an input."""
    from glyphpress import files

    if (kind := outputs[0].suffix.lower().removeprefix(".")) not in _FORMATS:
        raise InvalidInputError("--out", "the name must end in .ttf, .otf, .woff2 or .ufo")
    files.check_writable(outputs)
    read = {path.resolve() for path in inputs if path}
    for path in outputs:
        if path.resolve() in read:
            raise InvalidInputError(str(path), "this is one of the inputs; choose another name")
    return kind


@contextmanager
def progress_bar() -> Iterator[Callable[["Progress"], None]]:
    from tqdm import tqdm

    stages = set()
    with tqdm(desc="reading", unit=" glyphs", disable=None, leave=False) as bar:

        def show(progress: "Progress") -> None:
            if progress.stage not in stages:
                stages.add(progress.stage)
                bar.set_description_str(progress.stage, refresh=False)
                bar.reset(progress.total)
            bar.update(progress.done - bar.n)

        yield show


def report(summary: "FontSummary") -> None:
    lists = {
        "in doubt, the worst first": summary.doubtful,
        "could not be drawn, and left out": summary.missing,
    }
    for what, chars in lists.items():
        if chars:
            shown = " ".join(char if char.isprintable() else charsets.label(char) for char in chars)
            click.echo(f"{len(chars):,} {what}: {shown}", err=True)
