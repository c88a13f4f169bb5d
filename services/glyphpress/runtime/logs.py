"""JSON logs that cannot hold what users sent."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from glyphpress.runtime import calls

_FRAME = re.compile(r'^ +File "(.+)", line (\d+), in (\S+)$', re.MULTILINE)


class Formatter(logging.Formatter):
    """An exception's or a library's words may quote an upload, so only their places are kept."""

    def format(self, record: logging.LogRecord) -> str:
        own = record.name.startswith("glyphpress")
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": record.getMessage() if own else f"{record.name}, line {record.lineno}",
            "request_id": calls.current().id or None,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = _FRAME.findall("".join(traceback.format_exception(error)))
            line |= {"error": type(error).__name__, "frames": [":".join(f) for f in frames]}
        return json.dumps(line)


def to_stderr() -> None:
    (handler := logging.StreamHandler()).setFormatter(Formatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("glyphpress").setLevel(logging.INFO)
    logging.captureWarnings(True)
