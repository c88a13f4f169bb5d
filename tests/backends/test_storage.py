"""One suite for both sides of the storage seam; the Redis is a real one."""

import asyncio
import contextlib
import shutil
import subprocess
import time

import pytest

from glyphpress import app
from glyphpress.errors import ExhaustedError, InvalidInputError, PreconditionError, UnavailableError
from glyphpress.runtime.settings import Settings
from glyphpress.runtime.storage import Example, Name
from glyphpress.specs import limits

MINE, THEIRS = Name("me", 'a:"b"'), Name("you", 'a:"b"')


@contextlib.contextmanager
def redis(folder, durable="yes"):
    """Killed at the end, so that it saves nothing on the way out."""
    (socket := folder / "redis").unlink(missing_ok=True)
    options = ["--port", "0", "--unixsocket", socket, "--dir", folder, "--appendonly", durable]
    with subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL) as server:
        try:
            while (
                subprocess.run(["redis-cli", "-s", socket, "ping"], capture_output=True).stdout
                != b"PONG\n"
            ):
                assert server.poll() is None
                time.sleep(0.02)
            yield Settings(redis=f"unix://{socket}")
        finally:
            server.kill()


@pytest.fixture
def folder(needs, tmp_path_factory):
    needs(shutil.which("redis-server"), "redis-server is not installed")
    return tmp_path_factory.mktemp("r")


@pytest.fixture(params=["sqlite", "redis"])
def settings(request, tmp_path):
    if request.param == "sqlite":
        yield Settings(data=tmp_path)
    else:
        with redis(request.getfixturevalue("folder")) as chosen:
            yield chosen


def run(settings, work):
    async def opened():
        async with contextlib.aclosing(app.storage(settings)) as store:
            return await work(store)

    return asyncio.run(opened())


def example(label):
    return Example(label, b"\0layout\xff", b"thumbnail", b"key")


def test_adds_at_once_all_land_in_order_and_owners_are_apart(settings):
    async def work(store):
        shelves = await asyncio.gather(
            *(store.add(MINE, "dinov2", example(f"예{i}")) for i in range(40))
        )
        assert sorted(shelf.size for shelf in shelves) == list(range(1, 41))
        assert len({shelf.epoch for shelf in shelves}) == 1
        first = await store.examples(MINE, 0, 25, True)
        rest = await store.examples(MINE, first[-1].revision, 25, False)
        assert [one.revision for one in first + rest] == sorted(shelf.revision for shelf in shelves)
        assert (first[0][1:4], rest[0].thumbnail) == (example("")[1:4], b"")
        assert (await store.shelves("you"), await store.examples(THEIRS, 0, 9, True)) == ([], [])
        assert await store.shelves("me") == [max(shelves)]

    run(settings, work)


def test_changes_are_whole_or_refused(settings, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXAMPLES", 2)

    async def work(store):
        first = await store.add(MINE, "dinov2", example("a"))
        await store.add(MINE, "dinov2", example("b"))
        again = await store.add(MINE, "dinov2", example("a"))
        assert (again.size, again.epoch > first.epoch) == (2, True)
        for error, call in (
            (ExhaustedError, store.add(MINE, "dinov2", example("c"))),
            (PreconditionError, store.add(MINE, "dreamsim", example("a"))),
            (PreconditionError, store.rekey(MINE, first.revision, "dreamsim", {"a": b"new"})),
            (InvalidInputError, store.delete(MINE, ["a", "gone"])),
            (InvalidInputError, store.delete(THEIRS, None)),
        ):
            with pytest.raises(error):
                await call
        assert await store.shelf(MINE) == again
        await store.rekey(MINE, again.revision, "dreamsim", {"a": b"1", "b": b"2"})
        assert await store.delete(MINE, ["a", "a"]) == 1
        assert [(one.id, one.key) for one in await store.examples(MINE, 0, 9, False)] == [
            ("b", b"2")
        ]
        assert await store.delete(MINE, None) == 1
        assert (await store.rekey(MINE, 0, "dinov2", {})).epoch > again.revision

    run(settings, work)


def test_redis_keeps_an_add_through_a_kill_or_refuses_it(folder):
    with redis(folder, "no") as settings, pytest.raises(PreconditionError, match="appendonly"):
        run(settings, lambda store: store.add(MINE, "dinov2", example("a")))
    with redis(folder) as settings:
        shelf = run(settings, lambda store: store.add(MINE, "dinov2", example("a")))
    with pytest.raises(UnavailableError):
        run(settings, lambda store: store.shelf(MINE))
    with redis(folder) as settings:
        assert run(settings, lambda store: store.shelf(MINE)) == shelf
