"""Worker processes for heavy or untrusted work. Each can be killed without harming the others."""

import asyncio
import contextlib
import importlib
import logging
import multiprocessing
import os
import resource
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import ParamSpec, TypeVar

from glyphpress.errors import ExhaustedError
from glyphpress.runtime import calls, metrics
from glyphpress.runtime.loading import uncollected

P = ParamSpec("P")
T = TypeVar("T")

_GRACE_SECONDS = 1.0  # an abandoned job may finish in this time; a new process costs as much


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _start(megabytes: int, modules: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()  # what parsers say of a file may quote it
    warnings.simplefilter("ignore")
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with uncollected():
        for module in modules:
            importlib.import_module(module)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def _heeded(job: Future[T]) -> asyncio.Future[T]:
    """asyncio logs a failure that nobody looks at, as nobody does at an abandoned job's."""
    future = asyncio.wrap_future(job)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


class Workers:
    """If `thrifty`, one starts at once, and the others when it gets its first job."""

    def __init__(
        self,
        count: int,
        seconds: float,
        megabytes: int,
        preload: Sequence[str] = (),
        thrifty: bool = False,
    ) -> None:
        self.count, self._seconds, self._setup = count, seconds, (megabytes, preload)
        self._all: dict[ProcessPoolExecutor, asyncio.Future[int]] = {}  # with its starting
        self._jobs: set[asyncio.Task[None]] = set()
        self._idle: asyncio.Queue[ProcessPoolExecutor] = asyncio.Queue()
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
            os.environ.setdefault(variable, "1")  # one core each
        for _ in range(1 if thrifty else count):
            self._add()

    def _add(self) -> None:
        worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, self._setup)
        self._all[worker] = starting = _heeded(worker.submit(int))
        starting.add_done_callback(lambda _: self._idle.put_nowait(worker))

    def _kill(self, worker: ProcessPoolExecutor) -> None:
        del self._all[worker]
        for process in list((worker._processes or {}).values()):
            process.kill()
        worker.shutdown(cancel_futures=True)

    async def _reclaim(self, worker: ProcessPoolExecutor, job: asyncio.Future[T]) -> None:
        await asyncio.wait([job], timeout=_GRACE_SECONDS)
        if job.done() and not isinstance(job.exception(), BrokenProcessPool):
            self._idle.put_nowait(worker)
        else:
            job.cancel()
            self._kill(worker)
            self._add()

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function in the next free worker, within the limits of time and memory."""
        await calls.give_way()
        with metrics.stage("worker", function.__name__.lstrip("_")):
            return await self._run(partial(function, *args, **kwargs))

    async def _run(self, work: Callable[[], T]) -> T:
        while True:
            worker = await self._idle.get()
            with contextlib.suppress(BrokenProcessPool):
                job = _heeded(worker.submit(work))
                break
            stillborn = self._all[worker].exception()  # or else it died while idle
            self._kill(worker)
            self._add()
            if stillborn:
                raise ExhaustedError("a worker process could not start")
        while len(self._all) < self.count:
            self._add()
        try:
            return await asyncio.wait_for(asyncio.shield(job), self._seconds)
        except TimeoutError:
            raise ExhaustedError(f"a step took more than {self._seconds:g} s") from None
        except (MemoryError, BrokenProcessPool):
            raise ExhaustedError("a step crashed or ran out of memory") from None
        finally:
            task = asyncio.create_task(self._reclaim(worker, job))
            self._jobs.add(task)
            task.add_done_callback(self._jobs.discard)

    async def started(self) -> None:
        await asyncio.gather(*self._all.values())

    async def aclose(self) -> None:
        for task in self._jobs:
            task.cancel()
        for worker in list(self._all):
            self._kill(worker)
