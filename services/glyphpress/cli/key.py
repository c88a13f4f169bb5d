"""`glyphpress key`."""

from pathlib import Path

import click

from glyphpress.cli.common import PATH

_RATE = 600


@click.command()
@click.argument("owner")
@click.option(
    "--keys",
    "file",
    required=True,
    type=PATH,
    envvar="GLYPHPRESS_KEYS",
    help="The gateway's file of keys, which is made if need be.",
)
@click.option("--rate", type=click.IntRange(1, 10**8), help=f"Calls a minute. Default: {_RATE}.")
@click.option("--replace", is_flag=True, help="Revoke the owner's key. Its libraries stay.")
def key(owner: str, file: Path, rate: int | None, replace: bool) -> None:
    """Make an API key for OWNER, and print it. Only its hash is kept."""
    from glyphpress import key_files

    click.echo(key_files.add(file, owner, rate, replace, _RATE))
