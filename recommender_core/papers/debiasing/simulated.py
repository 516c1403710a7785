"""Give a simulation the figures of Krause, Göritz and Gratz (2025).

docs/paper-debiasing.md derives each of them, and says which are assumed rather than published.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER, Groups

SAMPLE_SIZES = (100, 250, 500, 800, 1100, 1400, 1800, 2400)
"""The numbers of arrivals that `recstudy power` tries. They lie around the paper's 801."""

PUBLISHED_SCALES = {
    "quality": (4.5, 1.36, 0.96),
    "satisfaction": (4.5, 0.97, 0.87),
    "sexism": (4.8, 1.3, 0.93),
    "stereotype": (5.29, 1.6, 0.85),
    "disparity_personal": (2.54, 1.54, 0.85),
    "use_again": (4.17, 1.64, 0.85),
    "recommend_to_others": (3.92, 1.73, 0.85),
}
"""The mean, SD and Cronbach's alpha of each of the paper's scores, on a scale from 1 to 7."""

_DEBIASED = "debiased"


class _OutcomeEffects(NamedTuple):
    """_OutcomeEffects are the paper's effects on one outcome, in within-cell SDs."""

    debiasing_in_first_group: float
    debiasing_in_second_group: float
    first_group: float
    """How the first group differs from the second under the biased model."""
    covariate_slope: float


# These follow from the F values of the paper's Tables 4 and 5.
_EFFECTS = {
    "quality": _OutcomeEffects(-0.36, 0.04, -0.02, 0.04),
    "satisfaction": _OutcomeEffects(-0.41, 0.03, 0.11, 0.09),
}


def asks_the_papers_questions(hypotheses: Sequence[Hypothesis], groups: Groups | None) -> bool:
    """Tell whether the hypotheses are the paper's three questions on its outcomes, and no more."""
    if groups is None or any(each.slope or each.through or each.is_omnibus for each in hypotheses):
        return False
    questions = ({RECOMMENDER}, {RECOMMENDER, "intervention"}, {RECOMMENDER, groups.question})
    asked = {(each.outcome, frozenset(each.compare)) for each in hypotheses}
    return asked == {(outcome, frozenset(each)) for outcome in _EFFECTS for each in questions}


def published_effects(
    factors: Mapping[str, Sequence[str]],
    groups: Groups | None,
    outcomes: Sequence[str],
    covariates: Sequence[str],
) -> list[dict[str, Any]]:
    """Return the paper's effects on these outcomes, as entries of a scenario's `effects`.

    An outcome that the paper did not have gets the effects of `quality`. An effect is left out
    if the study lacks its arm, its groups or a covariate.
    """
    if RECOMMENDER not in factors:
        return []
    effects: list[dict[str, Any]] = []
    for outcome in outcomes:
        sizes = _EFFECTS.get(outcome, _EFFECTS["quality"])
        if _DEBIASED in factors[RECOMMENDER]:
            by_group = (sizes.debiasing_in_first_group, sizes.debiasing_in_second_group)
            if groups:
                for label, d in zip(groups.labels, by_group, strict=True):
                    where = {RECOMMENDER: _DEBIASED, groups.question: label}
                    effects.append({"outcome": outcome, "d": d, "where": where})
            else:
                d = round(sum(by_group) / 2, 3)
                effects.append({"outcome": outcome, "d": d, "where": {RECOMMENDER: _DEBIASED}})
        if groups:
            where = {groups.question: groups.labels[0]}
            effects.append({"outcome": outcome, "d": sizes.first_group, "where": where})
        if covariates:
            effects.append({"outcome": outcome, "d": sizes.covariate_slope, "per": covariates[0]})
    return effects
