"""Inference that is set up by its first call, so that a command with none never imports torch."""

import asyncio
from collections.abc import Callable

from glyphpress.runtime.inference import Inference, Tensors
from glyphpress.specs.tensors import ModelSpec


class DeferredInference:
    def __init__(self, make: Callable[[], Inference]) -> None:
        self._make, self._making = make, asyncio.Lock()
        self._backend: Inference | None = None

    async def _made(self) -> Inference:
        async with self._making:
            self._backend = self._backend or await asyncio.to_thread(self._make)
        return self._backend

    async def infer(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        return await (await self._made()).infer(model, inputs)

    async def is_up(self) -> bool:
        return await (await self._made()).is_up()

    async def aclose(self) -> None:
        if self._backend:
            await self._backend.aclose()
