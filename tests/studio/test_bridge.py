import asyncio
import base64
import contextlib
import json

import aiohttp
import pytest
from stand_ins import gateway, replica, run

from glyphpress import key_files
from glyphpress.errors import InvalidInputError
from glyphpress.gateway.studio import bridge
from glyphpress.runtime import calls
from glyphpress.specs import charsets, limits
from glyphpress.v1 import glyph_service_pb2 as pb

GLYPHS, READ = "/calls/GlyphService/GenerateGlyphs", "/calls/GlyphService/ReadReferences"
LINES = {"Content-Type": bridge.LINES}
CHUNK = {"references": {"files": [{"data": base64.b64encode(bytes(1 << 20)).decode()}]}}


async def echo(request):
    if not request.characters:
        raise InvalidInputError("characters", "give at least one")
    return pb.GenerateGlyphsResponse(missing=request.characters, doubtful=calls.current().owner)


async def measure(parts):
    sizes = [len(file.data) async for part in parts for file in part.references.files]
    return pb.ReadReferencesResponse(style={"ranking": sizes})


@contextlib.asynccontextmanager
async def studio(handler=echo, **settings):
    async with (
        replica(handler, ReadReferences=measure) as inner,
        gateway(inner, **settings) as (_, url),
        aiohttp.ClientSession(url) as session,
    ):
        yield session


async def call(session, path, *messages, **headers):
    async def body():
        for message in messages:
            yield (message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n"

    async with session.post(path, data=body(), headers=LINES | headers) as response:
        return [json.loads(line) async for line in response.content]


@run
async def test_messages_and_refusals_cross_as_lines():
    async with studio() as session:
        reply, end = await call(session, GLYPHS, {"characters": "가\n<b>"})
        assert (reply["message"]["missing"], end["status"]) == ("가\n<b>", "OK")
        assert await call(session, GLYPHS, {}) == [
            {"status": "INVALID_ARGUMENT", "details": "characters: give at least one"}
        ]
        reply, _ = await call(session, READ, *[CHUNK] * 6)
        assert reply["message"]["style"]["ranking"] == [1 << 20] * 6
        for bad in (b"{", b"[1]", b"7", b"\xff", b"[" * 9999, {"sead": 1}, {"seed": -1}):
            (end,) = await call(session, GLYPHS, bad)
            assert (end["status"], end["details"][:9]) == ("INVALID_ARGUMENT", "request: "), bad
        (end,) = await call(session, GLYPHS)
        assert end["details"] == "request: it is empty"


@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_LINE_BYTES", "a line is over"), ("MAX_BODY_BYTES", "the limit is")]
)
@run
async def test_a_request_is_bounded(monkeypatch, limit, words):
    monkeypatch.setattr(bridge, limit, 1 << 20)
    async with studio() as session:
        (end,) = await call(session, READ, CHUNK, CHUNK)
        assert end["status"] == "INVALID_ARGUMENT"
        assert words in end["details"]


@run
async def test_the_key_is_passed_on_and_a_long_upload_is_told_why_it_was_refused(tmp_path):
    key = key_files.add(file := tmp_path / "keys", "shop", 99, False, 0)
    async with studio(keys=file) as session:
        reply, _ = await call(session, GLYPHS, {"characters": "a"}, Authorization=f"Bearer {key}")
        assert reply["message"]["doubtful"] == "shop"
        for headers in ({}, {"Authorization": "Bearer no"}, {"Authorization": "Bearer 가"}) * 8:
            (end,) = await call(session, READ, *[CHUNK] * 8, **headers)
            assert end["status"] == "UNAUTHENTICATED"


@run
async def test_replies_stream_and_a_closed_request_cancels_its_call():
    ended = asyncio.Event()

    async def endless(_):
        try:
            yield pb.GenerateFontResponse(progress={"stage": "drawing"})
            await asyncio.Future()
        finally:
            ended.set()

    async with studio(endless) as session:
        response = await session.post("/calls/GlyphService/GenerateFont", data="{}", headers=LINES)
        first = json.loads(await response.content.readline())
        assert first["message"]["progress"] == {"stage": "drawing", "done": 0, "total": 0}
        assert not ended.is_set()
        response.close()
        await ended.wait()


@run
async def test_other_hosts_and_origins_are_refused_on_every_kind_of_route():
    routes = [("GET", path) for path in ("/", "/static/main.js", "/specs.json")]
    routes += [("GET", "/type/FiraSans-Regular.ttf"), ("POST", GLYPHS)]
    own = {"Host": "type.example:8443"}
    allowed = [
        *({"Host": host} for host in ("localhost:1", "127.0.0.2", "[::1]:80", "TYPE.example")),
        own | {"Origin": "https://type.example:8443", "Sec-Fetch-Site": "same-origin"},
    ]
    strangers = ("other.example", "localhost.other.example", "192.0.2.1", "[::1", "")
    refused = [
        *({"Host": host} for host in strangers),
        *(own | {"Origin": o} for o in ("null", "https://other.example", "https://type.example")),
        *({"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")),
    ]
    async with studio(host_names="Type.example") as session:

        async def status(method, path, headers):
            async with session.request(method, path, headers=LINES | headers) as response:
                await response.read()
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
                return response.status

        for route in routes:
            for headers in allowed + refused:
                expected = 200 if headers in allowed else 403
                assert await status(*route, headers) == expected, headers
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
        assert [await status("GET", "/", link), await status("POST", GLYPHS, link)] == [200, 403]
        assert await status("POST", GLYPHS, {"Content-Type": "text/plain"}) == 415
        assert await status("GET", "/static/bridge.py", {}) == 404
        assert await status("GET", "/metrics", {"Host": "192.0.2.1"}) == 200


@run
async def test_the_page_is_given_the_service_s_own_limits():
    async with studio() as session, session.get("/specs.json") as response:
        specs = await response.json()
    assert specs["limits"]["CHUNK_BYTES"] == limits.CHUNK_BYTES
    assert tuple(specs["charsets"]) == charsets.NAMES
