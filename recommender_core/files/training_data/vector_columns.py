"""Find which column of a table of vectors holds the IDs, and which hold the dimensions."""

import re
import statistics
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.files.training_data.column_names import ITEM

BIAS = re.compile(r"(item[ _-]?)?(bias|biases|intercept)(:float)?", re.I)
_ID = re.compile(
    r"(items?|movies?|(.*[ _.-])?ids?|.*(?-i:[a-z]I)ds?|isbn[ _-]?(10|13)?|asin|sku)(:token)?", re.I
)
"""`track_id` and `trackId` name IDs, but `hybrid` does not."""
_DIMENSION = re.compile(r".*(\d|vectors?|factors|features|emb|embeddings?)(:float(_seq)?)?", re.I)
_FACT = re.compile(r"title|name|genres?|category|year|price|popularity|count", re.I)
"""A table may say these things about an item besides its vector."""
_INDEX = re.compile(r"|index|level_0|unnamed: [\d.]+|\.\.\.1", re.I)
"""pandas and R give these names to the row labels that they write."""
_STARTS_WITH_NUMBER = re.compile(
    r"[\[(\s]*[-+−]?([.,]?\d[\d.,e+-]*|nan|inf)([\s,\])].*)?", re.I | re.S
)

Cells = Sequence[str]


class VectorColumns(NamedTuple):
    """VectorColumns holds the positions, from 0, of the columns that are no dimensions."""

    item: int
    bias: int | None
    row_numbers: set[int]
    unused: list[int]
    """These named columns say something else about an item, such as its title."""


def split_off_header(rows: Sequence[Cells], items: Collection[str]) -> tuple[Cells, int]:
    """Return the header, which is empty if there is none, and the index of the first vector."""
    width = statistics.mode(map(len, rows)) if rows else 0
    vectors = (n for n, cells in enumerate(rows) if _is_vector(cells, width, items))
    start = next(vectors, len(rows))
    above = [cells for cells in rows[:start] if len(cells) > 1]
    with_ids = [cells for cells in above if any(map(_is_id_name, cells))]
    if with_ids:
        return max(with_ids, key=len), start
    # A title is narrower than the table. A header may lack the name of the row numbers.
    wide = [cells for cells in above if len(cells) >= width - 1]
    return max(wide, key=len, default=[]), start


def _is_vector(cells: Cells, width: int, items: Collection[str]) -> bool:
    """Tell whether a row is a vector, and not a title or a header. Most rows have `width` cells."""
    numbers = [cell for cell in cells if _STARTS_WITH_NUMBER.fullmatch(cell)]
    words = [cell for cell in cells if not _STARTS_WITH_NUMBER.fullmatch(cell)]
    if not numbers or (len(cells) < width and cells[0] not in items):
        return False
    names_an_item = any(word in items for word in words) and not any(map(_is_id_name, words))
    # pandas numbers the columns that have no names, so `item,0,1` is a header too.
    return names_an_item or not words or not _are_row_numbers(numbers)


def find_columns(
    path: Path, names: Cells, body: Sequence[Cells], items: Collection[str]
) -> tuple[Cells, VectorColumns]:
    """Return the header with one name for each column, and what the columns are for."""
    width = len(body[0]) if body else 0
    counters = {n for n in range(width) if len(body) > 2 and _are_row_numbers(_column(body, n))}
    lacks_first_name = width == len(names) + 1 and 0 in counters and width - 1 not in counters
    if names and names[0] and lacks_first_name:
        names = ["", *names]  # R's write.table gives its row numbers no name.
    bias = next((n for n, name in enumerate(names) if BIAS.fullmatch(name)), None)
    item = _id_column(path, names, body, items)
    row_numbers = counters | {n for n in range(item) if not names or not names[n]}
    row_numbers |= {n for n, name in enumerate(names) if name and _INDEX.fullmatch(name)}
    rest = [n for n in range(len(names)) if n not in {item, bias, *row_numbers}]
    # Beside columns such as `f1` and `f2`, or `vector`, a title or a year is no dimension.
    unused = [n for n in rest if _is_id_name(names[n]) or not _DIMENSION.fullmatch(names[n])]
    if unused == rest:
        unused = [n for n in rest if _is_id_name(names[n]) or _FACT.fullmatch(names[n])]
    return names, VectorColumns(item, bias, row_numbers, unused)


def _id_column(path: Path, names: Cells, body: Sequence[Cells], items: Collection[str]) -> int:
    """Return the position of the column that holds the catalogue's IDs.

    Row numbers often equal a catalogue's IDs by chance, so they are the last resort.
    """
    named = [n for n, name in enumerate(names) if _is_id_name(name)]
    names = [re.sub(r"[\s_-]+", "_", name.lower()) for name in names]
    if not names:
        names = ["", ""]  # Without a header, the IDs stand in one of the first two columns.
    if "item" in names:
        return names.index("item")
    known = [n for n in named if names[n] in ITEM]
    others = [n for n, name in enumerate(names) if not _DIMENSION.fullmatch(name)]
    cells = {n: list(_column(body, n)) for n in sorted({0, 1, *named, *others})}
    # A column fits if it holds most of the catalogue's IDs.
    fitting = [n for n in cells if 2 * len(set(items).intersection(cells[n])) > len(items)]
    not_counting = [n for n in fitting if not _are_row_numbers(cells[n])]
    labelled = [n for n in fitting if not _INDEX.fullmatch(names[n])]
    best_first = (
        [n for n in fitting if n in known],  # A name such as `book_id`, with the catalogue's IDs.
        [n for n in not_counting if n in labelled or not known],  # Any name, or pandas' index.
        [n for n in fitting if n in named],  # IDs that happen to run 1, 2, 3.
        known[:1],  # Its IDs match nothing, and the researcher must hear of that.
        labelled[-1:],
        named[:1],
        fitting[-1:],  # Only row numbers are left, so they are meant as the IDs.
        [0],
    )
    found, *rivals = next(columns for columns in best_first if columns)
    for rival in rivals:
        if cells[rival] != cells[found]:
            both = f"{_column_label(names, found)} and {_column_label(names, rival)}"
            message = f"Both {both} could hold the catalogue's IDs. Name the right one `item`."
            raise InputError(message, file=path)
    return found


def _column_label(names: Cells, position: int) -> str:
    return f"`{names[position]}`" if names[position] else f"column {position + 1}"


def _is_id_name(name: str) -> bool:
    return name.lower() in ITEM or bool(_ID.fullmatch(name))


def _column(body: Sequence[Cells], position: int) -> Iterator[str]:
    return (cells[position] if position < len(cells) else "" for cells in body)


def _are_row_numbers(cells: Iterable[str]) -> bool:
    """Tell whether the cells are row numbers: 0, 1, 2, … or 1, 2, 3, …"""
    rest = iter(cells)
    first = next(rest, "")
    return first in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(rest, int(first) + 1)
    )
