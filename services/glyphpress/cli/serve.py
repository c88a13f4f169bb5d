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
@click.option("--http-port", type=_PORT, help="Serve Prometheus metrics on this port.")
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
    """Serve the gRPC API: one part, or with no name all of them in one process."""
    import asyncio
    import logging
    import signal

    chosen = settings(
        "server", host=host, port=port, http_port=http_port, triton=triton, models=models
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")

    async def run() -> None:
        from glyphpress.app import running

        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with running(chosen, part) as address:
            click.echo(f"Listening on {address}")
            await stop.wait()

    with needs_extra("server"):
        asyncio.run(run())
