"""The `glyphpress` command. Each command imports what it needs only when it runs."""

import sys

import click

from glyphpress import __version__
from glyphpress.cli.checks import inspect, repair
from glyphpress.cli.extend import extend
from glyphpress.cli.font import font
from glyphpress.cli.impression import describe, impression, impressions
from glyphpress.cli.key import key
from glyphpress.cli.library import library
from glyphpress.cli.models import compare, evaluate, export
from glyphpress.cli.poster import layout, poster
from glyphpress.cli.serve import serve
from glyphpress.cli.template import template
from glyphpress.cli.train import train
from glyphpress.errors import GlyphpressError


@click.group(
    commands=[
        font,
        extend,
        template,
        impression,
        describe,
        impressions,
        layout,
        inspect,
        repair,
        poster,
        library,
        serve,
        key,
        train,
        evaluate,
        compare,
        export,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def glyphpress() -> None:
    """Make a whole font from a few glyphs, or a few words; and posters from a photo and copy."""


def main() -> None:
    """Any expected failure is one line on standard error and a non-zero exit."""
    try:
        sys.exit(glyphpress(prog_name="glyphpress", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
    except (click.ClickException, GlyphpressError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"glyphpress: {' '.join(message.split())}", err=True)
        sys.exit(2 if isinstance(error, click.UsageError) else 1)
