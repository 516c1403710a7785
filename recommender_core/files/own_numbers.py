"""Numbers in a catalogue's own columns that would be read as something else than was meant."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from recommender_core.errors import Objection
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.files.catalogue_doubts import place_of
from recommender_core.files.tables.reading import maybe_thousands, number_in

_IN_GROUPS = re.compile(r"[1-9]\d{0,2}([.,'’\s]\d{3})+([.,]\d+)?")


def ambiguous_numbers(catalogue: Catalogue, file: Path) -> Iterator[Objection]:
    """The first such number of each column. Recommenders and a pick's measures read these."""
    pool = catalogue.pool(RECOMMENDATION)
    for column in catalogue.own_columns:
        cells = [item.cells.get(column, "") for item in catalogue.items]
        if column == "popularity" and (grouped := _with_separator(cells)):
            doubtful = grouped
        elif all(number_in(catalogue.cell(item, column)) is not None for item in pool):
            doubtful = _decimal_or_thousands(cells)
        else:
            continue  # A column of text is only ever shown.
        if doubtful:
            message = (
                f"{doubtful} in `{column}` may mean thousands or a decimal. Save the column "
                "without thousands separators. If it is a decimal, add a 0 at its end."
            )
            place = place_of(catalogue.items[cells.index(doubtful)])
            yield Objection(message, file=file, place=place)


def _with_separator(counts: Sequence[str]) -> str:
    """A count such as 1,299 or 1 299 among whole numbers, which makes the column unreadable."""
    others = [cell for cell in counts if cell and not cell.isdigit()]
    has_long_count = any(cell.isdigit() and len(cell) > 1 for cell in counts)
    is_grouped = others and has_long_count and all(map(_IN_GROUPS.fullmatch, others))
    return others[0] if is_grouped else ""


def _decimal_or_thousands(cells: Sequence[str]) -> str:
    """A cell such as 1,299, unless the other cells show that its mark is the decimal one."""
    numbers = [cell for cell in cells if number_in(cell) is not None]
    with_comma = [cell for cell in numbers if "," in cell]
    with_point = [cell for cell in numbers if "." in cell]
    # Three decimals are usual after a point. After a comma, they are thousands as often as not.
    if with_comma and all(map(maybe_thousands, with_comma)):
        return with_comma[0]
    if with_comma and with_point:
        return next(filter(maybe_thousands, with_point + with_comma), "")
    return ""
