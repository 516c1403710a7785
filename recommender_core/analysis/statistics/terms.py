"""Columns of a linear model. Users name the variables, so no formula is ever parsed."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.analysis.statistics import NotEstimable

Term = tuple[str, ...]
"""One variable, or the interaction of several."""
Levels = Mapping[str, Sequence[str]]
"""For each categorical variable, its levels, with the baseline first."""
Columns = dict[str, NDArray[np.float64]]
TOLERANCE = 1e-9
ALL = "all"
"""Stands for a level where all levels are taken together."""


class LinearModel(NamedTuple):
    frame: pd.DataFrame
    outcome: str
    terms: Sequence[Term]
    levels: Levels


def is_constant(values: Any) -> bool:
    values = np.asarray(values, dtype=float)
    return not len(values) or bool(np.ptp(values) <= TOLERANCE * max(1, np.abs(values).max()))


class DesignMatrix:
    """The rows that have every variable, coded against the first level that occurs."""

    def __init__(
        self, frame: pd.DataFrame, outcome: str, terms: Sequence[Term], levels: Levels
    ) -> None:
        names = dict.fromkeys([outcome, *(name for term in terms for name in term)])
        values = {name: _as_numbers(frame[name], levels.get(name)) for name in names}
        self.complete = np.logical_and.reduce([~np.isnan(v) for v in values.values()])
        if not len(frame):
            raise NotEstimable("no included participant has data for it")
        if not self.complete.any():
            emptiest = max(values, key=lambda name: np.isnan(values[name]).sum())
            raise NotEstimable(f"nobody has all of its variables; {emptiest} is missing most often")
        self.outcome = values[outcome][self.complete]
        if len(self.outcome) == 1:
            raise NotEstimable("there is only one observation")
        if is_constant(self.outcome):
            raise NotEstimable(f"{outcome} does not vary")
        self._coded: dict[str, Columns] = {}
        self._present: dict[str, list[str]] = {}
        for name, column in ((n, v[self.complete]) for n, v in values.items()):
            if not (known := levels.get(name)):
                self._coded[name] = {name: column}
                continue
            codes = np.flatnonzero(np.bincount(column.astype(int))).tolist()
            self._present[name] = [known[code] for code in codes]
            self._coded[name] = {f"{name}[{known[c]}]": 1.0 * (column == c) for c in codes[1:]}

    @property
    def baselines(self) -> dict[str, str]:
        return {name: present[0] for name, present in self._present.items()}

    def columns(self, term: Term) -> Columns:
        first, *others = (self._coded[name] for name in term)
        for other in others:
            first = {f"{a}:{b}": x * y for a, x in first.items() for b, y in other.items()}
        return first

    def matrix(self, terms: Sequence[Term]) -> NDArray[np.float64]:
        """The intercept comes first."""
        columns = [column for term in terms for column in self.columns(term).values()]
        return np.column_stack([np.ones(len(self.outcome)), *columns])

    def of_rare_levels(self, person: NDArray[np.intp], fewest: int) -> list[str]:
        """The columns that compare a level which fewer than `fewest` people have."""
        rare = []
        for name in self._present:
            columns = self._coded[name]
            baseline = sum(columns.values(), np.zeros(len(person))) == 0
            for column, values in columns.items():
                if min(_count(person, baseline), _count(person, values)) < fewest:
                    rare.append(column)
        return rare

    def row_at(self, terms: Sequence[Term], fixed: Mapping[str, str]) -> NDArray[np.float64]:
        """The row for these levels, with other levels weighted equally and numbers at the mean."""
        row: list[Any] = [np.ones(1)]
        for term in terms:
            codes: list[Any] = [self._code_at(name, fixed.get(name)) for name in term]
            row.append(reduce(np.kron, codes))
        return np.concatenate(row)

    def _code_at(self, name: str, level: str | None) -> NDArray[np.float64]:
        if (present := self._present.get(name)) is None:
            return np.array([self._coded[name][name].mean()])
        if level is None:
            return np.full(len(present) - 1, 1 / len(present))
        if level not in present:
            raise NotEstimable(f"no included participant has the level {level} of {name}")
        return np.array([float(level == other) for other in present[1:]])


def _as_numbers(values: pd.Series, levels: Sequence[str] | None) -> NDArray[np.float64]:
    if not levels:
        return values.to_numpy(float)
    codes, found = pd.factorize(values, use_na_sentinel=False)
    return np.array([levels.index(v) if v in levels else np.nan for v in found], float)[codes]


def independent_columns(matrix: NDArray[np.float64]) -> list[int]:
    """Those that the columns to their left do not determine, as in R's lm."""
    products = matrix.T @ matrix
    lengths, kept = products.diagonal().copy(), []
    for column, length in enumerate(lengths):
        if (left := products[column, column]) > TOLERANCE * length:
            kept.append(column)
            products -= np.outer(products[column], products[column]) / left
    return kept


def _count(person: NDArray[np.intp], indicator: NDArray[Any]) -> int:
    return int(np.count_nonzero(np.bincount(person, indicator)))
