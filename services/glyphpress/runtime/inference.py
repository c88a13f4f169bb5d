"""The inference seam."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

from glyphpress.specs.tensors import ModelSpec

Tensors = Mapping[str, NDArray[Any]]


class Inference(Protocol):
    async def infer(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        """Run one batch item. Tensors are named and shaped as in the spec, with no batch axis."""

    async def is_up(self) -> bool: ...

    async def aclose(self) -> None: ...
