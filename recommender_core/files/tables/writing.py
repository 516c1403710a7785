"""Write tables that a spreadsheet opens without running anything."""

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
    """Remove the apostrophe that `as_text` has put before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def as_csv_cell(cell: str) -> str:
    """Return a text as it stands in a CSV file, in quotation marks if it needs them."""
    text = as_text(cell)
    return quoted(text) if re.search(r'[,"\r\n]', text) else text


def safe_cell(value: Any) -> Any:
    """Return what to write for a value: no formula, None for NaN, and 1 or 0 for true or false."""
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, float) and math.isnan(value):
        return None
    return int(value) if isinstance(value, bool) else value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a table as CSV that Excel, R and pandas all read rightly."""
    write_safe_rows(path, header, (map(safe_cell, row) for row in rows))


def write_safe_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a table whose values have all been through `safe_cell`."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(safe_cell, header))
        writer.writerows(rows)
    mark_as_utf8(path)


def mark_as_utf8(path: Path) -> None:
    """Begin the file with a byte-order mark unless it is ASCII, or Excel would garble accents."""
    content = path.read_bytes()
    if not content.isascii():
        path.write_bytes(codecs.BOM_UTF8 + content.removeprefix(codecs.BOM_UTF8))
