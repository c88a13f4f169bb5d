"""Weights on disk: half-precision safetensors, with the network's config in their header."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from glyphpress.errors import PreconditionError

FORMAT = 1


def save(net: nn.Module, file: Path, training: Mapping[str, float]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    header = {"format": FORMAT, "config": asdict(net.config), "training": training}  # type: ignore[call-overload]
    state = {name: value.half().cpu().contiguous() for name, value in net.state_dict().items()}
    save_file(state, unfinished := file.with_suffix(".part"), {"glyphpress": json.dumps(header)})
    unfinished.replace(file)


def config(file: Path) -> dict[str, Any]:
    try:
        with safe_open(file, "pt") as opened:
            header = json.loads(opened.metadata()["glyphpress"])
    except (SafetensorError, KeyError, TypeError):
        raise PreconditionError(f"{file} is damaged, or does not hold Glyphpress weights") from None
    if header["format"] > FORMAT:
        raise PreconditionError(f"{file} was written by a newer Glyphpress")
    return dict(header["config"])


def tensors(file: Path) -> dict[str, Tensor]:
    return load_file(file)
