"""The times at which a quantity is recorded: one for a person at a screen, or a whole study's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Labels = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Occasions:
    """Each array has one entry per recorded value. Those of one page lie together."""

    person: Indices
    step: Labels
    repeat: Indices
    """From 1 in a block, else 0."""
    subject: Labels
    """The item, or the recommender of the list, that a value is about; else empty."""
    levels: Mapping[str, Labels]

    @classmethod
    def on_page(cls, step: str, repeat: int, levels: Mapping[str, Mapping[str, str]]) -> Self:
        """One person's. `levels` has those of each subject."""
        count, each = len(levels), list(levels.values())
        return cls(
            person=np.zeros(count, np.intp),
            step=np.full(count, step, object),
            repeat=np.full(count, repeat),
            subject=np.array(list(levels), object),
            levels={factor: np.array([at[factor] for at in each], object) for factor in each[0]},
        )

    def __len__(self) -> int:
        return len(self.person)

    def take(self, rows: Any) -> Self:
        levels = {factor: labels[rows] for factor, labels in self.levels.items()}
        return type(self)(
            self.person[rows], self.step[rows], self.repeat[rows], self.subject[rows], levels
        )

    @property
    def page(self) -> Indices:
        """Numbered from 0."""
        starts = np.zeros(len(self), bool)
        for column in (self.person, self.step, self.repeat):
            starts[1:] |= column[1:] != column[:-1]
        return starts.cumsum()

    def keys(self, by_repeat: bool, by_subject: bool) -> list[NDArray[Any]]:
        return [self.person, *[self.repeat] * by_repeat, *[self.subject] * by_subject]


def carried_over(
    values: NDArray[Any], source: list[NDArray[Any]], target: list[NDArray[Any]]
) -> NDArray[Any]:
    """For each target, the mean of the values with its keys, or the last if they are answers."""
    key = numbered([np.concatenate(pair) for pair in zip(source, target, strict=True)])
    own, wanted, size = key[: len(values)], key[len(values) :], len(key)
    if values.dtype == object:
        answers = np.full(size, "", object)
        answers[own] = values
        return answers[wanted]
    counts = np.bincount(own, minlength=size)
    return (np.bincount(own, values, size) / np.where(counts, counts, np.nan))[wanted]


def numbered(columns: list[NDArray[Any]]) -> Indices:
    """The same number, from 0, for the rows that agree in all columns."""
    key = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        codes, found = pd.factorize(column)
        key = key * len(found) + codes
    return pd.factorize(key)[0]
