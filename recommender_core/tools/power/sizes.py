"""Choose the sample sizes to try when none are given."""

import math

import numpy as np
from scipy.special import chdtri, chndtrinc, ndtri

from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.papers.anchoring import simulated as anchoring
from recommender_core.papers.debiasing import simulated as debiasing
from recommender_core.study import Study
from recommender_core.tools.power.simulated_study import SimulatedStudy
from recommender_core.tools.power.templates import Templates
from recommender_core.tools.power.trials import Family
from recommender_core.tools.simulation.effect_sizes import outer_pair
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario import Scenario

# Standard errors are estimated from so many studies of this size.
_TRIAL_STUDIES = 5
_TRIAL_SIZE = 400
_BOOTSTRAP_DRAWS = 399
_USUAL_NEED = 800
"""The need that is assumed if no standard error can be estimated."""
_MARGIN = 1.25
_LIMITS_OF_LARGEST = (60, 5000)
_SHARES_OF_LARGEST = (0.06, 0.12, 0.22, 0.34, 0.48, 0.63, 0.8, 1)


def default_sizes(
    study: Study, scenario: Scenario, templates: Templates, alpha: float, seed: int, family: Family
) -> tuple[int, ...]:
    """Return sizes up to a little more than the hardest hypothesis needs for 90% power.

    For the papers' own tests, or if no hypothesis has a `smallest_effect`, they lie around the
    sample of the paper.
    """
    if family == "papers" or not any(each.smallest_effect for each in study.plan.hypotheses):
        has_anchors = study.plan.steps_of_type("anchors")
        return anchoring.SAMPLE_SIZES if has_anchors else debiasing.SAMPLE_SIZES
    needs = _estimate_needed_sizes(study, scenario, templates, alpha, seed)
    largest = np.clip(_MARGIN * max(needs, default=_USUAL_NEED), *_LIMITS_OF_LARGEST)
    return tuple(sorted({_round_size(largest * share) for share in _SHARES_OF_LARGEST}))


def _estimate_needed_sizes(
    study: Study, scenario: Scenario, templates: Templates, alpha: float, seed: int
) -> list[float]:
    """Return the arrivals that each hypothesis needs for 90% power, were its error known."""
    hypotheses = study.plan.hypotheses
    population = Population(study, scenario)
    rng = np.random.default_rng([seed, 1])
    errors: dict[str, list[float]] = {hypothesis.name: [] for hypothesis in hypotheses}
    for _ in range(_TRIAL_STUDIES):
        simulated = SimulatedStudy(population, templates, _TRIAL_SIZE, rng)
        for hypothesis in hypotheses:
            # All of an omnibus test's effect lies between its first and its last level.
            pair = hypothesis.model_copy(update={"compare": outer_pair(hypothesis.compare)})
            observations = simulated.observations(hypothesis, _TRIAL_SIZE)
            result = run_test(pair, observations, draws=_BOOTSTRAP_DRAWS, details=False)
            if math.isfinite(result.se):
                errors[hypothesis.name].append(result.se / result.unit)
    level = alpha / len(hypotheses)  # This is the strictest step of Holm's correction.
    needs = []
    for hypothesis in hypotheses:
        if hypothesis.smallest_effect and errors[hypothesis.name]:
            error = float(np.median(errors[hypothesis.name]))
            z = _standard_errors_needed(hypothesis, level)
            needs.append(_TRIAL_SIZE * (z * error / hypothesis.smallest_effect) ** 2)
    return needs


def _standard_errors_needed(hypothesis: Hypothesis, level: float) -> float:
    """Return how many standard errors the smallest effect must span for a power of 90%."""
    if hypothesis.expect == "different":
        contrasts = math.prod(len(levels) - 1 for levels in hypothesis.compare.values())
        return math.sqrt(chndtrinc(chdtri(contrasts, level), contrasts, 0.1))
    # An equivalence can fail on either side, so each side gets half of the 10%.
    power = 0.95 if hypothesis.expect == "equivalent" else 0.9
    return float(ndtri(1 - level) + ndtri(power))


def _round_size(size: float) -> int:
    """Round to two digits, and at least to fives."""
    step = max(10 ** (len(str(int(size))) - 2), 5)
    return max(round(size / step) * step, 10)
