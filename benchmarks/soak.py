"""The cluster's memory through mixed and malformed calls. The argument is minutes (20)."""

import asyncio
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import cluster
import mangled
import numpy as np
from load import DEADLINE, Jobs, during

from glyphpress.client import AsyncClient

WARM_UP_SECONDS = 180


def megabytes(parts: dict[str, cluster.Part]) -> Counter[str]:
    """Proportional set size, which counts shared pages once."""
    return Counter(
        {
            name: sum(p.memory_full_info().pss for p in part.family()) >> 20
            for name, part in parts.items()
        }
    )


async def soak(parts: dict[str, cluster.Part], minutes: float) -> None:
    async with AsyncClient(parts["gateway"].address, DEADLINE) as client:
        jobs, turns = await Jobs.of(client), count()
        good = jobs.mixed()

        async def job() -> None:
            turn = next(turns)
            if turn % 2:
                bad = list(mangled.calls(client, jobs.style, turn).values())
                await bad[turn // 2 % len(bad)]()
            elif turn % 100 == 0:
                await jobs.font()
            elif turn % 50 == 0:  # a caller that leaves
                await asyncio.wait([task := asyncio.ensure_future(jobs.font())], timeout=0.3)
                task.cancel()
            else:
                await good()

        async def watch(seconds: float) -> list[Counter[str]]:
            seen = []
            for _ in range(round(seconds / 10)):
                await asyncio.sleep(10)
                seen.append(await asyncio.to_thread(megabytes, parts))
            return seen

        await during(before := asyncio.ensure_future(watch(WARM_UP_SECONDS)), job, 3)
        outcomes = await during(after := asyncio.ensure_future(watch(60 * minutes)), job, 3)
    print(
        dict(outcomes.statuses),
        "\n\n| Part | After warm-up | At the end | Growth |\n|---|---|---|---|",
    )
    for name in (*parts, "all"):
        first, last = (
            np.median([one[name] or one.total() for one in seen.result()[-3:]])
            for seen in (before, after)
        )
        print(f"| {name} | {first:,.0f} MB | {last:,.0f} MB | {last / first - 1:.1%} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        repository = cluster.export(Path(scratch, "models"), "--this-cpu")
        with cluster.running(Path(scratch), repository) as parts:
            asyncio.run(soak(parts, float(sys.argv[1]) if sys.argv[1:] else 20))
        for log in Path(scratch).glob("*.log"):
            print(*(line for line in log.open() if '"level": "ERROR"' in line), sep="", end="")


if __name__ == "__main__":
    main()
