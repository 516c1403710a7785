"""Read item vectors that were trained elsewhere: from a table, word2vec's text, RecBole or npz."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.tables.cells import check_size, read_bytes
from recommender_core.files.tables.reading import near_miss
from recommender_core.files.training_data.vector_columns import BIAS, find_columns, split_off_header
from recommender_core.files.training_data.vector_text import (
    HOW_TO_SAVE,
    refuse_other_formats,
    rows_of_cells,
)

_ID_ARRAY = re.compile(r"(item|movie|i)s?([ _-]?ids?)?(:token)?|ids?", re.I)
_VECTORS = re.compile(r"(item_)?(vectors|factors|features|embeddings?)", re.I)


@dataclass(frozen=True, eq=False)
class ItemVectors:
    """ItemVectors holds a vector and perhaps a bias for each item, in the catalogue's order."""

    vectors: Floats
    biases: Floats | None = None
    notes: tuple[str, ...] = ()


class _VectorRow(NamedTuple):
    """A _VectorRow is one item's entry in a file, before its numbers have been checked."""

    place: str
    item: str
    numbers: Sequence[str] | Floats
    bias: str | None = None


def read_vectors(path: Path, items: Sequence[str]) -> ItemVectors:
    """Return the vectors of the catalogue's `items`. The file must have one for each."""
    content = read_bytes(path)
    refuse_other_formats(path, content)
    notes: list[str] = []
    if path.suffix.lower() == ".npz":
        rows = list(_array_rows(path, content))
        id_column = ""
    else:
        rows, id_column = _table_rows(path, content, set(items), notes)
    wanted = _in_catalogue_order(rows, items, path, id_column)
    vectors = [_finite_numbers(row.numbers, row, path) for row in wanted]
    usual = Counter(map(len, vectors)).most_common(1)[0][0]
    for row, vector in zip(wanted, vectors, strict=True):
        if len(vector) != usual:
            message = (
                f"The vector of `{row.item}` has {len(vector)} numbers, and most have {usual}. "
                "Save the vectors again, all of one length."
            )
            raise InputError(message, file=path, place=row.place)
    matrix = np.array(vectors)
    if not np.ptp(matrix, axis=0).any():
        raise InputError("No two items differ in their vectors. Save trained ones.", file=path)
    biases = [_finite_numbers([row.bias], row, path)[0] for row in wanted if row.bias is not None]
    others = len(rows) - len(wanted)
    if others:
        notes.append(f"Left out {others:,} vector(s) of items outside the catalogue.")
    return ItemVectors(matrix, np.array(biases) if biases else None, tuple(notes))


def _in_catalogue_order(
    rows: Sequence[_VectorRow], items: Sequence[str], path: Path, id_column: str
) -> list[_VectorRow]:
    """Return one row for each of the `items`, or raise an error if any has none or two."""
    found: dict[str, _VectorRow] = {}
    known = set(items)
    for row in rows:
        if row.item in found:
            message = f"`{row.item}` has two vectors. Keep this or {found[row.item].place}."
            raise InputError(message, file=path, place=row.place)
        if row.item in known:
            found[row.item] = row
    if missing := [item for item in items if item not in found]:
        hint = near_miss([row.item for row in rows if row.item not in known], missing)
        cure = (
            f"Give `{id_column}` the catalogue's IDs"
            if id_column
            else "Start each row with the catalogue's ID"
        )
        message = (
            f"{len(missing):,} of the catalogue's {len(items):,} items, such as `{missing[0]}`, "
            f"have no vector.{hint} {cure}, or remove those items."
        )
        raise InputError(message, file=path)
    return [found[item] for item in items]


def _finite_numbers(cells: Sequence[str] | Floats, row: _VectorRow, path: Path) -> Floats:
    """Return the cells as numbers, or raise an error if one is not a finite 32-bit number."""
    try:
        numbers = np.array(cells, dtype=float)
        if np.abs(numbers).max(initial=0) < np.finfo(np.float32).max:
            return numbers
    except ValueError:
        pass
    message = (
        f"The vector of `{row.item}` holds NaN, infinity, a gap or text. Give each item its ID "
        "and finite numbers only, or remove it from the catalogue."
    )
    raise InputError(message, file=path, place=row.place)


def _array_rows(path: Path, content: bytes) -> Iterator[_VectorRow]:
    """Yield the rows of an npz file, whose arrays are recognised by their names."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), path)
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            ids = _array_named(_ID_ARRAY, file)
            vectors = _array_named(_VECTORS, file)
            biases = _array_named(BIAS, file)
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        message = "This file is cut off, or holds Python objects, which are not read."
        raise InputError(f"{message} {HOW_TO_SAVE}", file=path) from None
    if ids is None or vectors is None:
        lacking = "item IDs, so nothing says whose each row is" if ids is None else "vectors"
        raise InputError(f"This file has no {lacking}. {HOW_TO_SAVE}", file=path)
    unequal = biases is not None and biases.size != ids.size
    if vectors.ndim != 2 or ids.shape != (len(vectors),) or unequal:
        message = f"There are {ids.size:,} IDs, and the vectors have the shape {vectors.shape}."
        raise InputError(f"{message} Give each ID one row, and one bias if any.", file=path)
    for number, item in enumerate(ids.astype(str).tolist()):
        bias = None if biases is None else str(biases.flat[number])
        yield _VectorRow(f"row {number + 1}", item, vectors[number], bias)


def _array_named(pattern: re.Pattern[str], arrays: Mapping[str, Floats]) -> Floats | None:
    return next((arrays[name] for name in arrays if pattern.fullmatch(name)), None)


def _table_rows(
    path: Path, content: bytes, items: Collection[str], notes: list[str]
) -> tuple[list[_VectorRow], str]:
    """Return the rows of a table and the name of its column of IDs. Add any notes to `notes`."""
    numbered = dict(rows_of_cells(path, content))
    grid = list(numbered.values())
    header, start = split_off_header(grid, items)
    names, columns = find_columns(path, header, grid[start:], items)
    if columns.unused:
        unused = ", ".join(names[n] for n in columns.unused)
        notes.append(f"Not used as dimensions: {unused:.200}.")
    if columns.item in columns.row_numbers and names and not names[columns.item]:
        notes.append("The row numbers are taken as the items' IDs, as no other column holds those.")
    no_dimensions = {columns.item, columns.bias, *columns.row_numbers, *columns.unused}
    rows = []
    for number, cells in list(numbered.items())[start:]:
        numbers = []
        for position, cell in enumerate(cells):
            if position not in no_dimensions:
                numbers += _numbers_in_cell(cell)
        padded = cells + [""] * (len(names) + 1)
        bias = None if columns.bias is None else " ".join(_numbers_in_cell(padded[columns.bias]))
        rows.append(_VectorRow(f"row {number}", padded[columns.item], numbers, bias))
    return rows, names[columns.item] if names else ""


def _numbers_in_cell(cell: str) -> list[str]:
    """Split a cell that holds a whole vector, or one number that may have a decimal comma."""
    cell = cell.replace("−", "-")
    if re.fullmatch(r"[+-]?\d*,\d+([eE][+-]?\d+)?", cell):
        return [cell.replace(",", ".")]
    parts = re.split(r"[\s,]+", cell.strip("[]() "))
    # One number in round brackets may be an accountant's minus.
    return parts if len(parts) > 1 else [cell.strip("[] ")]
