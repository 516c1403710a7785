"""Choose the effects that make each of a study's hypotheses as large as its `smallest_effect`.

An ordinary hypothesis gets *shifts*: effects on its outcome at the compared levels. One with
`through` gets shifts on its mediator, and a *slope* of the outcome on that mediator.
"""

import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.effect_sizes import (
    Compare,
    EffectCalculator,
    why_not_plantable,
)
from recommender_core.tools.simulation.quantities import ListPickQuantity, SingleChoiceQuantity
from recommender_core.tools.simulation.scenario import Effect, Scenario
from recommender_core.tools.simulation.study_quantities import StudyQuantities

_USUAL_PATH = 0.6
"""The highest partial correlation of a mediator and its outcome that is chosen freely."""
_STRONGEST_PATH = 0.8
"""The highest such correlation that is planted even if a hypothesis would need more."""
_SIGNS = {"different": 1, "greater": 1, "less": -1, "equivalent": 0}
_MOST_DIRECTIONS_TRIED = 256


class _WantedContrast(NamedTuple):
    """A _WantedContrast is a comparison on one quantity, with its size in the unit of effects."""

    compare: Compare
    size: float
    either_direction: bool


def effects_for_hypotheses(quantities: StudyQuantities, scenario: Scenario) -> tuple[Effect, ...]:
    """Return the effects to plant. `scenario` must have its scales and shares filled in."""
    return _EffectChooser(quantities, scenario).choose_all()


class _EffectChooser:
    """An _EffectChooser adds effects one measure at a time, allowing for those it has already."""

    def __init__(self, quantities: StudyQuantities, scenario: Scenario) -> None:
        self._quantities = quantities
        self._scenario = scenario
        self._calculator = EffectCalculator(quantities, scenario)
        self._effects: list[Effect] = []

    def choose_all(self) -> tuple[Effect, ...]:
        """Choose the effects on mediators first, since part of an outcome's passes through them."""
        waiting = self._hypotheses_by_outcome()
        mediations = [
            hypothesis
            for hypothesis in itertools.chain(*waiting.values())
            if hypothesis.through and hypothesis.expect != "equivalent"
        ]

        def mediators_still_waiting(name: str) -> int:
            return len([h for h in waiting[name] if self._mediator(h) in waiting])

        while waiting:
            name = min(waiting, key=mediators_still_waiting)
            hypotheses = waiting.pop(name)
            direct = [h for h in hypotheses if not h.through]
            indirect = [
                h for h in hypotheses if h in mediations and self._mediator(h) not in waiting
            ]
            passing_through = [h for h in mediations if self._mediator(h) == name]
            self._effects += self._choose_slopes(name, indirect)
            self._effects += self._choose_shifts(name, direct, passing_through)
        return tuple(self._effects)

    def _hypotheses_by_outcome(self) -> dict[str, list[Hypothesis]]:
        """Group the hypotheses that get an effect. Their mediators have an entry too."""
        grouped: dict[str, list[Hypothesis]] = {}
        for hypothesis in self._quantities.hypotheses:
            if hypothesis.smallest_effect and not why_not_plantable(hypothesis, self._quantities):
                outcome = self._quantities.drawn_name(hypothesis.outcome)
                grouped.setdefault(outcome, []).append(hypothesis)
                if hypothesis.through:
                    grouped.setdefault(self._mediator(hypothesis), [])
        return grouped

    def _mediator(self, hypothesis: Hypothesis) -> str:
        """Return the name under which a hypothesis's mediator is drawn, or "" if it has none."""
        return self._quantities.drawn_name(hypothesis.through) if hypothesis.through else ""

    def _indirect_effect(self, hypothesis: Hypothesis) -> float:
        """Return the size of a mediation, in its outcome's unit of effects."""
        return _signed_size(hypothesis) * self._calculator.unit(hypothesis.outcome, ())

    def _choose_slopes(self, outcome: str, hypotheses: list[Hypothesis]) -> list[Effect]:
        """Return the outcome's slope on each mediator, given how far that mediator is shifted."""
        calculator = self._calculator
        quantity = calculator.quantity(outcome)
        sd = quantity.sd(self._scenario)
        paths = {}  # The standardised slope of each mediator.
        for hypothesis in hypotheses:
            mediator = self._mediator(hypothesis)
            moved = calculator.contrast(mediator, hypothesis.compare, self._effects)
            if abs(moved) > 1e-6 and mediator not in paths:
                slope = self._indirect_effect(hypothesis) / moved
                paths[mediator] = slope * calculator.sd_of_mediator(mediator, outcome) / sd
        strength = math.hypot(*paths.values())
        factor = min(_STRONGEST_PATH / strength, 1) if paths else 1
        if not isinstance(quantity, SingleChoiceQuantity | ListPickQuantity):
            # The mediators widen a number's SD, in which the effect is then measured.
            factor /= math.sqrt(1 - (factor * strength) ** 2)
        effects = []
        for mediator, path in paths.items():
            slope = factor * path * sd / calculator.sd_of_mediator(mediator, outcome)
            effects.append(_rounded_effect(outcome, slope, per=mediator))
        return effects

    def _shift_of_mediator(self, hypothesis: Hypothesis) -> float:
        """Return the shift at which both paths of a mediation are about equally strong."""
        sd = self._calculator.quantity(hypothesis.outcome).sd(self._scenario)
        indirect = abs(self._indirect_effect(hypothesis)) / sd
        mediator_sd = self._calculator.sd_of_mediator(str(hypothesis.through), hypothesis.outcome)
        return indirect / min(indirect**0.5, _USUAL_PATH) * mediator_sd

    def _choose_shifts(
        self, name: str, direct: list[Hypothesis], passing_through: list[Hypothesis]
    ) -> list[Effect]:
        """Return the smallest shifts of one measure that give all that is wanted of it.

        The measure is the outcome of the `direct` hypotheses, and the mediator of the others.
        """
        calculator = self._calculator
        wanted = []
        for hypothesis in direct:
            size = _signed_size(hypothesis) * calculator.unit(hypothesis.outcome, self._effects)
            either_direction = hypothesis.expect == "different"
            wanted.append(_WantedContrast(hypothesis.compare, size, either_direction))
        for hypothesis in passing_through:
            if not any(_compare_the_same(hypothesis.compare, each.compare) for each in wanted):
                size = self._shift_of_mediator(hypothesis)
                wanted.append(_WantedContrast(hypothesis.compare, size, either_direction=True))
        if not wanted:
            return []

        # Each contrast has a pattern: the shifts that are in proportion to its weights.
        patterns = []
        for contrast in wanted:
            weights = calculator.contrast_weights(name, contrast.compare)
            patterns.append([Effect(outcome=name, d=weight, where=at) for at, weight in weights])

        def contrasts_under(effects: list[Effect]) -> list[float]:
            return [calculator.contrast(name, contrast.compare, effects) for contrast in wanted]

        gains = np.column_stack([contrasts_under(pattern) for pattern in patterns])
        amounts = _solve_amounts(gains, np.array(contrasts_under(self._effects)), wanted)
        totals: dict[tuple[tuple[str, str], ...], float] = defaultdict(float)
        for amount, pattern in zip(amounts, patterns, strict=True):
            for effect in pattern:
                totals[tuple(effect.where.items())] += amount * effect.d
        return [_rounded_effect(name, d, dict(at)) for at, d in totals.items() if abs(d) > 5e-5]


def _signed_size(hypothesis: Hypothesis) -> float:
    """Return the `smallest_effect` in the expected direction, or 0 for an equivalence."""
    return _SIGNS[hypothesis.expect] * (hypothesis.smallest_effect or 0)


def _compare_the_same(one: Compare, other: Compare) -> bool:
    """Return whether two comparisons are of the same levels, in whatever order."""
    return one.keys() == other.keys() and all(set(one[f]) == set(other[f]) for f in one)


def _rounded_effect(
    outcome: str, d: float, where: Cell | None = None, per: str | None = None
) -> Effect:
    """Return an effect as a scenario file could hold it."""
    return Effect(outcome=outcome, d=round(min(max(d, -3), 3), 4), where=where or {}, per=per)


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
