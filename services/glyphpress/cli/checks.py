"""`glyphpress inspect` and `repair`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glyphpress.cli import making
from glyphpress.cli.common import PATH, connect, models_option, server_option

if TYPE_CHECKING:
    from glyphpress.v1.layout_service_pb2 import Change, Finding

_options = making.group(
    click.argument("file", type=PATH),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True),
        help="The probability from which an element is flagged. Default: 0.45; 0.85 on a poster.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    models_option,
    server_option,
)


def _name(entry: "Finding | Change") -> str:
    return f"elements[{entry.element}]" + (f" {entry.id!r}" if entry.id else "")


def _described(finding: "Finding") -> str:
    how = f"{finding.source}, {finding.probability:.0%}"
    return f"{_name(finding)} {', '.join(finding.attributes)}: {finding.reason} ({how})"


def _print_json(reply: Any, left_out: str) -> None:
    from google.protobuf.json_format import MessageToDict

    fields = MessageToDict(reply, True, preserving_proto_field_name=True)
    click.echo(json.dumps({k: v for k, v in fields.items() if k != left_out}, ensure_ascii=False))


@click.command()
@click.option("--picture", type=PATH, help="Also write a PNG with the suspects marked.")
@_options
def inspect(
    file: Path,
    picture: Path | None,
    threshold: float | None,
    as_json: bool,
    models: Path | None,
    server: str | None,
) -> int:
    """List what looks wrong in the layout FILE. The exit status is 3 if anything does."""
    from glyphpress import files
    from glyphpress.client import read_layout

    making.check_suffix("--picture", picture, ".png")
    making.check_outputs(pictures := [picture] if picture else [], [file])
    layout = read_layout(file)
    with connect(server, models, ["layout"]) as client, making.about(file):
        reply = client.inspect_layout(layout, threshold or 0, bool(picture))
    files.write(dict.fromkeys(pictures, reply.picture_png))
    if as_json:
        _print_json(reply, "picture_png")
    else:
        click.echo("\n".join(map(_described, reply.findings)) or "Nothing looks wrong")
    return 3 * bool(reply.findings)


@click.command()
@click.option("-o", "--out", required=True, type=PATH, help="A .json file, which may be FILE.")
@_options
def repair(
    file: Path,
    out: Path,
    threshold: float | None,
    as_json: bool,
    models: Path | None,
    server: str | None,
) -> None:
    """Mend what `inspect` flags in the layout FILE, and change nothing else."""
    from glyphpress import files
    from glyphpress.client import layout_json, read_layout

    making.check_suffix("--out", out, ".json")
    making.check_outputs([out], [])
    layout = read_layout(file)
    with connect(server, models, ["layout"]) as client, making.about(file):
        reply = client.repair_layout(layout, threshold or 0)
    files.write({out: layout_json(reply.layout)})
    if as_json:
        _print_json(reply, "layout")
        return
    changes = (f"{_name(c)} {c.attribute}: {c.before:g} to {c.after:g}" for c in reply.changes)
    click.echo("\n".join(changes) or "Nothing was changed")
    for finding in reply.remaining:
        click.echo(f"Still: {_described(finding)}", err=True)
