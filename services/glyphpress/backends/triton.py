"""Inference on a Triton server, or on several in turn.

The queues are bounded here: of each replica's long calls, and of its short ones, Triton holds one
batch a model. With priorities or a queue policy, its batcher can sleep 500 ms on waiting work.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

import numpy as np
from tritonclient.grpc import MAX_GRPC_MESSAGE_SIZE
from tritonclient.grpc import aio as triton
from tritonclient.utils import InferenceServerException

from glyphpress.errors import ExhaustedError, LateError, PreconditionError, UnavailableError
from glyphpress.runtime import calls, metrics
from glyphpress.runtime.channels import BALANCED
from glyphpress.runtime.inference import Tensors
from glyphpress.specs.repository import TRAINED, WEIGHTS, weights_hash
from glyphpress.specs.tensors import ModelSpec

_PAUSES = (0, 0.2, None)  # seconds before each further try
_LOST = ("StatusCode.UNAVAILABLE", "StatusCode.CANCELLED")
_SECONDS = 120  # for one request
_WAITING = 256  # requests in each queue
_BUSY = "the inference server is busy; try later"

Queue = tuple[str, bool]  # a model, and whether the calls are long


class TritonInference:
    def __init__(self, address: str, repository: Path) -> None:
        self._hashes = {name: weights_hash(repository, [name]) for name in TRAINED}
        self._alien = list[str]()
        self._turns, self._queued = dict[Queue, asyncio.Semaphore](), Counter[Queue]()
        sizes = [
            (f"grpc.max_{s}_message_length", MAX_GRPC_MESSAGE_SIZE) for s in ("send", "receive")
        ]
        self._client = triton.InferenceServerClient(address, channel_args=[*BALANCED, *sizes])

    async def _has_ours(self, model: str) -> bool:
        try:
            reply = await self._client.get_model_config(model, client_timeout=3)
        except InferenceServerException:  # a repository need not hold every service's models
            return True
        return bool(reply.config.parameters[WEIGHTS].string_value == self._hashes[model])

    async def is_up(self) -> bool:
        """Not if it has other weights, with which styles and libraries would silently go wrong."""
        try:
            if not await self._client.is_server_ready(client_timeout=3):
                return False
        except InferenceServerException:
            return False
        self._alien = [model for model in self._hashes if not await self._has_ours(model)]
        return not self._alien

    @contextlib.asynccontextmanager
    async def _turn(self, model: ModelSpec) -> AsyncIterator[None]:
        if self._queued[queue := (model.name, calls.current().long)] >= _WAITING:
            raise ExhaustedError(_BUSY)
        self._queued[queue] += 1
        try:
            async with self._turns.setdefault(queue, asyncio.Semaphore(model.max_batch_size)):
                yield
        finally:
            self._queued[queue] -= 1

    async def _request(self, model: ModelSpec, sent: list[triton.InferInput]) -> triton.InferResult:
        call = calls.current()
        for pause in _PAUSES:
            left = np.inf if call.seconds_left is None else call.seconds_left
            try:
                return await self._client.infer(
                    model.name, sent, request_id=call.id, client_timeout=min(left, _SECONDS)
                )
            except InferenceServerException as error:
                status = error.status()
                if status == "StatusCode.DEADLINE_EXCEEDED" and left < _SECONDS:
                    raise LateError("the deadline has passed") from None
                if status == "StatusCode.DEADLINE_EXCEEDED":
                    raise ExhaustedError(_BUSY) from None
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
        if self._alien:
            cause = f"Triton has other weights for {self._alien[0]}; give both the same repository"
            raise PreconditionError(cause)
        sent = []
        for tensor in model.inputs:
            batch = np.ascontiguousarray(inputs[tensor.name][None])
            sent.append(triton.InferInput(tensor.name, batch.shape, tensor.dtype))
            sent[-1].set_data_from_numpy(batch)
        await calls.give_way()
        with metrics.stage("inference", model.name):
            async with self._turn(model):
                result = await self._request(model, sent)
        names = zip(model.outputs, model.wire_outputs(), strict=True)
        return {tensor.name: result.as_numpy(wire)[0].copy() for tensor, wire in names}

    async def aclose(self) -> None:
        await self._client.close()
