"""Make a hypothesis adjust for what the experiment's own design mixes up with its effect.

An anchor that is a person's prediction plus one point is high where they like the item anyway.
Without the prediction as a covariate, a test would find anchoring in people who ignore all anchors.
The covariate is added when the plan is made, so all that reads the plan runs and names one model.
"""

from collections.abc import Sequence

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure, measures_named


def confounders_of(hypothesis: Hypothesis, measures: Sequence[Measure]) -> list[str]:
    """Return the names of the measures without which the hypothesis's test would be biased."""
    names: list[str | None] = []
    for cause in filter(None, (hypothesis.slope, hypothesis.through)):
        names += [measure.derived_from for measure in measures_named(cause, measures)]
    for outcome in measures_named(hypothesis.outcome, measures):
        for factor in outcome.varied:
            names += map(outcome.selected_by.get, hypothesis.compare.get(factor, ()))
    return list(dict.fromkeys(filter(None, names)))


def adjusted_for_confounders(hypothesis: Hypothesis, measures: Sequence[Measure]) -> Hypothesis:
    """Return the hypothesis with those of its confounders as covariates that it does not name."""
    confounders = confounders_of(hypothesis, measures)
    missing = [name for name in confounders if name not in hypothesis.measures]
    if not missing:
        return hypothesis
    return hypothesis.model_copy(update={"covariates": (*hypothesis.covariates, *missing)})
