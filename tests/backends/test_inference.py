"""One suite for both sides of the inference seam; the Triton is a real one."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from scenes import COPY, FLASK, boxes
from support import TOOLS, free_port, likeness, many_syllables, outline_of
from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException, triton_to_np_dtype

from glyphpress import app
from glyphpress.client import Client, materials
from glyphpress.errors import UnavailableError
from glyphpress.fonts.fontfile import FontFile
from glyphpress.glyphs.style import fit_of
from glyphpress.impression.lexicon import Lexicon
from glyphpress.models import export
from glyphpress.runtime.settings import Settings
from glyphpress.specs import glyphs, impressions, layouts
from glyphpress.specs.repository import script_path, weights_file

SPECS = glyphs.SPECS | impressions.SPECS | layouts.SPECS
TAGS = len(Lexicon(weights_file(Settings().models, "impression")).tags)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    target, settings = tmp_path_factory.mktemp("repository"), Settings()
    export.export_glyphs(settings.models, target)
    export.export_impression(settings.models, target)
    export.export_text(settings.text_model, target)
    export.export_saliency(settings.models, settings.photo_model, target)
    export.export_ralf(settings.models, target)
    export.export_spoterror(settings.models, target)
    return target


@pytest.fixture(scope="module")
def triton(needs, repository, tmp_path_factory):
    home, backends = TOOLS / "triton/pytriton/tritonserver", tmp_path_factory.mktemp("backends")
    needs(home.exists(), "Triton is not installed: run `make tools`")
    shutil.copytree(home / "backends/python", backends / "python")
    stub = (
        home / f"python_backend_stubs/{sysconfig.get_python_version()}/triton_python_backend_stub"
    )
    (backends / "pytorch").mkdir()
    shutil.copy(Path(__file__).with_name("torchscript_shim.py"), backends / "pytorch/model.py")
    shutil.copy(stub, backends / "python")
    port = free_port()
    command = [
        home / "bin/tritonserver",
        f"--model-repository={repository}",
        f"--backend-directory={backends}",
        *(
            "--grpc-address=127.0.0.1",
            f"--grpc-port={port}",
            "--allow-http=false",
            "--allow-metrics=false",
        ),
    ]
    libraries = [sysconfig.get_config_var("LIBDIR"), str(TOOLS / "triton/nvidia_pytriton.libs")]
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": ":".join(libraries),
    }
    with subprocess.Popen(command, env=env) as server:
        try:
            for _ in range(600):
                assert server.poll() is None
                with contextlib.suppress(InferenceServerException):
                    if InferenceServerClient(f"127.0.0.1:{port}").is_server_ready():
                        break
                time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def shape(tensor):
    return (3, TAGS) if tensor.name == "tags" else tuple(3 if d < 0 else d for d in tensor.dims)


def example(spec, seed):
    rng = np.random.default_rng(seed)
    return {
        t.name: np.zeros(glyphs.FITTED, np.float16)
        if t.name == "fitted"
        else rng.uniform(
            0, 255 if t.dtype == "UINT8" else 1 if spec.name in layouts.SPECS else 3, shape(t)
        ).astype(triton_to_np_dtype(t.dtype))
        for t in spec.inputs
    }


def infer(settings, spec, *batches):
    async def calls():
        async with contextlib.aclosing(app.inference(settings)) as backend:
            return await asyncio.gather(*(backend.infer(spec, inputs) for inputs in batches))

    return asyncio.run(calls())


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
@pytest.mark.parametrize("backend", ["local", "triton"])
def test_outputs_follow_the_spec_and_do_not_depend_on_other_calls(
    request, repository, backend, spec
):
    settings = Settings(
        triton=request.getfixturevalue("triton") if backend == "triton" else None,
        half_precision=False,
    )
    batches = [example(spec, seed) for seed in range(3)]
    with pytest.warns(DeprecationWarning, match="torch.jit.load"):
        model = torch.jit.load(script_path(repository, spec.name))
    together = model(
        *(torch.from_numpy(np.stack([batch[t.name] for batch in batches])) for t in spec.inputs)
    )
    for index, outputs in enumerate(infer(settings, spec, *batches)):
        for tensor, wanted in zip(spec.outputs, together, strict=True):
            got = outputs[tensor.name]
            assert got.shape == shape(tensor)
            assert got.dtype == triton_to_np_dtype(tensor.dtype)
            assert np.allclose(
                got, wanted[index], rtol=0.01, atol=1 if tensor.dtype == "UINT8" else 0.05
            )


def test_triton_draws_the_same_glyphs(triton, repository, client, hand):
    with (
        app.embedded(Settings(triton=triton, models=repository)) as address,
        Client(address) as other,
    ):
        replies = [one.generate_glyphs(hand, "눈뷁永あBkЖ").glyphs for one in (client, other)]
        fonts = [one.generate_impression_font("joyful, slab", "R") for one in (client, other)]
        posters = [
            boxes(one.render_poster(COPY, materials(FLASK))[0].layout) for one in (client, other)
        ]
        look = many_syllables()
        fits = [fit_of(one.read_references(look).square).astype(float) for one in (client, other)]
    assert np.abs(posters[0] - posters[1]).max() < 12
    assert np.corrcoef(fits)[0, 1] > 0.3
    assert likeness(*(FontFile.parse(font.data).glyph("R").outline for font in fonts)) > 0.88
    for ours, theirs in zip(*replies, strict=True):
        assert likeness(outline_of(ours), outline_of(theirs)) > 0.88
        assert ours.advance_units == pytest.approx(theirs.advance_units, abs=8)


def test_a_missing_triton_is_unavailable():
    with pytest.raises(UnavailableError):
        infer(
            Settings(triton=f"127.0.0.1:{free_port()}"),
            glyphs.MXFONT.drawer,
            example(glyphs.MXFONT.drawer, 0),
        )
