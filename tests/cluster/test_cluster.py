"""Separate processes on a real Triton and a real Redis."""

import json
import re
import shutil
import time
import urllib.request

import cluster
import grpc
import numpy as np
import pytest
from scenes import COPY, FLASK, boxes, page
from support import likeness, many_syllables, outline_of

from glyphpress import key_files
from glyphpress.client import Client, materials
from glyphpress.fonts.fontfile import FontFile
from glyphpress.glyphs.style import fit_of


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "keys"
    return file, [key_files.add(file, owner, 9999, False, 0) for owner in ("mine", "theirs")]


@pytest.fixture(scope="module")
def parts(needs, triton, repository, keys, tmp_path_factory):
    needs(shutil.which("redis-server"), "redis-server is not installed")
    with cluster.running(
        tmp_path_factory.mktemp("cluster"),
        repository,
        {"glyphs": 2, "impression": 1, "layout": 1},
        {"keys": keys[0], "http_port": 0},
        triton=triton,
        workers=1,
    ) as running:
        yield running


@pytest.fixture(scope="module")
def clients(parts, keys):
    address = parts["gateway"].address
    with (
        Client(address, 300, key=keys[1][0]) as mine,
        Client(address, 300, key=keys[1][1]) as theirs,
    ):
        yield mine, theirs


def metrics(part):
    with urllib.request.urlopen(part.metrics) as reply:
        return reply.read().decode()


def eventually(condition):
    for _ in range(300):
        if condition():
            return True
        time.sleep(0.1)
    return False


def test_results_agree_with_one_process(clients, client, hand):
    both = client, clients[0]
    replies = [one.generate_glyphs(hand, "눈뷁永あBkЖ").glyphs for one in both]
    for ours, theirs in zip(*replies, strict=True):
        assert likeness(outline_of(ours), outline_of(theirs)) > 0.88
        assert ours.advance_units == pytest.approx(theirs.advance_units, abs=8)
    fonts = [one.generate_impression_font("joyful, slab", "R") for one in both]
    assert likeness(*(FontFile.parse(font.data).glyph("R").outline for font in fonts)) > 0.88
    posters = [boxes(one.render_poster(COPY, materials(FLASK))[0].layout) for one in both]
    assert np.abs(posters[0] - posters[1]).max() < 12
    (damaged := page()).elements[4].box.left += 130
    assert np.allclose(*(boxes(one.repair_layout(damaged).layout) for one in both))
    fits = [fit_of(one.read_references(many_syllables()).square).astype(float) for one in both]
    assert np.corrcoef(fits)[0, 1] > 0.3


def test_no_part_has_torch_and_each_has_metrics(parts):
    for name in parts.keys() - {"redis"}:
        mapped = (one.path for process in parts[name].family() for one in process.memory_maps())
        assert not any("libtorch" in path for path in mapped)
        assert re.search(r"^glyphpress_dependency_up.* 1.0$", metrics(parts[name]), re.M)


def test_a_call_has_one_id_at_every_hop_and_no_log_or_error_quotes_it(parts, clients, keys):
    secret = "Zanzibar"
    clients[0].generate_impression_font("bold", "Z", family_name=secret)
    (poster,) = clients[0].render_poster([secret], materials(FLASK))
    poster.layout.elements[0].locked = True
    poster.layout.elements.append(poster.layout.elements[0])
    for copy, given in (
        ([secret], materials(secret.encode())),
        ([secret], materials(FLASK, font=b"OTTO" + secret.encode() * 9)),
        ([secret * 900], materials(FLASK)),
        (poster.layout, materials(FLASK)),
    ):
        with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT") as failure:
            clients[0].generate_layout(copy, given)
        assert secret not in failure.value.details()
    text = "".join(part.log.read_text() for name, part in parts.items() if name != "redis")
    assert not any(private in text for private in (secret, *keys[1]))
    lines = [
        json.loads(line) for line in text.splitlines() if not re.match("Listening|The studio", line)
    ]
    *_, last = (line for line in lines if line.get("method") == "GenerateImpressionFont")
    hops = {
        (line["server"], line["owner"])
        for line in lines
        if line["request_id"] == last["request_id"]
    }
    assert hops == {("gateway", "mine"), ("impression", "mine"), ("glyphs", "mine")}


def test_a_library_is_its_owner_s_alone_and_outlives_redis(parts, clients):
    mine, theirs = clients
    layout = mine.render_poster(COPY, materials(FLASK))[0].layout
    mine.add_example("brand", FLASK, layout)
    parts["redis"].stop(kill=True)
    assert mine.inspect_layout(page()).findings == []
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        mine.list_libraries()
    parts["redis"].start().wait()
    assert [(one.name, one.count) for one in mine.list_libraries()] == [("brand", 1)]
    assert mine.generate_layout(COPY, materials(FLASK), library="brand").candidates
    assert not theirs.list_libraries()
    for call in (
        lambda: theirs.generate_layout(COPY, materials(FLASK), library="brand"),
        lambda: list(theirs.export_examples("brand")),
        lambda: theirs.delete_examples("brand", all=True),
    ):
        with pytest.raises(grpc.RpcError, match="none of that name"):
            call()


def test_a_service_without_triton_is_alive_and_not_ready(repository, tmp_path, hand):
    settings = {"triton": f"127.0.0.1:{cluster.free_port()}", "models": repository, "workers": 1}
    part = cluster.server(tmp_path, "glyphs", settings)
    part.is_ready = lambda: cluster.serves(part.address, "liveness")
    try:
        assert not cluster.serves(part.start().wait().address)
        with Client(part.address, 60) as client, pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            client.generate_glyphs(hand, "a")
    finally:
        part.stop()


def test_a_font_outlives_a_kill_and_a_shutdown_drains(parts, clients, hand):
    """The last test, as it leaves no glyph service."""
    left, signals = ["glyphs-1", "glyphs-2"], ["kill", "terminate"]

    def interrupt(progress):
        for name in left if progress.done and signals else ():
            if 'glyphpress_calls_in_flight{server="glyphs"} 1' in metrics(parts[name]):
                getattr(parts[name].process, signals.pop(0))()
                left.remove(name)
                break

    text = "".join(map(chr, range(0xAC00, 0xAC00 + 320)))
    font = clients[0].generate_font(hand, text, on_progress=interrupt)
    assert set(text) <= FontFile.parse(font.data).glyphs(text).keys()
    assert {parts[name].process.wait() for name in ("glyphs-1", "glyphs-2")} == {-9, 0}
    address = parts["gateway"].address
    assert eventually(lambda: not cluster.serves(address, "glyphpress.v1.GlyphService"))
    assert cluster.serves(address)
    with pytest.raises(grpc.RpcError, match="the glyphs service is unavailable"):
        clients[0].generate_glyphs(hand, "z")
    assert clients[0].generate_font(hand, text).data == font.data  # from the cache
    assert clients[0].render_poster(["Still here"], materials(FLASK))
