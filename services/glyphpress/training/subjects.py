"""Saliency's training data, made without labels: found subjects, and those pasted elsewhere."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import tqdm

from glyphpress.fonts.outline import Array
from glyphpress.layout.photo import read_photo
from glyphpress.models.backbone import Dino
from glyphpress.models.precision import fast_dtype
from glyphpress.models.saliency import likenesses
from glyphpress.specs.layouts import PHOTO_SIDE, SALIENCY_SIDE
from glyphpress.training.saliency import PREPARED

_CUT = 160  # the side that masks are cut at
_PASTED = 2  # for each photo


def _over_threshold(score: Array) -> Array:
    scaled = cv2.normalize(score.reshape(16, 16), np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return np.asarray(scaled - cv2.threshold(scaled, 0, 255, cv2.THRESH_OTSU)[0] - 0.5)


def _walk(tokens: Array) -> Array:
    """The patches from which a random walk between like ones takes long to leave by the border."""
    patches = tokens[1:] / np.linalg.norm(tokens[1:], axis=1, keepdims=True)
    places = np.indices((16, 16)).reshape(2, -1).T
    links = np.exp((patches @ patches.T - 1) / 0.1)
    links *= (0.1 + (np.abs(places[:, None] - places).max(2) <= 1)) * (1 - np.eye(len(places)))
    degree, border = links.sum(1), np.isin(places, (0, 15)).any(1)
    score = np.sqrt(np.linalg.solve(np.diag(degree * (1 + border)) - links, degree))
    for _ in range(2):
        inside = _over_threshold(score).ravel() > 0
        score = patches @ (patches[inside].mean(0) - patches[~inside].mean(0))
    return score


def _cut(photo: Array, score: Array) -> Array:
    """A score for each patch, made a mask that follows the photo's colours."""
    rough = (cv2.resize(_over_threshold(score), (_CUT, _CUT)) > 0).astype(np.uint8)
    if not 0.005 < rough.mean() < 0.995:
        return rough
    marks, brush = rough + np.uint8(cv2.GC_PR_BGD), np.ones((11, 11), np.uint8)
    marks[cv2.erode(rough, brush) > 0] = cv2.GC_FGD
    marks[cv2.dilate(rough, brush) == 0] = cv2.GC_BGD
    small = cv2.resize(photo, (_CUT, _CUT), interpolation=cv2.INTER_AREA)
    cv2.grabCut(small, marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, 1)
    return marks & 1


def _found(photos: Array, tokens: Array) -> tuple[Array, Array]:
    """Masks, and how far to trust each: a linear probe learns from the first, and is cut again."""
    wide = torch.from_numpy(tokens).float()
    facts = torch.cat([wide[:, 1:] / 2, likenesses(wide), torch.ones(len(wide), 256, 1)], 2).numpy()
    masks = np.stack(list(map(_cut, photos, map(_walk, wide.numpy()))))
    trust = np.ones(len(masks), np.float32)
    for _ in range(2):
        wanted = masks.reshape(-1, 16, _CUT // 16, 16, _CUT // 16).mean((2, 4)).ravel() * 2 - 1
        weighed = (facts * trust[:, None, None]).reshape(len(wanted), -1).T
        gram = weighed @ facts.reshape(len(wanted), -1) + 300 * np.eye(len(weighed))
        probe = np.linalg.solve(gram, weighed @ wanted.astype(np.float32)).astype(np.float32)
        before, masks = masks, np.stack(list(map(_cut, photos, facts @ probe)))
        trust = ((before & masks).sum((1, 2)) / (before | masks).sum((1, 2)).clip(1)) ** 2
        trust = trust.astype(np.float32)
    rim = np.concatenate([masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1]], 1).mean(1)
    return masks, trust * np.exp(-6 * rim)


def _moved(rng: np.random.Generator, layer: Array, mask: Array, span: float) -> Array:
    """The layer with the mask's box brought to `span` of the picture, somewhere at random."""
    left, top, *size = cv2.boundingRect(mask)
    scale = span * PHOTO_SIDE / max(*size, 8) * np.exp(rng.normal(0, 0.15, 2))
    corner = rng.uniform(-0.03, 1.03, 2) * (PHOTO_SIDE - scale * size)
    matrix = np.column_stack([np.diag(scale), corner - scale * (left, top)])
    return cv2.warpAffine(layer, matrix, (PHOTO_SIDE, PHOTO_SIDE))


def _backdrop(rng: np.random.Generator, photos: Array, masks: Array, trust: Array) -> Array:
    """A photo with no clear subject, the empty part of any photo, or a wash of colours."""
    side, kind = (PHOTO_SIDE, PHOTO_SIDE), rng.random()
    if kind < 0.2:
        return np.asarray(photos[rng.choice(trust.argsort()[: len(trust) // 5 + 1])])
    index, size = rng.integers(len(photos)), rng.integers(56, 150, 2)
    taken, corners = cv2.resize(masks[index], side), rng.integers(0, PHOTO_SIDE - size, (30, 2))
    window = min(
        (np.s_[y : y + size[0], x : x + size[1]] for y, x in corners), key=lambda w: taken[w].mean()
    )
    if kind > 0.35 and taken[window].mean() < 0.03:
        return np.asarray(cv2.resize(photos[index][window], side, interpolation=cv2.INTER_CUBIC))
    base = rng.choice([np.full(3, 255), np.zeros(3), *rng.integers(40, 216, (3, 3))])
    wash = base + rng.normal(0, rng.choice((0, 15, 50)), (*rng.integers(1, 5, 2), 3))
    grain = rng.normal(0, rng.choice((0, 0, 6, 20)), [rng.integers(30, PHOTO_SIDE)] * 2)
    mixed = (
        cv2.resize(wash, side, interpolation=cv2.INTER_CUBIC) + cv2.resize(grain, side)[..., None]
    )
    return np.asarray(mixed.clip(0, 255))


def _pasted(
    rng: np.random.Generator, photos: Array, masks: Array, trust: Array
) -> tuple[Array, Array]:
    """A trusted subject, or two, on a backdrop."""
    side, odds = (PHOTO_SIDE, PHOTO_SIDE), (trust.astype(float) + 1e-3) ** 4
    scene = _backdrop(rng, photos, masks, trust).astype(np.float32)
    whole = np.zeros(side, np.float32)
    for index in rng.choice(len(photos), 1 + (rng.random() < 0.15), p=odds / odds.sum()):
        mask = cv2.resize(masks[index] * np.uint8(255), side)
        layer = _moved(rng, np.dstack([photos[index], mask]), mask, rng.uniform(0.25, 0.9))
        alpha = layer[..., 3] / np.float32(255)
        scene += (layer[..., :3] - scene) * alpha[..., None]
        whole = np.maximum(whole, alpha)
    flip = rng.choice((1, -1))
    return scene[:, ::flip].astype(np.uint8), whole[:, ::flip]


@torch.no_grad()
def prepare_subjects(files: Sequence[Path], backbone: Path, out: Path) -> None:
    dino = Dino(backbone).to(fast_dtype(torch.device("cpu")))

    def read(photos: Array) -> Array:
        batches = tqdm(
            torch.split(torch.from_numpy(photos), 4), "Reading", disable=None, leave=False
        )
        return torch.cat([dino(batch).half() for batch in batches]).numpy()

    photos = np.stack([read_photo(file.read_bytes(), file.name).square for file in files])
    masks, trust = _found(photos, tokens := read(photos))
    rng = np.random.default_rng(0)
    made = [_pasted(rng, photos, masks, trust) for _ in range(_PASTED * len(photos))]
    scenes, pasted = map(np.stack, zip(*made, strict=True))

    def small(pictures: Sequence[Array]) -> Array:
        size = SALIENCY_SIDE, SALIENCY_SIDE
        return np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pictures])

    out.mkdir(parents=True, exist_ok=True)
    np.savez(
        out / PREPARED,
        tokens=np.concatenate([tokens, read(scenes)]),
        photos=small([*photos, *scenes]),
        masks=small([*masks.astype(np.float32), *pasted]),
        trust=np.append(trust, np.full(len(scenes), 0.3)),
    )
