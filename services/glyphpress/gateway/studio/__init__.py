"""The studio: a page for designers, which makes the gateway's calls as any other client does."""

from collections.abc import Iterable, Sequence

from aiohttp import web
from google.protobuf.descriptor import ServiceDescriptor

from glyphpress.gateway.studio import assets
from glyphpress.gateway.studio.bridge import Bridge
from glyphpress.gateway.studio.guard import add_headers, guarded


def application(
    gateway: str, services: Iterable[ServiceDescriptor], host_names: Sequence[str]
) -> web.Application:
    """`gateway` is a plaintext gRPC target. Routes that are added later are not guarded.

    Run it with `handler_cancellation`, so that a closed request cancels its call at once.
    """
    app, bridge = web.Application(), Bridge(gateway)
    app.cleanup_ctx.append(bridge.connected)
    app.on_response_prepare.append(add_headers)
    for path, handler in assets.handlers().items():
        app.router.add_get(path, guarded(handler, host_names))
    for service in services:
        for method in service.methods:
            path = f"/calls/{service.name}/{method.name}"
            app.router.add_post(path, guarded(bridge.handler(method), host_names))
    return app
