import os
import shutil
import subprocess
import urllib.request

import grpc
import pytest
from fontTools.ttLib import TTFont
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from PIL import Image
from support import GLYPHPRESS, HAND, free_port, served

from glyphpress.client import Client
from glyphpress.specs.charsets import charset


def run(*arguments, **options):
    return subprocess.run(
        [*GLYPHPRESS, *map(str, arguments)], capture_output=True, text=True, **options
    )


def test_font_runs_in_process_and_follows_the_references_script(serif_path, tmp_path):
    done = run("font", serif_path, "-o", "My Face.otf", "--specimen", "s.png", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    font = TTFont(tmp_path / "My Face.otf")
    assert set(map(chr, font.getBestCmap())) == set(charset("latin"))
    assert font["name"].getDebugName(1) == "My Face"
    assert Image.open(tmp_path / "s.png").getextrema() == (0, 255)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["My Face.otf", "s.png"]


def test_a_ufo_replaces_an_earlier_one_and_the_missing_are_named(address, tmp_path):
    for chars in ("x", "y😀"):
        done = run("font", HAND, "--chars", chars, "--server", address, "-o", tmp_path / "a.ufo")
    assert "1 could not be drawn, and left out: 😀" in done.stderr
    assert {"x.glif", "y.glif"} & {path.name for path in tmp_path.glob("a.ufo/glyphs/*")} == {
        "y.glif"
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["b.png", "-o", "kept.ttf"], "b.png: the picture is truncated"),
        (["gone.ttf", "-o", "kept.ttf"], "gone.ttf: No such file"),
        ([HAND, "--charset", "klingon", "-o", "kept.ttf"], "'klingon' is not one of"),
        (
            [HAND, "--chars", "x", "--specimen", "no/where.png", "-o", "kept.ttf"],
            "where.png: its folder",
        ),
        ([HAND, "-o", "a.eot"], "must end in"),
        ([HAND, "-o", "notes.ufo"], "in the way"),
        (["kept.ttf", "-o", "kept.ttf"], "one of the inputs"),
        ([".", "-o", "kept.ttf"], "one of the inputs"),
        ([HAND, "-o", "kept.ttf", "--server", "unix:nobody"], "unavailable"),
    ],
)
def test_a_failure_is_one_line_and_harms_no_file(address, serif_path, tmp_path, arguments, cause):
    shutil.copy(serif_path, tmp_path / "kept.ttf")
    (tmp_path / "notes.ufo").mkdir()
    (tmp_path / "b.png").write_bytes(next(HAND.iterdir()).read_bytes()[:500])
    done = run("font", "--server", address, *arguments, cwd=tmp_path)
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert (tmp_path / "kept.ttf").read_bytes() == serif_path.read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


def test_a_lone_gateway_has_health_reflection_and_metrics(address, client, hand):
    port, env = free_port(), os.environ | {"GLYPHPRESS_GLYPHS_ADDRESS": address}
    with served("gateway", "--http-port", port, env=env) as gateway:
        with grpc.insecure_channel(gateway) as channel, Client(gateway) as other:
            request = health_pb2.HealthCheckRequest(service="glyphpress.v1.GlyphService")
            assert (
                health_pb2_grpc.HealthStub(channel).Check(request).status
                == health_pb2.HealthCheckResponse.SERVING
            )
            assert request.service in ProtoReflectionDescriptorDatabase(channel).get_services()
            assert other.generate_glyphs(hand, "눈") == client.generate_glyphs(hand, "눈")
            for make, request in (
                (channel.unary_unary, b"\xff"),
                (channel.stream_unary, iter([b"\xff"])),
            ):
                method = "GenerateGlyphs" if request == b"\xff" else "ReadReferences"
                with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
                    make(f"/glyphpress.v1.GlyphService/{method}")(request, 20)
        metrics = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
        assert (
            'glyphpress_calls_total{method="GenerateGlyphs",server="gateway",status="OK"} 1'
            in metrics
        )
        second = run("serve", "gateway", "--port", gateway.split(":")[1], env=env)
        assert "is the port in use?" in second.stderr


def test_words_give_a_sheet_and_then_a_font_in_their_own_script(address, tmp_path):
    done = run(
        "impression", "thin", "--candidates", 2, "--server", address, "-o", tmp_path / "a.png"
    )
    assert done.stdout.startswith("thin: thin\n"), done.stderr
    assert Image.open(tmp_path / "a.png").getextrema() == (0, 255)
    done = run(
        "impression", "약간 굵은", "--seed", 1, "--server", address, "-o", tmp_path / "a.otf"
    )
    assert done.stdout.startswith("굵은: bold x 0.5\n"), done.stderr
    assert set(map(chr, TTFont(tmp_path / "a.otf").getBestCmap())) == set(
        charset("latin") + charset("hangul-2350")
    )
    assert "\nbold: heavy, " in run("impressions", "--server", address).stdout


def test_a_command_that_runs_no_network_does_not_import_torch(tmp_path):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run("template", "--charset", "latin", "-o", "a.pdf", cwd=tmp_path, env=env)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "numpy" in imported
    assert "torch" not in imported
