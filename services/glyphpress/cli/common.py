"""What several commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from glyphpress.errors import GlyphpressError, InvalidInputError, needs_extra

if TYPE_CHECKING:
    from glyphpress.client import Client
    from glyphpress.runtime.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _remembered(name: str, **how: Any) -> Any:
    """An option that `connect` reads for itself."""

    def keep(context: click.Context, option: click.Parameter, value: Any) -> None:
        context.meta[f"glyphpress.{option.name}"] = value

    variable = f"GLYPHPRESS_{name}".upper().replace("-", "_")
    return click.option(
        f"--{name}", envvar=variable, show_envvar=True, expose_value=False, callback=keep, **how
    )


def server_option(command: Command) -> Command:
    for option in (
        _remembered("tls-ca", type=PATH, help="The certificate to trust, for a grpcs:// server."),
        _remembered("key", metavar="KEY", help="The server's API key."),
        click.option(
            "--server",
            metavar="HOST:PORT",
            help="Use a running gateway instead of this process; grpcs://HOST:PORT for TLS.",
        ),
    ):
        command = option(command)
    return command


models_option = click.option(
    "--models", type=FOLDER, help="A folder made by `train`, instead of the shipped weights."
)


def settings(extra: str, **given: Any) -> "Settings":
    """Settings from the options that were given, then the environment."""
    with needs_extra(extra):
        from pydantic import ValidationError

        from glyphpress.runtime.settings import Settings
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(f"GLYPHPRESS_{first['loc'][0]}".upper(), first["msg"]) from None


@contextmanager
def connect(
    server: str | None, models: Path | None, needed: Sequence[str] = ("glyphs", "impression")
) -> Iterator["Client"]:
    """A client of the named gateway, or of one started in this process with these services."""
    import grpc

    from glyphpress.client import Client

    if server and models:
        raise click.UsageError("--models has no effect on a server: give it to `glyphpress serve`")
    given = click.get_current_context().meta if server else {}
    access = {name: given.get(f"glyphpress.{name}") for name in ("key", "tls_ca")}
    with ExitStack() as stack:
        if not server:
            chosen = settings("local", models=models)
            with needs_extra("local"):
                from glyphpress.app import embedded

                server = stack.enter_context(embedded(chosen, needed))
        try:
            yield stack.enter_context(Client(server, **access))
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise GlyphpressError(f"{server} is unavailable: {error.details()}") from None
            raise GlyphpressError(error.details() or error.code().name) from None
