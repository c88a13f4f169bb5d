"""The call being served: whose it is, how long it has, and what travels with it to the next hop."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

ID, OWNER, TOKEN, EDITION = "x-request-id", "x-owner", "x-service-token", "x-edition"
LONG = {"GenerateFont", "ExtendFont", "GenerateImpressionFont", "RebuildLibrary"}

_HEAD_START = 1.0  # seconds before a long call begins to give way; a small font is done by then
_PATIENCE = 0.5  # seconds that it waits at each step, at most


@dataclass(eq=False)
class Call:
    id: str = ""
    owner: str = ""  # empty where there are no keys
    long: bool = False
    seconds: float | None = None  # from its start to its deadline
    started: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.started

    @property
    def seconds_left(self) -> float | None:
        return None if self.seconds is None else max(self.seconds - self.age, 0)


_current, _short = ContextVar[Call]("call"), set[Call]()


def current() -> Call:
    return _current.get(None) or Call()


@contextlib.contextmanager
def entered(call: Call) -> Iterator[None]:
    before = _current.set(call)
    if not call.long:
        _short.add(call)
    try:
        yield
    finally:
        _short.discard(call)
        _current.reset(before)


async def give_way() -> None:
    """Before a step of a long call: let this process's short calls have the cores first."""
    if (call := current()).long and call.age > _HEAD_START:
        until = call.age + _PATIENCE
        while _short and call.age < until:
            await asyncio.sleep(0.01)
