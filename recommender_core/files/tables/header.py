"""Find the row of a file that is its header, or say what is wrong if none is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.files.settings import column_name
from recommender_core.files.tables.cells import CellGrid
from recommender_core.files.tables.writing import as_typed


class MissingColumns(InputError):
    """A table lacks a column. `found` lists those that it has."""

    def __init__(self, message: str, file: Path, found: Sequence[str]) -> None:
        super().__init__(message, file=file)
        self.found = found


class Header(NamedTuple):
    """A Header says where a table's column names stand, and what they are."""

    grid: CellGrid
    row: int
    """Rows are counted from 1. This is 0 if the names do not come from the file."""
    names: list[str]


def clean(cell: str) -> str:
    """Return a cell's text without outer spaces, and with one spelling of accents and line ends."""
    if cell.isascii() and cell.isalnum():  # This is a short cut for the millions of IDs in a file.
        return cell
    return as_typed(unicodedata.normalize("NFC", cell).replace("\r\n", "\n").strip())


def _column_names(cells: list[str], aliases: Mapping[str, str]) -> list[str]:
    """Return a row's cells as names. An alias counts only if the column's own name is absent."""
    names = [column_name(clean(cell)) for cell in cells]
    present = set(names)
    return [name if aliases.get(name, name) in present else aliases[name] for name in names]


def find_header(
    path: Path, grids: list[CellGrid], required: Sequence[str], aliases: Mapping[str, str]
) -> Header:
    """Return the row that names all `required` columns, among the top rows of all the grids.

    This also decides a file's separator or sheet. `aliases` maps other names to a column's own.
    """

    def score(header: Header) -> tuple[int, int]:
        """Count the required names in a row and, to break a tie, all its names."""
        names = set(header.names) - {""}
        return len(names.intersection(required)), len(names)

    best_of_each_grid = []
    for grid in grids:
        rows = [
            Header(grid, number, _column_names(cells, aliases))
            for number, cells in enumerate(grid.top, 1)
        ]
        if rows:
            best_of_each_grid.append(max(rows, key=score))
    if not any(any(header.names) for header in best_of_each_grid):
        raise InputError("This file is empty.", file=path)
    best = max(best_of_each_grid, key=score)
    found = [name for name in best.names if name]
    if not set(required) <= set(found):
        raise MissingColumns(_what_is_missing(best.grid, found, required), path, found)
    complete = [header for header in best_of_each_grid if set(required) <= set(header.names)]
    sheets = [header.grid.sheet for header in complete if header.grid.sheet]
    if len(sheets) > 1:
        message = f"The sheets {' and '.join(sheets)} each hold such a table. Keep only one."
        raise InputError(message, file=path)
    _refuse_repeated_names(path, best)
    return best


def _refuse_repeated_names(path: Path, header: Header) -> None:
    """Raise an InputError if two columns have the same name, however each is spelled."""
    for name, count in Counter(header.names).items():
        if name and count > 1:
            cells = header.grid.top[header.row - 1]
            typed = [cell for cell, own in zip(cells, header.names, strict=True) if own == name]
            message = f"Two columns are named `{name}` ({', '.join(typed):.200}). Remove one."
            raise InputError(message, file=path)


def _what_is_missing(grid: CellGrid, found: list[str], required: Sequence[str]) -> str:
    """Return the likeliest reason why no row names the required columns, and its cure."""
    rows = [cells for cells in grid.top if any(cells)]
    header = ",".join(required)
    with_colons = [cells for cells in rows if "::" in cells[0]]
    if len(with_colons) > len(rows) / 2:
        return (
            "The cells are separated by `::`. Replace it with commas or tabs, and begin with a "
            f"header such as `{header}`. MovieLens needs neither: use `recstudy import movielens`."
        )
    missing = [name for name in required if name not in found]
    add = f"Add a first row that names the columns in their order, such as `{header}`."
    widest = max(rows, key=lambda cells: len(cells) - cells.count(""))
    if len(missing) == len(required) and any(re.fullmatch(r"[-\d.,]+", cell) for cell in widest):
        return f"This table has no header: it begins with {', '.join(widest):.100}. {add}"
    message = (
        f"The column `{missing[0]}` is missing. The header must name {', '.join(required)}; "
        f"the nearest row has {', '.join(found):.200}."
    )
    return f"{message} Has the table no header? {add}" if missing == list(required) else message
