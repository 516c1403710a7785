"""Test a hypothesis about a number, a yes or no, or the answers to a single-choice question."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.hypotheses.cell_models import fit_linear, fit_logit
from recommender_core.analysis.statistics.hypotheses.coded_rows import CodedRows, indices_among
from recommender_core.analysis.statistics.hypotheses.conclusion import (
    NO_VARIANCE,
    ResultBuilder,
    against_chance,
    clearest_of,
)
from recommender_core.analysis.statistics.hypotheses.differences import (
    compare_levels,
    compare_shares,
)
from recommender_core.analysis.statistics.hypotheses.estimates import CellMeans
from recommender_core.analysis.statistics.hypotheses.result import CellResult, Check, Result

_TRENDS = {
    "repeat": ("order", "Change per later position in the order"),
    "position": ("position", "Change per place further down, or to the right"),
    "list_position": ("side", "Change per place of the list to the right, or further down"),
}
"""This maps a column of the observations to the name and the description of its check."""


def compare_numbers(builder: ResultBuilder, sample: CodedRows) -> Result:
    """Compare the means of a number between the compared levels."""
    if not sample.compare:
        raise NotEstimable("A number needs `compare`: it has no value to be tested against.")
    values = sample.rows["value"].to_numpy(float)
    fit = fit_linear(sample, values, sample.covariates)
    unit = builder.unit_of_d(sample, values)
    return replace(
        compare_levels(builder, sample, fit, unit),
        standardised_name="d",
        cells=builder.cells(sample, fit, shares=False),
        checks=_trend_checks(builder, sample, values),
    )


def compare_yes_or_no(builder: ResultBuilder, sample: CodedRows) -> Result:
    """Compare the shares of yes between the compared levels, or with a half if there are none."""
    values = sample.rows["value"].to_numpy(float)
    if sample.compare and np.ptp(values) == 0:
        raise NotEstimable(NO_VARIANCE)
    fit = fit_logit(sample, values)
    return replace(
        _test_of_shares(builder, sample, fit, chance=0.5),
        cells=builder.cells(sample, fit, shares=True),
        checks=_trend_checks(builder, sample, values),
    )


def compare_choices(builder: ResultBuilder, sample: CodedRows, options: Sequence[str]) -> Result:
    """Compare each answer's share between the compared levels, or with an equal share."""
    if len(options) < 2:
        raise NotEstimable("The question has only one answer that lets a person go on.")
    answer = indices_among(sample.rows["value"], options)
    if sample.compare and np.ptp(answer) == 0:
        raise NotEstimable(NO_VARIANCE)
    chose = {option: (answer == index).astype(float) for index, option in enumerate(options)}
    fits = {option: fit_logit(sample, values) for option, values in chose.items()}
    chance = 1 / len(options)
    result = clearest_of(
        builder,
        options,
        lambda option, among: _test_of_shares(builder, sample, fits[option], chance, among),
    )
    cells: list[CellResult] = []
    for option, fit in fits.items():
        cells += builder.cells(sample, fit, shares=True, option=option)
    return replace(
        result,
        cells=tuple(cells),
        checks=_trend_checks(builder, sample, chose[result.option]),
    )


def _test_of_shares(
    builder: ResultBuilder, sample: CodedRows, fit: CellMeans, chance: float, among: int = 1
) -> Result:
    """Test the difference between the compared levels, or from `chance` if there are none."""
    if sample.compare:
        return compare_shares(builder, sample, fit, among)
    return against_chance(builder, fit.share(fit.average({}), chance), among)


def _trend_checks(
    builder: ResultBuilder, sample: CodedRows, values: np.ndarray
) -> tuple[Check, ...]:
    """Test for trends over a within-subject order and over a page, with cells held constant."""
    checks: tuple[Check, ...] = ()
    if not builder.details:
        return checks
    for column, (name, description) in _TRENDS.items():
        if column not in sample.rows or column in (*sample.levels, *sample.covariate_names):
            continue
        place = pd.to_numeric(sample.rows[column], errors="coerce").to_numpy(float, na_value=np.nan)
        known = np.isfinite(place)
        if len(np.unique(place[known])) < 2:
            continue
        placed = sample.where(known)
        covariates = np.column_stack([placed.covariates, place[known] - place[known].mean()])
        try:
            trend = fit_linear(placed, values[known], covariates).coefficient(-1)
        except NotEstimable:  # Everybody had the same order.
            continue
        checks += trend.as_check(name, description, builder.alpha)
    return checks
