import io
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import torch
from PIL import Image
from scenes import COPY, box, boxes, photo
from support import GLYPHPRESS

from glyphpress import app
from glyphpress.client import Client, Element, Layout, materials
from glyphpress.layout import geometry as g
from glyphpress.layout.retrieval import Index
from glyphpress.runtime.settings import Settings


def past(left, top):
    rows = [box(left, top, 300, 60), box(left, top + 75, 220, 24)]
    return Layout(width=640, height=640, elements=[Element(text="Old", box=row) for row in rows])


@pytest.mark.parametrize(("left", "top"), [(40, 40), (40, 500), (300, 500)])
def test_new_layouts_follow_a_library_at_once(client, left, top):
    name = f"brand {left} {top}"
    for seed in range(2):
        client.add_example(name, photo(seed, place=(0.5, 0.5), span=0.4), past(left, top))
    given = materials(photo(9, place=(0.5, 0.5), span=0.4))
    made = client.generate_layout(COPY, given, library=name).candidates[0].layout
    assert (
        np.abs(g.centre(g.hull(boxes(made))) - g.centre(g.hull(boxes(past(left, top))))).max() < 70
    )


def test_examples_are_listed_exported_and_deleted_while_others_search(client):
    name, given = "a'; DROP --", materials(photo())
    client.add_example(name, photo(), past(40, 40), "first")

    def add_then_search(number):
        client.add_example(name, photo(number), past(40, 40 + number), str(number))
        return client.generate_layout(COPY, given, library=name).candidates

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(add_then_search, range(6)))
    first, *rest = client.export_examples(name)
    assert (first.id, first.layout, len(rest)) == ("first", past(40, 40), 6)
    assert Image.open(io.BytesIO(first.thumbnail)).size == (384, 384)
    assert client.delete_examples(name, [one.id for one in rest]) == 6
    assert {one.name: one.count for one in client.list_libraries()}[name] == 1
    assert client.delete_examples(name, all=True) == 1
    with pytest.raises(grpc.RpcError, match="library: there is none"):
        client.generate_layout(COPY, given, library=name)


def test_an_acknowledged_add_survives_a_kill(tmp_path, monkeypatch):
    monkeypatch.setenv("GLYPHPRESS_DATA", str(tmp_path))
    command = [*GLYPHPRESS, "serve", "layout", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with Client(server.stdout.readline().split()[-1]) as first:
                first.add_example("kept", photo(), past(40, 500))
        finally:
            server.kill()
    with app.embedded(Settings(), ["layout"]) as address, Client(address) as second:
        assert second.generate_layout(COPY, materials(photo()), library="kept").candidates


def test_a_library_is_rebuilt_with_dreamsim(tmp_path, monkeypatch):
    """With a stand-in that has the package's interface; its weights are not fetched."""

    class Model(torch.nn.Module):
        def embed(self, picture):
            return picture[:, 0, :8].flatten().squeeze().unsqueeze(0)

    def dreamsim(pretrained, device, cache_dir):
        return Model(), None

    settings = Settings(data=tmp_path, cache=tmp_path)
    with app.embedded(settings, ["layout"]) as address, Client(address) as client:
        client.add_example("brand", photo(), past(40, 40))
        monkeypatch.setitem(sys.modules, "dreamsim", None)
        with pytest.raises(grpc.RpcError, match=r"glyphpress\[dreamsim\]"):
            client.rebuild_library("brand", "dreamsim")
        monkeypatch.setitem(sys.modules, "dreamsim", types.SimpleNamespace(dreamsim=dreamsim))
        client.rebuild_library("brand", "dreamsim")
        client.add_example("brand", photo(1), past(40, 40))
        assert [(one.embedder, one.count) for one in client.list_libraries()] == [("dreamsim", 2)]
        assert client.generate_layout(COPY, materials(photo()), library="brand").candidates


def test_a_large_index_finds_the_nearest():
    rng = np.random.default_rng(0)
    keys = rng.normal(size=(9000, 64)).astype(np.float32)
    (index := Index(keys[:8990])).add(keys[8990:])
    asked = keys[-20:] + rng.normal(0, 0.2, (20, 64)).astype(np.float32)
    assert index.search(asked, 16)[:, 0].tolist() == list(range(8980, 9000))
