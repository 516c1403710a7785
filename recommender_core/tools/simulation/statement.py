"""Say in words what a scenario plants for each hypothesis."""

import math
from typing import NamedTuple

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.study import Study
from recommender_core.tools.simulation.effect_sizes import EffectCalculator
from recommender_core.tools.simulation.plantable import why_not_plantable
from recommender_core.tools.simulation.quantities import SingleChoiceQuantity
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.study_quantities import StudyQuantities, quantities_of


class PlantedEffect(NamedTuple):
    """A PlantedEffect says what a scenario plants for one hypothesis."""

    hypothesis: Hypothesis
    size: float | None
    """The size in the unit of `smallest_effect`, or None if the outcome is left as it comes."""
    words: str


def planted_effects(study: Study, scenario: Scenario) -> list[PlantedEffect]:
    """Return what is planted for each hypothesis, so that nobody takes an effect for granted."""
    quantities = quantities_of(study)
    calculator = EffectCalculator(quantities, scenario)
    planted = []
    for hypothesis in quantities.hypotheses:
        obstacle = why_not_plantable(hypothesis, quantities)
        if obstacle:
            planted.append(PlantedEffect(hypothesis, None, f"not planted, since {obstacle}"))
            continue
        # Adding 0 turns -0 into 0.
        size = round(calculator.hypothesis_size(hypothesis, scenario.effects), 3) + 0.0
        words = effect_in_words(size, hypothesis, quantities)
        if calculator.passes_an_end(hypothesis.outcome, scenario.effects):
            words += ". That passes an end of the outcome's range, so less will show"
        planted.append(PlantedEffect(hypothesis, size, words))
    return planted


def effect_in_words(size: float, hypothesis: Hypothesis, quantities: StudyQuantities) -> str:
    """Return words for a size, and how it differs from what the hypothesis expects, if it does."""
    words = f"{size:+g} {unit_in_words(hypothesis, quantities)}" if size else "no effect"
    return words + _remark_on_smallest_effect(size, hypothesis)


def unit_in_words(hypothesis: Hypothesis, quantities: StudyQuantities) -> str:
    """Return the words that follow a hypothesis's size, such as "SDs per SD of `trust`"."""
    quantity = quantities.quantity_for(hypothesis.outcome)
    if isinstance(quantity, SingleChoiceQuantity):
        words = f"in the share of `{quantity.counted}`"
    elif quantities.measures_named(hypothesis.outcome)[0].type != "number":
        words = "in the share"
    else:
        words = "SDs"
    if hypothesis.through:
        words += f" through `{hypothesis.through}`"
    if hypothesis.slope:
        words += f" per SD of `{hypothesis.slope}`"
    if hypothesis.is_omnibus:
        words += " between the levels that differ most"
    return words


def _remark_on_smallest_effect(size: float, hypothesis: Hypothesis) -> str:
    """Return what to add to the words for a size, unless it is just what the hypothesis expects."""
    smallest = hypothesis.smallest_effect
    if smallest is None:
        return " (it has no `smallest_effect`)"
    if hypothesis.expect == "equivalent":
        return f", against a bound of {smallest:g}"
    in_expected_direction = {"greater": size, "less": -size}.get(hypothesis.expect, abs(size))
    if not math.isclose(in_expected_direction, smallest, abs_tol=0.002):
        return f", where it expects {hypothesis.expect} by {smallest:g}"
    return ""
