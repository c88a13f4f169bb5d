"""The pretrained sentence encoder, a BERT with mean pooling, in a form that TorchScript takes."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.models import hub
from glyphpress.specs.impressions import TOKENIZER

_RENAMED = {
    "embeddings.LayerNorm": "norm",
    "embeddings.": "",
    "encoder.layer": "layers",
    "attention.self.": "",
    "attention.output.dense": "mixed",
    "attention.output.LayerNorm": "first_norm",
    "intermediate.dense": "up",
    "output.dense": "down",
    "output.LayerNorm": "second_norm",
}


class Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mixed = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.first_norm, self.second_norm = (nn.LayerNorm(width, epsilon) for _ in range(2))

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        query, key, value = [
            torch.unflatten(part, 2, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(x), self.key(x), self.value(x))
        ]
        found = F.scaled_dot_product_attention(query, key, value, real[:, None, None])
        x = self.first_norm(x + self.mixed(found.transpose(1, 2).flatten(2)))
        out: Tensor = self.second_norm(x + self.down(F.gelu(self.up(x))))
        return out


class TextEncoder(nn.Module):
    """The served `specs.impressions.TEXT_ENCODER`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = json.loads((folder / hub.FILES[0]).read_bytes())
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        sizes = width, config["intermediate_size"], config["num_attention_heads"], epsilon
        with torch.device("meta"):
            self.word_embeddings = nn.Embedding(config["vocab_size"], width)
            self.position_embeddings = nn.Embedding(config["max_position_embeddings"], width)
            self.token_type_embeddings = nn.Embedding(config["type_vocab_size"], width)
            self.norm = nn.LayerNorm(width, epsilon)
            self.layers = nn.ModuleList(Layer(*sizes) for _ in range(config["num_hidden_layers"]))
        state = {}
        for name, tensor in load_file(folder / hub.FILES[1]).items():
            for theirs, ours in _RENAMED.items():
                name = name.replace(
                    theirs, ours, name.startswith(theirs) or theirs != "embeddings."
                )
            state[name] = tensor
        self.load_state_dict({name: state[name] for name in self.state_dict()}, assign=True)
        self.word_embeddings.half()  # most of the file

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        rows = tokens.flatten(0, 1)
        places = (
            self.position_embeddings.weight[: rows.shape[1]] + self.token_type_embeddings.weight[0]
        )
        x = self.norm(self.word_embeddings(rows.clamp(min=0)).to(places.dtype) + places)
        for layer in self.layers:
            x = layer(x, rows >= 0)
        vectors = F.normalize((x.float() * (rows >= 0)[..., None]).sum(1), dim=1)
        return (torch.unflatten(vectors, 0, tokens.shape[:2]),)


def fetch(name: str) -> Path:
    return hub.fetch(name, "words that are not known tags", [TOKENIZER])
