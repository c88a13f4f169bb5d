"""`glyphpress train`, `eval` and `export`."""

import json
from pathlib import Path

import click

from glyphpress.cli.common import FOLDER, PATH, connect, models_option, server_option, settings
from glyphpress.errors import needs_extra

model_argument = click.argument("model", type=click.Choice(["mxfont"]), metavar="MODEL")
data_option = click.option("--data", required=True, type=FOLDER, help="A folder of fonts.")


@click.command()
@model_argument
@data_option
@click.option(
    "-o", "--out", required=True, type=PATH, help="The run's folder. The same command resumes it."
)
@click.option(
    "--minutes",
    type=click.FloatRange(0),
    default=60,
    show_default=True,
    help="The whole run's budget; 0 only prepares the data.",
)
@click.option(
    "--from", "start", type=FOLDER, help="Start from this run's weights. Default: the shipped ones."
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
    help="Fonts a step in each process. Default: 3, or 32 on a GPU.",
)
@click.option(
    "--processes", type=click.IntRange(0), default=0, help="Default: one a core, or one on a GPU."
)
@click.option("--checkpoint-minutes", type=click.FloatRange(0), default=5, show_default=True)
@click.option(
    "--compile", "compiled", is_flag=True, help="Use torch.compile: minutes to start, then faster."
)
@click.option("--seed", type=click.IntRange(0), default=0)
def train(
    model: str,
    data: Path,
    out: Path,
    minutes: float,
    start: Path | None,
    from_scratch: bool,
    learning_rate: float | None,
    batch: int,
    processes: int,
    checkpoint_minutes: float,
    compiled: bool,
    seed: int,
) -> None:
    """Train MODEL (mxfont) on a folder of fonts, or of data that an earlier run prepared.

    Pass the run's folder to `serve`, `font` or `eval` as --models.
    """
    from glyphpress.specs import repository

    if start and from_scratch:
        raise click.UsageError("give --from or --from-scratch, not both")
    with needs_extra("train"):
        from glyphpress.training import loop
        from glyphpress.training.corpus import SKELETONS
        from glyphpress.training.mxfont import MXFontRecipe

        if not (data / SKELETONS).exists():
            from glyphpress.training.prepare import prepare

            data = prepare(data, out)
    weights = None
    if not from_scratch:
        repository.weights_hash(start or repository.shipped(), model)
        weights = repository.weights_path(start or repository.shipped(), model)
    rate = learning_rate or (2e-3 if from_scratch else 1e-3)
    if minutes:
        options = loop.Options(
            data, out, minutes, weights, rate, batch, processes, checkpoint_minutes, compiled, seed
        )
        loop.train(MXFontRecipe, options)
    click.echo(
        f"Weights, sample sheets and the log are in {out}" if minutes else f"Data is in {data}"
    )


@click.command("eval")
@model_argument
@data_option
@click.option(
    "--split", type=click.Choice(["val", "test", "all"]), default="test", show_default=True
)
@click.option(
    "--task", "tasks", multiple=True, help="Only this task, such as hangul or latin; repeatable."
)
@click.option("--sheets", type=PATH, help="A folder for pictures of true and generated glyphs.")
@click.option("--json", "as_json", is_flag=True, help="Print every face's scores as JSON.")
@models_option
@server_option
def evaluate(
    model: str,
    data: Path,
    split: str,
    tasks: tuple[str, ...],
    sheets: Path | None,
    as_json: bool,
    models: Path | None,
    server: str | None,
) -> None:
    """Score the fonts that MODEL (mxfont) makes against a folder of true ones."""
    with needs_extra("train"):
        from glyphpress.training.evaluate import evaluate, table
        from glyphpress.training.prepare import prepare

    prepared = prepare(data, settings("train").cache)
    with connect(server, models) as client:
        scores = evaluate(client, data, prepared, split, tasks, sheets)
    click.echo(json.dumps(scores, ensure_ascii=False, indent=1) if as_json else table(scores))


@click.command()
@model_argument
@models_option
@click.option(
    "-o", "--out", type=PATH, help="The repository to write. Default: where the weights are."
)
def export(model: str, models: Path | None, out: Path | None) -> None:
    """Write MODEL (mxfont) as a Triton model repository of TorchScript."""
    source = settings("local", models=models).models
    with needs_extra("local"):
        from glyphpress.models.export import export

    export(source, out or source)
    click.echo(f"Exported to {out or source}")
