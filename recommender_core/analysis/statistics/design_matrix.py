"""Turn a table's variables into the columns of a linear model.

Researchers name the variables, so a model is a list of terms and no formula is ever parsed.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.least_squares import Array, is_constant

Term = tuple[str, ...]
"""A Term names one variable, or the several variables of an interaction."""
Levels = Mapping[str, Sequence[str]]
"""Levels maps each categorical variable to its levels, with the baseline first."""
Columns = dict[str, Array]
"""Columns maps a name such as "age" or "gender[male]" to a value for each row."""
ALL = "all"
"""This stands in a table for a level where all levels are taken together."""


class LinearModel(NamedTuple):
    """A LinearModel says which column of a table is to be explained by which terms."""

    frame: pd.DataFrame
    outcome: str
    terms: Sequence[Term]
    levels: Levels


class DesignMatrix:
    """A DesignMatrix codes the rows of a table that have every variable of a model.

    A categorical variable gets a column of 0 and 1 for each level but the first that occurs.
    `complete` marks the table's rows that are used, and `outcome` holds their values.
    """

    def __init__(
        self, frame: pd.DataFrame, outcome: str, terms: Sequence[Term], levels: Levels
    ) -> None:
        names = dict.fromkeys([outcome, *chain.from_iterable(terms)])
        values = {name: _as_numbers(frame[name], levels.get(name)) for name in names}
        self.complete = np.logical_and.reduce([~np.isnan(column) for column in values.values()])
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
        self._columns_of: dict[str, Columns] = {}
        self._levels_present: dict[str, list[str]] = {}
        for name, column in values.items():
            self._add_variable(name, column[self.complete], levels.get(name))

    def _add_variable(self, name: str, column: Array, levels: Sequence[str] | None) -> None:
        """Store a number as one column, or a variable with `levels` as columns of 0 and 1."""
        if not levels:
            self._columns_of[name] = {name: column}
            return
        codes = np.flatnonzero(np.bincount(column.astype(int))).tolist()
        self._levels_present[name] = [levels[code] for code in codes]
        self._columns_of[name] = {
            f"{name}[{levels[code]}]": (column == code).astype(float) for code in codes[1:]
        }

    @property
    def baselines(self) -> dict[str, str]:
        """Return the level of each categorical variable that its other levels are compared with."""
        return {name: present[0] for name, present in self._levels_present.items()}

    def columns(self, term: Term) -> Columns:
        """Return a term's columns. An interaction has the products of its variables' columns."""
        columns = self._columns_of[term[0]]
        for name in term[1:]:
            pairs = product(columns.items(), self._columns_of[name].items())
            columns = {f"{first}:{second}": x * y for (first, x), (second, y) in pairs}
        return columns

    def matrix(self, terms: Sequence[Term]) -> Array:
        """Return the matrix of these terms, with the intercept as its first column."""
        columns = [np.ones(len(self.outcome))]
        for term in terms:
            columns.extend(self.columns(term).values())
        return np.column_stack(columns)

    def columns_of_rare_levels(self, person: Array, fewest: int) -> list[str]:
        """Return the columns whose level, or whose baseline, fewer than `fewest` people have."""
        rare = []
        for name in self._levels_present:
            columns = self._columns_of[name]
            is_baseline = sum(columns.values(), np.zeros(len(person))) == 0
            at_baseline = _count_people(person, is_baseline)
            for column, is_at_level in columns.items():
                if min(at_baseline, _count_people(person, is_at_level)) < fewest:
                    rare.append(column)
        return rare

    def row_at(self, terms: Sequence[Term], fixed: Mapping[str, str]) -> Array:
        """Return the row of the matrix that predicts the adjusted mean at the `fixed` levels.

        The levels of every other factor count equally, and numbers stand at their mean.
        """
        row: list[Array] = [np.ones(1)]
        for term in terms:
            codes = [self._code_at(name, fixed.get(name)) for name in term]
            row.append(reduce(np.kron, codes))
        return np.concatenate(row)

    def _code_at(self, name: str, level: str | None) -> Array:
        """Return a variable's columns at one level, or at its average if `level` is None."""
        present = self._levels_present.get(name)
        if present is None:
            return np.array([self._columns_of[name][name].mean()])
        if level is None:
            return np.full(len(present) - 1, 1 / len(present))
        if level not in present:
            raise NotEstimable(f"no included participant has the level {level} of {name}")
        return np.array([float(level == other) for other in present[1:]])


def _as_numbers(values: pd.Series, levels: Sequence[str] | None) -> Array:
    """Return a column's numbers, or with `levels` each value's index among them (else NaN)."""
    if not levels:
        return values.to_numpy(float)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    indices = [levels.index(value) if value in levels else np.nan for value in distinct]
    return np.array(indices, float)[codes]


def _count_people(person: Array, is_counted: Array) -> int:
    return int(np.count_nonzero(np.bincount(person, is_counted)))
