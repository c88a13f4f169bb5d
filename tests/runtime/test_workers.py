import asyncio
import contextlib
import os
import signal
import sys
import time

import psutil
import pytest

from glyphpress.errors import ExhaustedError
from glyphpress.runtime.workers import Workers


def with_one_worker(scenario):
    async def run():
        async with contextlib.aclosing(Workers(1, seconds=4, megabytes=1024)) as workers:
            return await scenario(workers, await workers.run(os.getpid))

    return asyncio.run(run())


@pytest.mark.parametrize("job", [(time.sleep, 600), (os._exit, 1)])
def test_a_stuck_or_crashed_job_costs_only_its_worker(job):
    async def scenario(workers, first):
        with pytest.raises(ExhaustedError):
            await workers.run(*job)
        assert await workers.run(os.getpid) != first
        assert not psutil.pid_exists(first)

    with_one_worker(scenario)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_bounded():
    async def scenario(workers, _):
        with pytest.raises(ExhaustedError, match="memory"):
            await workers.run(bytearray, 2 << 30)

    with_one_worker(scenario)


def test_an_abandoned_job_is_killed():
    async def scenario(workers, first):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(workers.run(time.sleep, 600), 0.1)
        assert await workers.run(os.getpid) != first

    with_one_worker(scenario)


def test_a_worker_killed_while_idle_is_replaced():
    async def scenario(workers, first):
        await asyncio.sleep(0.1)
        os.kill(first, signal.SIGKILL)
        await asyncio.sleep(0.5)
        assert await workers.run(abs, -1) == 1

    with_one_worker(scenario)


def test_thrifty_workers_start_when_there_is_work():
    async def run():
        before = set(psutil.Process().children())
        async with contextlib.aclosing(Workers(3, 4, 1024, thrifty=True)) as workers:

            def count():
                new = set(psutil.Process().children()) - before
                return sum("spawn_main" in " ".join(child.cmdline()) for child in new)

            await workers.started()
            assert count() == 1
            await workers.run(int)
            await workers.started()
            assert count() == 3

    asyncio.run(run())


def test_a_worker_that_cannot_start_is_an_error_and_not_a_wait():
    async def run():
        async with contextlib.aclosing(Workers(1, 4, 1024, ["no_such_module"])) as workers:
            with pytest.raises(ExhaustedError):
                await workers.run(int)

    asyncio.run(run())
