"""The one reader of tables: CSV, TSV and Excel, as people really save them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import readings, too_many_cells
from recommender_core.files.tables.header import Header, clean, find_header

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e\+?\d{1,2}|e-\d{1,3})?", re.ASCII | re.I)
_MAYBE_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "wahr", "ja"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "falsch", "nein"), 0.0),
}
MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")
"""How R, Excel, pandas and databases write that there is no value, in lower case."""


@dataclass(frozen=True)
class Table:
    path: Path
    frame: pd.DataFrame
    """Categorical text with no spaces around it, indexed by row number. An empty cell is ""."""

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def marked_simulated(self) -> bool:
        return "simulated" in self and bool((self.flags("simulated", required=False) == 1).any())

    def where(self, keep: Any) -> Self:
        keep = np.asarray(keep, dtype=bool)
        return self if keep.all() else type(self)(self.path, self.frame[keep])

    def error(self, position: int | np.integer, message: str) -> InputError:
        return InputError(message, file=self.path, place=f"row {self.frame.index[position]}")

    def text(self, column: str) -> NDArray[np.object_]:
        if column not in self:
            return np.full(len(self), "", dtype=object)
        codes, values = self.coded(column, required=False)
        return np.array(values, dtype=object)[codes]

    def coded(self, column: str, *, required: bool = True) -> tuple[NDArray[np.intp], list[str]]:
        """Each cell's index into the distinct values, which stand in order of appearance."""
        cells = self.frame[column].cat
        codes, used = pd.factorize(cells.codes.to_numpy())
        values = cells.categories[used].tolist()
        if required and "" in values:
            message = f"`{column}` is empty. Fill it in, or remove the row."
            raise self.error(np.argmax(codes == values.index("")), message)
        return codes, values

    def numbers(self, column: str, *, required: bool = True) -> NDArray[np.float64]:
        """With a decimal point or comma. An empty cell, where allowed, is NaN."""
        codes, values = self.coded(column, required=required)
        if all(any(mark in value for value in values) for mark in ".,"):
            for code, value in enumerate(values):
                if maybe_thousands(value):
                    cause = f"`{column}` mixes points and commas, so {value} may mean thousands"
                    raise self.error(np.argmax(codes == code), f"{cause}. Use one decimal mark.")
        return self._parsed(column, codes, values, number_in, "a number, such as 3.5")

    def counts(self, column: str) -> NDArray[np.float64]:
        """These run into thousands, so 1,200 is ambiguous unless another cell is like 1,5."""
        codes, values = self.coded(column)
        marked = [value for value in values if "." in value or "," in value]
        if marked and all(map(maybe_thousands, marked)):
            message = f"`{column}` is {marked[0]}, which may mean thousands. Write it with no mark."
            raise self.error(np.argmax(codes == values.index(marked[0])), message)
        return self.numbers(column)

    def flags(self, column: str, *, required: bool = True) -> NDArray[np.float64]:
        """1 or 0. An empty cell, where allowed, is NaN."""
        codes, values = self.coded(column, required=required)
        expected = "1 or 0, TRUE or FALSE, yes or no"
        return self._parsed(column, codes, values, lambda v: FLAGS.get(v.lower()), expected)

    def _parsed(
        self,
        column: str,
        codes: NDArray[np.intp],
        values: list[str],
        parse: Callable[[str], float | None],
        expected: str,
    ) -> NDArray[np.float64]:
        parsed = [parse(value) if value else np.nan for value in values]
        if None in parsed:
            code = parsed.index(None)
            message = f"`{column}` must be {expected}; found {values[code]!r:.60}."
            raise self.error(np.argmax(codes == code), message)
        return np.array(parsed, dtype=float)[codes]

    def indices(self, column: str, known: Sequence[str], cure: str) -> NDArray[np.intp]:
        """Each cell's index into `known`."""
        codes, values = self.coded(column)
        found = pd.Index(known, dtype=object).get_indexer(values)
        if (unknown := np.flatnonzero(found < 0)).size:
            value = values[unknown[0]]
            message = f"The {column} `{value}` is unknown.{near_miss([value], known)} {cure}"
            raise self.error(np.argmax(codes == unknown[0]), message)
        return found[codes]

    def refuse_repeats(self, keys: NDArray[Any], message: str) -> None:
        """`message` may name columns in braces."""
        ordered = np.sort(keys)  # Far less time and memory than a hash table of millions.
        if (ordered[1:] == ordered[:-1]).any():
            position = int(np.argmax(pd.Index(keys).duplicated()))
            first = self.frame.index[np.argmax(keys == keys[position])]
            cause = message.format_map(self.frame.iloc[position])
            raise self.error(position, f"{cause} Keep either this row or row {first}.")


def near_miss(unknown: Sequence[str], known: Sequence[str]) -> str:
    """A hint, for an ID that a spreadsheet or a typist has changed."""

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
    """Whether a number is written like 1,299 or 1.299."""
    return bool(_MAYBE_THOUSANDS.fullmatch(text))


def number_in(text: str) -> float | None:
    """With a decimal point or comma. None for anything else."""
    text = text.replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def cleaned(cells: pd.Series) -> pd.Series:
    distinct = cells.cat.categories.tolist()
    codes, values = pd.factorize(np.array([*map(clean, distinct), ""], dtype=object))
    return pd.Series(pd.Categorical.from_codes(codes[cells.cat.codes], values), cells.index)


def read_table(
    path: Path,
    required: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    content: bytes | None = None,
) -> Table:
    """The rows below the first row that names every required column.

    `aliases` gives other names for a column. `content` is for a file inside an archive.
    """
    header = find_header(path, readings(path, content), required, aliases or {})
    return table_below(path, header, header.reading.cells())


def table_below(path: Path, header: Header, cells: pd.DataFrame) -> Table:
    """The columns of `cells` are labelled by their position, and may be only some of the file's."""
    below = cells.loc[header.row + 1 :]
    columns = {}
    for position in below:
        column = cleaned(below[position])
        if position < len(header.names):
            if header.names[position]:
                columns[header.names[position]] = column
        elif header.reading.sheet is None and (column != "").any():
            raise too_many_cells(path, (column != "").idxmax())
    frame = pd.DataFrame(columns, copy=False)
    filled = np.zeros(len(frame), dtype=bool)
    for name in frame:
        filled |= (frame[name] != "").to_numpy()
    return Table(path, frame).where(filled)
