"""One suite for both sides of the inference seam; the Triton is a real one."""

import asyncio
import contextlib

import numpy as np
import pytest
import torch
from support import ROOT, free_port
from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import triton_to_np_dtype

from glyphpress import app
from glyphpress.errors import ExhaustedError, LateError, PreconditionError, UnavailableError
from glyphpress.impression.lexicon import Lexicon
from glyphpress.runtime import calls
from glyphpress.runtime.settings import Settings
from glyphpress.specs import glyphs, impressions, layouts
from glyphpress.specs.repository import script_path, weights_file

SPECS = glyphs.SPECS | impressions.SPECS | layouts.SPECS
TAGS = len(Lexicon(weights_file(Settings().models, "impression")).tags)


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
    async def each():
        async with contextlib.aclosing(app.inference(settings)) as backend:
            return await asyncio.gather(*(backend.infer(spec, inputs) for inputs in batches))

    return asyncio.run(each())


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


@pytest.mark.parametrize("name", SPECS)
def test_the_committed_config_is_current(repository, name):
    place = f"{name}/config.pbtxt"
    assert (ROOT / "model_repository" / place).read_text() == (repository / place).read_text()


def test_an_export_holds_half_precision_for_a_gpu(repository):
    with pytest.warns(DeprecationWarning, match="torch.jit.load"):
        model = torch.jit.load(script_path(repository, glyphs.FTRANSGAN.name))
    assert {p.dtype for p in model.on_gpu.parameters()} == {torch.float16}
    inputs = [torch.tensor(x[None]) for x in example(glyphs.FTRANSGAN.drawer, 0).values()]
    assert torch.allclose(model.on_gpu(*inputs)[2], model(*inputs)[2], rtol=0.01, atol=0.02)


def test_triton_s_queue_is_bounded_and_a_call_that_is_late_leaves_it(triton):
    spec = glyphs.FITTER
    inputs = example(spec, 0)

    def done():
        with InferenceServerClient(triton) as client:
            return client.get_inference_statistics(spec.name).model_stats[0].inference_count

    async def flood():
        with calls.entered(calls.Call(seconds=2)):
            async with contextlib.aclosing(app.inference(Settings(triton=triton))) as backend:
                asked = (backend.infer(spec, inputs) for _ in range(350))
                return await asyncio.gather(*asked, return_exceptions=True)

    before = done()
    assert {type(one) for one in asyncio.run(flood())} - {dict} == {ExhaustedError, LateError}
    infer(Settings(triton=triton), spec, inputs)
    assert done() - before < 150


def test_a_triton_with_other_weights_is_not_used(triton, tmp_path):
    (tmp_path / "ralf").mkdir()
    (tmp_path / "ralf/weights.safetensors").write_bytes(b"other")

    async def ask():
        async with contextlib.aclosing(
            app.inference(Settings(triton=triton, models=tmp_path))
        ) as backend:
            assert not await backend.is_up()
            await backend.infer(layouts.RALF, example(layouts.RALF, 0))

    with pytest.raises(PreconditionError, match="other weights for ralf"):
        asyncio.run(ask())


def test_a_missing_triton_is_unavailable():
    with pytest.raises(UnavailableError):
        infer(
            Settings(triton=f"127.0.0.1:{free_port()}"),
            glyphs.MXFONT.drawer,
            example(glyphs.MXFONT.drawer, 0),
        )
