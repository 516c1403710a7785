"""Regressions on several rows per person, with errors clustered by person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special
from statsmodels.stats.sandwich_covariance import cov_cluster

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import least_squares, require_error_variance
from recommender_core.analysis.statistics.robust import RobustFit
from recommender_core.analysis.statistics.terms import (
    TOLERANCE,
    DesignMatrix,
    Levels,
    Term,
    independent_columns,
)

INTERCEPT = "intercept"
FEWEST_PER_LEVEL = 10
Effects = Literal["pooled", "random", "fixed"]


@dataclass(frozen=True)
class Regression:
    coefficients: pd.DataFrame
    """term, estimate, se, ci_low, ci_high, t, df, p."""
    observations: int
    people: int
    r_squared: float
    aliased: list[str]
    """Constant, or determined by earlier terms: these have no estimate."""
    lone: list[str]
    """Set by one person's rows alone: these have no standard error."""
    rare: list[str]
    """Levels with so few people, or with such a baseline, that clustered errors are too small."""
    baselines: dict[str, str]
    robust: Callable[[], RobustFit]
    """Of the terms that are not aliased. It is fitted on request, as power runs do without."""
    variances: tuple[float, float] | None = None
    """With random effects: between people, and within."""

    def with_robust_tests(self) -> pd.DataFrame:
        known = self.coefficients.dropna(subset="estimate")
        tests = [self.robust().t_test(weights) for weights in np.eye(len(known))]
        return self.coefficients.join(pd.DataFrame(tests, known.index))

    def robust_sum(self, weights: Mapping[str, float]) -> dict[str, float]:
        """A weighted sum of coefficients, by term."""
        vector = self._vector(weights)
        estimate = vector @ self.coefficients["estimate"].dropna()
        return {"estimate": estimate} | self.robust().t_test(vector)

    def robust_joint(self, terms: Sequence[str]) -> dict[str, float]:
        """The test that all of these coefficients are zero."""
        return self.robust().f_test(np.array([self._vector({term: 1}) for term in terms]))

    def _vector(self, weights: Mapping[str, float]) -> NDArray[np.float64]:
        known = self.coefficients.dropna(subset="estimate")["term"]
        return np.array([weights.get(term, 0.0) for term in known])


def regress(
    frame: pd.DataFrame,
    outcome: str,
    terms: Sequence[Term],
    levels: Levels,
    effects: Effects = "pooled",
) -> Regression:
    """`frame` has a column `person`. Errors are HC1, and t has one df fewer than people."""
    design = DesignMatrix(frame, outcome, terms, levels)
    person, codes = pd.factorize(frame["person"].to_numpy()[design.complete])
    names = np.array([INTERCEPT, *(name for term in terms for name in design.columns(term))])
    y, x = design.outcome, design.matrix(terms)
    means = _means_by(person, x) if effects != "pooled" else None
    variances = None
    if means is not None and effects == "fixed":
        y, x = y - _means_by(person, y[:, None])[person, 0], _within(x, means[person])
    kept = independent_columns(x)
    x = x[:, kept]
    _require_people(x, len(codes))
    lone = _set_by_one_person(x, person)
    if means is not None and effects == "random":
        means, y_means = means[:, kept], _means_by(person, y[:, None])[:, 0]
        variances = between, within = _swamy_arora(y, x, y_means, means, person)
        share = (1 - np.sqrt(within / (within + np.bincount(person) * between)))[person]
        y, x = y - share * y_means[person], x - share[:, None] * means[person]
    fit = least_squares(y, x)
    require_error_variance(fit)
    estimate, se = np.full((2, len(names)), np.nan)
    estimate[kept] = fit.params
    variance = cov_cluster(fit, person).diagonal()
    se[kept] = np.sqrt(np.where(lone | (variance <= 1e-20), np.nan, variance))
    df, t = len(codes) - 1, estimate / se
    margin = special.stdtrit(df, 0.975) * se
    table = {"term": names, "estimate": estimate, "se": se}
    table |= {"ci_low": estimate - margin, "ci_high": estimate + margin}
    coefficients = pd.DataFrame(table | {"t": t, "df": df, "p": 2 * special.stdtr(df, -abs(t))})
    return Regression(
        coefficients,
        observations=len(y),
        people=len(codes),
        r_squared=1 - fit.ssr / fit.centered_tss,
        aliased=names[np.isnan(estimate)].tolist(),
        lone=names[np.isnan(se) & ~np.isnan(estimate)].tolist(),
        rare=design.of_rare_levels(person, FEWEST_PER_LEVEL),
        baselines=design.baselines,
        robust=cache(lambda: RobustFit(y, x, person)),
        variances=variances,
    )


def _means_by(person: NDArray[np.intp], x: NDArray[Any]) -> NDArray[Any]:
    sums = np.column_stack([np.bincount(person, column) for column in x.T])
    return sums / np.bincount(person)[:, None]


def _within(x: NDArray[Any], means: NDArray[Any]) -> NDArray[Any]:
    """What rounding leaves of a person's constant must not pass for variation."""
    centred = x - means
    return np.where(np.abs(centred) > TOLERANCE * np.abs(x), centred, 0)


def _require_people(x: NDArray[Any], people: int) -> None:
    if not x.shape[1]:
        raise NotEstimable("no predictor varies")
    if people <= x.shape[1]:
        raise NotEstimable(
            f"errors clustered by participant need more participants ({people}) "
            f"than coefficients ({x.shape[1]})"
        )


def _set_by_one_person(x: NDArray[Any], person: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The coefficients that would be lost without some one person.

    That person's residuals cancel, so the clustered error would leave out their variance.
    """
    inverse = np.linalg.inv(x.T @ x)
    leverage = np.bincount(person, np.einsum("ij,ij->i", x @ inverse, x))
    lengths, lone = np.linalg.norm(x, axis=0), np.zeros(x.shape[1], dtype=bool)
    for suspect in np.flatnonzero(leverage > 1 - 1e-6):
        others = x[person != suspect] / lengths
        sizes, directions = np.linalg.eigh(others.T @ others)
        lone |= (np.abs(directions[:, sizes < 1e-12]) > 1e-5).any(axis=1)
    return lone


def _swamy_arora(
    y: NDArray[Any], x: NDArray[Any], y_means: NDArray[Any], means: NDArray[Any], person: Any
) -> tuple[float, float]:
    """The variances between and within people, in the form that allows unequal row counts."""
    counts = np.bincount(person)
    centred, y_centred = _within(x, means[person]), y - y_means[person]
    rank = len(independent_columns(centred))
    ssr = least_squares(y_centred, centred).ssr if rank else y_centred @ y_centred
    if (df := len(y) - len(counts) - rank) < 1 or ssr <= TOLERANCE:
        raise NotEstimable("a random effect needs ratings that vary within participants")
    weights = np.sqrt(counts)
    between = least_squares(y_means * weights, means * weights[:, None])
    used = between.model.exog
    trace = np.trace(between.normalized_cov_params @ (used.T * counts) @ used)
    within = ssr / df
    return max((between.ssr - between.df_resid * within) / (len(y) - trace), 0.0), within
