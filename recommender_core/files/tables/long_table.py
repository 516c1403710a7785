"""Tables of millions of rows. They are read block by block, by the rules of `read_table`."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import WORKBOOKS, RowError, readings, split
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
    """Only the columns named, and only `rows` if those are given."""
    wanted = {*required, *optional}
    if not _is_large_plain_text(path):
        frame = read_table(path, required, aliases).frame.filter(wanted)
        return _only(Table(path, frame).where((frame != "").any(axis=1)), rows)
    with path.open("rb") as file:
        parts = blocks(path, file, path.stat().st_size)
        return joined([_only(t, rows) for t in tables_in(path, parts, required, aliases, wanted)])


def first_cells(
    path: Path, required: Sequence[str], aliases: Mapping[str, str]
) -> dict[str, list[str]]:
    """The top of each named column, from which to decide whether it is worth reading whole."""
    start = None
    if _is_large_plain_text(path):
        with path.open("rb") as file:
            start = file.read(_PEEK_BYTES)
        start = start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1]
    header = find_header(path, readings(path, start), required, aliases)
    rows = header.reading.top[header.row :]
    return {
        name: [clean(cells[position]) for cells in rows if position < len(cells)]
        for position, name in enumerate(header.names)
        if name
    }


def _is_large_plain_text(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size <= BLOCK_BYTES:
        return False
    with path.open("rb") as file:
        # UTF-16 has zero bytes, and cannot be cut at the byte of a line break.
        return path.suffix.lower() not in WORKBOOKS and b"\0" not in file.read(1000)


def _only(table: Table, rows: pd.Index | None) -> Table:
    if rows is None:
        return table
    frame = table.where(table.frame.index.isin(rows)).frame
    columns = {name: frame[name].cat.remove_unused_categories() for name in frame}
    return Table(table.path, pd.DataFrame(columns))


def blocks(path: Path, file: IO[bytes], size: int) -> Iterator[bytes]:
    """Whole lines, with progress shown if there are many."""
    from recommender_core.files.reports.progress import with_progress

    if size > MAX_BYTES:
        raise InputError(f"The limit is {MAX_BYTES:,} bytes, and this has {size:,}.", file=path)
    count = max(1, math.ceil(size / BLOCK_BYTES))
    steps = range(1, count + 1)
    rest = b""
    for step in with_progress(steps, count, f"Reading {path.name}") if count > 1 else steps:
        block = rest + file.read(BLOCK_BYTES)
        end = len(block) if step == count else block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
        rest = block[end:]
        if len(rest) > BLOCK_BYTES or b"\0" in block:
            raise InputError("This is not a text table. Save it as CSV (UTF-8).", file=path)
        yield block[:end]


def tables_in(
    path: Path,
    parts: Iterator[bytes],
    required: Sequence[str],
    aliases: Mapping[str, str],
    wanted: Collection[str],
    header: Header | None = None,
) -> Iterator[Table]:
    """A table for each block, with the file's row numbers. `header` is for a file with none."""
    rows_before = 0
    held = b""
    fault: RowError | None = None
    for block in parts:
        header = header or find_header(path, readings(path, block), required, aliases)
        width = max(map(len, header.reading.top))
        unused = [n for n, name in enumerate(header.names) if name not in wanted]
        try:
            cells = split(path, held + block, header.reading.separator, width, unused)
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


def joined(tables: Sequence[Table]) -> Table:
    frames = [table.frame for table in tables]
    columns = {name: union_categoricals([frame[name] for frame in frames]) for name in frames[0]}
    rows = np.concatenate([frame.index.to_numpy(np.int32) for frame in frames])
    return Table(tables[0].path, pd.DataFrame(columns, rows, copy=False))


def write_long_table(path: Path, table: Table, columns: Sequence[str]) -> None:
    """Each distinct value is formatted once, and numpy puts the rows together."""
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
            file.write(padded[padded != 0].tobytes())
