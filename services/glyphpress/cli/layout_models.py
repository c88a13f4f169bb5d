"""What `train` and `eval` do for the layout models."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from glyphpress.cli.common import connect, settings
from glyphpress.errors import InvalidInputError
from glyphpress.specs import repository

if TYPE_CHECKING:
    from glyphpress.training.loop import Options

MINUTES = {"saliency": 2.0, "ralf": 4.5, "spoterror": 30.0}  # the usual budgets
TASKS = {"ralf": ("final", "bare"), "spoterror": ("inspect", "confidence", "repair", "generate")}
_ENCODER_MINUTES = 1.5


def prepared(model: str, data: Path, start: Path | None, out: Path) -> Path:
    """Where a model's prepared data is: in `data`, or else in `out`, made if need be."""
    from glyphpress.training import saliency
    from glyphpress.training.layout_encoder import LAYOUTS

    name = saliency.PREPARED if model == "saliency" else LAYOUTS
    if (data / name).exists() or (out / name).exists():
        return data if (data / name).exists() else out
    from glyphpress import app
    from glyphpress.models.export import fetch_backbone
    from glyphpress.training import designs, pages, pairs, subjects

    chosen = settings("train", models=start)
    if model == "spoterror":
        pages.prepare_pages(pages.read_pages(data), out)
    elif model == "ralf":
        pairs.prepare_pairs(*designs.read_posters(data), pairs.looker(app.inference(chosen)), out)
    else:
        photos = [shot.file for shot in designs.read_posters(data)[0] if shot.split == "train"]
        if not photos:
            raise InvalidInputError("--data", "none of the photos is in the train split")
        subjects.prepare_subjects(photos, fetch_backbone(chosen.photo_model), out)
    seen, copy = (repository.weights_path(run, "saliency") for run in (start or out, out))
    if model == "ralf" and seen.exists() and not copy.exists():  # the pairs were made with it
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(seen, copy)
    return out


def train_encoder(options: "Options") -> Path:
    """Gives its weights."""
    from glyphpress.training import loop
    from glyphpress.training.layout_encoder import LayoutEncoderRecipe
    from glyphpress.training.ralf import encoder_run

    out, minutes = encoder_run(options.out), min(options.minutes, _ENCODER_MINUTES)
    loop.train(
        LayoutEncoderRecipe, replace(options, out=out, minutes=minutes, processes=1, without=())
    )
    return repository.weights_path(out, LayoutEncoderRecipe.name)


def _kept(model: str, data: Path, cache: Path) -> Path:
    from glyphpress.training.kept import fingerprint

    files = filter(Path.is_file, data.rglob("*"))
    return prepared(model, data, None, cache / f"{model}-{fingerprint(files)}")


def score(
    model: str,
    data: Path,
    split: str,
    tasks: tuple[str, ...],
    sheets: Path | None,
    models: Path | None,
    server: str | None,
) -> dict[str, float]:
    from glyphpress import app
    from glyphpress.specs.layouts import CATEGORIES
    from glyphpress.training import designs, evaluate_ralf, evaluate_spoterror, loop, pages

    if unknown := set(tasks) - set(TASKS[model]):
        raise InvalidInputError(
            "--task", f"there is no task {min(unknown)}; choose from {', '.join(TASKS[model])}"
        )
    chosen, figures = settings("train", models=models), dict[str, float]()
    inference, kept = app.inference(chosen), _kept(model, data, chosen.cache)
    with connect(server, models, ["layout"]) as client:
        if model == "ralf":
            library = repository.stored(chosen.models)[repository.LIBRARY]
            scorer = evaluate_ralf.Scorer(
                None if tasks == ("bare",) else client, inference, library, kept
            )
            shots, unpaired = designs.read_posters(data)
            figures, sheet = scorer.score(
                [s for s in shots if split in (s.split, "all")],
                [d for d in unpaired if split in (d.split, "all")],
            )
            if sheets and sheet:
                sheets.mkdir(parents=True, exist_ok=True)
                (sheets / "posters.png").write_bytes(sheet)
            return figures
        every = [page for page in pages.read_pages(data) if split in (page.split, "all")]
        for domain in (domain for domain in CATEGORIES if any(p.domain == domain for p in every)):
            judge = evaluate_spoterror.Scorer(
                client, inference, [p for p in every if p.domain == domain]
            )
            for task in tasks or TASKS[model]:
                encoder = (
                    [train_encoder(loop.Options(kept, kept, _ENCODER_MINUTES))]
                    if task == "generate"
                    else []
                )
                figures |= {f"{domain}: {k}": v for k, v in getattr(judge, task)(*encoder).items()}
    return figures
