"""No container is built. What the Dockerfile installs goes into a clean environment instead."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import cluster
import pytest
from support import ROOT

from glyphpress.client import Client, materials

DOCKERFILE = ROOT / "deploy/Dockerfile"
BIN = Path(sys.executable).parent


def instructions(target, keyword):
    """The words of each such instruction that makes the target, in the stages under it too."""
    stages = {}
    for line in DOCKERFILE.read_text().replace("\\\n", "").splitlines():
        match shlex.split(line, comments=True):
            case ["FROM", base, "AS", name]:
                stage = stages[name] = [*stages.get(base, [["FROM", base]])]
            case [_, *_] as words:
                stage.append(words)
    return [words for first, *words in stages[target] if first == keyword]


def environment(target):
    return dict(pair.split("=", 1) for pairs in instructions(target, "ENV") for pair in pairs)


def pip_commands(target, context):
    script = " && ".join(" ".join(words) for words in instructions(target, "RUN"))
    found = re.findall(r"\bpip ([^&]+)", script)
    return [[word.replace("/src", str(context)) for word in one.split()] for one in found]


def pins(text):
    return set(re.findall(r"^[\w-]+==\S+", text, re.M))


def serves_all(gateway):
    return all(cluster.serves(gateway, service.full_name) for service in cluster.SERVICES.values())


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """What .dockerignore lets through."""
    folder, lines = tmp_path_factory.mktemp("context"), (ROOT / ".dockerignore").read_text().split()
    assert "*" in lines
    for path in (path for line in lines if line[0] == "!" for path in ROOT.glob(line[1:])):
        (copy := folder / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    return tmp_path_factory.mktemp("image")


@pytest.fixture(scope="module")
def pip(needs, context, venv):
    """Installs what the `server` image does; gives pip for that environment, which uv plays."""
    needs((BIN / "uv").exists(), "uv is not installed")
    ((base,),) = instructions("server", "FROM")
    version = "{}.{}".format(*sys.version_info)
    needs(base.startswith(f"python:{version}."), f"the image's Python is not {version}")
    subprocess.run([BIN / "uv", "venv", "-q", "--python", sys.executable, venv], check=True)

    def run(*words):
        done = subprocess.run(
            [BIN / "uv", "pip", *words, "--python", venv], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    for words in pip_commands("server", context):
        run(*words)
    return run


def test_hadolint_finds_nothing(needs):
    needs((BIN / "hadolint").exists(), "hadolint is not installed")
    done = subprocess.run([BIN / "hadolint", DOCKERFILE], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("target", ["server", "server-faiss-gpu", "triton"])
def test_an_image_is_pinned_and_not_root(target):
    ((base,),) = instructions(target, "FROM")
    assert re.search(r":(\d+\.\d+\.\d+-slim-\w+|\d\d\.\d\d-py3)$", base)
    assert re.fullmatch(r"[1-9]\d*:[1-9]\d*", instructions(target, "USER")[-1][0])


def test_the_exporter_has_the_torch_that_is_tested():
    (pin,) = pins("\n".join(word for words in pip_commands("export", ROOT) for word in words))
    assert pin in (ROOT / "Makefile").read_text().split()


def test_the_server_has_what_is_pinned_and_no_torch(pip, venv):
    advice = "run the command at the top of deploy/requirements.txt"
    assert pins(pip("freeze")) == pins((ROOT / "deploy/requirements.txt").read_text()), advice
    done = subprocess.run([venv / "bin/python", "-c", "import torch"], capture_output=True)
    assert b"No module named 'torch'" in done.stderr


def test_the_gpu_build_of_faiss_brings_only_what_is_pinned(pip, context):
    """A dry run, as the wheels are over a gigabyte."""
    *_, remove, install = pip_commands("server-faiss-gpu", context)
    assert (remove[0], remove[-1]) == ("uninstall", "faiss-cpu")
    changes = re.findall(r"^ [+-] (\S+)", pip(*install, "--dry-run"), re.M)
    assert set(changes) == pins(Path(install[-1]).read_text())


def test_each_service_works_there_and_writes_only_under_tmp(
    pip, venv, repository, triton, tmp_path, hand
):
    def files():
        return {path for path in (*venv.rglob("*"), *repository.rglob("*")) if path.is_file()}

    env = {
        name: value.replace("/tmp", str(tmp_path)).replace("/models", str(repository))
        for name, value in environment("server").items()
    }
    ports = {name: cluster.free_port() for name in ("glyphs", "impression", "layout", "gateway")}
    addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
    env |= {f"GLYPHPRESS_{name.upper()}_ADDRESS": addresses[name] for name in cluster.SERVICES}
    env |= {"PATH": f"{venv}/bin:{os.defpath}", "HOME": str(tmp_path)}
    env |= {"GLYPHPRESS_TRITON": triton, "GLYPHPRESS_WORKERS": "1", "GLYPHPRESS_HTTP_PORT": "0"}
    (entrypoint,) = instructions("server", "ENTRYPOINT")[-1]
    before = files()
    with ExitStack() as stack:
        parts = []
        for name, address in addresses.items():
            command = [entrypoint.strip("[]"), "serve", name, f"--port={ports[name]}"]
            ready = partial(serves_all if name == "gateway" else cluster.serves, address)
            parts.append(part := cluster.Part(tmp_path / f"{name}.log", "", command, env, ready))
            stack.callback(part.start().stop)
        for part in parts:
            part.wait()
        with Client(addresses["gateway"], timeout=300) as client:
            assert client.generate_glyphs(hand, "봄").glyphs[0].svg_path
            font = client.generate_impression_font("bold", "Sale", format="woff2")
            given = materials(ROOT / "examples/flask.png", font=font.data)
            (poster,) = client.render_poster(["Sale"], given, [(400, 500)], "pdf")
            assert poster.data.startswith(b"%PDF")
    assert [part.process.returncode for part in parts] == [0] * 4
    assert not {path for path in files() - before if path.suffix != ".pyc"}
