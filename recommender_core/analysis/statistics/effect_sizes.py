"""Compute 95% intervals for effect sizes, by inverting the noncentral t, F and chi-squared."""

from collections.abc import Callable
from math import isnan, nan, sqrt

from scipy import optimize, special

Interval = tuple[float, float]


def d_interval(t: float, df: float, d_per_t: float) -> Interval:
    """Return the interval of a standardised difference that equals `t` times `d_per_t`."""
    low, high = _noncentralities(lambda shift: special.nctdtr(df, shift, t), t, signed=True)
    return low * d_per_t, high * d_per_t


def partial_eta_squared(f: float, df: float, df_error: float) -> tuple[float, float, float]:
    """Return the partial eta squared of an F-test, and the two ends of its interval."""
    if isnan(f):
        return nan, nan, nan
    ends = _noncentralities(lambda shift: special.ncfdtr(df, df_error, shift, f), f * df)
    low, high = (end / (end + df + df_error + 1) for end in ends)
    return f * df / (f * df + df_error), low, high


def cramers_v(chi2: float, df: int, n: int) -> tuple[float, float, float]:
    """Return Cramér's V of a table with two columns, and the two ends of its interval."""
    low, high = _noncentralities(lambda shift: special.chndtr(chi2, df, shift), chi2)
    return sqrt(chi2 / n), sqrt(low / n), min(sqrt(high / n), 1)


def _noncentralities(cdf: Callable[[float], float], near: float, signed: bool = False) -> Interval:
    """Return the noncentralities at which a statistic is the 97.5th and the 2.5th percentile.

    `cdf` gives the observed statistic's percentile at a noncentrality. The search is around
    `near`, and goes below 0 only if the statistic is `signed`.
    """

    def excess(noncentrality: float, percentile: float) -> float:
        share = cdf(noncentrality)
        if isnan(share):  # SciPy gives NaN far out in either tail.
            share = 1.0 if noncentrality < near else 0.0
        return share - percentile

    def solve(percentile: float) -> float:
        if not signed and excess(0, percentile) <= 0:
            return 0.0
        reach = 10 + 4 * abs(near)
        lowest = near - reach if signed else 0
        return float(optimize.brentq(excess, lowest, near + 2 * reach, args=(percentile,)))

    return solve(0.975), solve(0.025)
