"""Fill in what a scenario leaves out. docs/rehearsal.md lists the defaults.

The figures that come from a paper are in `simulated.py` in that paper's folder.
"""

import math
from typing import Any

from recommender_core.experiment.prose import joined
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.papers.anchoring.simulated import PUBLISHED_SLOPES
from recommender_core.papers.debiasing.simulated import (
    PUBLISHED_SCALES,
    asks_the_papers_questions,
    published_effects,
)
from recommender_core.study import Study
from recommender_core.tools.simulation.effect_sizes import signed_size
from recommender_core.tools.simulation.likert import CorrectAnswersQuantity, ListComparisonQuantity
from recommender_core.tools.simulation.plantable import not_plantable
from recommender_core.tools.simulation.planting import effects_for_hypotheses
from recommender_core.tools.simulation.quantities import (
    NumberQuantity,
    PriceQuantity,
    ScaledQuantity,
    SingleChoiceQuantity,
    SliderQuantity,
    TimeQuantity,
)
from recommender_core.tools.simulation.rounds import USUAL_TREND_SD, largest_trend_sd
from recommender_core.tools.simulation.scenario import Effect, ScaleAssumptions, Scenario, Source
from recommender_core.tools.simulation.study_quantities import StudyQuantities, quantities_of
from recommender_core.tools.simulation.tastes import display_beside_reactions

# Means and SDs are given for a scale from 1 to 7, and are stretched to the quantity's own range.
_USUAL_SCALE = (4.5, 1.4, 0.85)
"""The mean, SD and Cronbach's alpha of a score."""
_NUMBER_MEAN_AND_SD = (3.4, 1.0)
_MIDPOINT = 4
_CORRELATION_OF_RIGHT_ANSWERS = 0.25
SHARE_OF_RIGHT_ANSWERS = 0.6
_WIDEST_NUMBER_RANGE = 50
_NO_MINIMUM = -1e9
"""The lower bound of a number question that sets none."""
_SECONDS_PER_PAGE = 45
_SD_OF_TIMES = 0.4
"""The SD of a time, as a share of its mean."""
_USUAL_ANCHORING_SLOPE = 0.3
_SHARE_OUTSIDE_GROUPS = 0.01
_SHARE_WHO_PICK_SOMETHING = 0.7


def with_defaults(given: Scenario, study: Study, source: Source | None = None) -> Scenario:
    """Return the scenario with all that it leaves out filled in for this study.

    If it has `effects` or `power_for`, they replace the default ones as a whole. All else goes key
    by key. Without a `source`, a study that asks just the paper's questions gets its effects.
    """
    quantities = quantities_of(study)
    lowest, highest = rating_task(study.plan).scale
    scales = {
        quantity.name: complete_scale(quantity, given.scales.get(quantity.name, ScaleAssumptions()))
        for quantity in _quantities_with_a_scale(given, quantities)
    }
    shares = {
        name: _default_shares(question, study)
        for name, question in quantities.single_choices.items()
    }
    filled = given.model_copy(
        update={
            "rating_sd": given.rating_sd or (highest - lowest) / 5,
            "anchoring": _published_slopes(quantities) | given.anchoring,
            "scales": scales,
            "shares": shares | given.shares,
        }
    )
    defaults: dict[str, Any] = {}
    if study.plan.has_rounds and given.trend_sd is None:
        defaults["trend_sd"] = min(USUAL_TREND_SD, largest_trend_sd(given))
    if "power_for" not in given.model_fields_set and source != "published":
        defaults["power_for"] = _smallest_for_power(quantities)
    if "effects" not in given.model_fields_set:
        is_replication = asks_the_papers_questions(quantities.hypotheses, study.plan.groups)
        is_published = source == "published" if source else is_replication
        if is_published or not any(each.smallest_effect for each in quantities.hypotheses):
            defaults["effects"] = _published_effects(quantities)
        else:
            defaults["effects"] = effects_for_hypotheses(quantities, filled)
    return filled.model_copy(update=defaults)


def without_effects(scenario: Scenario, study: Study) -> Scenario:
    """Return the scenario with no effects and no anchoring."""
    nothing = {
        "effects": (),
        "power_for": {each.name: 0.0 for each in not_plantable(quantities_of(study))},
        "anchoring": dict.fromkeys(scenario.anchoring, 0.0),
        "anchoring_sd": 0.0,
    }
    return scenario.model_copy(update=nothing)


def has_published_effects(study: Study) -> bool:
    """Return whether either paper has reported an effect that this study could show."""
    quantities = quantities_of(study)
    return bool(_published_effects(quantities) or _published_slopes(quantities))


def sources_in_words(study: Study, scenario: Scenario, *, for_power: bool) -> list[str]:
    """Return a sentence each on where the scenario's effects and its anchoring come from."""
    quantities = quantities_of(study)
    sentences = []
    if scenario.effects:
        source = "those of the scenario file"
        if scenario.effects == _published_effects(quantities):
            source = "those that Krause, Göritz and Gratz (2025) published"
        elif scenario.effects == effects_for_hypotheses(quantities, scenario):
            source = "the hypotheses' own `smallest_effect`"
        sentences.append(f"The planted effects are {source}.")
    if for_power and scenario.power_for:
        is_default = scenario.power_for == _smallest_for_power(quantities)
        if is_default or any(scenario.power_for.values()):
            source = "their own `smallest_effect`" if is_default else "the scenario's `power_for`"
            sentences.append(f"The power of {joined(scenario.power_for)} is for {source}.")
    if any(scenario.anchoring.values()):
        source = "those of the scenario file"
        if scenario.anchoring == _published_slopes(quantities):
            source = "those that follow from Adomavicius et al. (2014)"
        use = ", and the power of the paper's own tests is for them" if for_power else ""
        sentences.append(f"The anchoring slopes are {source}{use}.")
    return sentences


def complete_scale(quantity: ScaledQuantity, given: ScaleAssumptions) -> ScaleAssumptions:
    """Fill in what `given` leaves out, and return the nearest scale that the quantity can have."""
    wanted = _default_scale(quantity).model_copy(update=given.model_dump(exclude_none=True))
    return quantity.nearest_possible_scale(wanted)


def _smallest_for_power(quantities: StudyQuantities) -> dict[str, float]:
    """Return the smallest effect of each hypothesis for which no effect can be planted."""
    hypotheses = not_plantable(quantities)
    return {each.name: signed_size(each) for each in hypotheses if each.smallest_effect}


def displays_of(quantities: StudyQuantities) -> list[str]:
    """Return the displays that can have an anchoring slope."""
    return [*quantities.factor_levels.get("display", ()), *_beside_reactions(quantities)]


def _beside_reactions(quantities: StudyQuantities) -> list[str]:
    """Return the displays of a prediction that stand beside a list's ratings."""
    displays = map(display_beside_reactions, quantities.sequence.screens)
    return list(dict.fromkeys(filter(None, displays)))


def _published_slopes(quantities: StudyQuantities) -> dict[str, float]:
    """Return the anchoring paper's slope for each of the study's displays."""
    has_anchors = quantities.study.plan.steps_of_type("anchors")
    displays = displays_of(quantities) if has_anchors else _beside_reactions(quantities)
    return {display: PUBLISHED_SLOPES.get(display, _USUAL_ANCHORING_SLOPE) for display in displays}


def _published_effects(quantities: StudyQuantities) -> tuple[Effect, ...]:
    """Return the de-biasing paper's effects on the outcomes under [analysis]."""
    study = quantities.study
    outcomes = []
    for name in study.plan.analysis.outcomes:
        quantity = quantities.quantity_for(name)
        can_be_moved = isinstance(quantity, ScaledQuantity) and not quantity.before_assignment
        if quantity and can_be_moved and quantity.name not in outcomes:
            outcomes.append(quantity.name)
    numbers = quantities.scaled.keys() - outcomes
    covariates = [name for name in study.plan.analysis.covariates if name in numbers]
    effects = published_effects(study.factors, study.plan.groups, outcomes, covariates)
    return tuple(Effect(**settings) for settings in effects)


def _quantities_with_a_scale(given: Scenario, quantities: StudyQuantities) -> list[ScaledQuantity]:
    """Return the quantities that get a mean and an SD.

    A time gets them only if the study or the scenario names it. Any other time follows from how
    much there is to answer on the page.
    """
    names = [*quantities.named_by_hypotheses, *given.scales]
    names += quantities.study.plan.analysis.outcomes
    for effect in given.effects:
        names += filter(None, (effect.outcome, effect.per))
    named = {quantities.quantity_for(name) for name in names}
    return [
        quantity
        for quantity in quantities.scaled.values()
        if quantity in named or not isinstance(quantity, TimeQuantity)
    ]


def _default_scale(quantity: ScaledQuantity) -> ScaleAssumptions:
    """Return the mean, SD and alpha that a quantity has if the scenario gives none."""
    if isinstance(quantity, TimeQuantity):
        seconds = _SECONDS_PER_PAGE * quantity.pages
        return ScaleAssumptions(mean=seconds, sd=_SD_OF_TIMES * seconds)
    if isinstance(quantity, CorrectAnswersQuantity):
        return _scale_of_test(len(quantity.questions))
    low, high = quantity.bounds
    mean, sd, alpha = _USUAL_SCALE
    # The paper's figures are for the paper's questions, whatever a new study calls its own.
    if quantity.is_averaged and quantity.name in PUBLISHED_SCALES:
        mean, sd, alpha = PUBLISHED_SCALES[quantity.name]
    if isinstance(quantity, ListComparisonQuantity):
        mean = _MIDPOINT
    elif isinstance(quantity, NumberQuantity):
        mean, sd = _NUMBER_MEAN_AND_SD
        if isinstance(quantity, SliderQuantity):
            mean = _MIDPOINT
        elif not isinstance(quantity, PriceQuantity):
            low, high = _likely_range(low, high)
    step = (high - low) / 6 if high != low else 1
    return ScaleAssumptions(
        mean=round(low + (mean - 1) * step, 4), sd=max(round(sd * step, 4), 0.001), alpha=alpha
    )


def _scale_of_test(questions: int) -> ScaleAssumptions:
    """Return the mean, SD and alpha of the number of right answers to so many questions."""
    share, correlation = SHARE_OF_RIGHT_ANSWERS, _CORRELATION_OF_RIGHT_ANSWERS
    inflation = 1 + (questions - 1) * correlation
    return ScaleAssumptions(
        mean=round(questions * share, 4),
        sd=round(math.sqrt(questions * share * (1 - share) * inflation), 4),
        alpha=round(min(questions * correlation / inflation, 0.99), 4),
    )


def _likely_range(low: float, high: float) -> tuple[float, float]:
    """Return the part of a number question's range in which answers are taken to lie."""
    if low == _NO_MINIMUM and high > 0:
        low = 0
    low = max(low, min(high - _WIDEST_NUMBER_RANGE, -_WIDEST_NUMBER_RANGE))
    return low, min(high, low + _WIDEST_NUMBER_RANGE)


def _default_shares(question: SingleChoiceQuantity, study: Study) -> dict[str, float]:
    """Return equal shares, except that nearly everyone belongs to one of the two groups."""
    if question.name.endswith(".picked_any"):
        return {"no": round(1 - _SHARE_WHO_PICK_SOMETHING, 4), "yes": _SHARE_WHO_PICK_SOMETHING}
    groups = study.plan.groups
    common = question.eligible
    if groups and groups.question == question.name:
        common = groups.labels
    elif question.name == "gender":
        # With equal shares, a third of people would choose an option such as "other".
        common = question.eligible[:2]
    rare = [option for option in question.eligible if option not in common]
    common_total = 1 - _SHARE_OUTSIDE_GROUPS if rare else 1
    shares = {}
    for option in question.eligible:
        if option in rare:
            shares[option] = _SHARE_OUTSIDE_GROUPS / len(rare)
        else:
            shares[option] = common_total / (len(question.eligible) - len(rare))
    return shares
