"""Inference in this process, from the TorchScript that Triton would serve."""

import asyncio
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

from glyphpress.models.precision import fast_dtype
from glyphpress.runtime import calls, metrics
from glyphpress.runtime.inference import Tensors
from glyphpress.specs.repository import script_path
from glyphpress.specs.tensors import ModelSpec


class LocalInference:
    """Runs calls side by side on one core each, which beats sharing the cores within a call.

    `locate` gives the repository that holds a model. Those not in `first` load when first called.
    """

    def __init__(
        self,
        locate: Callable[[ModelSpec], Path],
        first: Iterable[ModelSpec],
        threads: int,
        half_precision: bool = True,
    ) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._half = fast_dtype(self._device) if half_precision else torch.float32
        self._locate, self._models, self._loading = locate, dict[str, Any](), threading.Lock()
        self._threads = ThreadPoolExecutor(threads, "inference", torch.set_num_threads, (1,))
        for model in first:
            self._load(model)

    def _load(self, model: ModelSpec) -> None:
        with self._loading, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            if model.name not in self._models:
                script = torch.jit.load(script_path(self._locate(model), model.name), self._device)  # type: ignore[no-untyped-call]
                self._models[model.name] = script.to(self._half) if model.half else script

    def _run(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        tensors = [torch.tensor(inputs[t.name][None], device=self._device) for t in model.inputs]
        # The optimising executor stalls for seconds at each new shape.
        plainly = torch.jit.optimized_execution(False)  # type: ignore[attr-defined]
        with torch.inference_mode(not model.learns), torch.no_grad(), plainly:
            outputs = self._models[model.name](*tensors)
        return {t.name: out[0].cpu().numpy() for t, out in zip(model.outputs, outputs, strict=True)}

    async def infer(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        if model.name not in self._models:
            await asyncio.to_thread(self._load, model)
        await calls.give_way()
        with metrics.stage("inference", model.name):
            return await asyncio.wrap_future(self._threads.submit(self._run, model, inputs))

    async def is_up(self) -> bool:
        return True

    async def aclose(self) -> None:
        self._threads.shutdown(cancel_futures=True)
