"""Which row of a file is its header, and what is wrong if none is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import CellGrid
from recommender_core.files.tables.writing import as_typed


class MissingColumns(InputError):
    def __init__(self, message: str, file: Path, found: Sequence[str]) -> None:
        super().__init__(message, file=file)
        self.found = found


class Header(NamedTuple):
    reading: CellGrid
    row: int
    names: list[str]


def clean(cell: str) -> str:
    if cell.isascii() and cell.isalnum():  # As the millions of IDs in a large file are.
        return cell
    return as_typed(unicodedata.normalize("NFC", cell).replace("\r\n", "\n").strip())


def _names(cells: list[str], aliases: Mapping[str, str]) -> list[str]:
    names = [re.sub(r"[\s_-]+", "_", clean(cell).lower()) for cell in cells]
    return [name if aliases.get(name, name) in names else aliases[name] for name in names]


def find_header(
    path: Path, candidates: list[CellGrid], required: Sequence[str], aliases: Mapping[str, str]
) -> Header:
    def fit(header: Header) -> tuple[int, int]:
        return len(set(required) & set(header.names)), len(set(header.names) - {""})

    headers = []
    for reading in candidates:
        rows = [
            Header(reading, n, _names(cells, aliases)) for n, cells in enumerate(reading.top, 1)
        ]
        if rows:
            headers.append(max(rows, key=fit))
    if not any(any(header.names) for header in headers):
        raise InputError("This file is empty.", file=path)
    best = max(headers, key=fit)
    found = [name for name in best.names if name]
    if not set(required) <= set(found):
        raise MissingColumns(_what_is_missing(best.reading, found, required), path, found)
    sheets = [h.reading.sheet for h in headers if h.reading.sheet and fit(h)[0] == len(required)]
    if len(sheets) > 1:
        message = f"The sheets {' and '.join(sheets)} each hold such a table. Keep only one."
        raise InputError(message, file=path)
    for name, count in Counter(found).items():
        if count > 1:
            cells = best.reading.top[best.row - 1]
            typed = [cell for cell, own in zip(cells, best.names, strict=True) if own == name]
            message = f"Two columns are named `{name}` ({', '.join(typed):.200}). Remove one."
            raise InputError(message, file=path)
    return best


def _what_is_missing(reading: CellGrid, found: list[str], required: Sequence[str]) -> str:
    rows = [cells for cells in reading.top if any(cells)]
    header = ",".join(required)
    if sum("::" in cells[0] for cells in rows) > len(rows) / 2:
        return (
            "The cells are separated by `::`. Replace it with commas or tabs, and begin with a "
            f"header such as `{header}`. MovieLens needs neither: use `recstudy import movielens`."
        )
    missing = [name for name in required if name not in found]
    add = f"Add a first row that names the columns in their order, such as `{header}`."
    widest = max(rows, key=lambda cells: sum(map(bool, cells)))
    if len(missing) == len(required) and any(re.fullmatch(r"[-\d.,]+", cell) for cell in widest):
        return f"This table has no header: it begins with {', '.join(widest):.100}. {add}"
    message = (
        f"The column `{missing[0]}` is missing. The header must name {', '.join(required)}; "
        f"the nearest row has {', '.join(found):.200}."
    )
    return f"{message} Has the table no header? {add}" if missing == list(required) else message
