import json
import subprocess

import pytest
from PIL import Image
from scenes import FLASK, page
from support import GLYPHPRESS

from glyphpress.client import layout_json, read_layout
from glyphpress.errors import InvalidInputError


@pytest.fixture
def run(address, tmp_path):
    def command(*arguments, status=0, server=("--server", address)):
        done = subprocess.run(
            [*GLYPHPRESS, *map(str, arguments), *server],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return command


def test_a_poster_in_process_with_a_font_from_words_at_two_sizes(run, tmp_path):
    copy = "--text", "Spring sale", "--text", "30% off until Sunday", "--impression", "sporty, bold"
    report = run(
        "poster",
        FLASK,
        *copy,
        "--logo",
        FLASK,
        "--size",
        "1080x1350",
        "--size",
        "1200×628",
        "-o",
        "out.png",
        "--json",
        "--strict",
        server=(),
    )
    assert {path.name: Image.open(path).size for path in tmp_path.iterdir()} == {
        "out-1080x1350.png": (1080, 1350),
        "out-1200x628.png": (1200, 628),
    }
    assert [one["warnings"] for one in json.loads(report)] == [[], []]


def test_a_layout_is_edited_rendered_kept_in_a_library_and_exported(run, tmp_path):
    run(
        "layout",
        FLASK,
        "--text",
        "Hello",
        "--size",
        "800x1000",
        "--saliency-out",
        "s.png",
        "-o",
        "a.json",
    )
    assert Image.open(tmp_path / "s.png").size == (800, 1000)
    edited = json.loads((tmp_path / "a.json").read_text())
    edited["elements"][0]["box"]["height"] = 4
    (tmp_path / "b.json").write_text(json.dumps(edited))
    assert "tiny_text" in run(
        "poster", FLASK, "--from", "b.json", "--strict", "-o", "b.pdf", status=3
    )
    run("library", "add", "mine", FLASK, "a.json")
    run("library", "export", "mine", "-o", "copy")
    label = run("library", "add", "shop again", "copy").split(maxsplit=1)[1].strip()
    assert f"{label}\t800x1000" in run("library", "list", "shop again")
    assert "new or empty" in run("library", "export", "mine", "-o", "copy", status=1)
    assert "--all" in run("library", "delete", "mine", status=2)
    assert "Deleted 1" in run("library", "delete", "shop again", label)


def test_inspect_fails_a_job_until_repair_has_run(run, tmp_path):
    (layout := page()).elements[4].box.left += 130
    (tmp_path / "a.json").write_bytes(layout_json(layout))
    report = json.loads(run("inspect", "a.json", "--json", "--picture", "a.png", status=3))
    assert "e4" in {finding["id"] for finding in report["findings"]}
    assert (210, 30, 45) in {
        colour for _, colour in Image.open(tmp_path / "a.png").getcolors(1 << 20)
    }
    assert run("repair", "a.json", "-o", "a.json") == "elements[4] 'e4' x: 230.25 to 100.25\n"
    assert run("inspect", "a.json") == "Nothing looks wrong\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_layout_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (layout := page()).elements[0].text = '봄 <b>&"'
    (file := tmp_path / "a.json").write_text(layout_json(layout).decode(), encoding, newline="\r\n")
    assert read_layout(file) == layout


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"elements": [{"box": {"x": 1}}]}', r'no field named "x" at "Layout.elements\[0\].box"'),
        ('{"width": "wide"}', "width"),
        ('{"width": 1, "width": 2}', "'width' is given twice"),
        ('{"width": 1,\n}', "line 2"),
        ("[]", "one JSON object"),
    ],
)
def test_a_wrong_layout_file_names_the_cause(tmp_path, text, words):
    (file := tmp_path / "a.json").write_text(text)
    with pytest.raises(InvalidInputError, match=words):
        read_layout(file)
