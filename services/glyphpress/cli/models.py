"""`glyphpress eval`, `compare` and `export`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from glyphpress.cli import layout_models
from glyphpress.cli.common import FOLDER, PATH, connect, models_option, server_option, settings
from glyphpress.errors import InvalidInputError, needs_extra
from glyphpress.specs import glyphs, impressions, layouts, repository
from glyphpress.specs.glyphs import MODELS
from glyphpress.specs.tensors import ModelSpec

if TYPE_CHECKING:
    from glyphpress.client import Client, ModelName

model_argument = click.argument("model", type=click.Choice(repository.TRAINED), metavar="MODEL")
data_option = click.option(
    "--data", required=True, type=FOLDER, help="A folder of fonts, photos or layouts."
)
tags_option = click.option(
    "--tags",
    "tables",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For impression: a CSV or JSON table of the families' tags; repeatable.",
)


def _score_impression(
    client: "Client",
    data: Path,
    tables: tuple[Path, ...],
    split: str,
    tasks: tuple[str, ...],
    sheets: Path | None,
) -> dict[str, float]:
    from glyphpress.training.evaluate_impression import TASKS, Scorer

    if unknown := set(tasks) - set(TASKS):
        raise InvalidInputError(
            "--task", f"there is no task {min(unknown)}; choose from {', '.join(TASKS)}"
        )
    scorer = Scorer(client, data, tables, split, settings("train").cache)
    if sheets and (png := scorer.kinds()):
        sheets.mkdir(parents=True, exist_ok=True)
        (sheets / "kinds.png").write_bytes(png)
    return {
        name: value for task in tasks or TASKS for name, value in getattr(scorer, task)().items()
    }


@click.command("eval")
@click.argument(
    "model",
    type=click.Choice(["auto", *MODELS, "impression", *layout_models.TASKS]),
    metavar="MODEL",
)
@data_option
@tags_option
@click.option(
    "--split", type=click.Choice(["val", "test", "all"]), default="test", show_default=True
)
@click.option(
    "--task", "tasks", multiple=True, help="Only this task, such as latin-to-han; repeatable."
)
@click.option("--sheets", type=PATH, help="A folder for pictures of what was generated.")
@click.option("--json", "as_json", is_flag=True, help="Print all the scores as JSON.")
@models_option
@server_option
def evaluate(
    model: "ModelName | Literal['impression', 'ralf', 'spoterror']",
    data: Path,
    tables: tuple[Path, ...],
    split: str,
    tasks: tuple[str, ...],
    sheets: Path | None,
    as_json: bool,
    models: Path | None,
    server: str | None,
) -> None:
    """Score MODEL: auto, mxfont, ftransgan, impression, ralf (with its saliency) or spoterror."""
    if bool(tables) != (model == "impression"):
        raise click.UsageError("give --tags for the impression model, and for no other")
    with needs_extra("train"):
        from glyphpress.training.evaluate import evaluate, table
        from glyphpress.training.prepare import prepare

    if model == "impression" or model == "ralf" or model == "spoterror":
        if model == "impression":
            with connect(server, models) as client:
                figures = _score_impression(client, data, tables, split, tasks, sheets)
        else:
            figures = layout_models.score(model, data, split, tasks, sheets, models, server)
        rows = (f"| {name} | {value:.3g} |" for name, value in figures.items())
        click.echo(
            json.dumps(figures) if as_json else "\n".join(["| Measure | |", "|---|---|", *rows])
        )
        return
    prepared = prepare(data, settings("train").cache)
    with connect(server, models) as client:
        scores = evaluate(client, model, data, prepared, split, tasks, sheets)
    click.echo(json.dumps(scores, ensure_ascii=False, indent=1) if as_json else table(scores))


@click.command()
@data_option
@click.option(
    "--models", required=True, type=FOLDER, help="The weights, and where to keep the result."
)
def compare(data: Path, models: Path) -> None:
    """Score both glyph models from each script to each on `val`, for --model auto to go by."""
    with needs_extra("train"):
        from glyphpress.training.choose import compare
        from glyphpress.training.prepare import prepare

    prepared = prepare(data, settings("train").cache)
    with connect(None, models) as client:
        scores = compare(client, data, prepared)
    if not scores:
        raise InvalidInputError("--data", "no font in the val split has the characters of a task")
    kept = json.loads(repository.stored(models)[repository.CHOICES].read_bytes())
    (models / repository.CHOICES).write_text(json.dumps(kept | scores, indent=2) + "\n")
    for pair, row in scores.items():
        click.echo(f"{pair}: {', '.join(f'{name} {score:.3f}' for name, score in row.items())}")


@click.command()
@click.argument(
    "model", type=click.Choice(["all", *repository.TRAINED, "dreamsim"]), metavar="MODEL"
)
@models_option
@click.option(
    "-o", "--out", type=PATH, help="The repository to write. Default: where the weights are."
)
@click.option(
    "--this-cpu",
    is_flag=True,
    help="On a CPU use bfloat16, if this machine's has it. Default: float32.",
)
def export(model: str, models: Path | None, out: Path | None, this_cpu: bool) -> None:
    """Write MODEL as a Triton model repository of TorchScript, for both CPUs and GPUs.

    `all` writes what every service needs. A glyph model's name writes both, which every font needs;
    `impression` adds its own networks and the text model. A layout model's name writes all that the
    layout service needs, and `dreamsim` that embedder. Pretrained models are downloaded.
    """
    chosen = settings("local", models=models)
    with needs_extra("local"):
        import torch

        from glyphpress.models import export
        from glyphpress.models.precision import fast_dtype

    target, written = out or chosen.models, list[ModelSpec]()
    if model == "dreamsim":
        export.export_dreamsim(chosen.cache, target)
    if model in ("all", *layout_models.MINUTES):
        export.export_saliency(chosen.models, chosen.photo_model, target)
        export.export_ralf(chosen.models, target)
        export.export_spoterror(chosen.models, target)
        written += layouts.SPECS.values()
    if model in ("all", "impression"):
        export.export_impression(chosen.models, target)
        export.export_text(chosen.text_model, target)
        written += impressions.SPECS.values()
    if model in ("all", *MODELS, "impression"):
        export.export_glyphs(chosen.models, target)
        written += glyphs.SPECS.values()
    for spec in written:
        export.for_triton(
            spec, target, fast_dtype(torch.device("cpu")) if this_cpu else torch.float32
        )
    click.echo(f"Exported to {target}")
