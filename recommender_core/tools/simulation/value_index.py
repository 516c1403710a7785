"""Label simulated values with whose they are, and where in the study they are given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.analysis.observations import group_numbers
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.plan.timeline import PlacedStep
from recommender_core.files.arrays import Mask

Indices = NDArray[np.intp]
LabelArray = NDArray[np.object_]


class MatchOn(NamedTuple):
    """MatchOn says what two values of one person must share in order to belong together."""

    repeat: bool
    round: bool
    subject: bool


@dataclass(frozen=True, eq=False)
class ValueIndex:
    """A ValueIndex labels an array of values, as an index labels the rows of a long table.

    Each of its arrays has one entry per value, and the values of one page lie next to each other.
    `simulate` makes an index for one person's page, and `power` one for a whole study.
    """

    person: Indices
    step: LabelArray
    repeat: Indices
    """The block's `for_each` repeat, counted from 1. It is 0 where there is none."""
    round: Indices
    """The round, counted from 1. It is 0 outside rounds."""
    subject: LabelArray
    """The item that the value is about, or the recommender of the list. It may be empty."""
    levels: Mapping[str, LabelArray]
    """For each factor, the level under which the value is given."""

    @classmethod
    def for_one_page(
        cls, placed: PlacedStep, levels_by_subject: Mapping[str, Mapping[str, str]]
    ) -> Self:
        """Return the index of one person's page, with an entry for each item or list on it."""
        count = len(levels_by_subject)
        all_levels = list(levels_by_subject.values())
        return cls(
            person=np.zeros(count, np.intp),
            step=np.array([placed.step.name] * count, object),
            repeat=np.full(count, placed.for_each_repeat, np.intp),
            round=np.full(count, placed.round, np.intp),
            subject=np.array(list(levels_by_subject), object),
            levels={
                factor: np.array([levels[factor] for levels in all_levels], object)
                for factor in all_levels[0]
            },
        )

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        timeline: Iterable[PlacedStep],
        factors: Iterable[str],
        about_lists: bool,
    ) -> Self:
        """Read a table with the columns `person`, `step`, `item` and one for each factor."""
        by_name = {each.name: each for each in timeline}
        placed = [by_name[name] for name in frame["step"].tolist()]
        return cls(
            person=frame["person"].to_numpy(np.intp),
            step=np.array([each.step.name for each in placed], object),
            repeat=np.array([each.for_each_repeat for each in placed], np.intp),
            round=np.array([each.round for each in placed], np.intp),
            subject=frame[RECOMMENDER if about_lists else "item"].to_numpy(object),
            levels={factor: frame[factor].to_numpy(object) for factor in factors},
        )

    @classmethod
    def one_per_person(cls, count: int) -> Self:
        """Return an index with one entry for each of `count` people, tied to no step."""
        empty = np.full(count, "", object)
        zeros = np.zeros(count, np.intp)
        return cls(np.arange(count), empty, zeros, zeros, empty, {})

    def __len__(self) -> int:
        return len(self.person)

    def take(self, rows: Indices | Mask) -> Self:
        """Return the index of these entries alone."""
        levels = {factor: labels[rows] for factor, labels in self.levels.items()}
        return type(self)(
            person=self.person[rows],
            step=self.step[rows],
            repeat=self.repeat[rows],
            round=self.round[rows],
            subject=self.subject[rows],
            levels=levels,
        )

    def is_in_steps(self, steps: Iterable[str]) -> Mask:
        """Return whether each value is given in one of these steps."""
        found = np.zeros(len(self), bool)
        for step in steps:  # For text, this is far faster than np.isin.
            found |= self.step == step
        return found

    def page_numbers(self) -> Indices:
        """Return the number of the page that each value is on, counted from 0."""
        starts_a_page = np.zeros(len(self), bool)
        for column in (self.person, self.step, self.repeat, self.round):
            starts_a_page[1:] |= column[1:] != column[:-1]
        return starts_a_page.cumsum()

    def keys(self, match_on: MatchOn) -> list[NDArray[Any]]:
        """Return the columns by which `look_up` pairs these values with others."""
        columns: list[NDArray[Any]] = [self.person]
        if match_on.repeat:
            columns.append(self.repeat)
        if match_on.round:
            columns.append(self.round)
        if match_on.subject:
            columns.append(self.subject)
        return columns


def look_up(
    values: NDArray[Any], keys: list[NDArray[Any]], wanted_keys: list[NDArray[Any]]
) -> NDArray[Any]:
    """Return, for each row of `wanted_keys`, the mean of the values that have the same keys.

    Answers that are text have no mean, so the last one counts. Where no value has the keys, the
    result is NaN, or empty text.
    """
    groups = group_numbers([np.concatenate(pair) for pair in zip(keys, wanted_keys, strict=True)])
    value_groups = groups[: len(values)]
    wanted_groups = groups[len(values) :]
    if values.dtype == object:
        answers = np.full(len(groups), "", object)
        answers[value_groups] = values
        return answers[wanted_groups]
    counts = np.bincount(value_groups, minlength=len(groups))
    sums = np.bincount(value_groups, values, len(groups))
    return (sums / np.where(counts, counts, np.nan))[wanted_groups]
