"""Test a hypothesis about which list or item people pick."""

from dataclasses import replace

import numpy as np

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    CodedRows,
    describe_cell,
    level_combinations,
)
from recommender_core.analysis.statistics.hypotheses.conclusion import (
    ResultBuilder,
    against_chance,
    clearest_of,
    with_caveat,
)
from recommender_core.analysis.statistics.hypotheses.conditional_logit import (
    ChoiceSets,
    fit_conditional_logit,
)
from recommender_core.analysis.statistics.hypotheses.differences import compare_shares
from recommender_core.analysis.statistics.hypotheses.estimates import CellMeans
from recommender_core.analysis.statistics.hypotheses.result import Check, Result

_POSITION_TERMS = [
    ("side", "Log odds of a pick for being first (left or top) rather than second"),
    ("position", "Change in the log odds of a pick per place after the second"),
]
"""These are the name and the description of the check of each position term."""


def comparable_sets(sample: CodedRows) -> ChoiceSets:
    """Return the sets that show two or more of the compared options together."""
    sets = ChoiceSets(sample)
    sets = sets.where(sets.size > 1)
    sample = sets.sample
    compared = sample.compare if sample.compare else sample.levels
    if set(sets.option_factors).isdisjoint(compared):
        raise NotEstimable(
            "The options of a set do not differ in what is compared, and one of them is always "
            "picked. Compare a number of the picked item: STEP.picked.COLUMN."
        )
    keep = np.ones(len(sets.set), bool)
    for name, levels in sample.compare.items():
        codes = [sample.levels[name].index(level) for level in levels]
        shows = [sets.total(sample.codes[name] == code) > 0 for code in codes]
        keep &= np.sum(shows, axis=0) >= (2 if name in sets.option_factors else 1)
    return sets.where(keep)


def compare_picks(builder: ResultBuilder, sample: CodedRows) -> Result:
    """Compare the shares of picks between levels, or with chance if nothing is compared."""
    sets = comparable_sets(sample)
    fit = fit_conditional_logit(sets)
    if sample.compare:
        result = _compare_levels(builder, sets, fit)
    else:
        result = _compare_with_chance(builder, sets, fit)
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
    return replace(result, n=sets.sample.people, checks=_position_checks(builder, sets, fit))


def _compare_levels(builder: ResultBuilder, sets: ChoiceSets, fit: CellMeans) -> Result:
    """Test the difference between the compared levels' shares of the picks."""
    compare = sets.sample.compare
    others = {name: levels for name, levels in sets.sample.levels.items() if name not in compare}
    for rest in level_combinations(others):
        cells = [levels | rest for levels in level_combinations(compare)]
        missing = [cell for cell in cells if cell not in fit.cells]
        if 0 < len(missing) < len(cells):
            raise NotEstimable(f"There is nobody in {describe_cell(missing[0])}.")
    fit = replace(fit, added_in_omnibus=_variance_of_seldom_picked(sets, fit))
    result = compare_shares(builder, sets.sample, fit)
    return replace(result, cells=builder.cells(sets.sample, fit, shares=True))


def _variance_of_seldom_picked(sets: ChoiceSets, fit: CellMeans) -> np.ndarray:
    """Return the variance to add to each cell that is picked less often than the compared ones.

    A share that is low by chance also gets a small variance, and so looks surer than it is. With
    five lists and 60 people, an omnibus test would then have 8% false positives. So the variance
    moves towards that of the mean share, and the further, the fewer picks it rests on.
    """
    compared = fit.is_compared(sets.sample.compare)
    shown = np.unique(sets.sample.cell, return_counts=True)[1]
    shortfall = np.maximum(fit.means[compared].mean() - fit.means, 0)
    return shortfall / shown * 2 / (fit.means * shown + 1)


def _compare_with_chance(builder: ResultBuilder, sets: ChoiceSets, fit: CellMeans) -> Result:
    """Test each level's share against the share that it would have if people picked at random."""
    sample = sets.sample
    factor = sets.option_factors[0]
    cell = np.unique(sample.cell, return_inverse=True)[1]
    by_chance = np.bincount(cell, 1 / sets.size / sets.alike) / fit.counts
    shares = {}
    for code in np.unique(sample.codes[factor]):
        level = sample.levels[factor][code]
        weights = fit.average({factor: level})
        shares[level] = fit.share(weights, float(weights @ by_chance))
    result = clearest_of(
        builder, list(shares), lambda level, among: against_chance(builder, shares[level], among)
    )
    return replace(result, cells=builder.cells(sample, fit, shares=True, by=factor))


def _position_checks(builder: ResultBuilder, sets: ChoiceSets, fit: CellMeans) -> tuple[Check, ...]:
    """Return the tests of whether an option's side or position affects its being picked."""
    checks: tuple[Check, ...] = ()
    if builder.details:
        for index in range(sets.position_terms().shape[1]):
            checks += fit.coefficient(index).as_check(*_POSITION_TERMS[index], builder.alpha)
    return checks
