"""The indirect effect: the comparison on the mediator, times the mediator's slope."""

from dataclasses import replace

import numpy as np

from recommender_core.analysis.statistics.hypotheses.conclusion import Request, with_caveat
from recommender_core.analysis.statistics.hypotheses.estimate import Bootstrapped, Estimate
from recommender_core.analysis.statistics.hypotheses.regression import design_of, linear, rank
from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError, Result
from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, as_numbers
from recommender_core.analysis.statistics.hypotheses.sandwich import Sandwich

CAUSAL_CAVEAT = (
    "The mediator was measured, not randomised. The indirect effect is causal only if nothing "
    "else affects both it and the outcome, and the outcome does not affect it. These data "
    "cannot show that."
)
DRAWS_AT_ONCE, PEOPLE_AT_ONCE = 250, 250
"""They bound the bootstrap's memory. A change of the first changes the draws of a seed."""


def indirect_effect(
    request: Request, sample: CodedRows, values: np.ndarray, *, shares: bool, seed: int, draws: int
) -> Result:
    name = request.hypothesis.through
    columns = as_numbers(sample.rows[name])
    if not sample.compare:
        raise NotEstimableError("`through` needs `compare`: the effect that the mediator carries.")
    if columns.shape[1] > 1:
        raise NotEstimableError(f"The mediator `{name}` must be a number or have two answers.")
    if not columns.size or np.ptp(columns) == 0:
        raise NotEstimableError(f"The mediator `{name}` does not vary.")
    scale = float(columns.std())
    mediator = (columns[:, 0] - columns.mean()) / scale

    design = design_of(sample, sample.covariates)
    unit = request.unit_of_d(sample, values)
    first_stage = linear(sample, mediator, sample.covariates)
    weights = first_stage.difference(sample.compare)
    path_a = first_stage.estimate(weights)
    second_design, second_values = _second_stage(sample, design, mediator, values)
    if path_a.se < 1e-9 or rank(second_design) == rank(second_design[:, :-1]):
        raise NotEstimableError(
            f"The mediator `{name}` does not vary apart from the factors and covariates, at the "
            "level (within or between people) of the comparison."
        )

    root = np.sqrt(sample.weights)
    first = _cross_products(design * root[:, None], mediator * root, sample.person)
    second = _cross_products(second_design, second_values, sample.person)
    both = np.hstack([first, second])

    def products(sums: np.ndarray) -> np.ndarray:
        of_first, of_second = np.hsplit(sums, [first.shape[1]])
        means = _solve(of_first, design.shape[1])[:, : len(weights)]
        return means @ weights * _solve(of_second, second_design.shape[1])[:, -1]

    rng = np.random.default_rng(seed)
    batches = [min(DRAWS_AT_ONCE, draws - done) for done in range(0, draws, DRAWS_AT_ONCE)]
    drawn = np.concatenate(
        [products(_resampled_sums(both, sample.stratum, size, rng)) for size in batches]
    )
    value = float(products(both.sum(axis=0, keepdims=True))[0])
    estimate = Bootstrapped(value, float(drawn.std(ddof=1)), path_a.df, np.sort(drawn))
    result = replace(
        with_caveat(request.conclude(estimate, 1.0 if shares else unit), CAUSAL_CAVEAT),
        standardised=value / unit,
        standardised_name="d",
    )
    if sample.item is not None:
        result = with_caveat(
            result, "The bootstrap draws people, so it holds for these items only."
        )
    if not request.details:
        return result

    total = linear(sample, values, sample.covariates)
    slopes = _solve(second.sum(axis=0, keepdims=True), second_design.shape[1])[0]
    residuals = second_values - second_design @ slopes
    errors = Sandwich(second_design, residuals, sample.person, sample.stratum)
    path_b = replace(total, coefficients=slopes, sandwich=errors).coefficient(-1)
    direct = linear(sample, values - path_b.value * mediator, sample.covariates)
    # The direct effect inherits the uncertainty of the slope that was taken out.
    rest = direct.estimate(weights)
    paths = {
        "a": ("Effect on the mediator", _times(path_a, scale)),
        "b": ("Change in the outcome per unit of the mediator", _times(path_b, 1 / scale)),
        "direct": (
            "Effect that does not pass through the mediator",
            replace(rest, se=float(np.hypot(rest.se, path_a.value * path_b.se))),
        ),
        "total": ("Effect on the outcome", total.estimate(weights)),
    }
    checks = [path.as_check(key, text, request.alpha) for key, (text, path) in paths.items()]
    return replace(
        result, cells=request.cells(sample, total, shares=shares), checks=sum(checks, ())
    )


def _times(estimate: Estimate, factor: float) -> Estimate:
    return Estimate(estimate.value * factor, estimate.se * factor, estimate.df)


def _second_stage(
    sample: CodedRows, design: np.ndarray, mediator: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The design, ending in the mediator, and the outcome, at the level of the comparison.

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
    """A row per person. Their sum over any people is all that least squares needs of them."""
    columns = [*design.T, values]
    return np.column_stack(
        [np.bincount(person, left * right) for left in design.T for right in columns]
    )


def _solve(sums: np.ndarray, terms: int) -> np.ndarray:
    """The coefficients for each row of summed cross-products."""
    sums = sums.reshape(len(sums), terms, -1)
    # A trace of ridge sets to 0 the terms that a resample, or the centring, leaves empty.
    return np.linalg.solve(sums[..., :-1] + 1e-9 * np.eye(terms), sums[..., -1:])[..., 0]


def _resampled_sums(
    by_person: np.ndarray, stratum: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """For each draw, the rows' sum over n − 1 of each cell's n people (Rao and Wu 1988)."""
    sums = np.zeros((draws, by_person.shape[1]))
    for label in np.unique(stratum):
        members = np.flatnonzero(stratum == label)
        size = len(members)
        # How often a draw takes a person is about 1, so a byte holds it.
        times = np.zeros((size, draws), np.uint8)
        for done in range(0, size - 1, PEOPLE_AT_ONCE):
            taken = rng.integers(size, size=(min(PEOPLE_AT_ONCE, size - 1 - done), draws))
            np.add.at(times.ravel(), (taken * draws + np.arange(draws)).ravel(), np.uint8(1))
        for start in range(0, size, PEOPLE_AT_ONCE):
            some = slice(start, start + PEOPLE_AT_ONCE)
            sums += (times[some].T * (size / (size - 1))) @ by_person[members[some]]
    return sums
