"""A process's HTTP ports."""

import contextlib
import ssl
from collections.abc import AsyncIterator

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from glyphpress.errors import PreconditionError
from glyphpress.specs.limits import DRAIN_SECONDS


def with_metrics(application: web.Application | None = None) -> web.Application:
    application = web.Application() if application is None else application
    application.router.add_get("/metrics", make_aiohttp_handler())
    return application


@contextlib.asynccontextmanager
async def listening(
    application: web.Application, host: str, ports: list[int], tls: ssl.SSLContext | None = None
) -> AsyncIterator[str]:
    """On the first of the ports that is free; gives the URL."""
    runner = web.AppRunner(
        application, access_log=None, handler_cancellation=True, shutdown_timeout=DRAIN_SECONDS
    )
    await runner.setup()
    try:
        for port in ports:
            with contextlib.suppress(OSError):
                await web.TCPSite(runner, host, port, ssl_context=tls).start()
                break
        else:
            raise PreconditionError(f"cannot listen on port {ports[0]}: is it in use?")
        yield f"{'https' if tls else 'http'}://{address(host, runner.addresses[0][1])}"
    finally:
        await runner.cleanup()


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
