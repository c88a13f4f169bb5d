"""Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("glyphpress_calls", "Finished calls", ["server", "method", "status"])
IN_FLIGHT = Gauge("glyphpress_calls_in_flight", "Calls being served", ["server"])
SECONDS = Histogram(
    "glyphpress_call_seconds",
    "Time from a call's arrival to its end",
    ["server", "method"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300),
)
