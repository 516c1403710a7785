"""Tests of numbers, of yes or no, and of a single-choice question's shares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.conclusion import (
    NO_VARIANCE,
    Request,
    require_error,
    with_cohens_h,
)
from recommender_core.analysis.statistics.hypotheses.estimate import Estimate
from recommender_core.analysis.statistics.hypotheses.fit import CellMeans
from recommender_core.analysis.statistics.hypotheses.regression import linear, logistic
from recommender_core.analysis.statistics.hypotheses.result import Check, NotEstimableError, Result
from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, index_in

TRENDS = {
    "repeat": ("order", "Change per later position in the order"),
    "position": ("position", "Change per place further down, or to the right"),
    "list_position": ("side", "Change per place of the list to the right, or further down"),
}


def compare_numbers(request: Request, sample: CodedRows) -> Result:
    if not sample.compare:
        raise NotEstimableError("A number needs `compare`: it has no value to be tested against.")
    values = sample.rows["value"].to_numpy(float)
    fit = linear(sample, values, sample.covariates)
    unit = request.unit_of_d(sample, values)
    estimate = fit.estimate(fit.difference(sample.compare))
    require_error(estimate, unit)
    return replace(
        request.conclude(estimate, unit),
        standardised=estimate.value / unit,
        standardised_name="d",
        cells=request.cells(sample, fit, shares=False),
        checks=trend_checks(request, sample, values),
    )


def compare_yes_or_no(request: Request, sample: CodedRows) -> Result:
    values = sample.rows["value"].to_numpy(float)
    if sample.compare and np.ptp(values) == 0:
        raise NotEstimableError(NO_VARIANCE)
    fit = logistic(sample, values)
    result = request.conclude(_difference_of_shares(sample, fit, chance=0.5))
    return replace(
        with_cohens_h(result, fit, sample.compare, chance=0.5),
        cells=request.cells(sample, fit, shares=True),
        checks=trend_checks(request, sample, values),
    )


def compare_choices(request: Request, sample: CodedRows, options: Sequence[str]) -> Result:
    if len(options) < 2:
        raise NotEstimableError("The question has only one answer that lets a person go on.")
    answer = index_in(sample.rows["value"], options)
    if sample.compare and np.ptp(answer) == 0:
        raise NotEstimableError(NO_VARIANCE)
    chose = {option: (answer == index).astype(float) for index, option in enumerate(options)}
    fits = {option: logistic(sample, values) for option, values in chose.items()}
    chance = 1 / len(options)
    result = request.conclude_for_options(
        {option: _difference_of_shares(sample, fit, chance) for option, fit in fits.items()}
    )
    cells = [request.cells(sample, fit, shares=True, option=option) for option, fit in fits.items()]
    return replace(
        with_cohens_h(result, fits[result.option], sample.compare, chance),
        cells=sum(cells, ()),
        checks=trend_checks(request, sample, chose[result.option]),
    )


def _difference_of_shares(sample: CodedRows, fit: CellMeans, chance: float) -> Estimate:
    if not sample.compare:
        return fit.share(fit.average({}), chance)
    estimate = fit.estimate(fit.difference(sample.compare))
    require_error(estimate)
    return estimate


def trend_checks(request: Request, sample: CodedRows, values: np.ndarray) -> tuple[Check, ...]:
    """The trends over a within-subject order and over a page, with the cells held constant."""
    checks: tuple[Check, ...] = ()
    if not request.details:
        return checks
    for column, (name, description) in TRENDS.items():
        if column not in sample.rows or column in (*sample.levels, *sample.covariate_names):
            continue
        place = pd.to_numeric(sample.rows[column], errors="coerce").to_numpy(float, na_value=np.nan)
        known = np.isfinite(place)
        if len(np.unique(place[known])) < 2:
            continue
        placed = sample.where(known)
        covariates = np.column_stack([placed.covariates, place[known] - place[known].mean()])
        try:
            trend = linear(placed, values[known], covariates).coefficient(-1)
        except NotEstimableError:  # Everybody had the same order.
            continue
        checks += trend.as_check(name, description, request.alpha)
    return checks
