"""The one training loop: CPU or GPU, mixed precision, resumable, bounded by time."""

import contextlib
import copy
import json
import multiprocessing
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import torch
import torch.distributed as dist
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset
from tqdm import tqdm

from glyphpress.errors import GlyphpressError, PreconditionError
from glyphpress.fonts.outline import Array
from glyphpress.models import weights
from glyphpress.models.precision import fast_dtype
from glyphpress.specs.repository import weights_path

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Options:
    data: Path  # prepared
    out: Path
    minutes: float  # the whole run's budget, earlier sittings included
    start_from: Path | None = None  # weights
    learning_rate: float = 2e-3
    batch: int = 0  # groups a step in each process; 0 suits the device
    processes: int = 0  # 0: one on a GPU, else one a core, up to 8
    checkpoint_minutes: float = 5
    compile: bool = False
    seed: int = 0
    without: tuple[str, ...] = ()  # parts of the method, or scripts, to leave out


class Recipe(Protocol):
    """What the loop needs to know about a model."""

    name: ClassVar[str]
    parts: ClassVar[tuple[str, ...]]  # that `Options.without` can name
    modules: nn.ModuleDict  # all that learns; "net" is what ships

    def __init__(self, options: Options) -> None: ...

    def optimisers(self, learning_rate: float) -> list[torch.optim.Optimizer]: ...

    def batch(self, rng: np.random.Generator, size: int) -> dict[str, Array]: ...

    def losses(self, batch: Batch, average: nn.ModuleDict, progress: float) -> dict[str, Tensor]:
        """Weighted terms, whose sum is minimised."""

    def review(self, average: nn.ModuleDict) -> tuple[dict[str, float], Array | None]:
        """Validation scores, and a grey sample sheet if there is anything to see."""


class _Batches(IterableDataset[dict[str, Array]]):
    def __init__(self, recipe: Recipe, size: int, seed: list[int]) -> None:
        self.recipe, self.size, self.seed = recipe, size, seed

    def __iter__(self) -> Iterator[dict[str, Array]]:
        worker = torch.utils.data.get_worker_info()
        rng = np.random.default_rng([*self.seed, worker.id if worker else 0])
        while True:
            yield self.recipe.batch(rng, self.size)


class Trainer:
    """One process's share of a run. All processes hold the same weights; the first one writes."""

    def __init__(self, recipe: Recipe, options: Options, rank: int, world: int) -> None:
        self.recipe, self.options, self.rank, self.world = recipe, options, rank, world
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.precision = fast_dtype(self.device, training=True)
        self.modules = recipe.modules
        if options.start_from:
            weights.load(self.modules["net"], options.start_from)
        self.modules.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.modules).requires_grad_(False).eval()
        self.optimisers = recipe.optimisers(options.learning_rate)
        self.groups = [group for opt in self.optimisers for group in opt.param_groups]
        self.rates = [group["lr"] for group in self.groups]
        self.step, self.seconds = 0, 0.0
        self.checkpoint = options.out / "checkpoint.pt"
        if self.checkpoint.exists():
            self._resume()
        # One buffer behind all gradients, and the clock, makes a step one exchange.
        parameters = list(self.modules.parameters())
        self.shared = torch.zeros(sum(p.numel() for p in parameters) + 1, device=self.device)
        offset = 0
        for parameter in parameters:
            parameter.grad = self.shared.as_strided(parameter.shape, parameter.stride(), offset)
            offset += parameter.numel()

    def _resume(self) -> None:
        state = torch.load(self.checkpoint, self.device, weights_only=True)
        try:
            self.modules.load_state_dict(state["modules"])
        except RuntimeError:
            cause = "is of a run on other fonts; train into a new folder, starting from this one"
            raise PreconditionError(f"{self.checkpoint} {cause}") from None
        self.average.load_state_dict(state["average"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.groups = [group for opt in self.optimisers for group in opt.param_groups]
        self.step, self.seconds = state["step"], state["seconds"]

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.precision, self.precision != torch.float32)

    def _learn(
        self, batch: Batch, progress: float, clock: Callable[[], float]
    ) -> dict[str, Tensor]:
        rate = min((self.step + 1) / 100, 1, 0.02 + (1 - progress) / 0.7)
        for group, full in zip(self.groups, self.rates, strict=True):
            group["lr"] = full * rate
        self.shared.zero_()
        with self._autocast():
            losses = self.recipe.losses(batch, self.average, progress)
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        self.shared[-1] = clock()
        if self.world > 1:
            dist.all_reduce(self.shared)
            self.shared /= self.world
        self.seconds = float(self.shared[-1])
        self.step += 1
        if not self.shared.sum().isfinite():
            return {}
        for module in self.modules.values():
            nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()
        with torch.no_grad():
            averaged, live = list(self.average.parameters()), list(self.modules.parameters())
            torch._foreach_lerp_(averaged, live, max(0.003, 10 / (self.step + 10)))  # type: ignore[arg-type]
            for kept, buffer in zip(self.average.buffers(), self.modules.buffers(), strict=True):
                kept.copy_(buffer)
        return losses

    def _save(self, losses: dict[str, float]) -> None:
        out = self.options.out
        state = {
            "modules": self.modules.state_dict(),
            "average": self.average.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "step": self.step,
            "seconds": self.seconds,
        }
        torch.save(state, unfinished := self.checkpoint.with_suffix(".part"))
        unfinished.replace(self.checkpoint)
        record = {"step": self.step, "minutes": round(self.seconds / 60, 1)}
        weights.save(self.average["net"], weights_path(out, self.recipe.name), record)
        with torch.no_grad(), self._autocast():
            scores, sheet = self.recipe.review(self.average)
        if sheet is not None:
            Image.fromarray(sheet).save(out / f"sample-{self.step:06}.png")
        with (out / "log.jsonl").open("a") as log:
            print(json.dumps(record | {"losses": losses, "val": scores}), file=log)

    def run(self) -> None:
        options, on_gpu = self.options, self.device.type == "cuda"
        budget = options.minutes * 60
        size = options.batch or (32 if on_gpu else 5)
        batches = _Batches(self.recipe, size, [options.seed, self.rank, self.step])
        loaders = max((os.cpu_count() or 1) - 1, 0) if on_gpu else 0
        torch.manual_seed(options.seed + self.rank + self.step)
        origin, saved = time.monotonic() - self.seconds, self.seconds
        history: defaultdict[str, list[Tensor]] = defaultdict(list)
        shown = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s{postfix}"
        hidden = True if self.rank else None
        with tqdm(None, "Training", budget, disable=hidden, bar_format=shown) as bar:
            for batch in DataLoader(batches, None, num_workers=loaders, pin_memory=on_gpu):
                if self.seconds >= budget:
                    break
                batch = {key: value.to(self.device) for key, value in batch.items()}
                losses = self._learn(
                    batch, self.seconds / budget, lambda: time.monotonic() - origin
                )
                if self.rank:
                    continue
                for name, value in losses.items():
                    history[name].append(value.detach())
                bar.set_postfix(step=self.step, refresh=False)
                bar.update(min(self.seconds, budget) - bar.n)
                if self.seconds >= min(budget, saved + options.checkpoint_minutes * 60):
                    self._save(
                        {k: round(float(torch.stack(v).mean()), 4) for k, v in history.items()}
                    )
                    saved = self.seconds
                    history.clear()


def _work(
    rank: int, world: int, meeting: str, make: Callable[[Options], Recipe], options: Options
) -> None:
    if world > 1:
        torch.set_num_threads(max(1, (os.cpu_count() or 1) // world))
    torch.manual_seed(options.seed)
    trainer = Trainer(make(options), options, rank, world)
    if world > 1:
        dist.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=world)
    trainer.run()


def _help(*arguments: Any) -> None:
    with contextlib.suppress(GlyphpressError, KeyboardInterrupt):  # the first process reports these
        _work(*arguments)


def train(make: Callable[[Options], Recipe], options: Options) -> None:
    """Train until the budget is spent. The same call again carries on from the last checkpoint."""
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "options.json").write_text(json.dumps(asdict(options), default=str, indent=2))
    world = options.processes or (1 if torch.cuda.is_available() else min(os.cpu_count() or 1, 8))
    if world == 1:
        _work(0, 1, "", make, options)
        return
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        shared = (world, f"{folder}/meeting", make, options)
        helpers = [spawn.Process(target=_help, args=(rank, *shared)) for rank in range(1, world)]
        try:
            for helper in helpers:
                helper.start()
            _work(0, *shared)
        finally:
            for helper in filter(spawn.Process.is_alive, helpers):
                helper.kill()
