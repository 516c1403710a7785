"""Turn estimates into a result, by the test that fits what the hypothesis expects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.coded_rows import CodedRows, level_combinations
from recommender_core.analysis.statistics.hypotheses.estimates import (
    FEW_ANSWERS,
    CellMeans,
    Estimate,
    Share,
)
from recommender_core.analysis.statistics.hypotheses.result import CellResult, Result
from recommender_core.experiment.plan.hypotheses import Hypothesis

NO_VARIANCE = "The outcome does not vary between people, so there is no error to judge it by."
RARE_ANSWER = (
    f"A cell has fewer than {FEW_ANSWERS} of one answer. The standard error is widened for it, "
    "and the test is approximate."
)


@dataclass(frozen=True)
class ResultBuilder:
    """A ResultBuilder knows what is asked of one test, and fills in its result from estimates."""

    hypothesis: Hypothesis
    alpha: float
    details: bool
    """If this is not set, the result gets no cells and no checks."""
    blank: Result
    """This is the result so far, with its name, model, reason and caveats but no figures."""
    mirrored: bool = False
    """If this is set, one answer rates both lists, which doubles their difference."""
    is_trend: bool = False
    """If this is set, the slope is on the round."""

    def unit_of_d(self, sample: CodedRows, values: np.ndarray) -> float:
        """Return the size of the estimate at which Cohen's d is 1."""
        sd = sd_within_cells(sample, values)
        return 2 * sd if self.mirrored else sd

    def conclude(self, estimate: Estimate, unit: float = 1.0, among: int = 1) -> Result:
        """Return the result for this estimate, with its p-value and interval.

        `unit` is what `smallest_effect` counts in. `among` is how many estimates competed.
        """
        expect = self.hypothesis.expect
        bound = np.nan
        tail = self.alpha / 2
        confidence = 1 - self.alpha
        if expect == "equivalent":
            bound = (self.hypothesis.smallest_effect or 0) * unit
            tail = self.alpha
            confidence = 1 - 2 * self.alpha
        p = estimate.p(expect, bound)
        if expect == "different":
            p = sidak(p, among)
            tail = (1 - (1 - self.alpha) ** (1 / among)) / 2
        low, high = estimate.interval(tail)
        return replace(
            self.blank,
            estimate=estimate.value,
            se=estimate.se,
            df=estimate.df,
            ci_low=low,
            ci_high=high,
            confidence=confidence,
            p=min(1.0, p),
            bound=bound,
            unit=unit,
        )

    def cells(
        self, sample: CodedRows, fit: CellMeans, *, shares: bool, option: str = "", by: str = ""
    ) -> tuple[CellResult, ...]:
        """Return a result per combination of the compared levels, or per level of `by`."""
        if not self.details:
            return ()
        cells = []
        shown = {by: sample.levels[by]} if by else sample.compare
        for levels in level_combinations(shown):
            inside = np.array([levels.items() <= cell.items() for cell in sample.cells])
            people = sample.people_in(inside[sample.cell])
            if people:
                weights = fit.average(levels)
                mean = fit.share(weights) if shares else fit.estimate(weights)
                low, high = mean.interval(self.alpha / 2)
                cells.append(CellResult(levels, mean.value, low, high, people, option))
        return tuple(cells)


def sidak(p: float, among: int) -> float:
    """Return p with Šidák's correction, in a form that keeps a tiny p from rounding to 0."""
    return p * sum((1 - p) ** k for k in range(among))


def clearest_of(
    builder: ResultBuilder, options: Sequence[str], test: Callable[[str, int], Result]
) -> Result:
    """Return one result for shares that add up to 1: that of the option which decides.

    `test` returns the result for one option, given how many compete.
    """
    expect = builder.hypothesis.expect
    if len(options) <= 2 or expect in ("greater", "less"):
        return replace(test(options[0], 1), option=options[0])
    results = [replace(test(option, len(options)), option=option) for option in options]
    if expect == "equivalent":
        note = "Every share must be within the bound. The table has the least clear one."
        result = max(results, key=lambda result: result.p)
    else:
        note = (
            f"The table has the clearest of {len(options)} shares. Its p and interval allow "
            "for that choice (Šidák), but its size is likely to be overstated."
        )
        result = min(results, key=lambda result: result.p)
        result = replace(result, method=(*result.method, wording.SEVERAL_SHARES))
    return with_caveat(result, note)


def with_caveat(result: Result, caveat: str) -> Result:
    return replace(result, caveats=(*result.caveats, caveat))


def require_standard_error(estimate: Estimate, unit: float = 1.0, what: str = "difference") -> None:
    """Raise NotEstimable if the difference is the same for all, as when all answer alike twice."""
    if estimate.se < 1e-9 * unit:
        value = estimate.value if abs(estimate.value) > 1e-9 * unit else 0.0
        cause = f"The {what} is {value:.3g} and does not vary between people"
        raise NotEstimable(f"{cause}, so there is no error to judge it by.", value)


def against_chance(builder: ResultBuilder, share: Share, among: int = 1) -> Result:
    """Return the test of a share against its chance level, with Cohen's h."""
    h = _angle(share.chance + share.value) - _angle(share.chance)
    return replace(builder.conclude(share, among=among), standardised=h, standardised_name="h")


def cohens_h(fit: CellMeans, compare: Mapping[str, Sequence[str]]) -> float:
    """Return the difference between the shares at two levels, on the arcsine scale."""
    h = 0.0
    for levels in level_combinations(compare):
        at_second_level = [name for name, pair in compare.items() if levels[name] == pair[1]]
        h += (-1) ** len(at_second_level) * _angle(fit.average(levels) @ fit.means)
    return h


def _angle(share: float) -> float:
    return float(2 * np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def sd_within_cells(sample: CodedRows, values: np.ndarray) -> float:
    """Return the SD of single answers without covariates: the root of the cells' mean variance."""
    counts = np.bincount(sample.cell)
    deviations = values - (np.bincount(sample.cell, values) / counts)[sample.cell]
    sd = float(np.sqrt((np.bincount(sample.cell, deviations**2) / (counts - 1)).mean()))
    if sd <= 1e-12 * np.abs(values).max():
        raise NotEstimable(NO_VARIANCE)
    return sd
