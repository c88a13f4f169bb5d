"""gRPC health: "liveness" while the process runs, and readiness by what it depends on."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from glyphpress.runtime import calls, metrics

logger = logging.getLogger(__name__)

_EVERY = 1.0  # seconds


class Dependency(NamedTuple):
    is_up: Callable[[], Awaitable[bool]]
    needed_by: Sequence[str] = ()  # services' full names


class Health(health.aio.HealthServicer):  # type: ignore[misc]
    """The server as a whole, "", is ready while any of its services is."""

    def __init__(
        self, server: str, services: Sequence[str], needs: Mapping[str, Dependency], edition: str
    ) -> None:
        super().__init__()
        self._server, self._services, self._needs, self._edition = server, services, needs, edition
        self._up = dict.fromkeys(needs, True)

    async def Check(self, request: Any, context: Any) -> Any:  # noqa: N802
        if self._edition:
            context.set_trailing_metadata([(calls.EDITION, self._edition)])
        return await super().Check(request, context)

    async def _look(self) -> None:
        answers = await asyncio.gather(*(need.is_up() for need in self._needs.values()))
        ready = dict.fromkeys(self._services, True)
        for (name, need), up in zip(self._needs.items(), answers, strict=True):
            metrics.DEPENDENCY_UP.labels(self._server, name).set(up)
            if up != self._up[name]:
                logger.warning("%s is %s", name, "up" if up else "down")
            self._up[name] = up
            ready |= dict.fromkeys(() if up else need.needed_by, False)
        for name, up in (ready | {"": any(ready.values()), "liveness": True}).items():
            status = HealthCheckResponse.SERVING if up else HealthCheckResponse.NOT_SERVING
            if self._server_status.get(name) != status:
                await self.set(name, status)

    async def _keep_looking(self) -> None:
        while self._needs:
            await asyncio.sleep(_EVERY)
            await self._look()

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        await self._look()
        task = asyncio.create_task(self._keep_looking())
        try:
            yield
        finally:
            task.cancel()
            await self.enter_graceful_shutdown()
