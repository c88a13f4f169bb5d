"""Puts the weights in the wheel. An editable install reads them from the checkout instead."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Weights(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        repository = Path(self.root, "model_repository")
        for path in (*repository.glob("*/*.safetensors"), repository / "choices.json"):
            build_data["force_include"][str(path)] = f"glyphpress/{path.relative_to(self.root)}"
