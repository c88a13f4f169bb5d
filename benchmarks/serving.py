"""The cluster on this machine: against one process, under overload, and as its parts are killed."""

import asyncio
import contextlib
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

import cluster
import numpy as np
from load import DEADLINE, SYLLABLES, Job, Jobs, Outcomes, during, offered
from scenes import COPY, FLASK
from support import likeness, outline_of, served

from glyphpress import app
from glyphpress.backends.triton import TritonInference
from glyphpress.client import AsyncClient, materials
from glyphpress.fonts.outline import Array
from glyphpress.runtime.settings import Settings

Parts = dict[str, cluster.Part]
CALLERS, SECONDS = 4, 8


def row(measure: str, figure: str) -> None:
    print(f"| {measure} | {figure} |", flush=True)


async def peaks(*jobs: Job) -> Array:
    """Calls a second. The jobs take turns, as a shared machine's speed drifts."""
    rates = []
    for seconds in (1, 4, 4, 4):
        for job in jobs:
            outcomes = await during(asyncio.sleep(seconds), job, CALLERS)
            assert not outcomes.failed, outcomes.statuses
            rates.append(outcomes.rate)
    return np.reshape(rates, (-1, len(jobs)))[1:].mean(0)


async def throughput(jobs: Jobs, parts: Parts) -> None:
    with served() as address:
        async with AsyncClient(address, DEADLINE) as client:
            alone = await Jobs.of(client)
            for one in (jobs, alone):
                await asyncio.gather(one.words(), one.poster(), one.repair())
            for name in ("glyphs", "font", "poster", "mixed"):
                both = (
                    one.mixed() if name == "mixed" else getattr(one, name) for one in (jobs, alone)
                )
                ours, theirs = await peaks(*both)
                figure = f"{ours / theirs:.2f} ({ours:.3g} and {theirs:.3g} calls/s)"
                row(f"Throughput over one process's: {name}", figure)


async def bare(jobs: Jobs, parts: Parts) -> None:
    """What a call asks of Triton is recorded, and then sent to it directly."""
    settings = Settings(triton=parts["triton"].address)
    for length in (16, 256):
        with (
            mock.patch.object(
                TritonInference, "infer", autospec=True, side_effect=TritonInference.infer
            ) as spy,
            app.embedded(settings, ["glyphs"]) as address,
        ):
            async with AsyncClient(address) as client:
                await Jobs(client, jobs.style).glyphs(length)
        async with contextlib.aclosing(app.inference(settings)) as triton:
            direct, through = await peaks(
                lambda: asyncio.gather(
                    *(triton.infer(*one.args[1:]) for one in spy.call_args_list)
                ),
                lambda length=length: jobs.glyphs(length),
            )
        figure = (
            f"{through / direct:.2f} ({through * length:.0f} and {direct * length:.0f} glyphs/s)"
        )
        row(f"`GenerateGlyphs` of {length} over bare Triton", figure)


async def cached(jobs: Jobs, parts: Parts) -> None:
    client = jobs.client
    for name, call in {
        "16 glyphs": lambda seed: client.generate_glyphs(jobs.style, SYLLABLES[:16], seed=seed),
        "a poster": lambda seed: client.render_poster(
            COPY, jobs.photo, [(1080, 1350)], "jpeg", seed=seed
        ),
        "a font of 400": lambda seed: client.generate_font(jobs.style, SYLLABLES[:400], seed=seed),
    }.items():
        first, again = Outcomes(), Outcomes()
        for outcomes in (first, again):
            for seed in range(10**6, 10**6 + 7):
                await outcomes.record(lambda call=call, seed=seed: call(seed))
        slow, quick = (np.median(outcomes.seconds["OK"]) for outcomes in (first, again))
        row(f"Cached against uncached: {name}", f"{slow / quick:.0f} x ({1000 * quick:.1f} ms)")


async def overload(jobs: Jobs, parts: Parts) -> None:
    for name in ("glyphs", "poster"):
        (most,) = await peaks(job := getattr(jobs, name))
        outcomes = await offered(job, 10 * most, 10)
        refused = np.quantile(outcomes.seconds["RESOURCE_EXHAUSTED"], 0.95)
        figure = f"{outcomes.rate / most:.2f}; p95 of refusals {1000 * refused:.0f} ms; "
        figure += str(dict(outcomes.statuses))
        row(f"Offered 10 x capacity, completed over the peak: {name}", figure)


async def fairness(jobs: Jobs, parts: Parts) -> None:
    for name, job in {
        "16 glyphs": jobs.glyphs,
        "2 glyphs": lambda: jobs.glyphs(2),
        "a poster": jobs.poster,
    }.items():
        idle = await during(asyncio.sleep(SECONDS), job, 1, 0.4)
        busy = await during(jobs.font(2350), job, 1, 0.4)
        before, after = (np.quantile(outcomes.seconds["OK"], 0.95) for outcomes in (idle, busy))
        figure = f"{after / before:.1f} x ({1000 * before:.0f} ms idle; {busy.failed} failed)"
        row(f"p95 while a font of 2,350 builds, over idle: {name}", figure)


def restart(part: cluster.Part, kill: bool) -> None:
    time.sleep(2)
    part.stop(kill)
    time.sleep(1)
    part.start().wait()


async def replicas(jobs: Jobs, parts: Parts) -> None:
    async def in_turn(kill: bool) -> None:
        for name in (
            name for name in parts if name.endswith("-1") or (name.endswith("-2") and not kill)
        ):
            await asyncio.to_thread(restart, parts[name], kill)

    for kill, what in (
        (True, "One of each service's two killed"),
        (False, "All restarted in turn"),
    ):
        event = asyncio.ensure_future(in_turn(kill))
        both = await asyncio.gather(
            during(event, jobs.mixed(), 2), during(event, lambda: jobs.font(100), 1)
        )
        failed, total = sum(one.failed for one in both), sum(one.statuses.total() for one in both)
        row(f"{what}: failed calls", f"{failed} of {total}")


async def outages(jobs: Jobs, parts: Parts) -> None:
    client, acknowledged, wrong = jobs.client, set[str](), list[float]()
    layout = (await client.render_poster(COPY, materials(FLASK)))[0].layout
    (right,) = (await client.generate_glyphs(jobs.style, SYLLABLES[0])).glyphs

    async def job() -> None:
        seed = time.monotonic_ns()
        (glyph,) = (await client.generate_glyphs(jobs.style, SYLLABLES[0], seed=seed)).glyphs
        wrong.append(likeness(outline_of(glyph), outline_of(right)) < 0.8)
        acknowledged.add(await client.add_example("kept", FLASK, layout, str(seed)))

    for name in ("redis", "triton"):
        outcomes = await during(asyncio.to_thread(restart, parts[name], True), job, 2, 0.05)
        back = Outcomes()
        while not back.statuses["OK"] and time.monotonic() < back.started + DEADLINE:
            await back.record(job)
        lost = acknowledged - {one.id async for one in client.export_examples("kept", False)}
        longest = max(max(times) for times in outcomes.seconds.values())
        row(
            f"{name.title()} killed and restarted",
            f"{sum(wrong)} wrong of {len(wrong)}; longest {longest:.1f} s; {len(lost)} lost of "
            f"{len(acknowledged)}; answering {back.ended - back.started:.1f} s after it was ready",
        )


def processor_seconds(part: cluster.Part) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in part.family())


async def costs(jobs: Jobs, parts: Parts) -> None:
    for name, job in {
        "a font of 400": jobs.font,
        "16 glyphs": jobs.glyphs,
        "a poster": jobs.poster,
    }.items():
        before, spent = (
            {label: processor_seconds(part) for label, part in parts.items()},
            defaultdict(float),
        )
        done = (await during(asyncio.sleep(SECONDS), job, 2)).statuses["OK"]
        for label, part in parts.items():
            spent[label.split("-")[0]] += 1000 * (processor_seconds(part) - before[label]) / done
        row(f"Processor time for {name}", ", ".join(f"{k} {v:.1f} ms" for k, v in spent.items()))


async def measure(parts: Parts, measures: list) -> None:
    async with AsyncClient(parts["gateway"].address, DEADLINE) as client:
        jobs = await Jobs.of(client)
        await during(asyncio.sleep(3), jobs.mixed(), CALLERS)
        for one in measures:
            await one(jobs, parts)


def main() -> None:
    """Arguments name the measures to take; by default, all."""
    print("| Measure | |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        repository = cluster.export(Path(scratch, "models"), "--this-cpu")
        for count, measures in (
            (1, [throughput, bare, cached, overload, fairness, costs, outages]),
            (2, [replicas]),
        ):
            if chosen := [
                one for one in measures if one.__name__ in sys.argv[1:] or not sys.argv[1:]
            ]:
                each = dict.fromkeys(app.SERVICES, count)
                with cluster.running(Path(scratch), repository, each) as parts:
                    asyncio.run(measure(parts, chosen))


if __name__ == "__main__":
    main()
