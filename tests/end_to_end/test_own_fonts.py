"""`train`, `eval`, `export` and `serve` on a user's own folder of fonts."""

import json
import subprocess

from support import GLYPHPRESS, served, small_font

from glyphpress.client import Client
from glyphpress.specs.charsets import charset


def test_train_resume_eval_export_and_serve(client, hand, tmp_path):
    def run(*arguments):
        done = subprocess.run(
            [*GLYPHPRESS, *arguments], capture_output=True, text=True, cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "fonts").mkdir()
    for family in ("Sans", "Serif"):
        small_font(charset("ascii"), family).save(tmp_path / f"fonts/{family}.ttf")
    (tmp_path / "fonts/damaged.otf").write_bytes(b"OTTO")
    train = ["train", "mxfont", "--data", "fonts", "-o", "run", "--batch", "1"]
    run(*train, "--minutes", "0.03", "--processes", "2")
    run(*train, "--minutes", "0.15", "--processes", "1")
    first, second = map(json.loads, (tmp_path / "run/log.jsonl").read_text().splitlines())
    assert second["step"] > first["step"]
    assert {"pixel", "independence", "classes", "critic", "feature matching"} <= set(
        second["losses"]
    )
    assert len(list(tmp_path.glob("run/sample-*.png"))) == 2

    run("export", "mxfont", "--models", "run", "-o", "repository")
    assert len(list(tmp_path.glob("repository/*/1/model.pt"))) == 2
    with served("--models", tmp_path / "repository") as address, Client(address) as other:
        assert other.read_references(hand).weights_hash != client.read_references(hand).weights_hash
        scores = json.loads(
            run(
                "eval", "mxfont", "--data", "fonts", "--split", "all", "--server", address, "--json"
            )
        )
    assert [face["match"] > 0.6 for face in scores["latin"]] == [True, True]
