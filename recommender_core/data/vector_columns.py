"""Which column of a table of vectors holds the IDs, and which hold the dimensions."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from recommender_core.data.column_names import ITEM
from recommender_core.errors import InputError

BIAS = re.compile(r"(item[ _-]?)?(bias|biases|intercept)(:float)?", re.I)
ID = re.compile(r"(items?|movies?|.*ids?|isbn[ _-]?(10|13)?|asin|sku)(:token)?", re.I)
"""The names that a column of IDs may have."""
_DIMENSION = re.compile(r".*(\d|vectors?|factors|features|emb|embeddings?)(:float(_seq)?)?", re.I)
_INDEX = re.compile(r"|index|level_0|unnamed: [\d.]+|\.\.\.1", re.I)
"""What pandas and R call the row labels that they write."""
_STARTS_WITH_NUMBER = re.compile(
    r"[\[(\s]*[-+−]?([.,]?\d[\d.,e+-]*|nan|inf)([\s,\])].*)?", re.I | re.S
)

Cells = Sequence[str]


class Columns(NamedTuple):
    """Positions in a row, from 0."""

    item: int
    bias: int | None
    row_numbers: set[int]
    unused: list[int]
    """Named columns that are no dimension, such as a title."""


def header_position(rows: Sequence[Cells], items: Collection[str]) -> int | None:
    """The widest of the rows that stand above the first vector, if there are any."""
    above = []
    for position, cells in enumerate(rows):
        numbers = [cell for cell in cells if _STARTS_WITH_NUMBER.fullmatch(cell)]
        words = [cell for cell in cells if cell not in numbers]
        names_an_item = any(word in items for word in words) and not any(map(ID.fullmatch, words))
        # pandas numbers the columns that have no names, so `item,0,1` is a header too.
        if len(cells) > 1 and numbers and (names_an_item or not (words and _count_up(numbers))):
            break
        above.append(position)
    widest = max(reversed(above), key=lambda position: len(rows[position]), default=None)
    if widest is not None and widest + 1 < len(rows):
        # A title is far narrower than the table. R leaves out the name of the first column.
        names, below = rows[widest], rows[above[-1] + 1 :] or [[]]
        if len(names) > 1 and (len(names) >= len(below[0]) - 1 or any(map(ID.fullmatch, names))):
            return widest
    return None


def find_columns(
    path: Path, names: Cells, body: Sequence[Cells], items: Collection[str]
) -> tuple[Cells, Columns]:
    """The header with one name for each column, and what the columns are for."""
    if names and body and len(body[0]) == len(names) + 1 and _count_up(_column(body, 0)):
        names = ["", *names]  # R's write.table gives its row numbers no name.
    bias = next((n for n, name in enumerate(names) if BIAS.fullmatch(name)), None)
    item = _id_column(path, names, body, items)
    row_numbers = {n for n, name in enumerate(names) if name and _INDEX.fullmatch(name)}
    row_numbers |= {n for n in range(item) if not names or not names[n]}
    row_numbers |= {n for n in range(item) if _count_up(_column(body, n))}
    rest = [n for n in range(len(names)) if n not in {item, bias, *row_numbers}]
    # Beside columns such as `f1` and `f2`, or `vector`, a title or a year is no dimension.
    unused = [n for n in rest if ID.fullmatch(names[n]) or not _DIMENSION.fullmatch(names[n])]
    if unused == rest:
        unused = [n for n in rest if ID.fullmatch(names[n])]
    return names, Columns(item, bias, row_numbers, unused)


def _id_column(path: Path, names: Cells, body: Sequence[Cells], items: Collection[str]) -> int:
    """Row numbers often equal a catalogue's IDs by chance, so they are the last resort."""
    names = [re.sub(r"[\s_-]+", "_", name.lower()) for name in names] or ["", ""]
    if "item" in names:
        return names.index("item")
    named = [n for n, name in enumerate(names) if ID.fullmatch(name)]
    known = [n for n in named if names[n] in ITEM]
    others = [n for n, name in enumerate(names) if not _DIMENSION.fullmatch(name)]
    cells = {n: _column(body, n) for n in sorted({0, 1, *named, *others})}
    fitting = [n for n in cells if 2 * len(set(items).intersection(cells[n])) > len(items)]
    not_counting = [n for n in fitting if not _count_up(cells[n])]
    labelled = [n for n in fitting if not _INDEX.fullmatch(names[n])]
    best_first = (
        [n for n in fitting if n in known],
        [n for n in not_counting if n in labelled] if known else not_counting,
        [n for n in fitting if n in named],
        known[:1],  # Its IDs match nothing, and the researcher must hear of that.
        labelled[-1:],
        named[:1],
        fitting[-1:],
        [0],
    )
    found, *rivals = next(columns for columns in best_first if columns)
    for rival in (rival for rival in rivals if cells[rival] != cells[found]):
        both = " and ".join(
            f"`{names[n]}`" if names[n] else f"column {n + 1}" for n in (found, rival)
        )
        message = f"Both {both} could hold the catalogue's IDs. Name the right one `item`."
        raise InputError(message, file=path)
    return found


def _column(body: Sequence[Cells], position: int) -> list[str]:
    return [cells[position] if position < len(cells) else "" for cells in body]


def _count_up(cells: Cells) -> bool:
    """Whether these are 0, 1, 2, … or 1, 2, 3, …"""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )
