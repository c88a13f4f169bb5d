"""CP-GAN over fonts' looks: the tag classifier with its ILSC, and the generator."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from glyphpress.specs import impressions as spec


@dataclass(frozen=True)
class Config:
    tags: list[str]
    anchors: list[str]  # the tag of each phrase that other words are compared with
    glyphs_hash: str  # of the glyph weights that the looks are for
    components: int = 128  # of a look, as the networks see it
    narrow: int = 64  # the ILSC's middle; 0 leaves it out
    width: int = 256


def layers(inputs: int, width: int, outputs: int, depth: int) -> nn.Sequential:
    sizes = [inputs, *[width] * depth]
    hidden = (part for size in sizes[:-1] for part in (nn.Linear(size, width), nn.SiLU()))
    return nn.Sequential(*hidden, nn.Linear(width, outputs))


class CPGAN(nn.Module):
    """Its buffers are facts about the training set, which the recipe fills in."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        count, size, width = len(config.tags), config.components, config.width
        self.mean, self.low, self.high = (nn.Buffer(torch.zeros(spec.LOOK)) for _ in range(3))
        self.scale = nn.Buffer(torch.ones(spec.LOOK))
        self.basis = nn.Buffer(torch.zeros(spec.LOOK, size))
        self.shares = nn.Buffer(torch.zeros(count))
        self.cooccurrence = nn.Buffer(torch.zeros(count, count))
        self.anchors = nn.Buffer(torch.zeros(len(config.anchors), spec.WORD))
        self.words = nn.Buffer(torch.zeros(count, count))  # the tags' vectors, whitened
        self.classifier = layers(size, width, count, 2)
        self.compressor = nn.Sequential()
        if config.narrow:
            self.compressor.extend(
                [nn.Linear(count, config.narrow), nn.Linear(config.narrow, count)]
            )
        self.generator = layers(count + spec.NOISE, 3 * width // 2, size, 3)

    def reduce(self, looks: Tensor) -> Tensor:
        return (looks.clamp(self.low, self.high) - self.mean) / self.scale @ self.basis

    def restore(self, reduced: Tensor) -> Tensor:
        return (reduced @ self.basis.T * self.scale + self.mean).clamp(self.low, self.high)

    def classify(self, reduced: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of each tag, before the compressor and after."""
        first = self.classifier(reduced)
        prior = self.shares.clamp(1e-3, 1 - 1e-3).logit()
        return first + prior, self.compressor(first) + prior

    def condition(self, tags: Tensor) -> Tensor:
        """The tags' word vectors, summed by weight. A rare tag says more, and so weighs more."""
        return (
            (tags - self.shares) * (self.shares * (1 - self.shares) + 0.01) ** -0.5 @ self.words / 2
        )

    def generate(self, condition: Tensor, noise: Tensor) -> Tensor:
        reduced: Tensor = self.generator(torch.cat([condition, noise], -1))
        return reduced


class Generator(nn.Module):
    """The served `specs.impressions.GENERATOR`."""

    def __init__(self, net: CPGAN) -> None:
        super().__init__()
        self.net = net

    def forward(self, tags: Tensor, noise: Tensor) -> tuple[Tensor]:
        return (self.net.restore(self.net.generate(self.net.condition(tags), noise)),)


class Classifier(nn.Module):
    """The served `specs.impressions.CLASSIFIER`."""

    def __init__(self, net: CPGAN) -> None:
        super().__init__()
        self.net = net

    def forward(self, looks: Tensor) -> tuple[Tensor]:
        return (self.net.classify(self.net.reduce(looks))[1],)
