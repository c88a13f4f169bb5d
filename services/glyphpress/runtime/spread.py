"""Doing many things a few at a time."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


async def spread(
    work: Callable[[A], Awaitable[B]], items: Iterable[A], width: int
) -> AsyncGenerator[B, None]:
    """Results in order, with at most `width` items under way, so that other calls get turns."""
    under_way: list[asyncio.Future[B]] = []
    try:
        for item in items:
            under_way.append(asyncio.ensure_future(work(item)))
            if len(under_way) == width:
                yield await under_way.pop(0)
        while under_way:
            yield await under_way.pop(0)
    finally:
        for future in under_way:
            future.cancel()
        await asyncio.gather(*under_way, return_exceptions=True)
