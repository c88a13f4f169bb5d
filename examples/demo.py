"""Starts the gateway, and over gRPC makes a font from examples/hand, and posters."""

import subprocess
import sys
from pathlib import Path

from tqdm import tqdm

from glyphpress.client import Client, materials, references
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
        flask = Path(__file__).parent / "flask.png"
        posters = client.render_poster(
            ["여름밤의 세일", "30% off until Sunday"],
            materials(flask, font=font.data),
            [(1080, 1350)],
        )
        posters += client.render_poster(
            ["Keeps cold all day", "Now in two sizes"], materials(flask), [(1200, 628)]
        )
    for number, poster in enumerate(posters, 1):
        poster.save(out / f"Poster-{number}.png")
    font.save(out / "DemoHand.ttf")
    (out / "DemoHand.png").write_bytes(font.summary.specimen_png)
    print(f"{font.summary.character_count:,} characters in {out}/DemoHand.ttf; see the PNGs")
    print(
        f"In doubt: {font.summary.doubtful or 'none'}. Missing: {font.summary.missing or 'none'}."
    )


if __name__ == "__main__":
    command = [sys.executable, "-m", "glyphpress", "serve", "--port", "0"]
    (out := Path(sys.argv[1])).mkdir(exist_ok=True)
    with (
        (out / "server.log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            assert server.stdout
            print(line := server.stdout.readline().strip() or sys.exit(Path(log.name).read_text()))
            demo(line.split()[-1], out)
        finally:
            server.terminate()
