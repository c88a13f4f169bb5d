"""Inference in this process, from the TorchScript that Triton would serve."""

import asyncio
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from glyphpress.models.precision import fast_dtype
from glyphpress.runtime.inference import Tensors
from glyphpress.specs.glyphs import SPECS
from glyphpress.specs.repository import script_path
from glyphpress.specs.tensors import ModelSpec


class LocalInference:
    """Runs calls side by side on one core each, which beats sharing the cores within a call."""

    def __init__(self, repository: Path, threads: int, half_precision: bool = True) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        dtype = fast_dtype(self._device) if half_precision else torch.float32
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._models = {
                name: torch.jit.load(script_path(repository, name), self._device).to(dtype)  # type: ignore[no-untyped-call]
                for name in SPECS
            }
        self._threads = ThreadPoolExecutor(threads, "inference", torch.set_num_threads, (1,))

    def _run(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        tensors = [torch.tensor(inputs[t.name][None], device=self._device) for t in model.inputs]
        # The optimising executor stalls for seconds at each new shape.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            outputs = self._models[model.name](*tensors)
        return {t.name: out[0].cpu().numpy() for t, out in zip(model.outputs, outputs, strict=True)}

    async def infer(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        return await asyncio.wrap_future(self._threads.submit(self._run, model, inputs))

    async def aclose(self) -> None:
        self._threads.shutdown(cancel_futures=True)
