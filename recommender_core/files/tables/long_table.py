"""Read tables of millions of rows block by block, by the rules of `read_table`, and write them."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from recommender_core.errors import InputError
from recommender_core.files.reports.progress import with_progress
from recommender_core.files.tables.cells import (
    WORKBOOKS,
    RowError,
    possible_grids,
    split_into_cells,
)
from recommender_core.files.tables.header import Header, clean, find_header
from recommender_core.files.tables.reading import Table, read_table, table_below
from recommender_core.files.tables.writing import as_csv_cell

MAX_BYTES = 5_000_000_000
MAX_ROWS = 120_000_000
BLOCK_BYTES = 16_000_000
_PEEK_BYTES = 1_000_000
_ROWS_AT_ONCE = 200_000


def read_long_table(
    path: Path,
    required: Sequence[str],
    aliases: Mapping[str, str],
    optional: Collection[str] = (),
    rows: pd.Index | None = None,
) -> Table:
    """Return only the required and optional columns, and only the row numbers `rows` if given."""
    wanted = {*required, *optional}
    if not _is_large_plain_text(path):
        frame = read_table(path, required, aliases).frame.filter(wanted)
        is_filled = np.any([column.array != "" for _, column in frame.items()], axis=0)
        return _only_rows(Table(path, frame).where(is_filled), rows)
    with path.open("rb") as file:
        blocks = blocks_of_lines(path, file, path.stat().st_size)
        tables = tables_in_blocks(path, blocks, required, aliases, wanted)
        return join_tables([_only_rows(table, rows) for table in tables])


def first_cells(
    path: Path, required: Sequence[str], aliases: Mapping[str, str]
) -> dict[str, list[str]]:
    """Return the top of each named column, to decide whether it is worth reading whole."""
    start = None
    if _is_large_plain_text(path):
        with path.open("rb") as file:
            start = file.read(_PEEK_BYTES)
        start = start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1]
    header = find_header(path, possible_grids(path, start), required, aliases)
    rows = header.grid.top[header.row :]
    return {
        name: [clean(cells[position]) for cells in rows if position < len(cells)]
        for position, name in enumerate(header.names)
        if name
    }


def _is_large_plain_text(path: Path) -> bool:
    """Tell whether the file is longer than a block, and can be cut into blocks."""
    if not path.is_file() or path.stat().st_size <= BLOCK_BYTES:
        return False
    with path.open("rb") as file:
        # UTF-16 has zero bytes, and cannot be cut at the byte of a line break.
        return path.suffix.lower() not in WORKBOOKS and b"\0" not in file.read(1000)


def _only_rows(table: Table, rows: pd.Index | None) -> Table:
    """Return the rows with these numbers, and free the texts that only the other rows have."""
    if rows is None:
        return table
    frame = table.where(table.frame.index.isin(rows)).frame
    columns = {name: frame[name].cat.remove_unused_categories() for name in frame}
    return Table(table.path, pd.DataFrame(columns))


def blocks_of_lines(path: Path, file: IO[bytes], size: int) -> Iterator[bytes]:
    """Yield a file of `size` bytes in blocks of whole lines, and show progress if it is large."""
    if size > MAX_BYTES:
        raise InputError(f"The limit is {MAX_BYTES:,} bytes, and this has {size:,}.", file=path)
    count = max(1, math.ceil(size / BLOCK_BYTES))
    steps: Iterable[int] = range(1, count + 1)
    if count > 1:
        steps = with_progress(steps, count, f"Reading {path.name}")
    rest = b""
    for step in steps:
        block = rest + file.read(BLOCK_BYTES)
        end = len(block) if step == count else _end_of_last_line(block)
        rest = block[end:]
        if len(rest) > BLOCK_BYTES or b"\0" in block:
            raise InputError("This is not a text table. Save it as CSV (UTF-8).", file=path)
        yield block[:end]


def _end_of_last_line(block: bytes) -> int:
    """Return the position after the last line break, or 0 if there is none."""
    line_break = b"\n" if b"\n" in block else b"\r"
    return block.rfind(line_break) + 1


def tables_in_blocks(
    path: Path,
    blocks: Iterator[bytes],
    required: Sequence[str],
    aliases: Mapping[str, str],
    wanted: Collection[str],
    header: Header | None = None,
) -> Iterator[Table]:
    """Yield a table of the `wanted` columns for each block, with the file's row numbers.

    Give a `header` for a file that has none.
    """
    rows_before = 0
    held = b""
    fault: RowError | None = None
    for block in blocks:
        if header is None:
            header = find_header(path, possible_grids(path, block), required, aliases)
        width = max(map(len, header.grid.top))
        unused = [n for n, name in enumerate(header.names) if name not in wanted]
        try:
            cells = split_into_cells(path, held + block, header.grid.separator, width, unused)
        except RowError as error:
            # A block may end inside a quoted cell. A real fault stays when the next is added.
            if fault and fault.row == rows_before + error.row:
                break
            fault = RowError(error.message, path, rows_before + error.row)
            held += block
            continue
        held = b""
        fault = None
        yield table_below(path, header, cells.set_axis(cells.index + rows_before))
        rows_before += len(cells)
        if rows_before > MAX_ROWS:
            raise InputError(f"The limit is {MAX_ROWS:,} rows. Use a sample of them.", file=path)
    if fault:
        raise fault


def join_tables(tables: Sequence[Table]) -> Table:
    """Return the rows of several tables that have the same columns as one table."""
    frames = [table.frame for table in tables]
    columns = {name: union_categoricals([frame[name] for frame in frames]) for name in frames[0]}
    rows = np.concatenate([frame.index.to_numpy(np.int32) for frame in frames])
    return Table(tables[0].path, pd.DataFrame(columns, rows, copy=False))


def write_long_table(path: Path, table: Table, columns: Sequence[str]) -> None:
    """Write these columns as CSV. Each distinct value is formatted once, and numpy joins them."""
    endings = [","] * (len(columns) - 1) + ["\n"]
    cells = [table.frame[name].array for name in columns]
    values = [
        np.array([(as_csv_cell(value) + ending).encode() for value in column.categories.tolist()])
        for column, ending in zip(cells, endings, strict=True)
    ]
    with path.open("wb") as file:
        file.write(",".join(columns).encode() + b"\n")
        for start in range(0, len(table), _ROWS_AT_ONCE):
            parts = [
                texts[column.codes[start : start + _ROWS_AT_ONCE], None].view(np.uint8)
                for texts, column in zip(values, cells, strict=True)
            ]
            padded = np.hstack(parts)
            # numpy pads each text with zero bytes to the length of the longest.
            file.write(padded[padded != 0].tobytes())
