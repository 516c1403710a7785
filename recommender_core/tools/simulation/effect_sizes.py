"""Work out how large a scenario's effects make each hypothesis.

Nothing is drawn here: the sizes follow from the effects by arithmetic.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean, pvariance

from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND
from recommender_core.tools.simulation.covariances import Covariances
from recommender_core.tools.simulation.quantities import (
    ListPickQuantity,
    Quantity,
    ScaledQuantity,
    SingleChoiceQuantity,
)
from recommender_core.tools.simulation.rounds import z_scores
from recommender_core.tools.simulation.scenario import Effect, Scenario
from recommender_core.tools.simulation.study_quantities import StudyQuantities

Compare = Mapping[str, Sequence[str]]
"""A hypothesis's `compare`: for each factor or question, the levels that are compared."""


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
        """Return what the effects make of a hypothesis, in the unit of its `smallest_effect`.

        For an omnibus test, that is the size of its largest pair.
        """
        sizes = [self.pair_size(hypothesis, pair, effects) for pair in hypothesis.pairs]
        return max(map(abs, sizes)) if hypothesis.is_omnibus else sizes[0]

    def pair_size(self, hypothesis: Hypothesis, pair: Compare, effects: Sequence[Effect]) -> float:
        """Return the size of one of a hypothesis's `pairs`, in the same unit."""
        outcome = hypothesis.outcome
        if hypothesis.slope:
            slopes = self.level_values(hypothesis, effects)
            cells = cells_of(hypothesis.compare)
            return sum(sign * slopes[cells.index(cell)] for cell, sign in signs_of(pair))
        if hypothesis.through:
            mediator = self._quantities.drawn_name(hypothesis.through)
            causes = self._slopes_of(outcome, {}, effects)
            slope = sum(slope for cause, slope in causes if cause == mediator)
            size = slope * self.contrast(mediator, pair, effects)
        else:
            size = self.contrast(outcome, pair, effects)
        return size / self.unit(outcome, effects, hypothesis.compare)

    def level_values(self, hypothesis: Hypothesis, effects: Sequence[Effect]) -> list[float]:
        """Return the outcome's shift, or its slope, at each combination of the compared levels.

        These too are in the unit of `smallest_effect`.
        """
        outcome, number = hypothesis.outcome, hypothesis.slope
        unit = self.unit_of(hypothesis, effects)
        cells = cells_of(hypothesis.compare)
        if number is None:
            return [self._mean_shift(outcome, cell, effects) / unit for cell in cells]
        if self._quantities.is_trend(hypothesis):
            return [self._trend(outcome, cell, effects) / unit for cell in cells]
        covariances, variances = [], []
        for cell in cells:
            inside = self._covariances(outcome, effects, {name: (cell[name],) for name in cell})
            covariances.append(fmean(each.with_outcome(number) for each in inside))
            variances.append(fmean(each.variance(number) for each in inside))
        # A reverse-keyed question has a negative unit.
        sd = math.copysign(math.sqrt(fmean(variances)), self._unit_without_effects(number))
        return [
            each / variance * sd / unit
            for each, variance in zip(covariances, variances, strict=True)
        ]

    def passes_an_end(self, name: str, effects: Sequence[Effect]) -> bool:
        """Return whether some cell's mean or share would lie beyond the measure's range."""
        if not self._quantities.is_drawn(name):
            return False
        low, high = self.quantity(name).shift_limits(self._scenario)
        if not isinstance(self.quantity(name), ScaledQuantity):
            # A slope takes the share of people two SDs out this much further.
            inside = self._covariances(name, effects, {})
            reach = 2 * math.sqrt(max(each.of_causes(name) for each in inside))
            low, high = low + reach, high - reach
        factors = [factor for effect in self._effects_on(name, effects) for factor in effect.where]
        cells = cells_of({factor: self._levels[factor] for factor in factors})
        return not all(low <= self._mean_shift(name, cell, effects) <= high for cell in cells)

    def quantity(self, name: str) -> Quantity:
        """Return the quantity of a measure that is known to have one."""
        quantity = self._quantities.quantity_for(name)
        assert quantity is not None
        return quantity

    def contrast(
        self, name: str, compare: Compare, effects: Sequence[Effect], of_trends: bool = False
    ) -> float:
        """Return the difference that the effects make between the levels' means, or trends."""
        value_at = self._trend if of_trends else self._mean_shift
        weights = self.contrast_weights(name, compare)
        return sum(weight * value_at(name, cell, effects) for cell, weight in weights)

    def _shifts_by_round(self, name: str, cell: Cell, effects: Sequence[Effect]) -> list[float]:
        rounds = self._quantities.rounds_of(name)
        return [self._mean_shift(name, cell | {ROUND: str(each)}, effects) for each in rounds]

    def _trend(self, name: str, cell: Cell, effects: Sequence[Effect]) -> float:
        """Return the slope of a measure's mean at these levels, per SD of the round."""
        scores = z_scores(self._quantities.rounds_of(name)).values()
        shifts = self._shifts_by_round(name, cell, effects)
        return fmean(z * shift for z, shift in zip(scores, shifts, strict=True))

    def contrast_weights(self, name: str, compare: Compare) -> list[tuple[Cell, float]]:
        """Return each combination of the compared levels, with its weight in the contrast."""
        quantity = self.quantity(name)
        if not compare and isinstance(quantity, ListPickQuantity):
            # The test is against chance: the first list's gain over the mean of those beside it.
            first, *others = quantity.recommenders
            gain = 1 - 1 / quantity.lists
            losses = [({RECOMMENDER: other}, -gain / len(others)) for other in others]
            return [({RECOMMENDER: first}, gain), *losses]
        return signs_of(compare)

    def unit_of(self, hypothesis: Hypothesis, effects: Sequence[Effect]) -> float:
        """Return the `unit` of a hypothesis's outcome. The test of a trend pools the rounds."""
        name, compare = hypothesis.outcome, hypothesis.compare
        unit = self.unit(name, effects, compare)
        is_number = isinstance(self._quantities.quantity_for(name), ScaledQuantity)
        if not (is_number and self._quantities.is_trend(hypothesis)):
            return unit
        named = {factor for effect in effects for factor in effect.where}
        crossed = sorted(named & self._quantities.factors_of(name) - {ROUND})
        cells = cells_of({factor: self._levels[factor] for factor in crossed} | dict(compare))
        between = fmean(pvariance(self._shifts_by_round(name, cell, effects)) for cell in cells)
        within = fmean(each.variance(name) for each in self._covariances(name, effects, compare))
        return unit * math.sqrt(1 + between / within)

    def unit(self, name: str, effects: Sequence[Effect], compare: Compare) -> float:
        """Return the shift that moves a measure by a `smallest_effect` of 1, given the effects.

        Each cause adds its own variance to a number's, and so widens the SD in the compared cells.
        """
        unit = self._unit_without_effects(name) / self._share_that_shows(name, compare)
        if not isinstance(self._quantities.quantity_for(name), ScaledQuantity):
            return unit
        (plain,) = self._covariances(name, (), {})
        variance = fmean(each.variance(name) for each in self._covariances(name, effects, compare))
        return unit * math.sqrt(variance / plain.variance(name))

    def _share_that_shows(self, name: str, compare: Compare) -> float:
        """Return how much of a gap between two lists the test of these levels finds.

        A list gains only against those beside it. A test of two lists uses just the pages with
        both, and finds the whole gap. An omnibus test also uses pages that lack one of them.
        """
        quantity = self._quantities.quantity_for(name)
        compared = len(compare.get(RECOMMENDER, ()))
        if not (quantity and quantity.compares_lists and compared > 2):
            return 1.0
        lists = len(self._quantities.measures_named(name)[0].varied[RECOMMENDER])
        shown = self._quantities.count_per_page(name)
        beside = shown - 1
        is_used = 1 - math.comb(lists - compared, beside) / math.comb(lists - 1, beside)
        has_the_other = beside / (lists - 1) / is_used
        return 1 - (1 - has_the_other) / shown

    def _unit_without_effects(self, name: str) -> float:
        quantity = self._quantities.quantity_for(name)
        measure = self._quantities.measures_named(name)[0]
        return quantity.unit(measure.name, self._scenario) if quantity else 1.0

    def sd_of_cause(self, cause: str, outcome: str) -> float:
        """Return a cause's SD before any effect, or its mean's if that mean moves the outcome."""
        (plain,) = self._covariances(outcome, (), {})
        return math.sqrt(plain.variance(cause))

    def _covariances(
        self, outcome: str, effects: Sequence[Effect], compare: Compare
    ) -> list[Covariances]:
        """Return the covariances in each cell of these levels that has slopes of its own."""
        slopes = [each for each in self._quantities.with_trends_as_shifts(effects) if each.per]
        with_slopes = {name for effect in slopes for name in effect.where}
        factors = {
            name: self._levels[name]
            for name in sorted(with_slopes & self._quantities.factors_of(outcome))
        }
        factors |= {name: tuple(levels) for name, levels in compare.items() if name in with_slopes}
        return [
            Covariances(
                self._quantities,
                self._scenario,
                outcome,
                partial(self._slopes_of, cell=cell, effects=effects),
            )
            for cell in cells_of(factors)
        ]

    def _slopes_of(
        self, name: str, cell: Cell, effects: Sequence[Effect]
    ) -> list[tuple[str, float]]:
        """Return the causes of a measure, each with its mean slope at these levels."""
        return [
            (self._quantities.drawn_name(each.per), each.d * self._share_of(each, cell, effects))
            for each in self._effects_on(name, effects)
            if each.per
        ]

    def _effects_on(self, name: str, effects: Sequence[Effect]) -> list[Effect]:
        """Return those of the effects that move this measure in all of its steps."""
        quantities = self._quantities
        quantity = quantities.quantity_for(name)
        counted = quantity.counted if isinstance(quantity, SingleChoiceQuantity) else None
        return quantities.with_trends_as_shifts(
            effect
            for effect in effects
            if quantities.quantity_for(effect.outcome) is quantity
            and quantities.steps_of(name) <= quantities.steps_of(effect.outcome)
            and effect.option in (None, counted)
        )

    def _mean_shift(self, name: str, cell: Cell, effects: Sequence[Effect]) -> float:
        """Return how far the effects move a measure at these levels, averaged over all others."""
        total = 0.0
        for effect in self._effects_on(name, effects):
            shift = effect.d * self._share_of(effect, cell, effects)
            if effect.per and not self._quantities.is_drawn(effect.per):
                continue  # Such a cause counts from the mean of its own cell.
            if effect.per:
                shift *= self._mean_shift(effect.per, cell | effect.where, effects)
            total += shift
        return total

    def _share_of(self, effect: Effect, cell: Cell, effects: Sequence[Effect]) -> float:
        """Return the share of the cell's people to whom an effect applies."""
        return math.prod(
            self._share_at(name, level, cell, effect.outcome, effects)
            for name, level in effect.where.items()
        )

    def _share_at(
        self, factor: str, level: str, cell: Cell, outcome: str, effects: Sequence[Effect]
    ) -> float:
        """Return the share of the cell's people who are at this level, or give this answer."""
        if factor in cell:
            return 1 if cell[factor] == level else 0
        if factor == ROUND and (rounds := self._quantities.rounds_of(outcome)):
            return rounds.count(int(level)) / len(rounds)
        if factor in self._quantities.factor_levels:
            return 1 / len(self._levels[factor])
        shares = self._scenario.shares[factor]
        if not self._quantities.steers(factor):
            return shares.get(level, 0)
        # Such an answer counts as it was given, so an effect on it passes on to the outcome.
        others = [effect for effect in effects if factor not in effect.where]
        shift = self._mean_shift(factor, cell, others)
        counted = self._quantities.single_choices[factor].counted
        if level == counted:
            return shares.get(level, 0) + shift
        return shares.get(level, 0) * (1 - shift / (1 - shares.get(counted, 0) or 1))


def signs_of(pair: Compare) -> list[tuple[Cell, float]]:
    """Return each combination of two levels of each factor, with its sign in their difference."""
    return [
        (cell, math.prod(1 if cell[name] == levels[0] else -1 for name, levels in pair.items()))
        for cell in cells_of(pair)
    ]


def outer_pair(compare: Compare) -> Compare:
    """Return the first and the last of each factor's levels, which an omnibus effect sets apart."""
    return {name: (levels[0], levels[-1]) for name, levels in compare.items()}


def signed_size(hypothesis: Hypothesis) -> float:
    """Return the `smallest_effect` in the expected direction, or 0 for an equivalence."""
    sign = {"less": -1, "equivalent": 0}.get(hypothesis.expect, 1)
    return sign * (hypothesis.smallest_effect or 0)
