"""Inference on a Triton server, or on several in turn."""

import asyncio

import numpy as np
from tritonclient.grpc import MAX_GRPC_MESSAGE_SIZE
from tritonclient.grpc import aio as triton
from tritonclient.utils import InferenceServerException

from glyphpress.errors import ExhaustedError, LateError, PreconditionError, UnavailableError
from glyphpress.runtime import calls, metrics
from glyphpress.runtime.channels import BALANCED
from glyphpress.runtime.inference import Tensors
from glyphpress.specs.repository import QUEUE_SECONDS
from glyphpress.specs.tensors import ModelSpec

_PAUSES = (0, 0.2, None)  # seconds before each further try
_LOST = ("StatusCode.UNAVAILABLE", "StatusCode.CANCELLED")
# These come with the same status as a dead server, but another try would only add to the load.
_BUSY = ("Exceeds maximum queue size", "Request timeout expired")


class TritonInference:
    def __init__(self, address: str) -> None:
        sizes = [
            (f"grpc.max_{s}_message_length", MAX_GRPC_MESSAGE_SIZE) for s in ("send", "receive")
        ]
        self._client = triton.InferenceServerClient(address, channel_args=[*BALANCED, *sizes])

    async def is_up(self) -> bool:
        try:
            return bool(await self._client.is_server_ready(client_timeout=3))
        except InferenceServerException:
            return False

    async def _request(self, model: ModelSpec, sent: list[triton.InferInput]) -> triton.InferResult:
        call = calls.current()
        for pause in _PAUSES:
            left = np.inf if call.seconds_left is None else call.seconds_left
            try:
                return await self._client.infer(
                    model.name,
                    sent,
                    request_id=call.id,
                    priority=1 + call.long,
                    client_timeout=min(left, 2 * QUEUE_SECONDS),
                )
            except InferenceServerException as error:
                status, words = error.status(), error.message()
                if status == "StatusCode.DEADLINE_EXCEEDED" and left < 2 * QUEUE_SECONDS:
                    raise LateError("the deadline has passed") from None
                if status == "StatusCode.DEADLINE_EXCEEDED" or any(b in words for b in _BUSY):
                    raise ExhaustedError("the inference server is busy; try later") from None
                if status == "StatusCode.NOT_FOUND" and await self.is_up():
                    cause = f"Triton lacks the model {model.name}; `glyphpress export` writes it"
                    raise PreconditionError(cause) from None
                if status not in (*_LOST, "StatusCode.NOT_FOUND"):
                    raise
            if pause is not None:
                metrics.RETRIES.labels("triton").inc()
                await asyncio.sleep(pause)
        raise UnavailableError("the inference server is unavailable")

    async def infer(self, model: ModelSpec, inputs: Tensors) -> Tensors:
        sent = []
        for tensor in model.inputs:
            batch = np.ascontiguousarray(inputs[tensor.name][None])
            sent.append(triton.InferInput(tensor.name, batch.shape, tensor.dtype))
            sent[-1].set_data_from_numpy(batch)
        await calls.give_way()
        with metrics.stage("inference", model.name):
            result = await self._request(model, sent)
        names = zip(model.outputs, model.wire_outputs(), strict=True)
        return {tensor.name: result.as_numpy(wire)[0].copy() for tensor, wire in names}

    async def aclose(self) -> None:
        await self._client.close()
