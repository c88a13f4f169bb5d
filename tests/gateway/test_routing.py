import asyncio
import json
import logging

import grpc
import pytest
from stand_ins import client_of, gateway, replica, run

from glyphpress.client import AsyncClient, Style, materials
from glyphpress.errors import InvalidInputError, UnavailableError
from glyphpress.gateway import upstream
from glyphpress.runtime import calls, logs, server
from glyphpress.v1 import glyph_service_pb2 as pb
from glyphpress.v1 import layout_service_pb2 as layout_pb


def lost():
    """What a replica passes on when the one behind it has died."""
    return grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, None, None, "10.0.0.1 is gone")


@run
async def test_an_unexpected_error_is_logged_by_its_place_and_never_by_its_words(caplog):
    async def fail(request):
        logging.getLogger("fontTools").warning("odd glyph %s", request.characters)
        raise KeyError(request.characters)

    caplog.handler.setFormatter(logs.Formatter())
    caplog.set_level(logging.INFO, "glyphpress")
    async with client_of(fail) as client:
        with pytest.raises(grpc.RpcError, match="INTERNAL") as failure:
            await client.generate_glyphs(Style(), "a secret")
    assert "a secret" not in failure.value.details() + caplog.text
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert {line["request_id"] for line in lines} == {failure.value.trailing_metadata()[calls.ID]}
    assert [line["server"] for line in lines if "server" in line] == ["stand-in", "gateway"]
    assert (lines[1]["error"], lines[1]["frames"][-1].split(":")[-1]) == ("KeyError", "fail")


@run
async def test_long_calls_cannot_take_the_places_of_short_ones_and_leaving_frees_a_place():
    started, stopped = asyncio.Event(), asyncio.Event()

    async def answer(_):
        return pb.GenerateGlyphsResponse(missing=f"{calls.current().seconds_left:.0f}")

    async def build(_):
        started.set()
        try:
            await asyncio.sleep(600)
            yield
        finally:
            stopped.set()

    async with (
        replica(answer, GenerateFont=build) as inner,
        gateway(inner, max_calls=1) as (address, _),
        AsyncClient(address, timeout=50) as client,
    ):
        first = asyncio.create_task(client.generate_font(Style(), "a"))
        await started.wait()
        with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
            await client.generate_font(Style(), "a")
        assert 40 < int((await client.generate_glyphs(Style(), "a")).missing) < 55
        first.cancel()
        await asyncio.wait_for(stopped.wait(), 10)


@run
async def test_a_font_whose_replica_dies_midway_comes_whole_from_the_next():
    tries, seen = [], []

    async def build(_):
        tries.append(number := len(tries))
        for done in range(2 + number):
            yield pb.GenerateFontResponse(progress=pb.Progress(done=done))
        yield pb.GenerateFontResponse(chunk=b"try %d" % number)
        if number < 2:
            raise lost()
        yield pb.GenerateFontResponse(summary=pb.FontSummary(size_bytes=5))

    async with client_of(build) as client:
        font = await client.generate_font(Style(), "a", on_progress=lambda p: seen.append(p.done))
    assert (font.data, seen) == (b"try 2", [0, 1, 2, 3])


@run
async def test_only_what_is_safe_and_useful_is_tried_again(monkeypatch):
    monkeypatch.setattr(upstream, "_PAUSES", (0, 0))
    tries = []

    async def fail(request):
        tries.append(request)
        raise UnavailableError("down") if isinstance(request, pb.CreateTemplateRequest) else lost()

    async with client_of(fail) as client:
        for call, count in (
            (client.delete_examples("a", ["b"]), 1),
            (client.create_template(["latin"]), 1),
            (client.generate_glyphs(Style(), "a"), 3),
        ):
            tries.clear()
            with pytest.raises(grpc.RpcError, match="UNAVAILABLE") as failure:
                await call
            assert len(tries) == count
            assert "10.0.0.1" not in failure.value.details()


@run
async def test_a_reply_too_large_to_hold_is_not_started_again(monkeypatch):
    monkeypatch.setattr(upstream, "_HELD_BYTES", 10)
    tries = []

    async def export(request):
        tries.append(request)
        yield layout_pb.ExportExamplesResponse(thumbnail=bytes(20))
        raise lost()

    async with client_of(export) as client:
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            [one async for one in client.export_examples("a")]
    assert len(tries) == 1


@run
async def test_calls_go_to_each_replica_in_turn():
    def saying(name):
        async def answer(_):
            return pb.GenerateGlyphsResponse(missing=name)

        return answer

    async with (
        replica(saying("a")) as first,
        replica(saying("b")) as second,
        gateway(first, second) as (address, _),
        AsyncClient(address) as client,
    ):
        heard = [(await client.generate_glyphs(Style(), "a")).missing for _ in range(20)]
    assert 6 <= heard.count("a") <= 14


@run
async def test_a_call_with_no_message_is_refused():
    async with replica(None) as address, grpc.aio.insecure_channel(address) as channel:
        with pytest.raises(grpc.RpcError, match="it is missing"):
            await channel.stream_unary("/glyphpress.v1.GlyphService/GenerateGlyphs")(iter([]))


@run
async def test_an_upload_that_is_refused_midway_is_told_why():
    async def refuse(_):
        raise InvalidInputError("photo", "no")

    async with replica(refuse) as address, AsyncClient(address) as client:
        for _ in range(30):
            with pytest.raises(grpc.RpcError, match="photo: no"):
                await client.generate_layout(["a"], materials(bytes(8 << 20)))


@run
async def test_an_upload_that_stalls_loses_its_place(monkeypatch):
    monkeypatch.setattr(server, "MAX_SILENCE_SECONDS", 0.2)
    async with client_of(None) as client:
        with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
            await client.stub.ReadReferences()
