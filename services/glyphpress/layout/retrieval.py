"""What canvases are compared by, and finding the nearest with FAISS."""

from typing import Any

import faiss
import numpy as np

from glyphpress.fonts.outline import Array

_EXACT_UP_TO = 8192  # keys; beyond that, sign codes choose which are compared exactly
_SHORTLIST = 48  # for each one wanted


def key(embedding: Array, maps: Array, size: tuple[int, int]) -> Array:
    """Of length 1: what a canvas shows, where its subject is, and its shape."""
    subject = maps[2].reshape(4, maps.shape[1] // 4, 4, -1).mean((1, 3)).ravel() / 255
    angles = np.append(1.2 * subject, np.log(size[0] / size[1]) * np.array([0.6, 1.5]))
    weights = np.append(np.full(16, 0.2), (0.4, 0.3))
    parts = [
        0.35 * embedding / np.linalg.norm(embedding),
        weights * np.cos(angles),
        weights * np.sin(angles),
    ]
    joined = np.concatenate(parts).astype(np.float32)
    return np.asarray(joined / np.linalg.norm(joined))


class Index:
    """Keys by their position. Call it from one thread at a time."""

    def __init__(self, keys: Array) -> None:
        faiss.omp_set_num_threads(1)
        keys, width = keys.astype(np.float32), keys.shape[1]
        self._centre = keys.mean(0)
        self._index: Any = faiss.IndexFlatL2(width)
        if faiss.get_num_gpus():
            self._index = faiss.index_cpu_to_all_gpus(self._index, ngpu=1)
        elif len(keys) > _EXACT_UP_TO:
            self._index = faiss.IndexRefineFlat(faiss.IndexLSH(width, 512, True))
            self._index.k_factor = _SHORTLIST
        self._built_with = len(keys)
        self.add(keys)

    def __len__(self) -> int:
        return int(self._index.ntotal)

    @property
    def outgrown(self) -> bool:
        return len(self) > max(2 * self._built_with, _EXACT_UP_TO)

    def add(self, keys: Array) -> None:
        self._index.add(keys.astype(np.float32) - self._centre)

    def search(self, keys: Array, count: int) -> Array:
        """For each key, the positions of up to `count`, the nearest first."""
        return np.asarray(self._index.search(keys - self._centre, min(count, len(self)))[1])
