"""Work out how large a scenario's effects make each hypothesis, and say so in words.

Nothing is drawn here: the sizes follow from the effects by arithmetic.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.study import Study
from recommender_core.tools.simulation.quantities import (
    ITEM,
    ListPickQuantity,
    PickedNumberQuantity,
    Quantity,
    SingleChoiceQuantity,
)
from recommender_core.tools.simulation.scenario import Effect, Scenario
from recommender_core.tools.simulation.study_quantities import (
    StudyQuantities,
    quantities_of,
    why_no_quantity,
)

Compare = Mapping[str, Sequence[str]]
"""A hypothesis's `compare`: for each factor or question, the two levels that are compared."""


class EffectCalculator:
    """An EffectCalculator says what a list of effects does to the means of a study's measures.

    Its methods take a measure by name. Unless a method says otherwise, its result is in the unit
    of effects: SDs for a number, and a plain difference for a share.
    """

    def __init__(self, quantities: StudyQuantities, scenario: Scenario) -> None:
        """`scenario` must have its scales and shares filled in. Its effects are not read."""
        self._quantities = quantities
        self._scenario = scenario
        self._levels = {name: q.eligible for name, q in quantities.single_choices.items()}
        self._levels |= quantities.factor_levels

    def hypothesis_size(self, hypothesis: Hypothesis, effects: Sequence[Effect]) -> float:
        """Return what the effects make of a hypothesis, in the unit of its `smallest_effect`."""
        outcome = hypothesis.outcome
        if hypothesis.through:
            drawn_name = self._quantities.drawn_name
            mediator = drawn_name(hypothesis.through)
            slope = sum(
                effect.d
                for effect in self._effects_on(outcome, effects)
                if effect.per and drawn_name(effect.per) == mediator
            )
            size = slope * self.contrast(mediator, hypothesis.compare, effects)
        else:
            size = self.contrast(outcome, hypothesis.compare, effects)
        return size / self.unit(outcome, effects)

    def passes_an_end(self, name: str, effects: Sequence[Effect]) -> bool:
        """Return whether some cell's mean or share would lie beyond the measure's range."""
        low, high = self.quantity(name).shift_limits(self._scenario)
        factors = [factor for effect in self._effects_on(name, effects) for factor in effect.where]
        cells = cells_of({factor: self._levels[factor] for factor in factors})
        return not all(low <= self._mean_shift(name, cell, effects) <= high for cell in cells)

    def quantity(self, name: str) -> Quantity:
        """Return the quantity of a measure that is known to have one."""
        quantity = self._quantities.quantity_for(name)
        assert quantity is not None
        return quantity

    def contrast(self, name: str, compare: Compare, effects: Sequence[Effect]) -> float:
        """Return the difference that the effects make between the compared levels."""
        weights = self.contrast_weights(name, compare)
        return sum(weight * self._mean_shift(name, cell, effects) for cell, weight in weights)

    def contrast_weights(self, name: str, compare: Compare) -> list[tuple[Cell, float]]:
        """Return each combination of the compared levels, with its weight in the contrast."""
        quantity = self.quantity(name)
        if not compare and isinstance(quantity, ListPickQuantity):
            # The test is against chance: the first list's gain over the mean of those beside it.
            first, *others = quantity.recommenders
            gain = 1 - 1 / quantity.lists
            losses = [({RECOMMENDER: other}, -gain / len(others)) for other in others]
            return [({RECOMMENDER: first}, gain), *losses]
        weights: list[tuple[Cell, float]] = []
        for cell in cells_of(compare):
            signs = [1 if cell[factor] == pair[0] else -1 for factor, pair in compare.items()]
            weights.append((cell, math.prod(signs)))
        return weights

    def unit(self, name: str, effects: Sequence[Effect]) -> float:
        """Return the shift that moves a measure by a `smallest_effect` of 1, given the effects."""
        quantity = self.quantity(name)
        unit = quantity.unit(self._quantities.measures_named(name)[0].name, self._scenario)
        if isinstance(quantity, SingleChoiceQuantity | ListPickQuantity):
            return unit
        # Each mediator adds its own variance to a number's, and so widens the SD.
        added_sds = [
            effect.d * self.sd_of_mediator(effect.per, name)
            for effect in self._effects_on(name, effects)
            if effect.per
        ]
        return unit * math.hypot(1, math.hypot(*added_sds) / quantity.sd(self._scenario))

    def sd_of_mediator(self, mediator: str, outcome: str) -> float:
        """Return the SD of a mediator, or of its mean over items if that mean moves the outcome."""
        quantity = self.quantity(mediator)
        sd = quantity.sd(self._scenario)
        if quantity.about != ITEM or self._quantities.match_on(mediator, outcome).subject:
            return sd
        return sd * math.sqrt(quantity.person_share + (1 - quantity.person_share) / quantity.items)

    def _effects_on(self, name: str, effects: Sequence[Effect]) -> list[Effect]:
        """Return those of the effects that move this measure in all of its steps."""
        quantities = self._quantities
        quantity = self.quantity(name)
        counted = quantity.counted if isinstance(quantity, SingleChoiceQuantity) else None
        return [
            effect
            for effect in effects
            if quantities.quantity_for(effect.outcome) is quantity
            and quantities.steps_of(name) <= quantities.steps_of(effect.outcome)
            and effect.option in (None, counted)
        ]

    def _mean_shift(self, name: str, cell: Cell, effects: Sequence[Effect]) -> float:
        """Return how far the effects move a measure at these levels, averaged over all others."""
        total = 0.0
        for effect in self._effects_on(name, effects):
            shift = effect.d * math.prod(
                self._share_at(factor, level, cell) for factor, level in effect.where.items()
            )
            if effect.per:
                shift *= self._mean_shift(effect.per, cell | effect.where, effects)
            total += shift
        return total

    def _share_at(self, factor: str, level: str, cell: Cell) -> float:
        """Return the share of the cell's people who are at this level, or give this answer."""
        if factor in cell:
            return 1 if cell[factor] == level else 0
        if factor in self._quantities.factor_levels:
            return 1 / len(self._levels[factor])
        return self._scenario.shares[factor].get(level, 0)


def why_not_plantable(hypothesis: Hypothesis, quantities: StudyQuantities) -> str | None:
    """Return a clause that says why no effect can be planted for a hypothesis, if none can."""
    for name in filter(None, (hypothesis.outcome, hypothesis.through)):
        quantity = quantities.quantity_for(name)
        if quantity is None:
            return why_no_quantity(name)
        if name == hypothesis.through and quantities.measures_named(name)[0].name != quantity.name:
            return f"`{name}` is one question of a score, and effects pass through whole scores"
        if isinstance(quantity, PickedNumberQuantity):
            if hypothesis.through:
                return f"`{name}` follows from the list shown and the person's tastes"
            if not hypothesis.compare:
                return f"`{name}` follows from the lists"
            for factor in hypothesis.compare:
                if factor not in quantities.factors_that_keep_the_list:
                    return f"`{name}` follows from the lists, which differ by {factor}"
    return None


class PlantedEffect(NamedTuple):
    """A PlantedEffect says what a scenario plants for one hypothesis."""

    hypothesis: Hypothesis
    size: float | None
    """The size in the unit of `smallest_effect`, or None if no effect can be planted."""
    words: str


def planted_effects(study: Study, scenario: Scenario) -> list[PlantedEffect]:
    """Return what is planted for each hypothesis, so that nobody takes an effect for granted."""
    quantities = quantities_of(study)
    calculator = EffectCalculator(quantities, scenario)
    planted = []
    for hypothesis in quantities.hypotheses:
        obstacle = why_not_plantable(hypothesis, quantities)
        if obstacle:
            planted.append(PlantedEffect(hypothesis, None, f"cannot be planted, since {obstacle}"))
            continue
        # Adding 0 turns -0 into 0.
        size = round(calculator.hypothesis_size(hypothesis, scenario.effects), 3) + 0.0
        words = _size_in_words(size, hypothesis, calculator.quantity(hypothesis.outcome))
        words += _remark_on_smallest_effect(size, hypothesis)
        if calculator.passes_an_end(hypothesis.outcome, scenario.effects):
            words += ". That passes an end of the outcome's range, so less will show"
        planted.append(PlantedEffect(hypothesis, size, words))
    return planted


def _size_in_words(size: float, hypothesis: Hypothesis, quantity: Quantity) -> str:
    if not size:
        return "no effect"
    is_picked_share = isinstance(quantity, PickedNumberQuantity) and quantity.is_share
    if isinstance(quantity, SingleChoiceQuantity):
        words = f"{size:+g} in the share of `{quantity.counted}`"
    elif isinstance(quantity, ListPickQuantity) or is_picked_share:
        words = f"{size:+g} in the share"
    else:
        words = f"{size:+g} SDs"
    if hypothesis.through:
        words += f" through `{hypothesis.through}`"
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
