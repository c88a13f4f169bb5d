"""Prometheus metrics."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from prometheus_client import Counter, Gauge, Histogram

_BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)

CALLS = Counter("glyphpress_calls", "Finished calls", ["server", "method", "status"])
IN_FLIGHT = Gauge("glyphpress_calls_in_flight", "Calls being served", ["server"])
SECONDS = Histogram(
    "glyphpress_call_seconds",
    "Time from a call's arrival to its end",
    ["server", "method"],
    buckets=_BUCKETS,
)
STAGE_SECONDS = Histogram(
    "glyphpress_stage_seconds",
    "Time of a step in a worker or a network, its wait included",
    ["kind", "stage"],
    buckets=_BUCKETS,
)
QUEUE_DEPTH = Gauge("glyphpress_queue_depth", "Steps waiting or running", ["kind"])
CACHE_LOOKUPS = Counter("glyphpress_cache_lookups", "Lookups in the cache", ["outcome"])
RETRIES = Counter("glyphpress_retries", "Calls made again, to another replica", ["upstream"])
DEPENDENCY_UP = Gauge("glyphpress_dependency_up", "1 while it answers", ["server", "dependency"])


@contextlib.contextmanager
def stage(kind: Literal["worker", "inference"], name: str) -> Iterator[None]:
    with QUEUE_DEPTH.labels(kind).track_inprogress(), STAGE_SECONDS.labels(kind, name).time():
        yield
