"""Phrases as vectors, by a pretrained model that is fetched only when it is first needed."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer

from glyphpress.errors import PreconditionError
from glyphpress.fonts.outline import Array
from glyphpress.runtime.inference import Inference
from glyphpress.specs.impressions import TEXT_ENCODER, TOKENIZER


def tokenizer(folder: Path) -> CompiledTokenizer:
    return Tokenizer.from_file(folder / TOKENIZER).compile()


def tokens(tokenizer: CompiledTokenizer, phrases: Sequence[str]) -> Array:
    encoded = tokenizer.encode_batch(list(phrases))
    return np.array([np.where(one.attention_mask, one.ids, -1) for one in encoded], np.int64)


class Embedder:
    def __init__(self, inference: Inference, repository: Callable[[], Path]) -> None:
        self._inference, self._repository = inference, repository

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        if not (file := self._repository() / TEXT_ENCODER.name / TOKENIZER).is_file():
            raise PreconditionError(f"{file} is missing; `glyphpress export impression` writes it")
        return tokenizer(file.parent)

    async def __call__(self, phrases: Sequence[str]) -> Array:
        rows = await asyncio.to_thread(lambda: tokens(self._tokenizer, phrases))
        return (await self._inference.infer(TEXT_ENCODER, {"tokens": rows}))["vectors"]
