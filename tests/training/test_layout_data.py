import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COPY, box, page, photo
from support import GLYPHPRESS

from glyphpress import app
from glyphpress.client import Client, Element, Layout, layout_json, materials
from glyphpress.layout import brief
from glyphpress.runtime.settings import Settings
from glyphpress.training import layout_measures as measures
from glyphpress.training.damage import damaged, unmatched
from glyphpress.training.designs import read_posters
from glyphpress.training.pages import read_pages

ROWS = (found := brief.read(page())).rows(found.boxes)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def test_pku_and_cgl_are_read_as_published(tmp_path):
    table = b"poster_path,total_elem,cls_elem,box_elem\n"
    table += b'train/7.png,2,2,"[0, 0, 513, 75]"\ntrain/7.png,2,1,"[513, 750, 0, 375]"\n'
    write(tmp_path / "train_csv_9973.csv", table)
    write(tmp_path / "train/inpainted_poster/7_mask.png", photo())
    images = [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 400}]
    boxes = [[{"image_id": 1, "category_id": 3, "bbox": [20, 40, 100, 100]}]]
    write(tmp_path / "layout_train_6w_fixed_v2.json", {"images": images, "annotations": boxes})
    write(tmp_path / "layout_imgs_6w_1/a.jpg", photo())
    cgl, pku = read_posters(tmp_path)[0]
    assert np.allclose(pku.design.rows[:, :5], [[0, 0, 0.5, 1, 0.5], [1, 0, 0, 1, 0.1]])
    assert np.allclose(cgl.design.rows[:, :5], [[2, 0.1, 0.1, 0.5, 0.25]])
    assert (cgl.finished, pku.finished) == (True, False)


def test_coco_and_rico_are_read_as_published(tmp_path):
    write(
        tmp_path / "val.json",
        {
            "images": [{"id": 3, "width": 600, "height": 800}],
            "categories": [{"id": 5, "name": "figure"}],
            "annotations": [{"image_id": 3, "category_id": 5, "bbox": [60, 80, 300, 200]}],
        },
    )
    icon = {"componentLabel": "Icon", "bounds": [0, 0, 144, 256]}
    write(
        tmp_path / "9.json",
        {
            "bounds": [0, 0, 1440, 2560],
            "children": [{"componentLabel": "Card", "bounds": [0, 0, 9, 9], "children": [icon]}],
        },
    )
    screen, document = read_pages(tmp_path)
    assert (screen.domain, screen.rows.tolist()) == ("screen", [[0, 0, 0, 0.1, 0.1]])
    assert document.split == "val"
    assert np.allclose(document.rows, [[4, 0.1, 0.1, 0.5, 0.25]])


@given(seed=st.integers(0, 999), count=st.integers(1, 3))
def test_damage_is_as_stated_and_matching_finds_it_in_any_order(seed, count):
    rng = np.random.default_rng(seed)
    (rows,), (wrong,) = damaged(rng, ROWS[None], np.array([count]))
    changes = np.abs(rows - ROWS)[:, 1:]
    assert wrong.sum() == wrong.any(1).sum() == count
    assert ((changes[wrong] > 0.0499) & (changes[wrong] < 0.2001)).all()
    assert not changes[~wrong].any()
    assert (rows[:, 1:] >= 0).all()
    assert (rows[:, 1:3] + rows[:, 3:] < 1.0001).all()
    assert (
        count > 1
        or (
            unmatched(rows, np.array([ROWS[::-1] * (1, 0.5, 1, 1, 1), rng.permutation(ROWS)]))
            == wrong
        ).all()
    )


def test_measures_on_known_cases():
    rows = np.array(
        [[0, 0, 0, 0.5, 0.5], [0, 0.25, 0, 0.5, 0.5], [2, 0, 0, 0.6, 0.6], [2, 0.8, 0.8, 0.1, 0.1]]
    )
    assert measures.overlay(rows) == pytest.approx(1 / 3)
    assert measures.strict_underlay(rows) == measures.overlap(rows[:2]) == 0.5
    assert measures.occlusion(rows[:1], np.tile([1, 0, 0, 0], (4, 1))) == 0.5
    features = np.random.default_rng(0).normal(size=(50, 4))
    assert measures.fid(features, features + 2) == pytest.approx(16)


def test_all_layout_models_train_on_own_files_and_then_serve(tmp_path):
    data, out = tmp_path / "data", tmp_path / "run"
    for seed in range(4):
        layout = Layout(
            width=400, height=500, elements=[Element(text="Sale", box=box(30, 40 + seed, 300, 60))]
        )
        write(data / f"{seed}.png", photo(seed))
        write(data / f"{seed}.json", layout_json(layout))
    write(data / "page.json", layout_json(page()))
    for model, more in (("saliency", []), ("ralf", ["--from-scratch"]), ("spoterror", [])):
        options = "--data", data, "-o", out / model, "--minutes", "0.01", "--processes", "1"
        subprocess.run([*GLYPHPRESS, "train", model, *options, *more], check=True)
        assert json.loads((out / model / "log.jsonl").read_text())["losses"]
    with (
        app.embedded(Settings(models=out / "ralf"), ["layout"]) as address,
        Client(address) as client,
    ):
        assert (
            len(client.generate_layout(COPY, materials(photo())).candidates[0].layout.elements) == 2
        )
