"""`glyphpress serve`."""

from pathlib import Path

import click

from glyphpress.cli.common import models_option, settings
from glyphpress.errors import needs_extra

_PORT = click.IntRange(0, 65535)


@click.command()
@click.argument(
    "part", required=False, type=click.Choice(["gateway", "glyphs", "impression", "layout"])
)
@click.option("--host", help="The address to listen on. Default: 127.0.0.1.")
@click.option("--port", type=_PORT, help="The gRPC port; 0 picks a free one. Default: 50051.")
@click.option(
    "--http-port",
    type=_PORT,
    help="The port of /metrics and of the studio page. Default: for a gateway, 8080 or a free one.",
)
@click.option("--triton", metavar="HOST:PORT", help="Run the networks on this Triton server.")
@models_option
def serve(
    part: str | None,
    host: str | None,
    port: int | None,
    http_port: int | None,
    triton: str | None,
    models: Path | None,
) -> None:
    """Serve the gRPC API and the studio page: one part, or with no name all in one process."""
    import asyncio
    import signal

    chosen = settings(
        "server", host=host, port=port, http_port=http_port, triton=triton, models=models
    )

    async def run() -> None:
        from glyphpress.app import running
        from glyphpress.runtime import logs

        logs.to_stderr()
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with running(chosen, part) as (address, studio):
            click.echo(f"Listening on {address}")
            if studio:
                click.echo(f"The studio is at {studio}")
            await stop.wait()

    with needs_extra("server"):
        asyncio.run(run())
