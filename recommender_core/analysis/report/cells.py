"""Split a table into the cells of a design, and name the columns that hold a cell's levels.

A researcher may name a factor like any column of a table, such as `mean`. So while a table is put
together, a factor's column has a label that no other column can have. The Document gives the
column its final name.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.design_matrix import ALL, Levels
from recommender_core.analysis.variables import unused_name

_FACTOR_MARK = "level of "


def cells(frame: pd.DataFrame, levels: Levels) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Yield every combination of levels with its rows, also where there are none."""
    if not levels:
        return
    columns = {factor: frame[factor].to_numpy(object) for factor in levels}
    for combination in product(*levels.values()):
        cell = dict(zip(levels, combination, strict=True))
        matches = [columns[factor] == level for factor, level in cell.items()]
        yield cell, frame[np.logical_and.reduce(matches)]


def cells_and_total(
    frame: pd.DataFrame, levels: Levels
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Yield each cell and then all together, as the start of a table's row with the cell's rows."""
    for cell, rows in cells(frame, levels):
        yield {factor_column(factor): level for factor, level in cell.items()}, rows
    yield {factor_column(factor): word_for_all(own) for factor, own in levels.items()}, frame


def word_for_all(levels: Sequence[str]) -> str:
    """Return the word for these levels taken together. It differs from a level named `all`."""
    return f"({ALL})" if ALL in levels else ALL


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else np.nan


def factor_column(factor: str) -> str:
    """Return the provisional label of the column for a factor, or for the group question."""
    return _FACTOR_MARK + factor


def factors_among(columns: Iterable[str]) -> dict[str, str]:
    """Map each provisional label among these columns to the name of its factor."""
    labels = [label for label in columns if label.startswith(_FACTOR_MARK)]
    return {label: label.removeprefix(_FACTOR_MARK) for label in labels}


def final_column_names(columns: Iterable[str]) -> dict[str, str]:
    """Map each provisional label to the factor's name, plus `_factor` if that name is taken."""
    labels = list(columns)
    factors = factors_among(labels)
    taken = {*labels, *factors.values()}
    return {
        label: unused_name(name, "_factor", taken) if name in labels else name
        for label, name in factors.items()
    }
