"""What the commands that write files share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glyphpress.cli.common import PATH, models_option, server_option
from glyphpress.errors import GlyphpressError, InvalidInputError
from glyphpress.specs import charsets
from glyphpress.specs.glyphs import MODELS
from glyphpress.specs.limits import MAX_FAMILY_NAME

if TYPE_CHECKING:
    from glyphpress.client import Font
    from glyphpress.v1.glyph_service_pb2 import FontSummary, Progress

Command = Callable[..., int | None]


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


def texts(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(text(context, option, value) for value in values)


def group(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


SEED = click.IntRange(0, (1 << 64) - 1)
seed_option = click.option("--seed", type=SEED, default=0, help="Varies the result.")
options = group(
    click.option("-o", "--out", required=True, type=PATH, help="A .ttf, .otf, .woff2 or .ufo."),
    click.option("--chars", callback=text, help="Characters that the font should have."),
    click.option(
        "--charset",
        "charsets",
        multiple=True,
        type=click.Choice(charsets.NAMES, False),
        help="A set that it should have; repeatable.",
    ),
    seed_option,
    models_option,
    server_option,
)
naming = group(
    click.option("--name", callback=text, help="The family name. Default: the file's name."),
    click.option("--specimen", type=PATH, help="Also write a PNG of text set in the font."),
)
instance = group(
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
)
imitating = group(
    click.option(
        "--source", type=PATH, help="A font to take skeletons from, instead of the built-in ones."
    ),
    click.option(
        "--model",
        type=click.Choice(["auto", *MODELS]),
        default="auto",
        help="The network that draws. Default: for each script, the better one.",
    ),
    instance,
)


def family(name: str, out: Path) -> str:
    return name or charsets.compose(out.stem.encode(errors="replace").decode())[:MAX_FAMILY_NAME]


def write(made: "Font", out: Path, specimen: Path | None) -> None:
    from glyphpress import files

    files.write({out: made.data} | ({specimen: made.summary.specimen_png} if specimen else {}))


def check_suffix(option: str, path: Path | None, *suffixes: str) -> None:
    if path and path.suffix.lower() not in suffixes:
        listed = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise InvalidInputError(option, f"the name must end in {listed}")


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path | None]) -> None:
    from glyphpress import files

    files.check_writable(outputs)
    read = {path.resolve() for path in inputs if path}
    for path in outputs:
        if path.resolve() in read:
            raise InvalidInputError(str(path), "this is one of the inputs; choose another name")


def checked_format(out: Path, specimen: Path | None, inputs: Sequence[Path | None]) -> Any:
    """The font's format, once it is clear that both can be written and neither is an input."""
    check_suffix("--specimen", specimen, ".png")
    check_suffix("--out", out, ".ttf", ".otf", ".woff2", ".ufo")
    check_outputs([out, specimen] if specimen else [out], inputs)
    return out.suffix.lower().removeprefix(".")


@contextmanager
def about(file: Path) -> Iterator[None]:
    """Name the file in the server's refusal of it."""
    import grpc

    try:
        yield
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.INVALID_ARGUMENT:
            raise
        raise GlyphpressError(f"{click.format_filename(file)}: {error.details()}") from None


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
