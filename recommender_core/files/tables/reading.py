"""Read a table from CSV, TSV or Excel, and get its columns as texts, numbers or flags."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.tables.cells import possible_grids, too_many_cells
from recommender_core.files.tables.header import Header, clean, find_header

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e\+?\d{1,2}|e-\d{1,3})?", re.ASCII | re.I)
_MAYBE_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "wahr", "ja"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "falsch", "nein"), 0.0),
}
"""Each way to write yes or no, in lower case, stands for 1 or 0."""
MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")
"""R, Excel, pandas and databases write these for no value. They are in lower case here."""


@dataclass(frozen=True)
class Table:
    """A Table holds a file's cells as text, and reads a column as what it should be.

    A cell that is not what it should be raises an InputError that names the file and the row.
    """

    path: Path
    frame: pd.DataFrame
    """Cells are categorical text without outer spaces, by row number. An empty cell is ""."""

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def marked_simulated(self) -> bool:
        """Tell whether a column `simulated` says yes in any row."""
        return "simulated" in self and bool((self.flags("simulated", required=False) == 1).any())

    def where(self, keep: Any) -> Self:
        """Return the rows that `keep` marks. They keep their row numbers."""
        keep = np.asarray(keep, dtype=bool)
        return self if keep.all() else type(self)(self.path, self.frame[keep])

    def error(self, position: int | np.integer, message: str) -> InputError:
        """Return an error that names the file's row at this position, counted from 0."""
        return InputError(message, file=self.path, place=f"row {self.frame.index[position]}")

    def text(self, column: str) -> NDArray[np.object_]:
        """Return a column's texts, which are all empty if the table has no such column."""
        if column not in self:
            return np.full(len(self), "", dtype=object)
        codes, values = self.coded(column, required=False)
        return np.array(values, dtype=object)[codes]

    def coded(self, column: str, *, required: bool = True) -> tuple[Rows, list[str]]:
        """Return each cell's index into the distinct values, and those in order of appearance.

        If the column is `required`, an empty cell is an error.
        """
        cells = self.frame[column].array
        codes, used = pd.factorize(cells.codes)
        values = cells.categories[used].tolist()
        if required and "" in values:
            message = f"`{column}` is empty. Fill it in, or remove the row."
            raise self.error(np.argmax(codes == values.index("")), message)
        return codes, values

    def numbers(self, column: str, *, required: bool = True) -> Floats:
        """Return numbers with a decimal point or comma. An empty cell, where allowed, is NaN."""
        codes, values = self.coded(column, required=required)
        has_point = any("." in value for value in values)
        has_comma = any("," in value for value in values)
        if has_point and has_comma:
            for code, value in enumerate(values):
                if maybe_thousands(value):
                    cause = f"`{column}` mixes points and commas, so {value} may mean thousands"
                    raise self.error(np.argmax(codes == code), f"{cause}. Use one decimal mark.")
        return self._parsed(column, codes, values, number_in, "a number, such as 3.5")

    def counts(self, column: str) -> Floats:
        """Return numbers that may be thousands. 1,200 is refused unless another is like 1,5."""
        codes, values = self.coded(column)
        marked = [value for value in values if "." in value or "," in value]
        if marked and all(map(maybe_thousands, marked)):
            message = f"`{column}` is {marked[0]}, which may mean thousands. Write it with no mark."
            raise self.error(np.argmax(codes == values.index(marked[0])), message)
        return self.numbers(column)

    def flags(self, column: str, *, required: bool = True) -> Floats:
        """Return 1 for yes and 0 for no. An empty cell, where allowed, is NaN."""
        codes, values = self.coded(column, required=required)
        expected = "1 or 0, TRUE or FALSE, yes or no"
        return self._parsed(column, codes, values, lambda v: FLAGS.get(v.lower()), expected)

    def _parsed(
        self,
        column: str,
        codes: Rows,
        values: list[str],
        parse: Callable[[str], float | None],
        expected: str,
    ) -> Floats:
        """Parse each distinct value once. `parse` gives None for one that is not as `expected`."""
        parsed = [parse(value) if value else np.nan for value in values]
        if None in parsed:
            code = parsed.index(None)
            message = f"`{column}` must be {expected}; found {values[code]!r:.60}."
            raise self.error(np.argmax(codes == code), message)
        return np.array(parsed, dtype=float)[codes]

    def indices(self, column: str, known: Sequence[str], cure: str) -> Rows:
        """Return each cell's index into `known`. `cure` ends the message for any other value."""
        codes, values = self.coded(column)
        found = pd.Index(known, dtype=object).get_indexer(values)
        unknown = np.flatnonzero(found < 0)
        if unknown.size:
            value = values[unknown[0]]
            message = f"The {column} `{value}` is unknown.{near_miss([value], known)} {cure}"
            raise self.error(np.argmax(codes == unknown[0]), message)
        return found[codes]

    def refuse_repeats(self, keys: NDArray[Any], message: str) -> None:
        """Raise an error if two rows have the same key. `message` may name columns in braces."""
        ordered = np.sort(keys)  # This needs far less time and memory than a hash table.
        if (ordered[1:] == ordered[:-1]).any():
            position = int(np.argmax(pd.Index(keys).duplicated()))
            first = self.frame.index[np.argmax(keys == keys[position])]
            cause = message.format_map(self.frame.iloc[position])
            raise self.error(position, f"{cause} Keep either this row or row {first}.")


def near_miss(unknown: Sequence[str], known: Sequence[str]) -> str:
    """Return a hint if an unknown ID is a known one that a spreadsheet or a typist has changed.

    The hint begins with a space, and is empty if there is no such ID.
    """

    def loosely(name: str) -> str:
        return name.lstrip("0").removesuffix(".0").lower()

    originals = {loosely(name): name for name in reversed(known)}
    for name in unknown:
        if loosely(name) in originals:
            subject = "it" if len(unknown) == 1 else f"`{name}`"
            question = f"Is {subject} `{originals[loosely(name)]}`?"
            return f" {question} IDs are text, so they must match exactly."
    return ""


def maybe_thousands(text: str) -> bool:
    """Tell whether a number is written like 1,299 or 1.299."""
    return bool(_MAYBE_THOUSANDS.fullmatch(text))


def number_in(text: str) -> float | None:
    """Return the number that is written with a decimal point or comma, or None if it is none."""
    text = text.replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_table(
    path: Path,
    required: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    content: bytes | None = None,
) -> Table:
    """Return the rows below the first row that names every required column.

    `aliases` maps other names to a column's own. Give `content` for a file inside an archive.
    """
    header = find_header(path, possible_grids(path, content), required, aliases or {})
    return table_below(path, header, header.grid.cells())


def table_below(path: Path, header: Header, cells: pd.DataFrame) -> Table:
    """Return the cells below the header as a Table, without the rows that are empty.

    The columns of `cells` are labelled by their position, and may be only some of the file's.
    """
    first = cells.index.searchsorted(header.row + 1)
    row_numbers = cells.index[first:]
    columns = {}
    is_row_filled = np.zeros(len(row_numbers), dtype=bool)
    for position, written in cells.items():
        codes, values = _cleaned_codes(written.array[first:])
        is_filled = (values != "")[codes]
        if position >= len(header.names):
            if header.grid.sheet is None and is_filled.any():
                raise too_many_cells(path, row_numbers[is_filled.argmax()])
        elif header.names[position]:
            column = pd.Categorical.from_codes(codes, values, validate=False)
            columns[header.names[position]] = column
            is_row_filled |= is_filled
    return Table(path, pd.DataFrame(columns, row_numbers, copy=False)).where(is_row_filled)


def _cleaned_codes(column: pd.Categorical) -> tuple[Rows, NDArray[np.object_]]:
    """Clean each distinct text once. Return each cell's index into the texts, and those texts."""
    texts = [clean(text) for text in column.categories.tolist()]
    texts.append("")  # A cell that a short row lacks has the code -1.
    codes, values = pd.factorize(np.array(texts, dtype=object))
    return codes[column.codes], values


def cleaned(cells: pd.Series) -> pd.Series:
    """Return a column of a CellGrid with every cell cleaned, as those of a Table are."""
    return pd.Series(pd.Categorical.from_codes(*_cleaned_codes(cells.array)), cells.index)
