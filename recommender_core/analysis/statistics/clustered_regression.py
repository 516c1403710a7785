"""Run a regression on several rows per person, with errors that are clustered by person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.design_matrix import DesignMatrix, Levels, Term
from recommender_core.analysis.statistics.least_squares import (
    TOLERANCE,
    Array,
    LeastSquaresFit,
    independent_columns,
    least_squares,
    without_dependent_columns,
)
from recommender_core.analysis.statistics.robust import RobustFit

INTERCEPT = "intercept"
FEWEST_PER_LEVEL = 10
"""Clustered errors are too small for a level that has fewer people than this."""
Effects = Literal["pooled", "random", "fixed"]
"""People's own intercepts are left out (pooled), drawn from a distribution, or taken out."""


@dataclass(frozen=True)
class Regression:
    """A Regression holds what `regress` found."""

    coefficients: pd.DataFrame
    """This has a row per term, and the columns term, estimate, se, ci_low, ci_high, t, df and p."""
    observations: int
    people: int
    r_squared: float
    aliased: list[str]
    """These terms have no estimate, because they are constant or follow from earlier terms."""
    lone: list[str]
    """These terms have no standard error, because one person's rows alone determine them."""
    rare: list[str]
    """These terms compare a level that fewer than `FEWEST_PER_LEVEL` people have."""
    baselines: dict[str, str]
    """This maps each categorical variable to the level that its others are compared with."""
    robust: Callable[[], RobustFit]
    """Call this for the robust fit of the terms that have an estimate. A power run needs none."""
    variances: tuple[float, float] | None = None
    """With random effects, these are the variances between people and within people."""

    def with_robust_tests(self) -> pd.DataFrame:
        """Return the coefficients, with the robust test of each in further columns."""
        estimated = self.coefficients.dropna(subset="estimate")
        tests = [self.robust().t_test(weights) for weights in np.eye(len(estimated))]
        return self.coefficients.join(pd.DataFrame(tests, estimated.index))

    def robust_sum(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Return a weighted sum of coefficients with its robust test. `weights` is by term."""
        vector = self._weights_in_order(weights)
        estimate = vector @ self.coefficients["estimate"].dropna()
        return {"estimate": estimate} | self.robust().t_test(vector)

    def robust_joint(self, terms: Sequence[str]) -> dict[str, float]:
        """Return the robust test that the coefficients of all these terms are zero."""
        contrasts = np.array([self._weights_in_order({term: 1}) for term in terms])
        return self.robust().f_test(contrasts)

    def _weights_in_order(self, weights: Mapping[str, float]) -> Array:
        estimated = self.coefficients.dropna(subset="estimate")["term"]
        return np.array([weights.get(term, 0.0) for term in estimated])


def regress(
    frame: pd.DataFrame,
    outcome: str,
    terms: Sequence[Term],
    levels: Levels,
    effects: Effects = "pooled",
) -> Regression:
    """Regress the outcome on the terms. `frame` must also have the column `person`.

    The errors are HC1, clustered by person, and t has one degree of freedom fewer than people.
    """
    design = DesignMatrix(frame, outcome, terms, levels)
    person, distinct_people = pd.factorize(frame["person"].to_numpy()[design.complete])
    people = len(distinct_people)
    y, x = design.outcome, design.matrix(terms)
    if effects == "fixed":
        y = y - _means_by_person(y, person)[person]
        x = _centred_within_people(x, person)
    kept = independent_columns(x)
    x = x[:, kept]
    _require_enough_people(x, people)
    is_lone = _is_set_by_one_person(x, person)
    variances = None
    if effects == "random":
        variances = between, within = _variances_between_and_within(y, x, person)
        # Generalised least squares takes out this share of each person's means.
        share = (1 - np.sqrt(within / (within + np.bincount(person) * between)))[person]
        y = y - share * _means_by_person(y, person)[person]
        x = x - share[:, None] * _means_by_person(x, person)[person]
    fit = least_squares(y, x)
    fit.require_error_variance()

    names = _column_names(design, terms)
    estimate = np.full(len(names), np.nan)
    estimate[kept] = fit.coefficients
    variance = _clustered_variances(fit, person)
    se = np.full(len(names), np.nan)
    se[kept] = np.sqrt(np.where(is_lone | (variance <= 1e-20), np.nan, variance))
    return Regression(
        _coefficient_table(names, estimate, se, df=people - 1),
        observations=len(y),
        people=people,
        r_squared=1 - fit.residual_sum_of_squares / fit.total_sum_of_squares,
        aliased=names[np.isnan(estimate)].tolist(),
        lone=names[np.isnan(se) & ~np.isnan(estimate)].tolist(),
        rare=design.columns_of_rare_levels(person, FEWEST_PER_LEVEL),
        baselines=design.baselines,
        robust=cache(lambda: RobustFit(y, x, person)),
        variances=variances,
    )


def _column_names(design: DesignMatrix, terms: Sequence[Term]) -> Array:
    """Return the name of each column of the model's matrix, beginning with the intercept."""
    names = [INTERCEPT]
    for term in terms:
        names.extend(design.columns(term))
    return np.array(names)


def _coefficient_table(names: Array, estimate: Array, se: Array, df: int) -> pd.DataFrame:
    """Return each coefficient with its 95% interval and its two-tailed t-test."""
    t = estimate / se
    margin = special.stdtrit(df, 0.975) * se
    return pd.DataFrame(
        {
            "term": names,
            "estimate": estimate,
            "se": se,
            "ci_low": estimate - margin,
            "ci_high": estimate + margin,
            "t": t,
            "df": df,
            "p": 2 * special.stdtr(df, -abs(t)),
        }
    )


def _clustered_variances(fit: LeastSquaresFit, person: Array) -> Array:
    """Return the HC1 variance of each coefficient, clustered by person."""
    scores = np.array([np.bincount(person, column * fit.residuals) for column in fit.matrix.T])
    covariance = fit.unscaled_covariance @ (scores @ scores.T) @ fit.unscaled_covariance.T
    people = scores.shape[1]
    correction = people / (people - 1) * ((len(person) - 1) / fit.df_error)
    return covariance.diagonal() * correction


def _means_by_person(values: Array, person: Array) -> Array:
    """Return each person's mean of a vector, or of each column of a matrix."""
    if values.ndim == 1:
        return np.bincount(person, values) / np.bincount(person)
    return np.column_stack([_means_by_person(column, person) for column in values.T])


def _centred_within_people(x: Array, person: Array) -> Array:
    """Return each column less each person's mean of it."""
    centred = x - _means_by_person(x, person)[person]
    # What rounding leaves of a person's constant must not pass for variation.
    return np.where(np.abs(centred) > TOLERANCE * np.abs(x), centred, 0)


def _require_enough_people(x: Array, people: int) -> None:
    """Raise NotEstimable unless there is a predictor, and there are more people than terms."""
    if not x.shape[1]:
        raise NotEstimable("no predictor varies")
    if people <= x.shape[1]:
        raise NotEstimable(
            f"errors clustered by participant need more participants ({people}) "
            f"than coefficients ({x.shape[1]})"
        )


def _is_set_by_one_person(x: Array, person: Array) -> Array:
    """Mark the coefficients that could not be estimated without some one person.

    That person's residuals cancel, so the clustered error would leave out their variance.
    """
    inverse = np.linalg.inv(x.T @ x)
    leverage = np.bincount(person, np.einsum("ij,ij->i", x @ inverse, x))
    lengths = np.linalg.norm(x, axis=0)
    is_lone = np.zeros(x.shape[1], dtype=bool)
    for suspect in np.flatnonzero(leverage > 1 - 1e-6):
        others = x[person != suspect] / lengths
        sizes, directions = np.linalg.eigh(others.T @ others)
        is_lone |= (np.abs(directions[:, sizes < 1e-12]) > 1e-5).any(axis=1)
    return is_lone


def _variances_between_and_within(y: Array, x: Array, person: Array) -> tuple[float, float]:
    """Return Swamy and Arora's variances, in the form that allows unequal numbers of rows."""
    counts = np.bincount(person)
    y_means = _means_by_person(y, person)
    centred = without_dependent_columns(_centred_within_people(x, person))
    unexplained = least_squares(y - y_means[person], centred).residual_sum_of_squares
    df = len(y) - len(counts) - centred.shape[1]
    if df < 1 or unexplained <= TOLERANCE:
        raise NotEstimable("a random effect needs ratings that vary within participants")
    within = unexplained / df

    weights = np.sqrt(counts)
    x_means = without_dependent_columns(_means_by_person(x, person) * weights[:, None])
    fit = least_squares(y_means * weights, x_means)
    trace = np.trace(fit.unscaled_covariance @ (x_means.T * counts) @ x_means)
    between = (fit.residual_sum_of_squares - fit.df_error * within) / (len(y) - trace)
    return max(between, 0.0), within
