"""What the page loads: its own files, its typefaces, and the service's limits and lists."""

from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from glyphpress.specs import charsets, layouts, limits

_STATIC = Path(__file__).parent / "static"
_TYPEFACES = {
    "fontpkg_crimson_text": ("CrimsonText-Regular.ttf", "CrimsonText-Italic.ttf"),
    "fontpkg_fira_sans": ("FiraSans-Regular.ttf", "FiraSans-Medium.ttf"),
}
# Not left to `mimetypes`, whose answers depend on the machine.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
}


@cache
def _specs() -> dict[str, object]:
    return {
        "limits": {name: value for name, value in vars(limits).items() if name.isupper()},
        "charsets": {name: len(charsets.charset(name)) for name in charsets.NAMES},
        "ascii": charsets.charset("ascii"),
        "slots": layouts.SLOTS,
    }


async def _send_specs(_: web.Request) -> web.StreamResponse:
    return web.json_response(_specs())


async def _send_file(path: Path, _: web.Request) -> web.StreamResponse:
    return web.FileResponse(path, headers={"Content-Type": _TYPES[path.suffix]})


def handlers() -> dict[str, Handler]:
    """By URL path. Each file has a route of its own, so no request can name another."""
    paths = {"/": _STATIC / "index.html"}
    for path in _STATIC.rglob("*"):
        if path.suffix in _TYPES:
            paths[f"/static/{path.relative_to(_STATIC).as_posix()}"] = path
    for package, names in _TYPEFACES.items():
        paths |= {f"/type/{name}": Path(str(files(package)), "files", name) for name in names}
    sent: dict[str, Handler] = {url: partial(_send_file, path) for url, path in paths.items()}
    return sent | {"/specs.json": _send_specs}
