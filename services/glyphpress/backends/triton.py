"""Inference on a Triton server."""

import numpy as np
from tritonclient.grpc import aio as triton
from tritonclient.utils import InferenceServerException

from glyphpress.errors import UnavailableError
from glyphpress.runtime.inference import Tensors
from glyphpress.specs.tensors import ModelSpec

_TIMEOUT_SECONDS = 60


class TritonInference:
    def __init__(self, address: str) -> None:
        self._client = triton.InferenceServerClient(address)

    async def infer(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        sent = []
        for tensor in model.inputs:
            batch = np.ascontiguousarray(inputs[tensor.name][None])
            sent.append(triton.InferInput(tensor.name, batch.shape, tensor.dtype))
            sent[-1].set_data_from_numpy(batch)
        try:
            result = await self._client.infer(model.name, sent, client_timeout=_TIMEOUT_SECONDS)
        except InferenceServerException as error:
            if error.status() in ("StatusCode.UNAVAILABLE", "StatusCode.DEADLINE_EXCEEDED"):
                raise UnavailableError("the inference server is unavailable") from error
            raise
        names = zip(model.outputs, model.wire_outputs(), strict=True)
        return {tensor.name: result.as_numpy(wire)[0].copy() for tensor, wire in names}

    async def aclose(self) -> None:
        await self._client.close()
