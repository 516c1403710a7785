"""The rows that a hypothesis is about, coded as arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError

MOST_CATEGORIES = 100


@dataclass(frozen=True)
class CodedRows:
    rows: pd.DataFrame
    levels: Mapping[str, Sequence[str]]
    codes: Mapping[str, np.ndarray]
    """For each factor, the index of each row's level."""
    compare: Mapping[str, Sequence[str]]
    covariate_names: Sequence[str]
    weights: np.ndarray
    """1, or more for a value that also stands for some that the person skipped."""

    def where(self, keep: np.ndarray) -> "CodedRows":
        if keep.all():
            return self
        codes = {name: code[keep] for name, code in self.codes.items()}
        return replace(self, rows=self.rows[keep], codes=codes, weights=self.weights[keep])

    @cached_property
    def person(self) -> np.ndarray:
        return pd.factorize(self.rows["person"])[0]

    @cached_property
    def people(self) -> int:
        return int(self.person.max(initial=-1)) + 1

    @property
    def repeated(self) -> bool:
        return self.people < len(self.person)

    @cached_property
    def item(self) -> np.ndarray | None:
        """None unless the answers are about several items."""
        if "item" not in self.rows or "item" in self.levels:
            return None
        item = pd.factorize(self.rows["item"], use_na_sentinel=False)[0]
        return item if item.any() else None

    @cached_property
    def choice_set(self) -> np.ndarray:
        """For picks: the number of each row's set of options."""
        label = pd.factorize(self.rows["choice_set"])[0]
        return pd.factorize(self.person * (label.max() + 1) + label)[0]

    @property
    def has_cell_of_one_item(self) -> bool:
        if self.item is None:
            return False
        return not all(np.ptp(self.item[self.cell == cell]) for cell in np.unique(self.cell))

    @cached_property
    def within(self) -> list[str]:
        return [name for name, code in self.codes.items() if varies(code, self.person)]

    @cached_property
    def stratum(self) -> np.ndarray:
        """Each person's between-subjects cell."""
        stratum = np.zeros(self.people, int)
        stratum[self.person] = self.cell_of([n for n in self.levels if n not in self.within])
        return stratum

    @cached_property
    def cell(self) -> np.ndarray:
        return self.cell_of(list(self.levels))

    @cached_property
    def cells(self) -> list[dict[str, str]]:
        return list(combinations(self.levels))

    def cell_of(self, factors: Sequence[str]) -> np.ndarray:
        cell = np.zeros(len(self.rows), int)
        for name in factors:
            cell = cell * len(self.levels[name]) + self.codes[name]
        return cell

    @cached_property
    def covariates(self) -> np.ndarray:
        """Standardised columns: one per number, and one per answer but the first for text."""
        columns = [np.empty((len(self.rows), 0))]
        for name in self.covariate_names:
            columns.append(as_numbers(self.rows[name]))
        matrix = np.hstack(columns)
        matrix = matrix[:, np.ptp(matrix, axis=0) > 0]
        return (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)

    def means_by(self, group: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The weighted mean of each group."""
        return np.bincount(group, values * self.weights) / np.bincount(group, self.weights)

    def people_in(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows])))


def is_present(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return np.isfinite(column.to_numpy(float, na_value=np.nan))
    return (column.notna() & (column != "")).to_numpy(bool)


def index_in(column: pd.Series, levels: Sequence[str]) -> np.ndarray:
    """Each value's index among the levels, or −1."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    index = {str(level): i for i, level in enumerate(levels)}
    return np.array([index.get(str(value), -1) for value in found], int)[codes]


def as_numbers(column: pd.Series) -> np.ndarray:
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float)[:, None]
    code, answers = pd.factorize(column.astype(str), sort=True)
    if len(answers) > MOST_CATEGORIES:
        raise NotEstimableError(
            f"`{column.name}` is text with {len(answers)} different answers; "
            f"a model takes at most {MOST_CATEGORIES}."
        )
    return indicators(code)[:, 1:]


def indicators(code: np.ndarray) -> np.ndarray:
    return np.eye(code.max() + 1)[code]


def varies(values: np.ndarray, group: np.ndarray) -> bool:
    """Whether the values differ inside any group."""
    one_of_each = np.zeros(group.max() + 1, values.dtype)
    one_of_each[group] = values
    return bool((one_of_each[group] != values).any())


def combinations(levels: Mapping[str, Sequence[str]]) -> Iterator[dict[str, str]]:
    for combination in product(*levels.values()):
        yield dict(zip(levels, combination, strict=True))


def describe(cell: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {level}" for name, level in cell.items()) or "the sample"
