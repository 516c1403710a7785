"""Hold the rows that a hypothesis is tested on, with people, items and levels coded as numbers.

A "code" is an array with a whole number from 0 for each row. A "cell" is a combination of one
level of each factor.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import combined_codes

MOST_CATEGORIES = 100


@dataclass(frozen=True)
class CodedRows:
    """CodedRows holds some rows of `Observations`, and derives the arrays that models need."""

    rows: pd.DataFrame
    levels: Mapping[str, Sequence[str]]
    """This lists the levels of each factor of the model."""
    codes: Mapping[str, np.ndarray]
    """For each factor, this gives the index of each row's level."""
    compare: Mapping[str, Sequence[str]]
    """This maps each compared factor to its compared levels."""
    covariate_names: Sequence[str]
    weights: np.ndarray
    """A row's weight is 1, or more if it also stands for values that the person skipped."""

    def where(self, keep: np.ndarray) -> "CodedRows":
        """Return the rows that `keep` marks."""
        if keep.all():
            return self
        codes = {name: code[keep] for name, code in self.codes.items()}
        return replace(self, rows=self.rows[keep], codes=codes, weights=self.weights[keep])

    @cached_property
    def person(self) -> np.ndarray:
        """Return the code of each row's person."""
        return pd.factorize(_values_of(self.rows["person"]))[0]

    @cached_property
    def people(self) -> int:
        """Return the number of people."""
        return int(self.person.max(initial=-1)) + 1

    @property
    def repeated(self) -> bool:
        """Tell whether anyone has more than one row."""
        return self.people < len(self.person)

    @cached_property
    def item(self) -> np.ndarray | None:
        """Return the code of each row's item, or None unless the rows are about several items."""
        if "item" not in self.rows or "item" in self.levels:
            return None
        item = pd.factorize(_values_of(self.rows["item"]), use_na_sentinel=False)[0]
        return item if item.any() else None

    @cached_property
    def choice_set(self) -> np.ndarray:
        """For picks, return the code of the set of options that each row belongs to."""
        label = pd.factorize(_values_of(self.rows["choice_set"]))[0]
        return combined_codes(self.person, label)

    @property
    def has_cell_of_one_item(self) -> bool:
        """Tell whether the answers are per item, and some cell's are all about the same item."""
        if self.item is None:
            return False
        return any(np.ptp(self.item[self.cell == cell]) == 0 for cell in np.unique(self.cell))

    @cached_property
    def within(self) -> list[str]:
        """Return the factors that vary within people."""
        return [name for name, code in self.codes.items() if varies_within(code, self.person)]

    @cached_property
    def stratum(self) -> np.ndarray:
        """Return the code of each person's between-subjects cell."""
        between = [name for name in self.levels if name not in self.within]
        stratum = np.zeros(self.people, int)
        stratum[self.person] = self.cell_of(between)
        return stratum

    @cached_property
    def cell(self) -> np.ndarray:
        """Return the index of each row's cell in `cells`."""
        return self.cell_of(list(self.levels))

    @cached_property
    def cells(self) -> list[dict[str, str]]:
        """Return the levels of every cell, whether or not it has rows."""
        return list(level_combinations(self.levels))

    @cached_property
    def person_in_cell(self) -> np.ndarray:
        """Return the code of each row's combination of person and cell."""
        return combined_codes(self.person, self.cell)

    def cell_of(self, factors: Sequence[str]) -> np.ndarray:
        """Return the code of each row's combination of the levels of these factors."""
        cell = np.zeros(len(self.rows), int)
        for name in factors:
            cell = cell * len(self.levels[name]) + self.codes[name]
        return cell

    @cached_property
    def covariates(self) -> np.ndarray:
        """Return the covariates as standardised columns, without those that do not vary."""
        if not self.covariate_names:
            return np.empty((len(self.rows), 0))
        matrix = np.hstack([as_numbers(self.rows[name]) for name in self.covariate_names])
        matrix = matrix[:, np.ptp(matrix, axis=0) > 0]
        return (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)

    def means_by(self, group: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return the weighted mean of the values for each code in `group`."""
        return np.bincount(group, values * self.weights) / np.bincount(group, self.weights)

    def people_in(self, rows: np.ndarray) -> int:
        """Count the people who have any of the marked rows."""
        return int(np.count_nonzero(np.bincount(self.person[rows])))


def _values_of(column: pd.Series) -> Any:
    """Return a column's bare values, which pandas numbers several times faster than a Series."""
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else np.asarray(column)


def is_present(column: pd.Series) -> np.ndarray:
    """Mark the rows that have a finite number or a text that is not empty."""
    if pd.api.types.is_numeric_dtype(column):
        return np.isfinite(column.to_numpy(float, na_value=np.nan))
    return (column.notna() & (column != "")).to_numpy(bool)


def indices_among(column: pd.Series, levels: Sequence[str]) -> np.ndarray:
    """Return each value's index among the levels, or −1 if it is none of them."""
    codes, found = pd.factorize(_values_of(column), use_na_sentinel=False)
    index = {str(level): i for i, level in enumerate(levels)}
    return np.array([index.get(str(value), -1) for value in found], int)[codes]


def as_numbers(column: pd.Series) -> np.ndarray:
    """Return one column for a number, and for a text one column per answer but the first."""
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float)[:, None]
    code, answers = pd.factorize(column.astype(str), sort=True)
    if len(answers) > MOST_CATEGORIES:
        raise NotEstimable(
            f"`{column.name}` is text with {len(answers)} different answers; "
            f"a model takes at most {MOST_CATEGORIES}."
        )
    return indicators(code)[:, 1:]


def indicators(code: np.ndarray) -> np.ndarray:
    """Return a column of 0 and 1 for each value of the code."""
    return np.eye(code.max() + 1)[code]


def varies_within(values: np.ndarray, group: np.ndarray) -> bool:
    """Tell whether the values differ inside any group."""
    one_of_each = np.zeros(group.max() + 1, values.dtype)
    one_of_each[group] = values
    return bool((one_of_each[group] != values).any())


def level_combinations(levels: Mapping[str, Sequence[str]]) -> Iterator[dict[str, str]]:
    """Yield every combination of one level of each factor."""
    for combination in product(*levels.values()):
        yield dict(zip(levels, combination, strict=True))


def describe_cell(cell: Mapping[str, str]) -> str:
    """Return a cell's levels in words, for a message."""
    if not cell:
        return "the sample"
    return ", ".join(f"{name} = {level}" for name, level in cell.items())
