"""The impression model's recipe: a classifier on completed labels, and then CP-GAN against it."""

import json
from typing import ClassVar, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphpress.fonts.outline import Array
from glyphpress.impression import tags
from glyphpress.models.cpgan import CPGAN, Config, layers
from glyphpress.specs import glyphs
from glyphpress.specs.impressions import FACTS, NOISE
from glyphpress.training.loop import Batch, Options

PREPARED = "impressions.npz"
CLASSIFIER_STEPS = 1500  # it learns first, and is then held still
_SAME = 0.14  # of the spread of style codes
_REMOVED = {"half-the-labels": 0.5, "three-quarters-of-the-labels": 0.75}
# The parts of a look: how many numbers each has, and their variance together once scaled.
_PARTS = ((glyphs.CODE, 30), (glyphs.CODE, 10), (glyphs.SKELETONS, 16))


def mean_average_precision(scores: Array, labels: Array) -> float:
    """Of [fonts, K], over the tags that any font has. Fonts that tie share their last rank."""
    precisions = []
    for score, label in zip(scores.T, labels.T.astype(bool), strict=True):
        if label.any():
            above = score >= score[label, None]
            precisions.append(((above & label).sum(1) / above.sum(1)).mean())
    return float(np.mean(precisions))


def copies(looks: Array) -> Array:
    """How many faces have each one's look: fonts for other scripts often borrow one Latin."""
    codes = torch.from_numpy(looks[:, : glyphs.CODE]).double()
    near = _SAME * codes.var(0, correction=0).sum().sqrt()
    return torch.cat(
        [(torch.cdist(few, codes) <= near).sum(1) for few in torch.split(codes, 512)]
    ).numpy()


class Critic(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.body = layers(config.components + len(config.tags), 3 * config.width // 2, 1, 2)
        self.steps = nn.Buffer(torch.zeros(()))

    def forward(self, reduced: Tensor, condition: Tensor) -> Tensor:
        score: Tensor = self.body(torch.cat([reduced, condition], 1))
        return score.float()


def _fit(net: CPGAN, looks: Array, labels: Array, phrase_vectors: Array) -> None:
    """Fill in what the network keeps of its training set."""
    low, high = looks.min(0), looks.max(0)
    low[-FACTS:], high[-FACTS:] = np.percentile(looks[:, -FACTS:], (0.3, 99.7), axis=0)
    looks = looks.clip(low, high)
    scale, first = looks.std(0) + 0.02, 0
    for count, variance in _PARTS:
        scale[first : first + count] = (
            np.sqrt(looks[:, first : first + count].var(0).sum() / variance) + 1e-3
        )
        first += count
    scaled = (looks - looks.mean(0)) / scale
    # Whitened, the tags' vectors keep which are alike, but "thin" no longer passes for "bold".
    words = phrase_vectors[: labels.shape[1]] - phrase_vectors.mean(0)
    axes, lengths, _ = np.linalg.svd(words @ words.T)
    words = axes * lengths**0.15
    kept = {
        "mean": looks.mean(0),
        "low": low,
        "high": high,
        "scale": scale,
        "basis": np.linalg.svd(scaled.T @ scaled)[0][:, : net.config.components],
        "shares": labels.mean(0),
        "cooccurrence": tags.cooccurrence(labels),
        "anchors": phrase_vectors[labels.shape[1] :],
        "words": words / np.linalg.norm(words, axis=1, keepdims=True).clip(1e-6),
    }
    for name, value in kept.items():
        net.get_buffer(name).copy_(torch.from_numpy(value))


class ImpressionRecipe:
    name: ClassVar[str] = "impression"
    parts: ClassVar[tuple[str, ...]] = ("cmle", "ilsc", *_REMOVED)

    def __init__(self, options: Options) -> None:
        with np.load(options.data / PREPARED) as file:
            data = dict(file)
        narrow = 0 if "ilsc" in options.without else Config.narrow
        config = Config(**json.loads(str(data["config"])), narrow=narrow)
        train, val = data["train"], ~data["train"] & data["given"]
        self._val = data["looks"][val], data["labels"][val]
        self._looks, given = data["looks"][train], data["given"][train]
        measured = np.isin(config.tags, list(tags.MEASURED))
        _, family, sizes = np.unique(
            data["families"][train], return_inverse=True, return_counts=True
        )
        removed = max(_REMOVED.get(name, 0) for name in ("", *options.without))
        kept = np.random.default_rng(0).random((len(sizes), len(measured))) >= removed
        self._labels = labels = (data["labels"][train] & (kept[family] | measured)).astype(
            np.float32
        )
        net = CPGAN(config)
        _fit(net, self._looks, labels[given], data["phrase_vectors"])
        if "cmle" in options.without:
            net.cooccurrence.copy_(torch.eye(len(measured)))
        self._table = net.cooccurrence.numpy().copy()
        self._targets = np.where(measured, labels, tags.complete(labels, self._table))
        self._known = given[:, None] | measured
        self._rivals = np.array(
            [[other in tags.rivals(tag) for other in config.tags] for tag in config.tags]
        )
        # A family with many faces is drawn more often, but not as much more; a rare tag likewise.
        odds = labels * (sizes[family] ** -0.6 / copies(self._looks).clip(1))[:, None]
        odds *= odds.sum(0).clip(1e-6) ** -0.6
        self._pairs, self._odds = np.argwhere(odds), odds[odds > 0].cumsum()
        self._rarity = 1 - labels.mean(0) + 0.05
        self.modules = nn.ModuleDict({"net": net, "critic": Critic(config)})

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        net = cast(CPGAN, self.modules["net"])
        classifying = [*net.classifier.parameters(), *net.compressor.parameters()]
        playing = [*net.generator.parameters(), *self.modules["critic"].parameters()]
        return [
            torch.optim.Adam(classifying, learning_rate, fused=True),
            torch.optim.Adam(playing, learning_rate / 2, betas=(0.3, 0.99), fused=True),
        ]

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        """Faces, each with a few of its tags as someone might ask for it."""
        count = 32 * size
        faces, lead = self._pairs[np.searchsorted(self._odds, rng.random(count) * self._odds[-1])].T
        share = rng.choice([0, 0.15, 0.3, 1], (count, 1))
        chances = np.where(share < 1, share * self._rarity, 1)
        asked = self._labels[faces] * (rng.random(chances.shape) < chances)
        asked[np.arange(count), lead] = 1
        return {
            "looks": self._looks[faces],
            "targets": self._targets[faces],
            "known": self._known[faces],
            "asked": asked,
            "completed": tags.complete(asked, self._table) * (asked @ self._rivals == 0),
        }

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> dict[str, Tensor]:
        net, critic = cast(CPGAN, self.modules["net"]), cast(Critic, self.modules["critic"])
        real = net.reduce(batch["looks"]).float()
        if critic.steps.add_(1) > CLASSIFIER_STEPS or progress > 0.5:
            return _gan_losses(net, critic, real, batch)
        first, compressed = (
            F.binary_cross_entropy_with_logits(logits, batch["targets"], batch["known"].float())
            for logits in net.classify(real + 0.6 * torch.randn_like(real))
        )
        return {"classifier": first, "ilsc": compressed}

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array]:
        """The classifier's mAP, and training looks as rows of grey beside generated ones."""
        net = cast(CPGAN, average["net"])
        looks, val = (torch.from_numpy(x).to(net.mean) for x in (self._looks[:200], self._val[0]))
        real = net.reduce(looks)
        condition = net.condition(net.classify(real)[1].sigmoid())
        fake = net.generate(condition, torch.randn(len(real), NOISE).to(real))
        sheet = (128 + 50 * torch.cat([real, fake], 1)).clamp(0, 255).byte().cpu().numpy()
        scores = {"spread": round(float(fake.float().std() / real.float().std()), 3)}
        if len(val):
            ranked = net.classify(net.reduce(val))[1].float().cpu().numpy()
            scores["mAP"] = round(mean_average_precision(ranked, self._val[1]), 4)
        return scores, sheet


def _gan_losses(net: CPGAN, critic: Critic, real: Tensor, batch: Batch) -> dict[str, Tensor]:
    """A third of the conditions are the classifier's posterior, and the rest as users ask."""
    third = len(real) // 3
    held = nn.ModuleList([net.classifier, net.compressor]).requires_grad_(False)
    posterior = net.classify(real[:third])[1].sigmoid()
    condition = net.condition(torch.cat([posterior, batch["completed"][third:]]))
    fake = net.generate(condition, torch.randn(len(real), NOISE).to(real))
    logits = net.classify(fake)[1]
    held.requires_grad_(True)
    blurred = (real + 0.1 * torch.randn_like(real)).requires_grad_()
    fake = fake + 0.1 * torch.randn_like(fake)
    believed, doubted = critic(blurred, condition), critic(fake.detach(), condition)
    (slope,) = torch.autograd.grad(believed.sum(), blurred, create_graph=True)
    fooled = critic.requires_grad_(False)(fake, condition)
    critic.requires_grad_(True)
    asked = batch["asked"][third:]
    return {
        "critic": F.softplus(-believed).mean() + F.softplus(doubted).mean(),
        "slope": 0.5 * slope.square().sum(1).mean(),
        "adversarial": F.softplus(-fooled).mean(),
        "posterior": 3 * F.binary_cross_entropy_with_logits(logits[:third], posterior),
        "asked": 0.1 * ((F.softplus(-logits[third:]) * asked).sum(1) / asked.sum(1)).mean(),
    }
