"""What a scenario assumes unless it says otherwise. docs/rehearsal.md derives each number."""

from collections.abc import Iterator

from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.migrations.format_1.settings import DEBIASED
from recommender_core.study import Study
from recommender_core.tools.simulation.planting import Planting
from recommender_core.tools.simulation.quantities import (
    Lean,
    Number,
    PriceQuantity,
    Scaled,
    Seconds,
    SingleChoice,
)
from recommender_core.tools.simulation.recorded import Recorded, recorded_by
from recommender_core.tools.simulation.scenario import Effect, Scale, Scenario

# Mean, SD and alpha on a scale from 1 to 7.
_SCALES = {
    "quality": (4.5, 1.36, 0.96),
    "satisfaction": (4.5, 0.97, 0.87),
    "sexism": (4.8, 1.3, 0.93),
    "stereotype": (5.29, 1.6, 0.85),
    "disparity_personal": (2.54, 1.54, 0.85),
    "use_again": (4.17, 1.64, 0.85),
    "recommend_to_others": (3.92, 1.73, 0.85),
}
_OTHER_SCALE = (4.5, 1.4, 0.85)
# From the F values of Krause et al. (2025), Tables 4 and 5: de-biasing within the first group,
# within the second, the first group under the biased model, and the covariate's slope.
_EFFECTS = {"quality": (-0.36, 0.04, -0.02, 0.04), "satisfaction": (-0.41, 0.03, 0.11, 0.09)}
_SLOPES = {
    **dict.fromkeys(("numeric_precise", "numeric_vague", "star_numeric"), 0.35),
    **dict.fromkeys(("binary", "graphic_precise", "graphic_vague", "star_only"), 0.25),
}
_OTHER_SLOPE = 0.3
_OUTSIDE_GROUPS = 0.01
_NUMBER_REACH, _NO_MINIMUM = 50, -1e9
_SECONDS_PER_PAGE, _SD_OF_TIMES = 45, 0.4
_PICKS_SOMETHING = 0.7


def with_defaults(given: Scenario, study: Study) -> Scenario:
    """`effects` replaces the default list as a whole; everything else goes key by key."""
    recorded, (lowest, highest) = recorded_by(study), rating_task(study.plan).scale
    displays = recorded.levels.get("display", ()) if study.plan.steps_of_type("anchors") else ()
    scales = {
        name: reachable_scale(quantity, given.scales.get(name, Scale()))
        for name, quantity in _with_scales(given, recorded).items()
    }
    shares = {name: _shares(q, study) for name, q in recorded.single_choices.items()}
    filled = given.model_copy(
        update={
            "rating_sd": given.rating_sd or (highest - lowest) / 5,
            "anchoring": {d: _SLOPES.get(d, _OTHER_SLOPE) for d in displays} | given.anchoring,
            "scales": scales,
            "shares": shares | given.shares,
        }
    )
    if "effects" in given.model_fields_set:
        return filled
    if any(hypothesis.smallest_effect for hypothesis in recorded.hypotheses):
        return filled.model_copy(update={"effects": Planting(recorded, filled).effects()})
    return filled.model_copy(update={"effects": tuple(_papers_effects(recorded))})


def _with_scales(given: Scenario, recorded: Recorded) -> dict[str, Scaled]:
    """A time has a scale only if something names it. Others follow from the length of the page."""
    names = [*recorded.named_by_hypotheses, *given.scales, *recorded.study.plan.analysis.outcomes]
    names += [name for effect in given.effects for name in (effect.outcome, effect.per) if name]
    named = {recorded.behind(name) for name in names}
    return {
        name: quantity
        for name, quantity in recorded.quantities.items()
        if isinstance(quantity, Scaled) and (quantity in named or not isinstance(quantity, Seconds))
    }


def without_effects(scenario: Scenario) -> Scenario:
    nothing = {"effects": (), "anchoring": dict.fromkeys(scenario.anchoring, 0.0)}
    return scenario.model_copy(update=nothing | {"anchoring_sd": 0.0})


def reachable_scale(quantity: Scaled, given: Scale) -> Scale:
    wanted = _scale(quantity).model_copy(update=given.model_dump(exclude_none=True))
    return quantity.nearest(wanted)


def _scale(quantity: Scaled) -> Scale:
    low, high = quantity.bounds
    # The paper's figures are for the paper's questions, whatever a new study calls its own.
    mean, sd, alpha = (
        _SCALES.get(quantity.name, _OTHER_SCALE) if quantity.averaged else _OTHER_SCALE
    )
    if isinstance(quantity, Seconds):
        seconds = _SECONDS_PER_PAGE * quantity.pages
        return Scale(mean=seconds, sd=_SD_OF_TIMES * seconds)
    if isinstance(quantity, Lean):
        mean = 4
    elif isinstance(quantity, PriceQuantity):
        mean, sd = 3.4, 1.0
    elif isinstance(quantity, Number):
        if low == _NO_MINIMUM and high > 0:
            low = 0
        low = max(low, min(high - _NUMBER_REACH, -_NUMBER_REACH))
        mean, sd, high = 3.4, 1.0, min(high, low + _NUMBER_REACH)
    step = (high - low) / 6 or 1
    return Scale(
        mean=round(low + (mean - 1) * step, 4), sd=max(round(sd * step, 4), 0.001), alpha=alpha
    )


def _shares(question: SingleChoice, study: Study) -> dict[str, float]:
    if question.name.endswith(".picked_any"):
        return {"no": round(1 - _PICKS_SOMETHING, 4), "yes": _PICKS_SOMETHING}
    eligible, groups = question.eligible, study.plan.groups
    compared: tuple[str, ...] = groups.labels if groups and groups.question == question.name else ()
    if not compared and question.name == "gender":
        compared = eligible[:2]  # As common as they would be if they were the groups.
    rare = [option for option in eligible if option not in compared] if compared else []
    common = (1 - _OUTSIDE_GROUPS * bool(rare)) / max(len(eligible) - len(rare), 1)
    return {o: _OUTSIDE_GROUPS / len(rare) if o in rare else common for o in eligible}


def _papers_effects(recorded: Recorded) -> Iterator[Effect]:
    """For a study that repeats the paper's analysis of de-biasing."""
    study = recorded.study
    if "recommender" not in study.factors:
        return
    analysis, groups = study.plan.analysis, study.plan.groups
    numbers = {name for name, q in recorded.quantities.items() if isinstance(q, Scaled)}
    named = (recorded.behind(name) for name in analysis.outcomes)
    outcomes = dict.fromkeys(q.name for q in named if q and q.name in numbers and not q.at_entry)
    covariates = [name for name in analysis.covariates if name in numbers - outcomes.keys()]
    debiased = {"recommender": DEBIASED}
    for outcome in outcomes:
        first, second, group, slope = _EFFECTS.get(outcome, _EFFECTS["quality"])
        members = [{groups.question: label} for label in groups.labels] if groups else []
        if DEBIASED in study.factors["recommender"]:
            sizes = (first, second) if members else (round((first + second) / 2, 3),)
            for member, d in zip(members or [{}], sizes, strict=True):
                yield Effect(outcome=outcome, d=d, where=debiased | member)
        if members:
            yield Effect(outcome=outcome, d=group, where=members[0])
        if covariates:
            yield Effect(outcome=outcome, d=slope, per=covariates[0])
