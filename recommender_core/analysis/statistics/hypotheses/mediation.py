"""Test an indirect effect: the effect on a mediator (path a), times its slope (path b).

A product is not normally distributed, so its interval comes from a bootstrap of people.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import Sandwich
from recommender_core.analysis.statistics.hypotheses.cell_models import cell_design, fit_linear
from recommender_core.analysis.statistics.hypotheses.coded_rows import CodedRows, as_numbers
from recommender_core.analysis.statistics.hypotheses.conclusion import ResultBuilder, with_caveat
from recommender_core.analysis.statistics.hypotheses.estimates import Bootstrapped, Estimate
from recommender_core.analysis.statistics.hypotheses.result import Check, Result
from recommender_core.analysis.statistics.least_squares import rank

_CAUSAL_CAVEAT = (
    "The mediator was measured, not randomised. The indirect effect is causal only if nothing "
    "else affects both it and the outcome, and the outcome does not affect it. These data "
    "cannot show that."
)
_ITEMS_CAVEAT = "The bootstrap draws people, so it holds for these items only."
_DRAWS_AT_ONCE = 250
"""This bounds the bootstrap's memory. Changing it changes the draws that a seed gives."""
_PEOPLE_AT_ONCE = 250


def indirect_effect(
    builder: ResultBuilder,
    sample: CodedRows,
    values: np.ndarray,
    *,
    shares: bool,
    seed: int,
    draws: int,
) -> Result:
    """Test the indirect effect on the outcome's `values`, which are 1 or 0 if `shares` is set."""
    name = builder.hypothesis.through
    mediator, mediator_sd = _standardised_mediator(sample, name)
    design = cell_design(sample, sample.covariates)
    unit = builder.unit_of_d(sample, values)
    first_stage = fit_linear(sample, mediator, sample.covariates)
    weights = first_stage.difference(sample.compare)
    path_a = first_stage.estimate(weights)
    second_design, second_values = _second_stage(sample, design, mediator, values)
    if path_a.se < 1e-9 or rank(second_design) == rank(second_design[:, :-1]):
        raise NotEstimable(
            f"The mediator `{name}` does not vary apart from the factors and covariates, at the "
            "level (within or between people) of the comparison."
        )

    root = np.sqrt(sample.weights)
    first = _cross_products(design * root[:, None], mediator * root, sample.person)
    second = _cross_products(second_design, second_values, sample.person)
    both = np.hstack([first, second])

    def a_times_b(sums: np.ndarray) -> np.ndarray:
        of_first, of_second = np.hsplit(sums, [first.shape[1]])
        means = _coefficients(of_first, design.shape[1])[:, : len(weights)]
        return means @ weights * _coefficients(of_second, second_design.shape[1])[:, -1]

    rng = np.random.default_rng(seed)
    batches = [min(_DRAWS_AT_ONCE, draws - done) for done in range(0, draws, _DRAWS_AT_ONCE)]
    drawn = np.concatenate(
        [a_times_b(_resampled_sums(both, sample.stratum, size, rng)) for size in batches]
    )
    value = float(a_times_b(both.sum(axis=0, keepdims=True))[0])
    estimate = Bootstrapped(value, float(drawn.std(ddof=1)), path_a.df, np.sort(drawn))
    result = builder.conclude(estimate, 1.0 if shares else unit)
    result = replace(result, standardised=value / unit, standardised_name="d")
    result = with_caveat(result, _CAUSAL_CAVEAT)
    if sample.item is not None:
        result = with_caveat(result, _ITEMS_CAVEAT)
    if not builder.details:
        return result

    total = fit_linear(sample, values, sample.covariates)
    slopes = _coefficients(second.sum(axis=0, keepdims=True), second_design.shape[1])[0]
    residuals = second_values - second_design @ slopes
    errors = Sandwich(second_design, residuals, sample.person, sample.stratum)
    path_b = replace(total, coefficients=slopes, sandwich=errors).coefficient(-1)
    without_mediator = values - path_b.value * mediator
    direct = fit_linear(sample, without_mediator, sample.covariates).estimate(weights)
    # The direct effect inherits the uncertainty of the slope that was taken out.
    direct = replace(direct, se=float(np.hypot(direct.se, path_a.value * path_b.se)))
    paths = [
        ("a", "Effect on the mediator", _rescaled(path_a, mediator_sd)),
        ("b", "Change in the outcome per unit of the mediator", _rescaled(path_b, 1 / mediator_sd)),
        ("direct", "Effect that does not pass through the mediator", direct),
        ("total", "Effect on the outcome", total.estimate(weights)),
    ]
    checks: list[Check] = []
    for key, description, path in paths:
        checks += path.as_check(key, description, builder.alpha)
    return replace(result, cells=builder.cells(sample, total, shares=shares), checks=tuple(checks))


def _standardised_mediator(sample: CodedRows, name: str | None) -> tuple[np.ndarray, float]:
    """Return the mediator as z-scores, and the SD that it had."""
    columns = as_numbers(sample.rows[name])
    if not sample.compare:
        raise NotEstimable("`through` needs `compare`: the effect that the mediator carries.")
    if columns.shape[1] > 1:
        raise NotEstimable(f"The mediator `{name}` must be a number or have two answers.")
    if not columns.size or np.ptp(columns) == 0:
        raise NotEstimable(f"The mediator `{name}` does not vary.")
    sd = float(columns.std())
    return (columns[:, 0] - columns.mean()) / sd, sd


def _rescaled(estimate: Estimate, factor: float) -> Estimate:
    return Estimate(estimate.value * factor, estimate.se * factor, estimate.df)


def _second_stage(
    sample: CodedRows, design: np.ndarray, mediator: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the design, ending in the mediator, and the outcome, at the comparison's level.

    Within people, each person's means are taken out, and with them every trait that affects both
    mediator and outcome. Between people, the mediator is the person's mean. Each row is scaled by
    the root of its weight, as weighted least squares needs.
    """
    table = np.column_stack([design, mediator, values])
    if sample.repeated:
        by_person = [sample.means_by(sample.person, column) for column in table.T]
        means = np.column_stack(by_person)[sample.person]
        if set(sample.compare) & set(sample.within):
            table = table - means
        else:
            table[:, -2] = means[:, -2]
    table *= np.sqrt(sample.weights)[:, None]
    return table[:, :-1], table[:, -1]


def _cross_products(design: np.ndarray, values: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return each person's X'X and X'y as one row.

    The sum of these rows over any people is all that least squares needs to know of them.
    """
    pairs = product(design.T, [*design.T, values])
    return np.column_stack([np.bincount(person, left * right) for left, right in pairs])


def _coefficients(sums: np.ndarray, terms: int) -> np.ndarray:
    """Return the least-squares coefficients for each row of summed cross-products."""
    sums = sums.reshape(len(sums), terms, -1)
    # A trace of ridge sets to 0 the terms that a resample, or the centring, leaves empty.
    return np.linalg.solve(sums[..., :-1] + 1e-9 * np.eye(terms), sums[..., -1:])[..., 0]


def _resampled_sums(
    by_person: np.ndarray, stratum: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Return for each draw the rows' sum over n − 1 of each cell's n people (Rao and Wu 1988)."""
    sums = np.zeros((draws, by_person.shape[1]))
    for label in np.unique(stratum):
        members = np.flatnonzero(stratum == label)
        size = len(members)
        # How often a draw takes a person is about 1, so a byte holds it.
        times = np.zeros((size, draws), np.uint8)
        for done in range(0, size - 1, _PEOPLE_AT_ONCE):
            taken = rng.integers(size, size=(min(_PEOPLE_AT_ONCE, size - 1 - done), draws))
            np.add.at(times.ravel(), (taken * draws + np.arange(draws)).ravel(), np.uint8(1))
        for start in range(0, size, _PEOPLE_AT_ONCE):
            some = slice(start, start + _PEOPLE_AT_ONCE)
            sums += (times[some].T * (size / (size - 1))) @ by_person[members[some]]
    return sums
