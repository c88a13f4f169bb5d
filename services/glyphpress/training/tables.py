"""CSV files, as spreadsheets save them."""

import csv
from pathlib import Path

from glyphpress.errors import InvalidInputError


def read_table(path: Path, key: str, needed: str) -> list[dict[str, str]]:
    """The rows that have something in the `key` column."""
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True) or [""]
    except UnicodeDecodeError:
        raise InvalidInputError(str(path), "save it as UTF-8") from None
    delimiter = max(",;\t", key=lines[0].count)
    header, *table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    columns = [name.strip().lower() for name in header]
    if not {key, needed} <= set(columns):
        raise InvalidInputError(
            str(path), f"its first line must name the columns {key} and {needed}"
        )
    rows = [dict(zip(columns, map(str.strip, cells), strict=False)) for cells in table]
    if not (rows := [row for row in rows if row.get(key)]):
        raise InvalidInputError(str(path), "it has no rows")
    return rows
