"""The pretrained picture encoders, DINOv2 and DreamSim, in forms that TorchScript takes."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.errors import UnavailableError, needs_extra
from glyphpress.models.hub import FILES
from glyphpress.specs.layouts import PHOTO_SIDE

_PATCH = 14


class Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.mixed = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        parts = torch.unflatten(self.qkv(self.norm1(x)), 2, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4).unbind(0)
        # On CPUs this is over twice as fast as scaled_dot_product_attention.
        found = ((query * query.shape[3] ** -0.5) @ key.mT).softmax(3) @ value
        x = x + self.mixed(found.transpose(1, 2).flatten(2))
        out: Tensor = x + self.down(F.gelu(self.up(self.norm2(x))))
        return out

    def fill(self, theirs: dict[str, Tensor]) -> None:
        """Take a layer of the published weights, with its two gains folded in."""
        state = {name: value for name, value in theirs.items() if name.startswith("norm")}
        for kind in ("weight", "bias"):
            parts = (theirs[f"attention.attention.{p}.{kind}"] for p in ("query", "key", "value"))
            state[f"qkv.{kind}"] = torch.cat(list(parts))
            state[f"up.{kind}"] = theirs[f"mlp.fc1.{kind}"]
            for ours, name, gain in (
                ("mixed", "attention.output.dense", 1),
                ("down", "mlp.fc2", 2),
            ):
                scaled = theirs[f"{name}.{kind}"].t() * theirs[f"layer_scale{gain}.lambda1"]
                state[f"{ours}.{kind}"] = scaled.t().contiguous()
        self.load_state_dict(state, assign=True)


def _under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}


class Dino(nn.Module):
    """DINOv2 for square pictures of one size."""

    places: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(self, folder: Path, side: int = PHOTO_SIDE) -> None:
        super().__init__()
        config, state = json.loads((folder / FILES[0]).read_bytes()), load_file(folder / FILES[1])
        width, heads = config["hidden_size"], config["num_attention_heads"]
        with torch.device("meta"):
            self.patches = nn.Conv2d(3, width, _PATCH, _PATCH)
            layers = [Layer(width, heads) for _ in range(config["num_hidden_layers"])]
            self.layers, self.norm = nn.ModuleList(layers), nn.LayerNorm(width, 1e-6)
        patches = _under("embeddings.patch_embeddings.projection.", state)
        self.patches.load_state_dict(patches, assign=True)
        self.norm.load_state_dict(_under("layernorm.", state), assign=True)
        for index, layer in enumerate(layers):
            layer.fill(_under(f"encoder.layer.{index}.", state))
        places, known = state["embeddings.position_embeddings"], config["image_size"] // _PATCH
        grid = places[:, 1:].mT.reshape(1, width, known, known)
        grid = F.interpolate(grid, side // _PATCH, mode="bicubic").flatten(2).mT
        first = places[:, :1] + state["embeddings.cls_token"]
        self.register_buffer("places", torch.cat([first, grid], 1))
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]))

    def pixels(self, photos: Tensor) -> Tensor:
        """From RGB bytes, [B, side, side, 3], to what the network takes."""
        return ((photos.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2)

    def forward(self, photos: Tensor) -> Tensor:
        """The class token, then the patches row by row."""
        x = F.pad(self.patches(self.pixels(photos)).flatten(2).mT, (0, 0, 1, 0)) + self.places
        for layer in self.layers:
            x = layer(x)
        out: Tensor = self.norm(x)
        return out


class _Embedding(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, photo: Tensor) -> Tensor:
        out: Tensor = self.model.embed(photo.permute(0, 3, 1, 2) / 255)
        return out


class DreamSim(nn.Module):
    """The served `specs.layouts.DREAMSIM`: the package's default ensemble, traced.

    Its code squeezes the batch axis away, so the trace is of one picture and is run for each.
    """

    def __init__(self, cache: Path) -> None:
        super().__init__()
        with needs_extra("dreamsim"):
            from dreamsim import dreamsim
        cache.mkdir(parents=True, exist_ok=True)
        try:
            model = dreamsim(pretrained=True, device="cpu", cache_dir=str(cache))[0]
        except OSError as error:
            raise UnavailableError("DreamSim's weights could not be downloaded") from error
        example = torch.zeros(1, PHOTO_SIDE, PHOTO_SIDE, 3, dtype=torch.uint8)
        self.traced = torch.jit.trace(_Embedding(model), example)  # type: ignore[no-untyped-call]

    def forward(self, photo: Tensor) -> tuple[Tensor]:
        return (torch.cat([self.traced(one) for one in photo.chunk(len(photo))]),)
