"""What each part of a method is worth: short runs of equal length without it, scored on `val`.

    python benchmarks/ablations.py mxfont|ftransgan|impression FONTS OUT [TAG_TABLE]...

Each run has one core. FTransGAN's start from the shipped MX-Font's decoder.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

from glyphpress.runtime.settings import Settings
from glyphpress.specs.repository import shipped
from glyphpress.training.prepare import prepare

HALF, MOST = "half-the-labels", "three-quarters-of-the-labels"
RUNS = {  # minutes, what each run leaves out, and the tasks
    "mxfont": (2, ["", "experts", "hsic", "hangul"], ["hangul", "han"]),
    "ftransgan": (
        1,
        ["", "level-16", "level-8", "level-4"],
        ["latin-to-hangul", "latin-to-cyrillic"],
    ),
    "impression": (
        0.4,
        [f"{labels} {part}" for labels in (HALF, MOST) for part in ("", "cmle", "ilsc")],
        ["judge", "describe"],
    ),
}
FIGURES = (
    "generated over real, without measured tags",
    "over ranking by frequency, without measured tags",
)


def glyphpress(*arguments: object) -> str:
    command = [sys.executable, "-m", "glyphpress", *map(str, arguments)]
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "GLYPHPRESS_WORKERS": "1"}
    return subprocess.check_output(command, text=True, env=one_core)


def main(model: str, fonts: Path, out: Path, tables: list[str]) -> None:
    minutes, runs, tasks = RUNS[model]
    tags = [f"--tags={table}" for table in tables]
    if model == "impression":
        glyphpress("train", model, "--data", fonts, *tags, "-o", out / "data", "--minutes", 0)
        options = ["--data", out / "data"]
    else:
        shutil.copytree(shipped() / "mxfont", out / "decoder/mxfont", dirs_exist_ok=True)
        start = ["--from-scratch"] if model == "mxfont" else ["--from", out / "decoder"]
        options = ["--data", prepare(fonts, Settings().cache), "--batch", 2, *start]

    def row(without: str) -> str:
        run = out / "-".join([model, *without.split()])
        parts = [f"--without={part}" for part in without.split()]
        glyphpress(
            "train", model, *options, *parts, "-o", run, "--minutes", minutes, "--processes", 1
        )
        asked = [f"--task={task}" for task in tasks]
        scores = json.loads(
            glyphpress(
                "eval",
                model,
                "--data",
                fonts,
                *tags,
                *asked,
                "--models",
                run,
                "--split=val",
                "--json",
            )
        )
        cells = (
            [scores[name] for name in FIGURES]
            if tags
            else [mean(f["match"] for f in scores[t]) for t in tasks]
        )
        steps = json.loads((run / "log.jsonl").read_text().splitlines()[-1])["step"]
        figures = " | ".join(f"{cell:.3f}" for cell in cells)
        return f"| {without.strip() or 'nothing'} | {steps} | {figures} |"

    print(f"| Without | Steps | {' | '.join(FIGURES if tags else tasks)} |\n|---|---|---|---|")
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        print(*threads.map(row, runs), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
