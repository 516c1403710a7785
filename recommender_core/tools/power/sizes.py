"""The sample sizes to try when none are given."""

import math

import numpy as np
from scipy.special import ndtri

from recommender_core.study import Study
from recommender_core.tools.power.drawn_study import DrawnStudy
from recommender_core.tools.power.trials import results_of
from recommender_core.tools.power.walk import Walk
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario import Scenario

AROUND_THE_PAPERS = {
    "choice": (100, 250, 500, 800, 1100, 1400, 1800, 2400),
    "rating": (35, 70, 140, 210, 280, 420, 560, 840),
}
_TRIAL_SIZE, _TRIALS = 400, 5
_SMALLEST_TOP, _USUAL_TOP, _LARGEST_TOP = 60, 800, 5000
_SHARES_OF_THE_TOP = (0.06, 0.12, 0.22, 0.34, 0.48, 0.63, 0.8, 1)
_MARGIN = 1.25


def default_sizes(
    study: Study, scenario: Scenario, walked: Walk, alpha: float, seed: int
) -> tuple[int, ...]:
    """Up to a little more than the hardest hypothesis needs for 90%, by its standard error."""
    if not any(hypothesis.smallest_effect for hypothesis in study.plan.hypotheses):
        return AROUND_THE_PAPERS["rating" if study.plan.steps_of_type("anchors") else "choice"]
    needs = _needs(study, scenario, walked, alpha, seed)
    top = min(max(_MARGIN * max(needs, default=_USUAL_TOP), _SMALLEST_TOP), _LARGEST_TOP)
    return tuple(sorted({_rounded(top * share) for share in _SHARES_OF_THE_TOP}))


def _needs(study: Study, scenario: Scenario, walked: Walk, alpha: float, seed: int) -> list[float]:
    population, rng = Population(study, scenario), np.random.default_rng([seed, 1])
    drawn = (DrawnStudy(population, walked, _TRIAL_SIZE, rng) for _ in range(_TRIALS))
    by_hypothesis = zip(*(results_of(study, d, _TRIAL_SIZE, alpha) for d in drawn), strict=True)
    level, needs = alpha / len(study.plan.hypotheses), []
    for hypothesis, results in zip(study.plan.hypotheses, by_hypothesis, strict=True):
        errors = [result.se / result.unit for result in results]
        errors = [error for error in errors if math.isfinite(error)]
        if hypothesis.smallest_effect and errors:
            tail = level / 2 if hypothesis.expect == "different" else level
            z = ndtri(1 - tail) + ndtri(0.95 if hypothesis.expect == "equivalent" else 0.9)
            needs.append(_TRIAL_SIZE * (z * np.median(errors) / hypothesis.smallest_effect) ** 2)
    return needs


def _rounded(size: float) -> int:
    """To two digits, and at least to fives."""
    step = max(10 ** (len(str(int(size))) - 2), 5)
    return max(round(size / step) * step, 10)
