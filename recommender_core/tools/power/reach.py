"""Say what effect the study's own arms produce in simulation, beside the one that power is for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.result import PairResult
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.experiment.plan.hypotheses import Hypothesis, recorded_measures
from recommender_core.tools.simulation.plantable import (
    DECIDED_BY_HABITS,
    factors_that_change_the_list,
    kind_of_step_measure,
)
from recommender_core.tools.simulation.statement import unit_in_words
from recommender_core.tools.simulation.study_quantities import StudyQuantities

_BOOTSTRAP_DRAWS = 999


class ProducedEffect(NamedTuple):
    """A ProducedEffect is what the template people show, in the unit of `smallest_effect`.

    For an omnibus test it is the gap of the pair of levels that differ most. Chance inflates the
    largest of many gaps, so only its interval is told.
    """

    size: float
    low: float
    high: float
    """These are the ends of the size's 95% interval."""
    people: int
    cause: str
    """This says why there is no size, and is empty if there is one."""


def produced_effect(hypothesis: Hypothesis, observations: Observations) -> ProducedEffect:
    """Estimate a hypothesis's effect by its own test, from the template people's unmoved values."""
    two_sided = hypothesis.model_copy(update={"expect": "different"})
    result = run_test(two_sided, observations, draws=_BOOTSTRAP_DRAWS)
    figures = (result.estimate, result.ci_low, result.ci_high)
    if result.pairs:
        figures = _largest_gap(result.pairs)
    size, low, high = (figure / result.unit for figure in figures)
    return ProducedEffect(size, low, high, result.n, result.cause)


def _largest_gap(pairs: Sequence[PairResult]) -> tuple[float, float, float]:
    """Return the largest gap, and the limits that Bonferroni's intervals for all pairs set it."""
    gaps = np.abs([pair.estimate for pair in pairs])
    quantile = 1 - 0.025 / len(pairs)
    margins = np.array([pair.se * stdtrit(pair.df, quantile) for pair in pairs])
    return gaps.max(), max(np.nanmax(gaps - margins), 0.0), np.nanmax(gaps + margins)


def reach_in_words(
    hypothesis: Hypothesis, produced: ProducedEffect, quantities: StudyQuantities
) -> str:
    """Return sentences on what the arms produce, and whether that reaches the smallest effect."""
    if produced.cause:
        return f"In simulation there is no test, and so no power. {produced.cause}"
    if not _is_modelled(hypothesis, quantities):
        return "The simulation has no model of this effect, so it cannot say how large it will be."
    subject = "the arms themselves produce" if hypothesis.compare else "the screens themselves give"
    if quantities.measures_named(hypothesis.outcome)[0].source == "ratings":
        subject = "the assumed anchoring slopes produce"
    size, interval = f"{produced.size:+.2f}", f" {produced.low:+.2f} to {produced.high:+.2f}"
    if hypothesis.is_omnibus:
        size, interval = f"{produced.low:.2f} to {produced.high:.2f}", ""
    words = (
        f"In simulation, {subject} {size} {unit_in_words(hypothesis, quantities)} "
        f"(95% interval{interval}, from {produced.people:,} simulated people)."
    )
    return f"{words} {_verdict(hypothesis, produced)}".rstrip()


def is_out_of_reach(
    hypothesis: Hypothesis, produced: ProducedEffect, quantities: StudyQuantities
) -> bool:
    """Tell whether the simulation shows that the arms cannot do what the hypothesis expects."""
    smallest = hypothesis.smallest_effect
    if not smallest or produced.cause or not _is_modelled(hypothesis, quantities):
        return False
    low, high = _interval_in_expected_direction(hypothesis, produced)
    return low > smallest if hypothesis.expect == "equivalent" else high < smallest


def _interval_in_expected_direction(
    hypothesis: Hypothesis, produced: ProducedEffect
) -> tuple[float, float]:
    """Return the interval with the expected sign, or else with the estimate's, as positive."""
    if hypothesis.expect == "less" or (hypothesis.expect != "greater" and produced.size < 0):
        return -produced.high, -produced.low
    return produced.low, produced.high


def _is_modelled(hypothesis: Hypothesis, quantities: StudyQuantities) -> bool:
    """Return whether anything in the simulation could give the hypothesis an effect by itself.

    Simulated answers ignore the lists, and simulated picks and reactions ignore all but the items.
    """
    names = recorded_measures(hypothesis, quantities.study.plan)
    for name in set(names) - set(hypothesis.covariates):
        sets_a_list = quantities.measures_named(name)[0].question in quantities.steering.of_lists
        if quantities.is_drawn(name) and not sets_a_list:
            return False
        if kind_of_step_measure(name, quantities) in DECIDED_BY_HABITS:
            return False
    if quantities.steering.of_lists and hypothesis.slope not in quantities.steering.of_lists:
        return False  # The lists depend on how people set them, which the simulation only guesses.
    outcome = quantities.measures_named(hypothesis.outcome)[0]
    acting = {*factors_that_change_the_list(hypothesis, quantities), *outcome.varied}
    acting &= quantities.factor_levels.keys()
    if outcome.source == "ratings" or kind_of_step_measure(outcome.name, quantities) == "rating":
        acting.add("display")
    if quantities.study.plan.groups:
        acting.add(quantities.study.plan.groups.question)
    return hypothesis.compare.keys() <= acting


def _verdict(hypothesis: Hypothesis, produced: ProducedEffect) -> str:
    """Return a sentence that sets the produced effect's interval against the smallest effect."""
    smallest = hypothesis.smallest_effect
    if smallest is None:
        return ""
    low, high = _interval_in_expected_direction(hypothesis, produced)
    if hypothesis.expect == "equivalent":
        if max(high, -low) < smallest:
            return f"That lies within the bound of {smallest:g}."
        if low > smallest:
            return f"That exceeds the bound of {smallest:g}, so no sample would show equivalence."
        return f"That may or may not lie within the bound of {smallest:g}."
    effect = f"the smallest effect of {smallest:g} is"
    if low >= smallest:
        return f"So {effect} within their reach."
    if high < 0:
        return f"That is the opposite of what is expected, so {effect} beyond their reach."
    if high < smallest:
        return f"So {effect} beyond their reach, and the real power may be far lower."
    return f"That leaves open whether {effect} within their reach."
