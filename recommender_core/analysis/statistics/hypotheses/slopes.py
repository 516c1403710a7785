"""Test how an outcome changes with a number, and whether that differs between levels.

The model is linear for every kind of outcome, so a slope is always a change per unit: in points
for a number, and in the share for an answer or a pick.

A slope on the round is a trend, and is taken within people. Who skips, and how many items someone
sees, depends on the person. Across people, those who are left in a late round would pass for a
change. People also differ in their trends, which the errors by person allow for.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import CR3, Sandwich
from recommender_core.analysis.statistics.hypotheses.cell_models import cell_design
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    CodedRows,
    describe_cell,
    indicators,
    indices_among,
    level_combinations,
)
from recommender_core.analysis.statistics.hypotheses.conclusion import (
    NO_VARIANCE,
    RARE_ANSWER,
    ResultBuilder,
    clearest_of,
    sd_within_cells,
    with_caveat,
)
from recommender_core.analysis.statistics.hypotheses.differences import compare_levels
from recommender_core.analysis.statistics.hypotheses.estimates import (
    CellMeans,
    variance_of_rare_answers,
)
from recommender_core.analysis.statistics.hypotheses.result import Result, SlopeResult
from recommender_core.analysis.statistics.least_squares import (
    rank,
    solve_normal_equations,
)

FEWEST_PEOPLE = 4
"""A slope needs so many people at each compared level: a line through three says next to nothing
about its own error."""


def slope_of_numbers(builder: ResultBuilder, sample: CodedRows) -> Result:
    """Test the slope of an outcome that is a number."""
    values = sample.rows["value"].to_numpy(float)
    model = _SlopeModel(builder, sample)
    fit = model.fit(values)
    return model.with_lines(model.test(fit, builder.unit_of_d(sample, values)), fit, values)


def slope_of_share(builder: ResultBuilder, sample: CodedRows) -> Result:
    """Test the slope of an outcome that is 1 or 0."""
    values = sample.rows["value"].to_numpy(float)
    if np.ptp(values) == 0:
        raise NotEstimable(NO_VARIANCE)
    model = _SlopeModel(builder, sample)
    fit = model.fit(values, shares=True)
    return model.with_lines(model.test(fit), fit, values)


def slope_of_choices(builder: ResultBuilder, sample: CodedRows, options: Sequence[str]) -> Result:
    """Test the slope of each answer's share, and return the result of the one that decides."""
    answer = indices_among(sample.rows["value"], options)
    if np.ptp(answer) == 0:
        raise NotEstimable(NO_VARIANCE)
    model = _SlopeModel(builder, sample)
    chose = {option: (answer == index).astype(float) for index, option in enumerate(options)}
    fits = {option: model.fit(values, shares=True) for option, values in chose.items()}
    result = clearest_of(builder, options, lambda option, among: model.test(fits[option], 1, among))
    return model.with_lines(result, fits[result.option], chose[result.option])


class _SlopeModel:
    """A _SlopeModel has a mean for each cell, and a line for each combination of compared levels.

    The covariates get a slope at each of those too. If they shared one, a covariate that matters
    more at one level would pass for a difference in the slope that is tested (Yzerbyt, Muller and
    Judd 2004).

    For a trend, the number and the covariates are centred on each person's own mean in the cell.
    That gives the slopes of a model with a term per person.
    """

    def __init__(self, builder: ResultBuilder, sample: CodedRows) -> None:
        self._builder = builder
        self._sample = sample
        self._lines = list(level_combinations(sample.compare))
        self._line = sample.cell_of(list(sample.compare))
        name = str(builder.hypothesis.slope)
        column = sample.rows[name].infer_objects()
        if not pd.api.types.is_numeric_dtype(column):
            raise NotEstimable(f"`{name}` is no number, so there is no slope on it.")
        self._number = column.to_numpy(float)
        cells = cell_design(sample, np.empty((len(self._number), 0)))
        group = sample.person_in_cell if builder.is_trend else sample.cell
        centred = self._number - sample.means_by(group, self._number)[group]
        covariates = list(sample.covariates.T)
        if builder.is_trend:
            covariates = [each - sample.means_by(group, each)[group] for each in covariates]
        for line, levels in enumerate(self._lines):
            where = describe_cell(levels)
            rows = self._line == line
            if sample.people_in(rows) < FEWEST_PEOPLE:
                raise NotEstimable(f"A slope needs {FEWEST_PEOPLE} people or more in {where}.")
            if not self._varies_in_a_cell(rows):
                raise NotEstimable(f"`{name}` does not vary in {where}, so it has no slope there.")
            # The line would pass through that person's values, and so hide their error.
            farthest = np.bincount(sample.person, rows * centred**2).argmax()
            if not self._varies_in_a_cell(rows & (sample.person != farthest)):
                raise NotEstimable(f"`{name}` differs for only one person in {where}.")
        self._sd = sd_within_cells(sample, self._number)

        on_line = indicators(self._line)
        others = np.hstack([cells, *(on_line * each[:, None] for each in covariates)])
        self._design = np.hstack([on_line * (centred / self._sd)[:, None], others])
        terms = rank(self._design)
        if terms >= len(self._design) - 1:
            raise NotEstimable("There are too few people for this many slopes.")
        if terms < rank(others) + len(self._lines):
            raise NotEstimable(f"`{name}` follows from the covariates, which hide its slope.")

    def _varies_in_a_cell(self, rows: np.ndarray) -> bool:
        """Tell whether the number differs by more than rounding among these rows of some cell."""
        number, cell = self._number[rows], self._sample.cell[rows]
        one_of_each = np.zeros(len(self._sample.cells))
        one_of_each[cell] = number
        return bool(np.abs(number - one_of_each[cell]).max() > 1e-12 * np.abs(number).max())

    def fit(self, values: np.ndarray, *, shares: bool = False) -> CellMeans:
        """Return the fit, with each line's slope in place of a cell's mean."""
        sample = self._sample
        root = np.sqrt(sample.weights)
        design = self._design * root[:, None]
        coefficients = solve_normal_equations(values * root, design)
        residuals = values * root - design @ coefficients
        gradients = np.eye(len(self._lines), design.shape[1]) / self._sd
        counts = np.bincount(self._line)
        added_variance = np.zeros(len(counts))
        if shares:
            added_variance = self._variance_of_rare_answers(values, counts)
        return CellMeans(
            cells=self._lines,
            means=gradients @ coefficients,
            gradients=gradients,
            coefficients=coefficients,
            sandwich=Sandwich(design, residuals, sample.person, sample.stratum, sample.item, CR3),
            counts=counts,
            added_variance=added_variance,
        )

    def _variance_of_rare_answers(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return what a rare answer adds to each slope's variance, as it does to a share's."""
        of_share = variance_of_rare_answers(self._sample.means_by(self._line, values), counts)
        squares = (self._design[:, : len(counts)] ** 2).sum(axis=0) * self._sd**2
        return of_share * counts / squares

    def test(self, fit: CellMeans, sd_of_outcome: float = 1.0, among: int = 1) -> Result:
        """Test the slope, or the slopes' differences. `among` is how many answers competed."""
        result = compare_levels(self._builder, self._sample, fit, sd_of_outcome / self._sd, among)
        return replace(result, standardised_name="β")

    def with_lines(self, result: Result, fit: CellMeans, values: np.ndarray) -> Result:
        """Return the result with the line at each combination of the compared levels."""
        if fit.added_variance.any():
            result = with_caveat(result, RARE_ANSWER)
        if not self._builder.details:
            return result
        sample = self._sample
        across, up = (sample.means_by(self._line, each) for each in (self._number, values))
        lines = []
        for line, levels in enumerate(self._lines):
            slope = fit.estimate(fit.average(levels))
            low, high = slope.interval(self._builder.alpha / 2)
            people = sample.people_in(self._line == line)
            centre = float(across[line]), float(up[line])
            lines.append(SlopeResult(levels, slope.value, low, high, people, centre))
        return replace(result, slopes=tuple(lines))
