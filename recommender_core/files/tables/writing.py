"""Writing tables that a spreadsheet opens without running anything."""

import codecs
import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from recommender_core.files.tables.quoting import quoted

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def as_csv_cell(cell: str) -> str:
    text = as_text(cell)
    return quoted(text) if re.search(r'[,"\r\n]', text) else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, float) and math.isnan(value):
        return None
    return int(value) if isinstance(value, bool) else value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
    mark_as_utf8(path)


def mark_as_utf8(path: Path) -> None:
    """Excel garbles accents unless the file begins with a byte-order mark. ASCII needs none."""
    content = path.read_bytes()
    if not content.isascii():
        path.write_bytes(codecs.BOM_UTF8 + content.removeprefix(codecs.BOM_UTF8))
