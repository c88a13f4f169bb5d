"""Reaching a gateway: its address, TLS and the key."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc

from glyphpress import files
from glyphpress.errors import InvalidInputError

TLS = "grpcs://"


class Labelled:
    """A channel, of either kind, that gives each call the options that its caller left out."""

    def __init__(self, channel: Any, options: Callable[[], dict[str, Any]]) -> None:
        self._channel, self._options, self.close = channel, options, channel.close

    def __getattr__(self, kind: str) -> Any:
        def method(*names: Any, **codecs: Any) -> Any:
            start = getattr(self._channel, kind)(*names, **codecs)
            return lambda *args, **given: start(
                *args, **self._options() | {k: v for k, v in given.items() if v is not None}
            )

        return method


def connect(library: Any, address: str, key: str | None, tls_ca: files.StrPath | None) -> Any:
    """`library` is `grpc` or `grpc.aio`."""
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInputError("key", "it holds a character that no key has")
    if address.startswith(TLS):
        trusted = grpc.ssl_channel_credentials(files.read(Path(tls_ca)) if tls_ca else None)
        channel = library.secure_channel(address.removeprefix(TLS), trusted)
    elif tls_ca:
        raise InvalidInputError("address", f"with a CA's certificate it must start with {TLS}")
    else:
        channel = library.insecure_channel(address)
    options = {"metadata": (("authorization", f"Bearer {key}"),)} if key else {}
    return Labelled(channel, lambda: options)
