"""Compute a mean with its interval, and the t-test of a mean against zero."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.least_squares import is_constant


class Mean(NamedTuple):
    """A Mean describes some values, and holds the 95% interval of their mean."""

    n: int
    mean: float
    sd: float
    se: float
    ci_low: float
    ci_high: float


class TTest(NamedTuple):
    """A TTest holds a t statistic with its degrees of freedom and its p-value."""

    t: float
    df: int
    p: float


def mean_of(values: Any) -> Mean:
    """Return the mean of the values that are not missing. What too few cannot give is NaN."""
    values = np.asarray(values, dtype=float)
    values = values[~np.isnan(values)]
    n = len(values)
    mean = values.mean() if n else np.nan
    sd = values.std(ddof=1) if n > 1 else np.nan
    se = sd / np.sqrt(max(n, 1))
    margin = special.stdtrit(n - 1, 0.975) * se
    return Mean(n, mean, sd, se, mean - margin, mean + margin)


def t_test_above_zero(differences: Any) -> TTest:
    """Test one-tailed whether differences, such as those within pairs, are above 0 on average."""
    differences = np.asarray(differences, dtype=float)
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        raise NotEstimable("fewer than two included participants have data for it")
    if is_constant(differences):
        raise NotEstimable("the difference is the same for everyone")
    mean = mean_of(differences)
    t = mean.mean / mean.se
    return TTest(t, mean.n - 1, special.stdtr(mean.n - 1, -t))
