"""Tests of which list or item people pick."""

from dataclasses import replace

import numpy as np

from recommender_core.analysis.statistics.hypotheses.conclusion import (
    Request,
    with_caveat,
    with_cohens_h,
)
from recommender_core.analysis.statistics.hypotheses.conditional_logit import (
    ChoiceSets,
    conditional_logit,
)
from recommender_core.analysis.statistics.hypotheses.estimate import Estimate
from recommender_core.analysis.statistics.hypotheses.fit import CellMeans
from recommender_core.analysis.statistics.hypotheses.result import Check, NotEstimableError, Result
from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, combinations, describe

POSITION_TERMS = [
    ("side", "Log odds of a pick for being first (left or top) rather than second"),
    ("position", "Change in the log odds of a pick per place after the second"),
]


def comparable_sets(sample: CodedRows) -> ChoiceSets:
    """The sets that show the compared options together."""
    sets = ChoiceSets(sample)
    sets = sets.where(sets.size > 1)
    sample = sets.sample
    if not set(sets.option_factors) & set(sample.compare or sample.levels):
        raise NotEstimableError(
            "The options of a set do not differ in what is compared, and one of them is always "
            "picked. Compare a number of the picked item: STEP.picked.COLUMN."
        )
    keep = np.ones(len(sets.set), bool)
    for name, pair in sample.compare.items():
        shows = [
            sets.total(sample.codes[name] == sample.levels[name].index(level)) > 0 for level in pair
        ]
        keep &= np.all(shows, axis=0) if name in sets.option_factors else np.any(shows, axis=0)
    return sets.where(keep)


def compare_picks(request: Request, sample: CodedRows) -> Result:
    sets = comparable_sets(sample)
    fit = conditional_logit(sets)
    if sample.compare:
        result = _between_options(request, sets, fit)
    else:
        result = _against_chance(request, sets, fit)
    if sets.alike.max() > 1:
        result = with_caveat(
            result, "Several options of a set have the same level, so each share is per option."
        )
    if sets.sample.item is not None:
        result = with_caveat(result, "The errors allow for people, so this holds for these items.")
    if sets.sample.people < sample.people:
        left_out = sample.people - sets.sample.people
        result = with_caveat(
            result, f"{left_out} people did not pick among the compared options and are left out."
        )
    return replace(result, n=sets.sample.people, checks=_position_checks(request, sets, fit))


def _between_options(request: Request, sets: ChoiceSets, fit: CellMeans) -> Result:
    compare = sets.sample.compare
    others = {name: levels for name, levels in sets.sample.levels.items() if name not in compare}
    for rest in combinations(others):
        cells = [levels | rest for levels in combinations(compare)]
        missing = [cell for cell in cells if cell not in fit.cells]
        if 0 < len(missing) < len(cells):
            raise NotEstimableError(f"There is nobody in {describe(missing[0])}.")
    result = request.conclude(fit.estimate(fit.difference(compare)))
    return replace(
        with_cohens_h(result, fit, compare), cells=request.cells(sets.sample, fit, shares=True)
    )


def _against_chance(request: Request, sets: ChoiceSets, fit: CellMeans) -> Result:
    sample = sets.sample
    factor = sets.option_factors[0]
    cell = np.unique(sample.cell, return_inverse=True)[1]
    by_chance = np.bincount(cell, 1 / sets.size / sets.alike) / fit.counts
    chance = {}
    estimates: dict[str, Estimate] = {}
    for code in np.unique(sample.codes[factor]):
        level = sample.levels[factor][code]
        weights = fit.average({factor: level})
        chance[level] = float(weights @ by_chance)
        estimates[level] = fit.share(weights, chance[level])
    result = request.conclude_for_options(estimates)
    return replace(
        with_cohens_h(result, fit, {}, chance[result.option]),
        cells=request.cells(sample, fit, shares=True, by=factor),
    )


def _position_checks(request: Request, sets: ChoiceSets, fit: CellMeans) -> tuple[Check, ...]:
    checks: tuple[Check, ...] = ()
    if request.details:
        for index in range(sets.position_terms().shape[1]):
            checks += fit.coefficient(index).as_check(*POSITION_TERMS[index], request.alpha)
    return checks
