"""Tables and sentences that several sections need."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.report.factor_columns import factor_column
from recommender_core.analysis.statistics.effect_sizes import d_interval
from recommender_core.analysis.statistics.means import above_zero
from recommender_core.analysis.statistics.terms import ALL, Levels

ONE_TAILED_COLUMNS = ["t", "df", "p", "d_z", "d_low", "d_high"]


def cells(frame: pd.DataFrame, levels: Levels) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Every combination of levels with its rows, also where there are none."""
    for cell in product(*levels.values()) if levels else ():
        named = dict(zip(levels, cell, strict=True))
        yield named, frame[np.logical_and.reduce([frame[k] == v for k, v in named.items()])]


def cells_and_total(
    frame: pd.DataFrame, levels: Levels
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Each cell and then all together: the start of a row in a table, and the cell's rows."""
    for cell, rows in cells(frame, levels):
        yield {factor_column(factor): level for factor, level in cell.items()}, rows
    yield {factor_column(factor): all_of(own) for factor, own in levels.items()}, frame


def all_of(levels: Sequence[str]) -> str:
    """The word for these levels taken together. It differs from a level that is named `all`."""
    return f"({ALL})" if ALL in levels else ALL


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else np.nan


def one_tailed_test(differences: Any) -> dict[str, float]:
    test = above_zero(differences)
    d_per_t = (test.df + 1) ** -0.5
    values = (*test, test.t * d_per_t, *d_interval(test.t, test.df, d_per_t))
    return dict(zip(ONE_TAILED_COLUMNS, values, strict=True))
