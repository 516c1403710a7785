"""What a scenario plants for each hypothesis, in words, so that nothing is taken for planted."""

import math
from typing import NamedTuple

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.study import Study
from recommender_core.tools.simulation.planting import Planting
from recommender_core.tools.simulation.quantities import (
    ListPick,
    PickedNumber,
    Quantity,
    SingleChoice,
)
from recommender_core.tools.simulation.recorded import recorded_by
from recommender_core.tools.simulation.scenario import Scenario


class Planted(NamedTuple):
    hypothesis: Hypothesis
    size: float | None
    """In the unit of `smallest_effect`; None if no effect can be planted."""
    words: str


def planted_in(study: Study, scenario: Scenario) -> list[Planted]:
    recorded = recorded_by(study)
    planting, found = Planting(recorded, scenario), []
    for hypothesis in recorded.hypotheses:
        obstacle = planting.obstacle(hypothesis)
        if obstacle:
            words = f"cannot be planted, since {obstacle}"
            found.append(Planted(hypothesis, None, words))
            continue
        size = round(planting.size(hypothesis, scenario.effects), 3) + 0.0
        words = _size_in_words(hypothesis, size, recorded.behind(hypothesis.outcome))
        if planting.out_of_reach(hypothesis.outcome, scenario.effects):
            words += ". That passes an end of the outcome's range, so less will show"
        found.append(Planted(hypothesis, size, words))
    return found


def _size_in_words(hypothesis: Hypothesis, size: float, quantity: Quantity | None) -> str:
    is_share = isinstance(quantity, SingleChoice | ListPick)
    is_share |= isinstance(quantity, PickedNumber) and quantity.is_share
    words = f"{size:+g} in the share" if is_share else f"{size:+g} SDs"
    if isinstance(quantity, SingleChoice):
        words += f" of `{quantity.counted}`"
    if hypothesis.through:
        words += f" through `{hypothesis.through}`"
    words, smallest = words if size else "no effect", hypothesis.smallest_effect
    if smallest is None:
        return f"{words} (it has no `smallest_effect`)"
    if hypothesis.expect == "equivalent":
        return f"{words}, against a bound of {smallest:g}"
    expected = {"greater": size, "less": -size}.get(hypothesis.expect, abs(size))
    if not math.isclose(expected, smallest, abs_tol=0.002):
        return f"{words}, where it expects {hypothesis.expect} by {smallest:g}"
    return words
