"""Weights on disk: half-precision safetensors, with the network's config in their header."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from glyphpress.errors import PreconditionError
from glyphpress.specs.repository import FORMAT

Config = TypeVar("Config")

DECODER = ("trunk.", "tracker.", "shaper.", "painter.", "upsample.", "condition.")


def save(net: nn.Module, file: Path, training: Mapping[str, float]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    header = {
        "format": FORMAT,
        "network": type(net).__name__,
        "config": asdict(net.config),  # type: ignore[call-overload]
        "training": training,
    }
    state = {name: value.half().cpu().contiguous() for name, value in net.state_dict().items()}
    save_file(state, unfinished := file.with_suffix(".part"), {"glyphpress": json.dumps(header)})
    unfinished.replace(file)


def _header(file: Path) -> dict[str, Any]:
    try:
        with safe_open(file, "pt") as opened:
            header = json.loads(opened.metadata()["glyphpress"])
    except (SafetensorError, KeyError, TypeError):
        raise PreconditionError(f"{file} is damaged, or does not hold Glyphpress weights") from None
    if header["format"] > FORMAT:
        raise PreconditionError(f"{file} was written by a newer Glyphpress")
    if header["format"] < FORMAT:
        raise PreconditionError(
            f"{file} is of a network from before the first release; train again"
        )
    return dict(header)


def config(kind: type[Config], file: Path | None) -> Config:
    """The file's config, as far as this kind of network has its fields."""
    saved = _header(file)["config"] if file else {}
    return kind(**{field.name: saved[field.name] for field in fields(kind) if field.name in saved})  # type: ignore[arg-type]


def load(net: nn.Module, file: Path) -> None:
    """All of the network or, from another kind's weights, the decoder that the two share."""
    state = load_file(file)
    if _header(file)["network"] != type(net).__name__:
        state = net.state_dict() | {k: v for k, v in state.items() if k.startswith(DECODER)}
    try:
        net.load_state_dict(state)
    except RuntimeError:
        raise PreconditionError(f"{file} is of a network with other parts") from None
