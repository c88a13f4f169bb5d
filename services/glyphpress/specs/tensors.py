"""What a served model takes and gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str  # Triton's name for it
    dims: tuple[int, ...]  # without the batch axis; -1 is any length


@dataclass(frozen=True)
class ModelSpec:
    """Inputs are in the order of `forward`'s arguments, and named after them."""

    name: str
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    max_batch_size: int = 8
    learns: bool = False  # whether it takes gradients as it runs
    half: bool = True  # whether it may run in half precision

    def wire_outputs(self) -> list[str]:
        """Triton's PyTorch back end finds outputs by the position in their names."""
        return [f"{tensor.name}__{index}" for index, tensor in enumerate(self.outputs)]
