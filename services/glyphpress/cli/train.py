"""`glyphpress train`."""

import shutil
from pathlib import Path

import click

from glyphpress.cli import layout_models
from glyphpress.cli.common import FOLDER, PATH, connect, settings
from glyphpress.cli.models import data_option, model_argument, tags_option
from glyphpress.errors import InvalidInputError, needs_extra
from glyphpress.specs import repository
from glyphpress.specs.glyphs import MODELS


def _glyph_data(data: Path, out: Path) -> Path:
    from glyphpress.training.corpus import SKELETONS

    if (data / SKELETONS).exists():
        return data
    from glyphpress.training.prepare import prepare

    return prepare(data, out)


def _impression_data(data: Path, tables: tuple[Path, ...], start: Path | None, out: Path) -> Path:
    """The run also gets the glyph weights that it is for, since the shipped ones can change."""
    from glyphpress.training.impression import PREPARED

    if not (data / PREPARED).exists():
        if not tables:
            raise click.UsageError("give the fonts' tags with --tags")
        from glyphpress.training.looks import prepare_looks

        chosen = settings("train")
        with connect(None, start) as client:
            prepare_looks(client, data, tables, chosen.text_model, chosen.cache, out)
        data = out
    stored = repository.stored(start or repository.shipped())
    for place in (repository.CHOICES, *(repository.weights_path(Path(), name) for name in MODELS)):
        if stored[place].resolve() != (out / place).resolve():
            (out / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(stored[place], out / place)
    return data


@click.command()
@model_argument
@data_option
@tags_option
@click.option(
    "-o", "--out", required=True, type=PATH, help="The run's folder. The same command resumes it."
)
@click.option(
    "--minutes",
    type=click.FloatRange(0),
    help="The whole run's budget; 0 only prepares the data. Default: the model's usual.",
)
@click.option(
    "--from",
    "start",
    type=FOLDER,
    help="The run whose weights to start from, or to train impression for.",
)
@click.option("--from-scratch", is_flag=True, help="Start from random weights.")
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, min_open=True),
    help="Default: 0.002 from scratch, else 0.001.",
)
@click.option(
    "--batch",
    type=click.IntRange(0),
    default=0,
    help="The size of a step in each process. Default: 5, or 32 on a GPU.",
)
@click.option(
    "--processes", type=click.IntRange(0), default=0, help="Default: one a core, or one on a GPU."
)
@click.option("--checkpoint-minutes", type=click.FloatRange(0), default=5, show_default=True)
@click.option(
    "--compile", "compiled", is_flag=True, help="Use torch.compile: minutes to start, then faster."
)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "--without", multiple=True, metavar="PART", help="Leave out a script, or a part of the method."
)
def train(
    model: str,
    data: Path,
    tables: tuple[Path, ...],
    out: Path,
    minutes: float | None,
    start: Path | None,
    from_scratch: bool,
    learning_rate: float | None,
    batch: int,
    processes: int,
    checkpoint_minutes: float,
    compiled: bool,
    seed: int,
    without: tuple[str, ...],
) -> None:
    """Train MODEL on a folder of fonts, photos or layouts, or of prepared data.

    MODEL is mxfont, ftransgan, impression, saliency, ralf or spoterror.

    Pass the run's folder to `serve`, `font` or `eval` as --models.
    """
    if start and from_scratch:
        raise click.UsageError("give --from or --from-scratch, not both")
    if tables and model != "impression":
        raise click.UsageError("--tags is for the impression model")
    with needs_extra("train"):
        from glyphpress.training import loop
        from glyphpress.training.ftransgan import FTransGANRecipe
        from glyphpress.training.impression import ImpressionRecipe
        from glyphpress.training.mxfont import MXFontRecipe
        from glyphpress.training.ralf import RALFRecipe
        from glyphpress.training.saliency import SaliencyRecipe
        from glyphpress.training.spoterror import SpotErrorRecipe

        recipes: list[type[loop.Recipe]] = [MXFontRecipe, FTransGANRecipe, ImpressionRecipe]
        recipes += [SaliencyRecipe, RALFRecipe, SpotErrorRecipe]
        recipe = next(recipe for recipe in recipes if recipe.name == model)
        if unknown := set(without) - set(recipe.parts):
            cause = f"{model} has no part {min(unknown)}; choose from {', '.join(recipe.parts)}"
            raise InvalidInputError("--without", cause)
        if model in MODELS:
            data = _glyph_data(data, out)
        elif model == "impression":
            data = _impression_data(data, tables, start, out)
        else:
            data = layout_models.prepared(model, data, start, out)
    weights = None
    if model != "impression" and not from_scratch:
        repository.stored(start := start or repository.shipped())
        paths = (
            repository.weights_path(start, name)
            for name in (model, *MODELS)
            if model in (name, *MODELS)
        )
        weights = next(
            (path for path in paths if path.is_file()), repository.weights_file(start, model)
        )
    if model in ("impression", "saliency"):  # their steps are too short to share out
        processes = processes or 1
    usual = (layout_models.MINUTES | {"impression": 3}).get(model, 60)
    if minutes := usual if minutes is None else minutes:
        rate = learning_rate or (1e-3 if weights else 2e-3)
        options = loop.Options(
            data,
            out,
            minutes,
            weights,
            rate,
            batch,
            processes,
            checkpoint_minutes,
            compiled,
            seed,
            without,
        )
        if model == "ralf" and from_scratch:
            layout_models.train_encoder(options)
        loop.train(recipe, options)
    click.echo(
        f"Weights, sample sheets and the log are in {out}" if minutes else f"Data is in {data}"
    )
