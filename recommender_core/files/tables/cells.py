"""From a file to its cells as text, before any header is known."""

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
from bs4 import UnicodeDammit

from recommender_core.errors import InputError
from recommender_core.files.tables.quoting import requoted

MAX_BYTES = 300_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 200_000_000
MAX_SHEET_CELLS = 20_000_000
TOP_ROWS = 30
"""How far down a header is looked for."""
SEPARATORS = (",", ";", "\t", "|")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")


@dataclass(frozen=True)
class CellGrid:
    """One way to read a file: a workbook's sheet, or text split at one separator."""

    sheet: str | None
    top: list[list[str]]
    cells: Callable[[], pd.DataFrame]
    """Categorical text, indexed by the row numbers that a spreadsheet shows."""
    separator: str = ""


class RowError(InputError):
    """A row that cannot be split into cells."""

    def __init__(self, message: str, path: Path, row: int) -> None:
        super().__init__(message, file=path, place=f"row {row}")
        self.row = row


def decode(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError("There is no such file. Check the name.", file=path)
    check_size(path.stat().st_size, path)
    return path.read_bytes()


def check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The limit is {MAX_BYTES:,} bytes, and this has {size:,}.", file=path)


def readings(path: Path, content: bytes | None = None) -> list[CellGrid]:
    """`content` is for a file inside an archive."""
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
        cells = partial(split, path, content, separator, width)
        found.append(CellGrid(None, top, cells, separator))
    return found


def _top_rows(text: str, separator: str) -> list[list[str]]:
    start = requoted(text[: csv.field_size_limit()], separator).text
    lines = io.StringIO(start[: csv.field_size_limit()], newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(rows, TOP_ROWS))


def _row_after(text: str, separator: str) -> int:
    """The row in which `text`, the start of a table, ends."""
    unquoted = re.sub(rf'(?<![^{separator}\r\n]) *"(?:[^"]++|"")*+(?:"|\Z)', "", text)
    return len(re.findall(r"\r\n|\r|\n", unquoted)) + 1


def split(
    path: Path, content: bytes, separator: str, width: int, unused: Collection[int] = ()
) -> pd.DataFrame:
    """The cells of a text table. The columns `unused`, counted from 0, are left out."""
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
        line = int(next(iter(re.findall(r"line (\d+)", str(error))), 0))
        raise too_many_cells(path, line - 2) from None
    # Row 0 is our empty line: pandas would take a first row that is too long for an index.
    cells = cells.iloc[1:].drop(columns=[str(n) for n in unused])
    # pandas 3.1 makes numbers of a column that holds nothing else, as in a file with no header.
    texts = cells.apply(
        lambda column: column.cat.rename_categories(column.cat.categories.astype(str))
    )
    return texts.rename(columns=int)


def well_quoted(path: Path, content: bytes, separator: str) -> bytes:
    """As UTF-8. The decoded text can take four times the file's size, and is freed here."""
    _refuse_two_encodings(path, content, separator)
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
        raise RowError(message, path, _row_after(text[:doubt], separator))
    return text.encode()


def _refuse_two_encodings(path: Path, content: bytes, separator: str) -> None:
    """One foreign byte in UTF-8 would garble every other accent."""
    try:
        content.decode()
    except UnicodeDecodeError as error:
        readable = content.decode(errors="ignore")
        foreign = len(content) - len(readable.encode())
        if len(readable) - len(readable.encode("ascii", "ignore")) > foreign:
            before = content[: error.start].decode()
            message = (
                f"This file is UTF-8, except for the character after {before[-20:]!r}. "
                "Type that character again, and save the file as UTF-8."
            )
            raise RowError(message, path, _row_after(before, separator)) from None


def too_many_cells(path: Path, row: int) -> RowError:
    message = (
        "This row has more cells than the header. Put quotation marks around a value that holds "
        "the separator, such as a decimal comma, or give the column a name."
    )
    return RowError(message, path, row)


def _sheets(path: Path, content: bytes) -> Iterator[CellGrid]:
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
    """One stray cell in a far corner makes a small file a huge table."""
    if (sheet.max_row or 0) * (sheet.max_column or 0) > MAX_SHEET_CELLS:
        message = (
            f"The sheet {sheet.title} spans {sheet.calculate_dimension()}, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Copy the table alone into a new file."
        )
        raise InputError(message, file=path)


def _as_shown(value: Any) -> str:
    return "" if pd.isna(value) else str(value)
