"""Keeping other sites from using the studio through a visitor's browser."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
        "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _is_known(host: str, names: Sequence[str]) -> bool:
    """Any other name may be a stranger's, pointed at this machine (DNS rebinding)."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        known = name in ("localhost", *(one.lower().strip("[]") for one in names))
        return known or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _is_own(request: web.Request, host: str) -> bool:
    """The scheme is not compared, since a proxy may have ended TLS. Links from elsewhere work."""
    headers = request.headers
    if "Origin" in headers:
        return headers["Origin"].lower() in (f"http://{host}", f"https://{host}")
    followed = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    return followed or headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")


def guarded(handler: Handler, host_names: Sequence[str]) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        if not _is_known(host, host_names):
            cause = "The studio does not answer to this host name. Add it to GLYPHPRESS_HOST_NAMES."
            raise web.HTTPForbidden(text=cause)
        if not _is_own(request, host):
            raise web.HTTPForbidden(text="The studio answers only its own page.")
        return await handler(request)

    return handle
