"""Offering calls to a gateway, and what became of them."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import count

import grpc
from scenes import COPY, page, scene
from support import HAND, saved

from glyphpress.client import AsyncClient, Style, materials, references

SYLLABLES = "".join(map(chr, range(0xAC00, 0xD7A4)))
DEADLINE = 120
Job = Callable[[], Awaitable[object]]

_seeds = count(1)


class Jobs:
    """No two calls are alike, so none is answered from the cache."""

    photo = materials(saved(scene(size=(1600, 1600))[0], "JPEG", quality=90))

    def __init__(self, client: AsyncClient, style: Style) -> None:
        self.client, self.style = client, style

    @classmethod
    async def of(cls, client: AsyncClient) -> "Jobs":
        return cls(client, await client.read_references(references(HAND)))

    def glyphs(self, length: int = 16) -> Awaitable[object]:
        seed = next(_seeds)
        return self.client.generate_glyphs(
            self.style, SYLLABLES[seed % 41 :: 41][:length], seed=seed
        )

    def font(self, length: int = 400) -> Awaitable[object]:
        return self.client.generate_font(self.style, SYLLABLES[:length], seed=next(_seeds))

    def words(self) -> Awaitable[object]:
        return self.client.generate_impression_font("bold, joyful", "Hamburg", seed=next(_seeds))

    def poster(self) -> Awaitable[object]:
        return self.client.render_poster(
            COPY, self.photo, [(1080, 1350)], "jpeg", seed=next(_seeds)
        )

    def repair(self) -> Awaitable[object]:
        (layout := page()).elements[4].box.left += 130 + next(_seeds) % 10_000 / 1000
        return self.client.repair_layout(layout)

    def mixed(self) -> Job:
        kinds, turns = (self.glyphs, self.poster, self.repair, self.words), count()
        return lambda: kinds[next(turns) % len(kinds)]()


@dataclass
class Outcomes:
    statuses: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, list[float]] = field(default_factory=dict)  # of each call, by status
    started: float = field(default_factory=time.monotonic)
    ended: float = 0

    async def record(self, job: Job) -> None:
        start, status = time.monotonic(), "OK"
        try:
            await job()
        except grpc.RpcError as error:
            status = error.code().name
        self.statuses[status] += 1
        self.ended = time.monotonic()
        self.seconds.setdefault(status, []).append(self.ended - start)

    @property
    def rate(self) -> float:
        return self.statuses["OK"] / (self.ended - self.started)

    @property
    def failed(self) -> int:
        return self.statuses.total() - self.statuses["OK"]


async def during(event: Awaitable[object], job: Job, callers: int, pause: float = 0) -> Outcomes:
    """Callers that each make one call after another, until the event is over."""
    outcomes, task = Outcomes(), asyncio.ensure_future(event)

    async def caller() -> None:
        while not task.done():
            await outcomes.record(job)
            await asyncio.sleep(pause)

    await asyncio.gather(task, *(caller() for _ in range(callers)))
    return outcomes


async def offered(job: Job, rate: float, seconds: float) -> Outcomes:
    """Calls at a steady rate, however few are answered."""
    outcomes = Outcomes()
    async with asyncio.TaskGroup() as calls:
        for number in range(round(rate * seconds)):
            await asyncio.sleep(outcomes.started + number / rate - time.monotonic())
            calls.create_task(outcomes.record(job))
    return outcomes
