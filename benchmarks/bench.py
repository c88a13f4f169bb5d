"""Speed and memory through the gateway, as ratios to the authors' code on this machine."""

import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import photos
import psutil
from support import noto

from glyphpress.client import Client, references
from glyphpress.specs import sheets
from glyphpress.v1.glyph_service_pb2 import Reference, References

# On two cores that multiply fp32 matrices at this rate, the authors' networks drew this many
# bitmaps a second.
BASELINE_GFLOPS, BASELINE_GLYPHS, FTRANSGAN_GLYPHS = 218, 7.3, 14.5
HAND = Path(__file__).parents[1] / "examples/hand"
GLYPHPRESS = [sys.executable, "-m", "glyphpress"]
MATMUL = """
import time, torch
a, best = torch.rand(2048, 2048), 1e9
for _ in range(15):
    start = time.perf_counter(); a @ a; best = min(best, time.perf_counter() - start)
print(2 * 2048**3 / best / 1e9)
"""


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class PeakMemory(threading.Thread):
    """The most resident memory that this process and all below it held at once."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.bytes, self.done = 0, threading.Event()

    def run(self) -> None:
        processes = [me := psutil.Process(), *me.children(recursive=True)]
        while not (self.bytes and self.done.wait(0.05)):
            self.bytes = max(self.bytes, sum(process.memory_info().rss for process in processes))


def impressions(client: Client, rate: float) -> None:
    seeds, serif = iter(range(1000)), references(noto("Serif"))

    def font(words: str, charset: str) -> Callable[[], object]:
        return lambda: client.generate_impression_font(words, charsets=[charset], seed=next(seeds))

    for job, work, repeats in (
        ("Known tags to an `ascii` TTF", font("elegant, thin, a little playful", "ascii"), 9),
        ("Other words to an `ascii` TTF", font("a law firm, joyful", "ascii"), 9),
        ("Known tags to a `hangul-2350` TTF", font("bold, rounded", "hangul-2350"), 1),
        (
            "A sheet of 8 candidates",
            lambda: client.preview_impression("serif", seed=next(seeds)),
            5,
        ),
        ("`DescribeFont`, a 2 MB font", lambda: client.describe_font(serif), 9),
    ):
        taken = seconds(work, repeats)
        print(
            f"| {job}, warm | {taken:.3g} s | the time of {taken * rate:.1f} glyphs |", flush=True
        )


def main() -> None:
    gflops = float(subprocess.check_output([sys.executable, "-c", MATMUL]))
    rate = BASELINE_GLYPHS * gflops / BASELINE_GFLOPS
    print(f"R = {gflops:.0f} / {BASELINE_GFLOPS} GFLOP/s; the baseline is {rate:.1f} glyphs/s.\n")
    print("| Job | Time | Against the authors' code |\n|---|---|---|")

    def report(job: str, glyphs: float, taken: float) -> None:
        print(f"| {job} | {taken:.3g} s | {glyphs / rate / taken:.1f} x |", flush=True)

    hand, syllables = references(HAND), "".join(map(chr, range(0xAC00, 0xD7A4)))
    with subprocess.Popen(
        [*GLYPHPRESS, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout
        try:
            with Client(server.stdout.readline().split()[-1]) as client:
                style, starts = client.read_references(hand), iter(range(10_000))
                for look, name, count in (
                    (hand, "8 pictures", 16),
                    (style, "a `Style`", 16),
                    (style, "a `Style`", 256),
                ):

                    def call(look=look, count=count) -> None:  # new characters each time
                        client.generate_glyphs(look, syllables[next(starts) :: 41][:count])

                    seconds(call, 3)
                    report(
                        f"`GenerateGlyphs`, {name}, {count} syllables, warm",
                        count,
                        seconds(call, 30 if count < 99 else 5),
                    )
                memory = PeakMemory()
                memory.start()
                taken = seconds(lambda: client.generate_font(hand, syllables))
                memory.done.set()
                report("`GenerateFont`, TTF, 11,172 syllables", len(syllables), taken)
                for name, kind in (
                    ("latin", "ttf"),
                    ("gb2312", "otf"),
                    ("hangul-2350", "woff2"),
                    ("hangul-2350", "ufo"),
                ):
                    start = time.perf_counter()
                    count = client.generate_font(
                        hand, charsets=[name], format=kind
                    ).summary.character_count
                    report(
                        f"`GenerateFont`, {kind.upper()}, `{name}`",
                        count,
                        time.perf_counter() - start,
                    )
                latin = references(noto("Serif"), characters="HOAgenas")
                taken = seconds(
                    lambda: client.generate_font(latin, syllables[::4][:2350], model="ftransgan")
                )
                scaled = 2350 * BASELINE_GLYPHS / FTRANSGAN_GLYPHS
                report("FTransGAN, TTF, 2,350 syllables (against its own authors')", scaled, taken)
                rng = np.random.default_rng(0)
                photo = photos.photographed(
                    rng, photos.filled(rng, sheets.FOR_CHARSET["hangul"][0])[0]
                )
                sheet = References(files=[Reference(name="photo.jpg", data=photo)])
                taken = seconds(lambda: client.generate_font(sheet, syllables))
                report("A photo of a sheet to a TTF of 11,172 syllables", len(syllables), taken)
                impressions(client, rate)
        finally:
            server.terminate()
    with tempfile.TemporaryDirectory() as folder:
        command = [*GLYPHPRESS, "font", HAND, "--chars", syllables[:2350], "-o", f"{folder}/a.ttf"]
        taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        report("`glyphpress font`, 2,350 syllables, start-up included", 2350, taken)
    print(f"\nPeak memory for the 11,172, all processes: {memory.bytes / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
