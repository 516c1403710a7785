"""Give a hypothesis its effect on values that only the screens can produce.

A list's diversity, or the health of the picked item, cannot be drawn from a person's traits. The
simulated studies copy such values from the template people, who are thus the whole population. So
their values are moved here until the hypothesis is true of them to just the wanted size. Whatever
else they show is kept: the spread and the skew in each cell, and how alike one person's values are.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.analysis.observations import group_numbers
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    CodedRows,
    as_numbers,
    indicators,
)
from recommender_core.analysis.statistics.hypotheses.conclusion import sd_within_cells
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.selection import select_rows
from recommender_core.analysis.statistics.hypotheses.testing import (
    with_column_names,
    with_logged_times,
)
from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.effect_sizes import outer_pair, signs_of
from recommender_core.tools.simulation.planting import shift_for_equal_paths
from recommender_core.tools.simulation.value_index import Indices

CHANCE = "chance of the value"
"""This column holds the chance of a yes, of the first option or of a pick. No measure has such a
name."""
_MOST_ROUNDS = 300
_STEEPEST_SLOPE = 0.95
"""A slope in SDs per SD is a correlation, and so has to stay below 1."""


def least_favourable(hypothesis: Hypothesis, size: float) -> list[float]:
    """Return a value for each combination of compared levels, so that the effect has this size.

    If there are more than two levels, the others lie midway between the first and the last.
    """
    signs = signs_of(outer_pair(hypothesis.compare))
    return [
        sum(size * sign / len(signs) for outer, sign in signs if outer == cell)
        for cell in cells_of(hypothesis.compare)
    ]


def with_effect(
    hypothesis: Hypothesis, observations: Observations, wanted: Sequence[float]
) -> Observations:
    """Return the observations with the effect set to `wanted`, as `least_favourable` gives it.

    Times become logarithms, if they are tested as such. An outcome that is no number gets the
    column CHANCE, from which `draw_by_chance` draws it. Rows that allow no test stay as they are.
    """
    hypothesis = with_column_names(hypothesis, observations)
    logged = with_logged_times(observations) if hypothesis.log_times else observations
    logged = replace(logged, times={}, rows=logged.rows.reset_index(drop=True))
    try:
        return replace(logged, rows=_EffectSetter(hypothesis, logged).rows_with(np.array(wanted)))
    except NotEstimable:
        return observations


def draw_by_chance(
    columns: Mapping[str, NDArray[Any]], observations: Observations, rng: np.random.Generator
) -> NDArray[Any]:
    """Draw the outcome of rows that have the column CHANCE. Where it is NaN, the value stays."""
    chance, copied = columns[CHANCE], columns["value"]
    if observations.type == "pick":
        # Each option gets an exponential time whose rate is its chance, and the shortest time wins.
        sets = _choice_sets(columns)
        time = rng.exponential(size=len(chance)) / np.nan_to_num(chance).clip(1e-12)
        shortest = np.full(len(sets), np.inf)
        np.minimum.at(shortest, sets, time)
        drawn = time == shortest[sets]
    else:
        drawn = rng.random(len(chance)) < chance
    if observations.type == "choice":
        first, *others = observations.options
        another = np.where(copied == first, rng.choice(others, len(copied)), copied)
        drawn = np.where(drawn, first, another)
    return np.where(np.isnan(chance), copied, drawn)


def _choice_sets(columns: Mapping[str, NDArray[Any]] | pd.DataFrame) -> Indices:
    return group_numbers([np.asarray(columns["person"]), np.asarray(columns["choice_set"])])


class _EffectSetter:
    """An _EffectSetter moves the values of the rows on which one hypothesis is tested.

    It fits the hypothesis's own linear model, and adds to the values what the fit lacks.
    """

    def __init__(self, hypothesis: Hypothesis, observations: Observations) -> None:
        """The hypothesis must have the observations' column names."""
        self._hypothesis = hypothesis
        self._observations = observations
        is_pick = observations.type == "pick"
        as_answers = replace(observations, type="binary") if is_pick else observations
        self._sample: CodedRows = select_rows(hypothesis, as_answers)[0]
        if len(np.unique(self._sample.cell)) < len(self._sample.cells):
            raise NotEstimable("A cell is empty.")
        self._tested = self._sample.rows.index.to_numpy()
        self._at_levels = indicators(self._sample.cell_of(list(self._sample.compare)))
        """This has a column of 0 and 1 for each combination of the compared levels."""
        self._cells = indicators(self._sample.cell)
        self._sets = _choice_sets(observations.rows) if is_pick else None

    def rows_with(self, wanted: Floats) -> pd.DataFrame:
        """Return all rows, with these shifts or slopes at the compared levels."""
        rows = self._observations.rows.copy()
        kind = self._observations.type
        if kind == "choice":
            is_first = rows["value"] == self._observations.options[0]
            values = is_first.where(rows["value"].isin(self._observations.options)).to_numpy(float)
        else:
            values = rows["value"].to_numpy(float)
        if self._hypothesis.through:
            values = self._with_mediation(rows, values, self._contrast(wanted))
        elif self._hypothesis.slope:
            values = self._with_slopes(rows, values, wanted)
        else:
            values = self._with_means(values, wanted)
        rows["value" if kind == "number" else CHANCE] = values
        return rows

    def _contrast(self, by_levels: Floats) -> float:
        """Return the first level's value minus the second's, or the difference of two such."""
        return float(by_levels @ [sign for _, sign in signs_of(self._sample.compare)])

    def _z_scores(self, values: Floats) -> Floats:
        """Return the tested rows' distances from their cell's mean, in SDs within cells."""
        sample = self._sample
        centred = values - sample.means_by(sample.cell, values)[sample.cell]
        return centred / sd_within_cells(sample, values)

    def _fit(self, *terms: Floats) -> Floats:
        """Return the matrix that turns the tested rows' values into these terms' coefficients."""
        root = np.sqrt(self._sample.weights)
        return np.linalg.pinv(np.hstack(terms) * root[:, None], rcond=1e-9) * root

    def _fit_means(self) -> Floats:
        """Return the same for the means at the compared levels, in which cells count equally."""
        of_cells = self._fit(self._cells, self._sample.covariates)[: self._cells.shape[1]]
        is_inside = self._at_levels.T @ self._cells > 0
        return is_inside / is_inside.sum(axis=1, keepdims=True) @ of_cells

    def _with_means(self, values: Floats, wanted: Floats) -> Floats:
        fit = self._fit_means()
        if not self._sample.compare:  # The test is against an equal share of each answer.
            wanted = wanted + 1 / max(len(self._observations.options), 2)
            return self._moved(values, self._at_levels, lambda now, _: wanted - fit @ now)

        def lacking(now: Floats, unit: float) -> Floats:
            gaps = wanted * unit - fit @ now
            return gaps - gaps.mean()

        return self._moved(values, self._at_levels, lacking)

    def _with_slopes(self, rows: pd.DataFrame, values: Floats, wanted: Floats) -> Floats:
        number = self._z_scores(rows[self._hypothesis.slope].to_numpy(float)[self._tested])
        columns = [number, *self._sample.covariates.T]
        if self._observations.is_trend:  # The test takes a trend within people.
            group = self._sample.person_in_cell
            columns = [each - self._sample.means_by(group, each)[group] for each in columns]
        terms, *covariates = (self._at_levels * each[:, None] for each in columns)
        return self._with_coefficients(values, terms, covariates, wanted)

    def _with_mediation(self, rows: pd.DataFrame, values: Floats, size: float) -> Floats:
        """Return the outcome with its slope on the mediator set, and move the mediator in `rows`.

        The mediator keeps the effect that the arms have on it, unless that is too weak to carry
        the indirect effect. Then both paths are made about equally strong.
        """
        sample, name = self._sample, self._hypothesis.through
        columns = as_numbers(sample.rows[name])
        if columns.shape[1] != 1:
            raise NotEstimable("The mediator is no number, or does not vary.")
        mediator = columns[:, 0] / sd_within_cells(sample, columns[:, 0])
        present = self._contrast(self._fit_means() @ mediator)
        is_number = self._observations.type == "number"
        in_sds = size if is_number else size / sd_within_cells(sample, values[self._tested])
        path_a = math.copysign(max(abs(present), shift_for_equal_paths(in_sds)), present)
        mediator += self._at_levels @ least_favourable(self._hypothesis, path_a - present)
        rows[name] = pd.Series(mediator, self._tested)

        # The test takes the slope within people or between them, so both are set.
        centred = self._z_scores(mediator)
        of_person = sample.means_by(sample.person, centred)[sample.person]
        terms = np.column_stack(
            [each for each in (of_person, centred - of_person) if each.std() > 1e-6]
        )
        path_b = np.full(terms.shape[1], size / path_a if size else 0)
        return self._with_coefficients(values, terms, [sample.covariates], path_b)

    def _with_coefficients(
        self, values: Floats, terms: Floats, covariates: list[Floats], wanted: Floats
    ) -> Floats:
        """Return the values with these slopes on the columns of `terms`, which are z-scores."""
        fit = self._fit(terms, self._cells, *covariates)[: terms.shape[1]]
        strength = np.sqrt(np.mean((terms @ wanted) ** 2))
        wanted = wanted * min(1, _STEEPEST_SLOPE / max(strength, 1e-9))
        # A trend that all levels share stays, as it is part of the SD in which effects are given.
        only_gaps_count = self._observations.is_trend and bool(self._sample.compare)

        def lacking(now: Floats, unit: float) -> Floats:
            gaps = wanted * unit - fit @ now
            return gaps - gaps.mean() if only_gaps_count else gaps

        return self._moved(values, terms, lacking)

    def _moved(
        self, values: Floats, terms: Floats, lacking: Callable[[Floats, float], Floats]
    ) -> Floats:
        """Add the terms to the values until nothing is lacking.

        `lacking` gets the tested rows' values and the unit of `smallest_effect`. It takes several
        rounds, because a slope changes that unit, and because chances have to stay chances.
        """
        values = values.copy()
        is_number = self._observations.type == "number"
        for _ in range(_MOST_ROUNDS):
            now = values[self._tested]
            unit = sd_within_cells(self._sample, now) if is_number else 1.0
            gaps = lacking(now, 2 * unit if self._observations.mirrored else unit)
            if np.abs(gaps).max() < 1e-6 * unit:
                break
            values[self._tested] += terms @ gaps
            values = self._made_possible(values, now.mean())
        return values

    def _made_possible(self, values: Floats, mean: float) -> Floats:
        """Return the nearest values that the outcome can have. `mean` was theirs before."""
        if self._observations.mirrored:  # What one of the two lists gains, the other loses.
            pages = group_numbers([self._sample.person, self._sample.rows["step"].to_numpy()])
            tested = values[self._tested]
            values[self._tested] = tested - self._sample.means_by(pages, tested)[pages] + mean
        if self._observations.type == "number":
            return values
        values = values.clip(0, 1)
        if self._sets is None:
            return values
        totals = np.bincount(self._sets, np.nan_to_num(values))
        return values / totals.clip(1e-12)[self._sets]
