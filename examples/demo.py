"""Starts the gateway, and makes a font from the eight glyphs in examples/hand over gRPC."""

import subprocess
import sys
from pathlib import Path

from tqdm import tqdm

from glyphpress.client import Client, references
from glyphpress.v1.glyph_service_pb2 import Progress


def demo(address: str, out: Path) -> None:
    hand = references(Path(__file__).parent / "hand")
    with Client(address) as client:
        reply = client.generate_glyphs(hand, "안녕 Hi")
        for glyph in reply.glyphs:
            print(f"{glyph.character!r}: {glyph.advance_units} units, {glyph.confidence:.0%} sure")

        with tqdm(unit=" glyphs", leave=False, disable=None) as bar:

            def show(progress: Progress) -> None:
                bar.n, bar.total = progress.done, progress.total
                bar.set_description(progress.stage)

            font = client.generate_font(
                hand,
                charsets=["latin", "hangul-2350"],
                family_name="Demo Hand",
                specimen=True,
                on_progress=show,
            )
    out.mkdir(exist_ok=True)
    font.save(out / "DemoHand.ttf")
    (out / "DemoHand.png").write_bytes(font.summary.specimen_png)
    print(f"{font.summary.character_count:,} characters in {out}/DemoHand.ttf; see DemoHand.png")
    print(
        f"In doubt: {font.summary.doubtful or 'none'}. Missing: {font.summary.missing or 'none'}."
    )


if __name__ == "__main__":
    command = [sys.executable, "-m", "glyphpress", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            print(
                line := server.stdout.readline().strip() or sys.exit("The gateway did not start.")
            )
            demo(line.split()[-1], Path(sys.argv[1]))
        finally:
            server.terminate()
