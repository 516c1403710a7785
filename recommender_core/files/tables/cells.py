"""Split a file into cells of text, before it is known which row is its header."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.files.tables.quoting import requoted

MAX_BYTES = 300_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 200_000_000
MAX_SHEET_CELLS = 20_000_000
TOP_ROWS = 30
"""A header is looked for in so many rows at the top."""
SEPARATORS = (",", ";", "\t", "|")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")


@dataclass(frozen=True)
class CellGrid:
    """A CellGrid is one way to read a file: a workbook's sheet, or text split at one separator."""

    sheet: str | None
    top: list[list[str]]
    """The first rows are cheap to read, and show whether this way is right."""
    cells: Callable[[], pd.DataFrame]
    """Call this for all cells as categorical text, indexed by a spreadsheet's row numbers."""
    separator: str = ""

    @property
    def has_several_columns(self) -> bool:
        """Tell whether at least half of the top rows are split, leaving room for a title above."""
        rows = [cells for cells in self.top if any(cells)][-TOP_ROWS // 3 :]
        split = [cells for cells in rows if len(cells) > 1]
        return 2 * len(split) >= len(rows)


class RowError(InputError):
    """A row cannot be split into cells."""

    def __init__(self, message: str, path: Path, row: int) -> None:
        super().__init__(message, file=path, place=f"row {row}")
        self.row = row


def decode(content: bytes) -> str:
    """Return the text of a file in Unicode or Windows-1252.

    Any other encoding comes out garbled, in ways that `garbled_text` recognises.
    """
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4 import UnicodeDammit  # Importing it would slow the start of every command.

        # Latin-1 takes any bytes, so no encoding is guessed whose mistakes would pass for text.
        encodings = ["windows-1252", "latin-1"]
        return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def read_bytes(path: Path) -> bytes:
    """Return a file's content, or raise an InputError if it is missing or too large."""
    if not path.is_file():
        raise InputError("There is no such file. Check the name.", file=path)
    check_size(path.stat().st_size, path)
    return path.read_bytes()


def check_size(size: int, path: Path) -> None:
    """Check that a file, or what an archive unpacks to, is within the limit of bytes."""
    if size > MAX_BYTES:
        raise InputError(f"The limit is {MAX_BYTES:,} bytes, and this has {size:,}.", file=path)


def possible_grids(path: Path, content: bytes | None = None) -> list[CellGrid]:
    """Return every way to read a file: each sheet of a workbook, or each separator of a text.

    Give `content` if it has been read already, or if the file lies inside an archive.
    """
    content = read_bytes(path) if content is None else content
    if path.suffix.lower() in WORKBOOKS:
        return list(_sheets(path, content))
    text = decode(content)
    if "\0" in text:
        raise InputError("This is not a text table. Save it as CSV (UTF-8) or .xlsx.", file=path)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise InputError(f"The limit is {MAX_ROWS:,} rows. Use a sample of them.", file=path)
    found = []
    for separator in SEPARATORS:
        top = _top_rows(text, separator)
        width = max(map(len, top), default=0)
        cells = partial(split_into_cells, path, content, separator, width)
        found.append(CellGrid(None, top, cells, separator))
    return found


def _top_rows(text: str, separator: str) -> list[list[str]]:
    """Return the cells of the first rows, if the text is split at this separator."""
    start = requoted(text[: csv.field_size_limit()], separator).text
    lines = io.StringIO(start[: csv.field_size_limit()], newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(rows, TOP_ROWS))


def _row_at_end_of(text: str, separator: str) -> int:
    """Return the number of the row in which `text`, the start of a table, ends."""
    unquoted = re.sub(rf'(?<![^{separator}\r\n]) *"(?:[^"]++|"")*+(?:"|\Z)', "", text)
    return len(re.findall(r"\r\n|\r|\n", unquoted)) + 1


def split_into_cells(
    path: Path, content: bytes, separator: str, width: int, unused: Collection[int] = ()
) -> pd.DataFrame:
    """Return the cells of a text table, with its columns labelled by their position from 0.

    `width` is the most cells that a row may have. The columns `unused` are left out.
    """
    if width > MAX_COLUMNS or width * content.count(b"\n") > MAX_CELLS:
        limits = f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        raise InputError(f"The limits are {limits}. Remove unused columns.", file=path)
    # A first line of our own lets the rows above the header be of any length.
    numbered = separator.join(map(str, range(width + 1))) + "\n\n"
    try:
        cells = pd.read_csv(
            io.BytesIO(numbered.encode() + well_quoted(path, content, separator)),
            sep=separator,
            # One byte of an unused cell costs little, and pandas still counts each row's cells.
            dtype={str(n): "S1" if n in unused else "category" for n in range(width + 1)},
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=not unused,
        )
    except pd.errors.ParserError as error:
        named = re.search(r"line (\d+)", str(error))
        line = int(named[1]) if named else 0
        raise too_many_cells(path, line - 2) from None
    # Row 0 is our empty line. Without it, pandas would take a first row that is too long for an
    # index, and would make numbers of a column that holds nothing else, so that 007 became 7.
    columns = {n: cells[str(n)].array[1:] for n in range(width + 1) if n not in unused}
    return pd.DataFrame(columns, cells.index[1:], copy=False)


def well_quoted(path: Path, content: bytes, separator: str) -> bytes:
    """Return the table with proper quoting, or raise a RowError if its quoting is ambiguous.

    The result is UTF-8, because decoded text can take four times the file's size.
    """
    text, doubt = requoted(decode(content), separator)
    if doubt is not None:
        message = (
            "A quotation mark opens a cell here and does not close it. Close it or, if it belongs "
            'to the text, double it and enclose the cell: """Open end".'
        )
        if re.compile(r'[^\r\n]*\\"').match(decode(content), doubt):
            message = (
                'A quotation mark has a backslash before it here. In a table, write "" instead '
                'of \\": "A dog called ""Rex""".'
            )
        raise RowError(message, path, _row_at_end_of(text[:doubt], separator))
    return text.encode()


def too_many_cells(path: Path, row: int) -> RowError:
    """Return the error for a row that is longer than the header."""
    message = (
        "This row has more cells than the header. Put quotation marks around a value that holds "
        "the separator, such as a decimal comma, or give the column a name."
    )
    return RowError(message, path, row)


def _sheets(path: Path, content: bytes) -> Iterator[CellGrid]:
    """Yield each sheet of a workbook, with every value turned into text."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                check_size(sum(part.file_size for part in archive.infolist()), path)
        with pd.ExcelFile(io.BytesIO(content)) as workbook:
            for sheet in getattr(workbook.book, "worksheets", ()):
                _check_extent(sheet, path)
            sheets = pd.read_excel(workbook, None, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except Exception as error:  # Each engine has its own errors for a damaged workbook.
        message = f"This workbook cannot be read ({error}). Save it again as .xlsx or CSV."
        raise InputError(message, file=path) from None
    for name, sheet in sheets.items():
        cells = sheet.map(_as_shown).astype("category").set_axis(sheet.index + 1)
        yield CellGrid(name, cells.head(TOP_ROWS).to_numpy().tolist(), cells.copy)


def _check_extent(sheet: Any, path: Path) -> None:
    """Refuse a huge sheet. One stray cell in a far corner makes one out of a small file."""
    if (sheet.max_row or 0) * (sheet.max_column or 0) > MAX_SHEET_CELLS:
        message = (
            f"The sheet {sheet.title} spans {sheet.calculate_dimension()}, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Copy the table alone into a new file."
        )
        raise InputError(message, file=path)


def _as_shown(value: Any) -> str:
    return "" if pd.isna(value) else str(value)
