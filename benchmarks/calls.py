"""Every call, at its usual size and at ten times that, through each interface that has it.

The command line runs cold, starting everything for itself, and warm, with `--server`.
"""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench import PeakMemory, seconds
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from layouts import damaged
from load import SYLLABLES
from scenes import COPY, scene
from support import GLYPHPRESS, HAND, free_port, saved, served, small_font

from glyphpress.app import SERVICES
from glyphpress.client import Client, font_file, layout_json, materials, read_layout, references
from glyphpress.client.fonts import FontCalls
from glyphpress.client.layouts import LayoutCalls


class Job(NamedTuple):
    name: str
    call: Callable[[Any], object]
    command: list[object] | None = None


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    hand, text, side = references(HAND), SYLLABLES[: 50 * scale], round(1600 * scale**0.5)
    (font := folder / "a.ttf").write_bytes(
        saved(small_font("".join(map(chr, range(65, 65 + 58 * scale)))))
    )
    (photo := folder / "a.jpg").write_bytes(saved(scene()[0].resize((side, side)), "JPEG"))
    (page := folder / "page.json").write_bytes(
        layout_json(layout := damaged(20 if scale == 1 else 50))
    )
    given, own, size = materials(photo), font_file(font, axes={"wght": 400}), (1080, 1350)
    words = [word for line in COPY for word in ("--text", line)]
    poster = [photo, *words, "--size", "1080x1350"]
    yield Job(
        f"`GenerateGlyphs`, {16 * scale}", lambda c: c.generate_glyphs(hand, text[: 16 * scale])
    )
    yield Job(
        f"`GenerateFont`, {len(text)}",
        lambda c: c.generate_font(hand, text),
        ["font", HAND, "--chars", text, "-o", "b.ttf"],
    )
    yield Job(f"`ReadReferences`, {font.stat().st_size >> 10} kB", lambda c: c.read_references(own))
    yield Job(
        f"`ExtendFont`, {len(text)}",
        lambda c: c.extend_font(own, text),
        ["extend", font, "--axis", "wght=400", "--chars", text, "-o", "b.ttf"],
    )
    yield Job(
        f"`GenerateImpressionFont`, {len(text)}",
        lambda c: c.generate_impression_font("bold", text),
        ["impression", "bold", "--chars", text, "-o", "b.ttf"],
    )
    yield Job(
        f"`PreviewImpression`, {3 * scale}",
        lambda c: c.preview_impression("bold", count=3 * scale),
        ["impression", "bold", "--candidates", 3 * scale, "-o", "b.png"],
    )
    yield Job(
        f"`DescribeFont`, {font.stat().st_size >> 10} kB",
        lambda c: c.describe_font(own),
        ["describe", font],
    )
    yield Job(
        f"`GenerateLayout`, {side**2 / 1e6:.1f} MP",
        lambda c: c.generate_layout(COPY, given, size),
        ["layout", *poster, "-o", "a.json"],
    )
    yield Job(
        f"`RenderPoster`, {side**2 / 1e6:.1f} MP",
        lambda c: c.render_poster(COPY, given, [size], "jpeg"),
        ["poster", *poster, "-o", "b.jpg"],
    )
    yield Job(
        f"`InspectLayout`, {len(layout.elements)}",
        lambda c: c.inspect_layout(layout),
        ["inspect", page],
    )
    yield Job(
        f"`RepairLayout`, {len(layout.elements)}",
        lambda c: c.repair_layout(layout),
        ["repair", page, "-o", "b.json"],
    )
    made = read_layout(folder / "a.json")
    yield Job(
        f"`AddExample`, {side**2 / 1e6:.1f} MP",
        lambda c: c.add_example("b", photo, made),
        ["library", "add", "b", photo],
    )
    if scale == 1:  # these have no size to speak of
        yield Job(
            "`CreateTemplate`",
            lambda c: c.create_template(["latin"]),
            ["template", "--charset", "latin", "-o", "b.pdf"],
        )
        yield Job("`ListImpressions`", lambda c: c.list_impressions(), ["impressions"])
        yield Job("`ListLibraries`", lambda c: c.list_libraries(), ["library", "list"])
        yield Job(
            "`ExportExamples`", lambda c: list(c.export_examples("b")), ["library", "list", "b"]
        )
        yield Job(
            "`RebuildLibrary`",
            lambda c: c.rebuild_library("b"),
            ["library", "add", "b", "--embedder", "dinov2"],
        )
        yield Job(
            "`AddExample`, then `DeleteExamples`",
            lambda c: c.delete_examples("b", [c.add_example("b", photo, made, "x")]),
        )


class Page(FontCalls, LayoutCalls):
    """The client's calls as the studio page makes them: JSON lines over HTTP."""

    def __init__(self, port: int) -> None:
        self._url = f"http://127.0.0.1:{port}/calls"
        FontCalls.__init__(self, self, None)
        LayoutCalls.__init__(self, self, None)

    def _method(self, path: str, **_: object) -> Callable[..., object]:
        service, name = path.rpartition(".")[2].split("/")
        (method,) = (s.methods_by_name[name] for s in SERVICES.values() if s.name == service)

        def call(request: Any, timeout: None) -> object:
            parts = request if method.client_streaming else [request]
            body = "".join(json_format.MessageToJson(part, indent=None) + "\n" for part in parts)
            kind = {"Content-Type": "application/x-ndjson"}
            asked = urllib.request.Request(f"{self._url}/{service}/{name}", body.encode(), kind)
            with urllib.request.urlopen(asked) as response:
                *lines, end = map(json.loads, response)
            assert end["status"] == "OK", end
            reply = GetMessageClass(method.output_type)
            replies = [json_format.ParseDict(line["message"], reply()) for line in lines]
            return Stream(replies) if method.server_streaming else replies[0]

        return call

    unary_unary = unary_stream = stream_unary = stream_stream = _method


class Stream(list):
    def cancel(self) -> None: ...


def run(*words: object, folder: str) -> None:
    done = subprocess.run([*map(str, words)], cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr


def main() -> None:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GLYPHPRESS_DATA"] = folder
        bare, helped = (
            seconds(lambda words=words: run(*words, folder=folder), 7)
            for words in ([sys.executable, "-c", "import grpc"], [*GLYPHPRESS, "--help"])
        )
        print(f"`glyphpress --help` takes {helped / bare:.1f} times as long as importing grpc.\n")
        print("| Call and size | Python, first | Again | Page | CLI, cold | Warm | Peak memory |")
        print("|---" * 7 + "|")
        with served("--http-port", port) as address, Client(address) as client:
            for job in (job for scale in (1, 10) for job in jobs(Path(folder), scale)):
                (memory := PeakMemory()).start()
                times = [
                    seconds(lambda j=job, c=one: j.call(c)) for one in (client, client, Page(port))
                ]
                memory.done.set()
                memory.join()
                for more in ([], ["--server", address]) if job.command else ():
                    times.append(
                        seconds(partial(run, *GLYPHPRESS, *job.command, *more, folder=folder))
                    )
                cells = [f"{taken:.2g}" for taken in times] + [""] * (5 - len(times))
                print(
                    f"| {job.name} | {' | '.join(cells)} | {memory.bytes / 1e9:.1f} GB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
