"""Layout files: the `Layout` message as JSON."""

import json
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from glyphpress import files
from glyphpress.errors import InvalidInputError
from glyphpress.specs.limits import MAX_LAYOUT_BYTES
from glyphpress.v1.layout_pb2 import Layout


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict[str, Any]()
    for name, value in pairs:
        if name in fields:
            raise json_format.ParseError(f"the field {name[:40]!r} is given twice")
        # Ids and positions are text, but people write them as numbers.
        fields[name] = (
            str(value) if name in ("id", "element", "other") and type(value) is int else value
        )
    return fields


def read_layout(path: files.StrPath) -> Layout:
    data = files.read(Path(path), MAX_LAYOUT_BYTES)
    try:
        fields = json.loads(data, object_pairs_hook=_once)
        if not isinstance(fields, dict):
            raise json_format.ParseError("it must be one JSON object")
        return json_format.ParseDict(fields, Layout())
    except UnicodeDecodeError:
        cause = "save it as UTF-8"
    except json.JSONDecodeError as error:
        cause = f"not JSON: {error.msg} at line {error.lineno}, column {error.colno}"
    except (json_format.ParseError, RecursionError, ValueError, OverflowError) as error:
        cause = str(error).partition("\n")[0][:300]
    raise InvalidInputError(str(path), cause)


def layout_json(layout: Layout) -> bytes:
    def number(text: str) -> float:
        return int(value) if (value := float(text)).is_integer() else value

    fields = json.loads(
        json_format.MessageToJson(layout, preserving_proto_field_name=True), parse_float=number
    )
    return (json.dumps(fields, ensure_ascii=False, indent=2) + "\n").encode()
