"""`train`, `eval`, `compare`, `export` and `serve` on a user's own folder of fonts."""

import json
import subprocess

import grpc
import pytest
from support import GLYPHPRESS, served, small_font

from glyphpress.client import Client
from glyphpress.specs.charsets import charset


@pytest.fixture
def run(tmp_path):
    (tmp_path / "fonts").mkdir()
    for family in ("Sans", "Serif"):
        small_font(charset("ascii"), family).save(tmp_path / f"fonts/{family}.ttf")
    (tmp_path / "fonts/damaged.otf").write_bytes(b"OTTO")

    def command(line, status=0):
        done = subprocess.run(
            [*GLYPHPRESS, *line.split()], capture_output=True, text=True, cwd=tmp_path
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return command


def log(folder):
    return list(map(json.loads, (folder / "log.jsonl").read_text().splitlines()))


def test_train_resume_eval_export_and_serve(run, client, hand, tmp_path):
    run("train mxfont --data fonts -o run --batch 1 --minutes 0.03 --processes 2")
    run("train mxfont --data fonts -o run --batch 1 --minutes 0.15 --processes 1")
    first, second = log(tmp_path / "run")
    assert second["step"] > first["step"]
    assert {"pixel", "hsic", "classes", "critic", "feature matching"} <= set(second["losses"])
    assert len(list(tmp_path.glob("run/sample-*.png"))) == 2

    assert "other glyph weights" in run("export impression --models run -o repository", 1)
    run("export mxfont --models run -o repository")
    assert len(list(tmp_path.glob("repository/*/1/model.pt"))) == 5
    with served("--models", tmp_path / "repository") as address, Client(address) as other:
        assert other.read_references(hand).weights_hash != client.read_references(hand).weights_hash
        scores = json.loads(run(f"eval mxfont --data fonts --split all --server {address} --json"))
        with pytest.raises(grpc.RpcError, match="other glyph weights"):
            other.generate_impression_font("bold")
    assert [face["match"] > 0.6 for face in scores["latin"]] == [True, True]


def test_ftransgan_trains_and_is_compared(run, tmp_path):
    (tmp_path / "fonts/manifest.csv").write_text("file,split\nSans.ttf,train\nSerif.ttf,val")
    run("train ftransgan --data fonts -o run --batch 1 --minutes 0.03 --processes 1")
    assert {"l1", "critic", "adversarial"} <= set(log(tmp_path / "run")[0]["losses"])
    assert run("compare --data fonts --models run").startswith("latin-to-latin: mxfont 0.")
    scores = json.loads((tmp_path / "run/choices.json").read_text())
    assert min(scores["latin-to-latin"].values()) > 0.5
    assert "latin-to-han" in scores
    assert "has no part hsic" in run("train ftransgan --data fonts -o other --without hsic", 1)


def test_impressions_train_on_a_users_own_tags(run, tmp_path):
    (tmp_path / "tags.csv").write_text("family,tag\nNoto Sans,office\nNoto Serif,bookish")
    run("train impression --data fonts --tags tags.csv -o run --minutes 0.25")
    assert {"ilsc", "posterior", "critic"} <= set(log(tmp_path / "run")[0]["losses"])
    with served("--models", tmp_path / "run") as address:
        described = json.loads(run(f"describe fonts/Serif.ttf --json --server {address}"))
        assert "bookish: bookish" in run(
            f"impression bookish --chars ab -o a.ttf --server {address}"
        )
        line = f"eval impression --data fonts --tags tags.csv --split all --json --server {address}"
        scores = json.loads(run(f"{line} --task judge --task describe --task variety"))
    order = [entry["tag"] for entry in described]
    assert order.index("bookish") < order.index("office")
    assert scores["DescribeFont's mAP"] == 1
