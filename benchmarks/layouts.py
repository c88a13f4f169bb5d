"""The layout calls through the gateway, as ratios to the authors' RALF on this machine."""

import subprocess
import sys
from collections.abc import Callable
from itertools import count

import numpy as np
from bench import BASELINE_GFLOPS, MATMUL, seconds
from safetensors.numpy import load_file
from scenes import COPY, page, scene
from support import saved, served

from glyphpress.client import Client, Layout, materials
from glyphpress.layout.retrieval import Index
from glyphpress.specs.repository import LIBRARY, shipped

BASELINE_SECONDS = 0.63  # for one layout of 10 elements, without saliency and retrieval
SIZE = 1080, 1350


def damaged(elements: int) -> Layout:
    """A page with two mistakes, and small notes in its margin to make up the number."""
    layout = page()
    layout.elements[4].box.left += 130
    layout.elements[12].box.top += 100
    for number in range(elements - len(layout.elements)):
        box = {"left": 20, "top": 120 + 32 * number, "width": 50, "height": 14}
        layout.elements.add(category="text", box=box)
    return layout


def search(call: float) -> None:
    """The keys are blends of the built-in library's."""
    rng, real = np.random.default_rng(0), load_file(shipped() / LIBRARY)["keys"].astype(np.float32)
    first, second = real[rng.integers(len(real), size=(2, 100_200))]
    keys = first + (second - first) * rng.uniform(0, 0.5, (len(first), 1)).astype(np.float32)
    keys /= np.linalg.norm(keys, axis=1, keepdims=True)
    index, asked = Index(keys[200:]), iter(keys[:200, None])
    taken = seconds(lambda: index.search(next(asked), 16), 200)
    true = np.argpartition(-keys[:200] @ keys[200:].T, 16)[:, :16]
    found = (index.search(keys[:200], 16)[:, :, None] == true[:, None]).any(2).mean()
    print(
        f"\nA search of 100,000 takes {1000 * taken:.2g} ms, {taken / call:.1%} of the first call,",
        end=" ",
    )
    print(f"and finds {found:.1%} of the true 16 nearest.")


def main() -> None:
    gflops = float(subprocess.check_output([sys.executable, "-c", MATMUL]))
    baseline, seeds = BASELINE_SECONDS * BASELINE_GFLOPS / gflops, count()
    print(f"R = {gflops:.0f} / {BASELINE_GFLOPS} GFLOP/s; the baseline is {baseline:.2f} s.\n")
    print("| Job | Time | Against the authors' RALF |\n|---|---|---|")

    def report(job: str, work: Callable[[], object], repeats: int = 15) -> float:
        seconds(work, 2 if repeats > 1 else 1)
        taken = seconds(work, repeats)
        print(f"| {job} | {1000 * taken:,.0f} ms | {baseline / taken:.1f} x |", flush=True)
        return taken

    picture = scene()[0]
    usual, large = (
        materials(saved(picture.resize(size), "JPEG", quality=90))
        for size in ((1600, 1600), (7070, 7070))
    )
    ten = [*COPY, *(f"Offer number {number}" for number in range(8))]
    with served() as address, Client(address) as client:
        call = report(
            "`GenerateLayout`, 2.6 MP photo, 10 texts",
            lambda: client.generate_layout(ten, usual, SIZE, seed=next(seeds)),
        )
        report(
            "The same, 2 texts", lambda: client.generate_layout(COPY, usual, SIZE, seed=next(seeds))
        )
        report("The same, 8 candidates", lambda: client.generate_layout(COPY, usual, SIZE, count=8))
        for kind in ("jpeg", "png", "pdf", "svg"):
            report(
                f"`RenderPoster`, 1080 x 1350 {kind.upper()}",
                lambda kind=kind: client.render_poster(COPY, usual, [SIZE], kind, seed=next(seeds)),
            )
        report(
            "The JPEG from a 50 MP photo",
            lambda: client.render_poster(COPY, large, [SIZE], "jpeg"),
            3,
        )
        for elements in (20, 50):
            layout = damaged(elements)
            report(
                f"`InspectLayout`, {elements} elements",
                lambda it=layout: client.inspect_layout(it),
                51,
            )
            report(
                f"`RepairLayout`, {elements} elements", lambda it=layout: client.repair_layout(it)
            )
        for element in (layout := damaged(20)).elements:
            element.ClearField("box")
        report("`GenerateLayout`, no photo, 20 elements", lambda: client.generate_layout(layout))
    search(call)


if __name__ == "__main__":
    main()
