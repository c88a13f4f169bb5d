"""Weights on disk: half-precision safetensors, with the network's config in their header."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from glyphpress.specs.repository import weights_path as path

__all__ = ["config", "path", "save", "tensors"]
FORMAT = 1


def save(net: nn.Module, file: Path, training: Mapping[str, float]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    header = {"format": FORMAT, "config": asdict(net.config), "training": training}  # type: ignore[arg-type]
    state = {name: value.half().cpu().contiguous() for name, value in net.state_dict().items()}
    save_file(state, unfinished := file.with_suffix(".part"), {"glyphpress": json.dumps(header)})
    unfinished.replace(file)


def config(file: Path) -> dict[str, Any]:
    with safe_open(file, "pt") as opened:
        return dict(json.loads(opened.metadata()["glyphpress"])["config"])


def tensors(file: Path) -> dict[str, Tensor]:
    return load_file(file)
