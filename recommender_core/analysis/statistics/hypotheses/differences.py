"""Test whether a fit's means, shares or slopes differ between the compared levels.

Two levels get a t-test. Three or more get one omnibus test, and then each pair is compared. That
test is Wald's, with the same robust errors as a comparison of two levels. In a small study
Wald's χ² would find far too much, so it is turned into an F that allows for how roughly those
errors are known:

- Levels that differ between people get Johansen's (1980) F. With one value per person, and no
  other factor or covariate, that is Welch's ANOVA.
- Levels that vary within people get Hotelling's T² with estimated degrees of freedom (Pustejovsky
  and Tipton 2018). In the same plain case that is the exact test, which needs no sphericity.

Wald's test trusts a level the more, the less its values scatter. Among many small cells, one will
scatter little by chance, so `_borrowed_by_small_cells` pulls its variance towards the others'.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from recommender_core.analysis.statistics import NotEstimable, multiplicity
from recommender_core.analysis.statistics.cr2 import Covariance
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.coded_rows import CodedRows
from recommender_core.analysis.statistics.hypotheses.conclusion import (
    RARE_ANSWER,
    ResultBuilder,
    cohens_h,
    require_standard_error,
    sidak,
    with_caveat,
)
from recommender_core.analysis.statistics.hypotheses.estimates import CellMeans, Estimate
from recommender_core.analysis.statistics.hypotheses.result import PairResult, Result
from recommender_core.analysis.statistics.least_squares import NEGLIGIBLE

PEOPLE_PER_CELL_COMPARED = 4
"""A cell's variance stands by itself with this many people for each cell in the test.

That is 12 people among three cells, and 28 among seven.
"""

Standardise = Callable[[Mapping[str, tuple[str, str]], Estimate], float]
"""Such a function gives the standardised size of a pair's difference."""


def compare_levels(
    builder: ResultBuilder,
    sample: CodedRows,
    fit: CellMeans,
    unit: float | None = None,
    among: int = 1,
) -> Result:
    """Test the compared levels' difference: by a t-test for two, and an omnibus test for more.

    `unit` is the difference that counts as a standardised one of 1. Shares have none, and get
    Cohen's h. `among` is how many answers competed.
    """

    def standardise(pair: Mapping[str, Sequence[str]], estimate: Estimate) -> float:
        return cohens_h(fit, pair) if unit is None else estimate.value / unit

    scale = 1.0 if unit is None else unit
    if builder.hypothesis.is_omnibus:
        result = _omnibus_result(builder, sample, fit, scale, among)
        return replace(result, pairs=_pairs(builder, fit, standardise, scale))
    estimate = fit.estimate(fit.difference(sample.compare))
    require_standard_error(estimate, scale, "difference" if sample.compare else "slope")
    result = builder.conclude(estimate, scale, among)
    return replace(result, standardised=standardise(sample.compare, estimate))


def compare_shares(
    builder: ResultBuilder, sample: CodedRows, fit: CellMeans, among: int = 1
) -> Result:
    """Test the difference between the compared levels' shares, with a caveat for a rare answer."""
    result = replace(compare_levels(builder, sample, fit, among=among), standardised_name="h")
    compared = fit.is_compared(sample.compare)
    return with_caveat(result, RARE_ANSWER) if fit.added_variance[compared].any() else result


def varies_within_people(sample: CodedRows) -> bool:
    """Tell whether a compared factor with three or more levels varies within people."""
    return any(len(levels) > 2 and name in sample.within for name, levels in sample.compare.items())


def _omnibus_result(
    builder: ResultBuilder, sample: CodedRows, fit: CellMeans, unit: float, among: int
) -> Result:
    """Test whether the fit's means, shares or slopes differ between any of the compared levels."""
    against_first = [[(first, other) for other in rest] for first, *rest in sample.compare.values()]
    compared = [dict(zip(sample.compare, pairs, strict=True)) for pairs in product(*against_first)]
    contrasts = np.array([fit.difference(pair) for pair in compared])
    wald, roughness, has_borrowed = _wald_test(fit, contrasts / unit)
    count = len(contrasts)
    if varies_within_people(sample):
        df = count * (count + 1) / (2 * roughness)
        f, df_error = wald * (df - count + 1) / (df * count), df - count + 1
    else:
        f = wald / (count + 2 * roughness - 6 * roughness / (count + 2))
        df_error = count * (count + 2) / (3 * roughness)
    if df_error <= 0:
        raise NotEstimable("There are too few people or items to compare this many levels at once.")
    blank = builder.blank
    if has_borrowed:
        blank = replace(blank, method=(*blank.method, wording.SMALL_CELLS), familiar_name="")
    return replace(
        blank,
        F=f,
        df_effect=count,
        df=df_error,
        p=sidak(float(fdtrc(count, df_error, f)), among),
        unit=unit,
    )


def _wald_test(fit: CellMeans, contrasts: np.ndarray) -> tuple[float, float, bool]:
    """Return Wald's statistic for the contrasts, and how roughly their covariance is known.

    The second figure is Johansen's A. For a single contrast it is 1 over the degrees of freedom.
    The last tells whether a small cell has borrowed variance.
    """
    by_person, by_item_and_by_both = fit.sandwich.covariances(contrasts @ fit.gradients)
    borrowed = _borrowed_by_small_cells(by_person)
    added = sum(
        borrowed, contrasts * np.maximum(fit.added_variance, fit.added_in_omnibus) @ contrasts.T
    )
    variances, directions = np.linalg.eigh(added + sum(part.value for part in by_person))
    if variances[0] <= max(NEGLIGIBLE * variances[-1], NEGLIGIBLE**2):
        raise NotEstimable(
            "A difference between the levels does not vary between people, or there are too few "
            "people for this many levels, so there is no error to judge it by."
        )
    # On these axes, the covariance by person is the identity matrix.
    axes = directions / np.sqrt(variances)
    parts = [(axes.T @ part.value @ axes, part.df) for part in by_person]
    total = np.eye(len(contrasts))
    if by_item_and_by_both:
        items, both = (axes.T @ part.value @ axes for part in by_item_and_by_both)
        # Items can only add variance, so they count only in the directions in which they do.
        excess, directions = np.linalg.eigh(items - both)
        adding = directions[:, excess > NEGLIGIBLE]
        keep = adding @ adding.T
        total += keep @ (items - both) @ keep
        for matrix, part in zip((items, both), by_item_and_by_both, strict=True):
            parts.append((keep @ matrix @ keep, part.df))

    estimates = axes.T @ contrasts @ fit.means
    precision = np.linalg.inv(total)
    roughness = 0.0
    for matrix, df in parts:
        share = precision @ matrix
        roughness += (np.trace(share @ share) + np.trace(share) ** 2) / (2 * df)
    # As for two levels, the degrees of freedom stay below the number of people.
    least = len(contrasts) * (len(contrasts) + 1) / (2 * max(1, fit.sandwich.people - 1))
    return float(estimates @ precision @ estimates), float(max(roughness, least)), bool(borrowed)


def _borrowed_by_small_cells(parts: Sequence[Covariance]) -> list[np.ndarray]:
    """Return what to add for each small cell whose variance is below the mean of all cells.

    It gets the variance that it would have with one more degree of freedom at that mean. Without
    this, five-point answers near the ceiling give 7.5% false positives in seven cells of 12.
    """
    # Measured against the whole, the parts do not depend on the order of the levels.
    whole = np.linalg.pinv(sum(part.expected for part in parts), NEGLIGIBLE, hermitian=True)
    found = np.array([np.trace(whole @ part.value) for part in parts])
    expected = np.array([np.trace(whole @ part.expected) for part in parts])
    enough_df = PEOPLE_PER_CELL_COMPARED * np.count_nonzero(expected > 1e-6) - 1
    borrowed = []
    for part, own, size in zip(parts, found, expected, strict=True):
        if size > 1e-6 and part.df < enough_df - 1e-6:
            mean = found.sum() / expected.sum()
            if own / size < mean * (1 - 1e-6):
                borrowed.append(part.expected * (mean - own / size) / (part.df + 1))
    return borrowed


def _pairs(
    builder: ResultBuilder, fit: CellMeans, standardise: Standardise, unit: float
) -> tuple[PairResult, ...]:
    """Compare each pair of levels. A pair whose difference does not vary has no p."""
    if not builder.details:
        return ()
    compared = builder.hypothesis.pairs
    estimates = [fit.estimate(fit.difference(pair)) for pair in compared]
    p_values = [each.p() if each.se > 1e-9 * unit else np.nan for each in estimates]
    corrected = multiplicity.holm(pd.Series(p_values)).tolist()
    pairs = []
    for pair, estimate, p, p_holm in zip(compared, estimates, p_values, corrected, strict=True):
        low, high = estimate.interval(builder.alpha / 2)
        size = standardise(pair, estimate)
        figures = estimate.value, estimate.se, low, high, estimate.df
        pairs.append(PairResult(pair, *figures, p, p_holm, size))
    return tuple(pairs)
