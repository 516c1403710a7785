"""Choose the effects that make each of a study's hypotheses as large as its `smallest_effect`.

An ordinary hypothesis gets *shifts*: effects on its outcome at the compared levels. One with
`through` gets shifts on its mediator, and a *slope* of the outcome on that mediator. One with
`slope` gets such a slope alone, which may differ between the compared levels. A slope on the round
is a *trend*. It comes to a shift in each round, and so is chosen together with the other shifts.

An omnibus test gets the pattern that is hardest to find: two levels lie `smallest_effect` apart,
and all others midway between them.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, linprog

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.effect_sizes import (
    Compare,
    EffectCalculator,
    outer_pair,
    signed_size,
    signs_of,
)
from recommender_core.tools.simulation.plantable import slope_links, why_not_plantable
from recommender_core.tools.simulation.quantities import ListPickQuantity, SingleChoiceQuantity
from recommender_core.tools.simulation.scenario import Effect, Scenario
from recommender_core.tools.simulation.study_quantities import StudyQuantities

_USUAL_PATH = 0.6
"""The highest partial correlation of a mediator and its outcome that is chosen freely."""
_STRONGEST_PATH = 0.8
"""The highest such correlation that is planted even if a hypothesis would need more."""
_MOST_DIRECTIONS_TRIED = 256
_PASSES_WITH_TRENDS = 12


class _WantedContrast(NamedTuple):
    """A _WantedContrast is a comparison on one quantity, with its size in the unit of effects."""

    compare: Compare
    size: float
    either_direction: bool
    of_trends: bool = False


def effects_for_hypotheses(quantities: StudyQuantities, scenario: Scenario) -> tuple[Effect, ...]:
    """Return the effects to plant. `scenario` must have its scales and shares filled in."""
    return _EffectChooser(quantities, scenario).choose_all()


def shift_for_equal_paths(indirect: float) -> float:
    """Return the mediator's shift at which both paths are about equally strong. All is in SDs."""
    return max(math.sqrt(abs(indirect)), abs(indirect) / _USUAL_PATH)


class _EffectChooser:
    """An _EffectChooser adds effects one measure at a time, allowing for those it has already."""

    def __init__(self, quantities: StudyQuantities, scenario: Scenario) -> None:
        self._quantities = quantities
        self._scenario = scenario
        self._calculator = EffectCalculator(quantities, scenario)
        self._effects: list[Effect] = []

    def choose_all(self) -> tuple[Effect, ...]:
        """Choose the effects on causes first, since part of an outcome's passes through them."""
        waiting = self._hypotheses_by_moved_measure()
        mediations = [
            hypothesis
            for hypothesis in itertools.chain(*waiting.values())
            if hypothesis.through and hypothesis.expect != "equivalent"
        ]

        def causes_still_waiting(name: str) -> int:
            causes = [self._cause(hypothesis) for hypothesis in waiting[name]]
            compared = (each for hypothesis in waiting[name] for each in hypothesis.compare)
            causes += filter(self._quantities.steers, compared)
            return len([cause for cause in causes if cause in waiting])

        while waiting:
            name = min(waiting, key=causes_still_waiting)
            hypotheses = waiting.pop(name)
            direct = [h for h in hypotheses if not self._cause(h)]
            indirect = [h for h in hypotheses if h in mediations and self._cause(h) not in waiting]
            passing_through = [h for h in mediations if self._cause(h) == name]
            slopes = self._choose_paths(name, indirect)
            if with_slope := [h for h in hypotheses if h.slope and h not in direct]:
                slopes = self._choose_slopes(name, with_slope, indirect if slopes else [], slopes)
            self._effects += slopes
            self._effects += self._choose_shifts(name, direct, passing_through)
        return tuple(self._effects)

    def _hypotheses_by_moved_measure(self) -> dict[str, list[Hypothesis]]:
        """Group the hypotheses that get an effect. Their mediators have an entry too."""
        grouped: dict[str, list[Hypothesis]] = {}
        for hypothesis in self._quantities.hypotheses:
            if hypothesis.smallest_effect and not why_not_plantable(hypothesis, self._quantities):
                moved = self._quantities.drawn_name(hypothesis.outcome)
                if hypothesis.name in slope_links(self._quantities):
                    moved = slope_links(self._quantities)[hypothesis.name].moved
                grouped.setdefault(moved, []).append(hypothesis)
                if hypothesis.through:
                    grouped.setdefault(self._cause(hypothesis), [])
        return grouped

    def _cause(self, hypothesis: Hypothesis) -> str:
        """Return the drawn name of a hypothesis's mediator or of its slope's cause, or else ""."""
        if hypothesis.name in slope_links(self._quantities):
            return slope_links(self._quantities)[hypothesis.name].cause
        return self._quantities.drawn_name(hypothesis.through) if hypothesis.through else ""

    def _indirect_effect(self, hypothesis: Hypothesis) -> float:
        """Return the size of a mediation, in its outcome's unit of effects."""
        return signed_size(hypothesis) * self._calculator.unit(hypothesis.outcome, (), {})

    def _choose_paths(self, outcome: str, hypotheses: list[Hypothesis]) -> list[Effect]:
        """Return the outcome's slope on each mediator, given how far that mediator is shifted."""
        calculator = self._calculator
        quantity = calculator.quantity(outcome)
        sd = quantity.sd(self._scenario)
        paths = {}  # The standardised slope of each mediator.
        for hypothesis in hypotheses:
            mediator = self._cause(hypothesis)
            moved = calculator.contrast(mediator, hypothesis.compare, self._effects)
            if abs(moved) > 1e-6 and mediator not in paths:
                slope = self._indirect_effect(hypothesis) / moved
                paths[mediator] = slope * calculator.sd_of_cause(mediator, outcome) / sd
        strength = math.hypot(*paths.values())
        factor = min(_STRONGEST_PATH / strength, 1) if paths else 1
        if not isinstance(quantity, SingleChoiceQuantity | ListPickQuantity):
            # The mediators widen a number's SD, in which the effect is then measured.
            factor /= math.sqrt(1 - (factor * strength) ** 2)
        effects = []
        for mediator, path in paths.items():
            slope = factor * path * sd / calculator.sd_of_cause(mediator, outcome)
            effects.append(Effect(outcome=outcome, d=min(max(slope, -3), 3), per=mediator))
        return _rounded(effects)

    def _choose_slopes(
        self,
        name: str,
        hypotheses: list[Hypothesis],
        indirect: list[Hypothesis],
        paths: list[Effect],
    ) -> list[Effect]:
        """Return the slopes that move one measure, so that these hypotheses get their sizes.

        Each slope widens the SD in which all of them are measured, so they are solved for together,
        and with the `paths` that were chosen for the `indirect` hypotheses.
        """
        wanted = _pairs_to_plant(hypotheses, self._cause)
        patterns = [
            [
                Effect(outcome=name, per=self._cause(hypothesis), d=sign, where=cell)
                for cell, sign in signs_of(pair)
            ]
            for hypothesis, pair in wanted
        ]
        patterns += [[path.model_copy(update={"d": 1})] for path in paths]
        wanted += [(hypothesis, hypothesis.compare) for hypothesis in indirect]

        def misses(amounts: Floats) -> list[float]:
            effects = [*self._effects, *_added_up(patterns, amounts)]
            sizes = [self._calculator.pair_size(*each, effects) for each in wanted]
            return [size - signed_size(h) for size, (h, _) in zip(sizes, wanted, strict=True)]

        amounts = least_squares(misses, np.zeros(len(patterns)), bounds=(-3, 3)).x
        return _rounded(_added_up(patterns, amounts))

    def _shift_of_mediator(self, hypothesis: Hypothesis) -> float:
        """Return how far to shift a mediator, in its unit of effects."""
        sd = self._calculator.quantity(hypothesis.outcome).sd(self._scenario)
        mediator_sd = self._calculator.sd_of_cause(str(hypothesis.through), hypothesis.outcome)
        return shift_for_equal_paths(self._indirect_effect(hypothesis) / sd) * mediator_sd

    def _choose_shifts(
        self, name: str, direct: list[Hypothesis], passing_through: list[Hypothesis]
    ) -> list[Effect]:
        """Return the smallest shifts of one measure that give all that is wanted of it.

        The measure is the outcome of the `direct` hypotheses, and the mediator of the others.
        """
        shifts: list[Effect] = []
        # A trend widens the SD in which it is measured, so it is approached step by step.
        for _ in range(_PASSES_WITH_TRENDS if any(each.slope for each in direct) else 1):
            wanted = self._wanted_contrasts(direct, passing_through, [*self._effects, *shifts])
            shifts = self._shifts_that_give(name, wanted) if wanted else []
        return shifts

    def _wanted_contrasts(
        self, direct: list[Hypothesis], passing_through: list[Hypothesis], effects: list[Effect]
    ) -> list[_WantedContrast]:
        """Return what the hypotheses want of one measure, whose SD is as these effects make it."""
        wanted = []
        for hypothesis, pair in _pairs_to_plant(direct, lambda each: each.slope or ""):
            size = signed_size(hypothesis) * self._calculator.unit_of(hypothesis, effects)
            either_direction = hypothesis.expect == "different"
            wanted.append(_WantedContrast(pair, size, either_direction, bool(hypothesis.slope)))
        for hypothesis in passing_through:
            of_means = [each.compare for each in wanted if not each.of_trends]
            if not any(_compare_the_same(hypothesis.compare, each) for each in of_means):
                size = self._shift_of_mediator(hypothesis)
                wanted.append(_WantedContrast(hypothesis.compare, size, either_direction=True))
        return wanted

    def _shifts_that_give(self, name: str, wanted: list[_WantedContrast]) -> list[Effect]:
        """Return the smallest shifts and trends of a measure that give these contrasts."""
        calculator = self._calculator
        # Each contrast has a pattern: the shifts that are in proportion to its weights.
        patterns = []
        for contrast in wanted:
            weights = calculator.contrast_weights(name, contrast.compare)
            per = ROUND if contrast.of_trends else None
            patterns.append([Effect(outcome=name, d=d, where=at, per=per) for at, d in weights])

        def contrasts_under(effects: list[Effect]) -> list[float]:
            return [calculator.contrast(name, c.compare, effects, c.of_trends) for c in wanted]

        # What a pattern adds can depend on the effects so far, if it is for those who branch off.
        present = np.array(contrasts_under(self._effects))
        totals = np.column_stack([contrasts_under([*self._effects, *each]) for each in patterns])
        amounts = _solve_amounts(totals - present[:, None], present, wanted)
        return _rounded(_added_up(patterns, amounts))


def _pairs_to_plant(
    hypotheses: list[Hypothesis], cause_of: Callable[[Hypothesis], str]
) -> list[tuple[Hypothesis, Compare]]:
    """Return these hypotheses on one measure, each with the two levels that get its effect.

    An omnibus test needs none if another hypothesis already sets two of its levels far enough
    apart. Otherwise it gets the first and the last level, or a pair that no hypothesis is about.
    """
    chosen: list[tuple[Hypothesis, Compare]] = []
    for hypothesis in sorted(hypotheses, key=lambda each: each.is_omnibus):
        if not hypothesis.is_omnibus:
            chosen.append((hypothesis, hypothesis.compare))
            continue
        free, is_met = [], False
        for pair in (outer_pair(hypothesis.compare), *hypothesis.pairs):
            sizes = [
                abs(signed_size(other))
                for other, planted in chosen
                if cause_of(other) == cause_of(hypothesis) and _compare_the_same(pair, planted)
            ]
            is_met |= any(size >= signed_size(hypothesis) for size in sizes)
            if not sizes:
                free.append(pair)
        if not is_met:
            chosen.append((hypothesis, free[0] if free else outer_pair(hypothesis.compare)))
    return chosen


def _added_up(patterns: list[list[Effect]], amounts: Floats) -> list[Effect]:
    """Return so much of each pattern, with one effect for each cause and `where`."""
    totals: dict[tuple[object, ...], Effect] = {}
    for amount, pattern in zip(amounts.tolist(), patterns, strict=True):
        for effect in pattern:
            key = (effect.per, *effect.where.items())
            so_far = totals[key].d if key in totals else 0
            totals[key] = effect.model_copy(update={"d": so_far + amount * effect.d})
    return list(totals.values())


def _compare_the_same(one: Compare, other: Compare) -> bool:
    """Return whether two comparisons are of the same levels, in whatever order."""
    return one.keys() == other.keys() and all(set(one[f]) == set(other[f]) for f in one)


def _rounded(effects: list[Effect]) -> list[Effect]:
    """Return the effects as a scenario file could hold them, without those that round to 0."""
    return [
        effect.model_copy(update={"d": round(min(max(effect.d, -3), 3), 4)})
        for effect in effects
        if abs(effect.d) > 5e-5
    ]


def _solve_amounts(gains: Floats, present: Floats, wanted: list[_WantedContrast]) -> Floats:
    """Return how much of each pattern to plant, so that the contrasts get their wanted sizes.

    `gains[c, p]` is what one of pattern p adds to contrast c, which is at `present[c]` so far.

    Contrasts can be tied, as A − B, B − C and A − C are. Then each is at least as large as wanted,
    and their sum the least. If they contradict each other, this is the nearest in least squares.
    """
    sizes = np.array([contrast.size for contrast in wanted])
    nearest = np.linalg.lstsq(gains, sizes - present, rcond=1e-9)[0]
    if np.allclose(gains @ nearest + present, sizes):
        return nearest
    directions = [(1, -1) if contrast.either_direction else (1,) for contrast in wanted]
    must_be_zero = np.where(sizes == 0, 1.0, 0.0)
    for flips in itertools.islice(itertools.product(*directions), _MOST_DIRECTIONS_TRIED):
        signs = np.sign(sizes) * flips
        solved = linprog(
            signs @ gains,
            A_ub=-signs[:, None] * gains,
            b_ub=signs * present - abs(sizes),
            A_eq=gains * must_be_zero[:, None],
            b_eq=-present * must_be_zero,
            bounds=(None, None),
        )
        if solved.success:
            return np.linalg.lstsq(gains, gains @ solved.x, rcond=1e-9)[0]
    return nearest
