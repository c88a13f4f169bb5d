"""Connections from one part of the product to the replicas of another."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import grpc

from glyphpress.client.connection import Labelled
from glyphpress.runtime import calls

BALANCED = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.enable_http_proxy", 0),
]
PING_MS = 10_000  # finds a replica whose machine has gone without a word


@contextlib.asynccontextmanager
async def channel(target: str, token: str) -> AsyncIterator[Any]:
    """A `grpc.aio.Channel` whose calls carry the current one's id, owner and deadline."""
    pings = [("grpc.keepalive_time_ms", PING_MS), ("grpc.keepalive_timeout_ms", PING_MS)]
    options = [*BALANCED, *pings, ("grpc.http2.max_pings_without_data", 0)]

    def onward() -> dict[str, Any]:
        call = calls.current()
        metadata = (calls.ID, call.id), (calls.OWNER, call.owner), (calls.TOKEN, token)
        return {"metadata": metadata, "timeout": call.seconds_left}

    async with grpc.aio.insecure_channel(target, options) as opened:
        yield Labelled(opened, onward)
