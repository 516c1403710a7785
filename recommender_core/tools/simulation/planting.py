"""From a study's hypotheses to the effects that make each as large as its `smallest_effect`."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from recommender_core.experiment.plan.assignment import Cell, cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.tools.simulation.occasions import Floats
from recommender_core.tools.simulation.quantities import (
    ITEM,
    ListPick,
    PickedNumber,
    Quantity,
    SingleChoice,
)
from recommender_core.tools.simulation.recorded import Recorded, why_not_given
from recommender_core.tools.simulation.scenario import Effect, Scenario

_USUAL_PATH, _STRONGEST_PATH = 0.6, 0.8
"""The partial correlation of a mediator and its outcome: at most so much by choice, and ever."""
_SIGNS = {"different": 1, "greater": 1, "less": -1, "equivalent": 0}
_MAX_FLIPS = 256


class PlantedContrast(NamedTuple):
    """A comparison on one quantity, and its size in the unit of effects."""

    compare: Mapping[str, tuple[str, str]]
    size: float
    either_way: bool = False


def terms_of(compare: Mapping[str, Sequence[str]]) -> Iterator[tuple[Cell, int]]:
    """The compared combinations of levels, each with its sign."""
    for levels in cells_of(compare):
        yield levels, (-1) ** sum(levels[name] == pair[1] for name, pair in compare.items())


class Planting:
    def __init__(self, recorded: Recorded, scenario: Scenario) -> None:
        """`scenario` has its scales and shares filled in."""
        self._recorded, self._scenario = recorded, scenario
        self._levels = {name: q.eligible for name, q in recorded.single_choices.items()}
        self._levels |= recorded.levels

    def obstacle(self, hypothesis: Hypothesis) -> str | None:
        """Why no effect can be planted, if none can."""
        recorded = self._recorded
        for name in filter(None, (hypothesis.outcome, hypothesis.through)):
            quantity = recorded.behind(name)
            if quantity is None:
                return why_not_given(name)
            if name == hypothesis.through and recorded.measures(name)[0].name != quantity.name:
                return f"`{name}` is one question of a score, and effects pass through whole scores"
            if isinstance(quantity, PickedNumber):
                if hypothesis.through:
                    return f"`{name}` follows from the list shown and the person's tastes"
                for factor in hypothesis.compare.keys() - recorded.leave_lists_alone:
                    return f"`{name}` follows from the lists, which differ by {factor}"
                if not hypothesis.compare:
                    return f"`{name}` follows from the lists"
        return None

    def effects(self) -> tuple[Effect, ...]:
        """Mediators come first, since a part of an outcome's effect passes through them."""
        waiting: dict[str, list[Hypothesis]] = defaultdict(list)
        for hypothesis in self._recorded.hypotheses:
            if hypothesis.smallest_effect and not self.obstacle(hypothesis):
                waiting[self._source(hypothesis.outcome)].append(hypothesis)
                if hypothesis.through:
                    waiting.setdefault(self._source(hypothesis.through), [])
        mediated = [h for each in waiting.values() for h in each if h.through and _sign(h)]
        effects: list[Effect] = []
        while waiting:
            source = min(waiting, key=lambda name: self._mediators(waiting[name], waiting))
            own = waiting.pop(source)
            served = [h for h in mediated if self._source(str(h.through)) == source]
            ready = [h for h in own if not h.through or self._source(h.through) not in waiting]
            effects += self._slopes(source, [h for h in ready if h in mediated], effects)
            effects += self._shifts(source, [h for h in own if not h.through], served, effects)
        return tuple(effects)

    def size(self, hypothesis: Hypothesis, effects: Sequence[Effect]) -> float:
        """What these effects make of the comparison, in the unit of `smallest_effect`."""
        outcome = hypothesis.outcome
        if hypothesis.through:
            mediator = self._source(hypothesis.through)
            slope = sum(
                effect.d
                for effect in self._on(outcome, effects)
                if effect.per and self._source(effect.per) == mediator
            )
            size = slope * self._contrast(mediator, hypothesis.compare, effects)
        else:
            size = self._contrast(outcome, hypothesis.compare, effects)
        return size / self._unit(outcome, effects)

    def out_of_reach(self, name: str, effects: Sequence[Effect]) -> bool:
        """Whether some cell's mean or share would lie beyond the measure's range."""
        low, high = self._quantity(name).reach(self._scenario)
        own = self._on(name, effects)
        cells = cells_of({f: self._levels[f] for effect in own for f in effect.where})
        return not all(low <= self._mean(name, cell, effects) <= high for cell in cells)

    def _source(self, name: str) -> str:
        return self._recorded.source_of(name)

    def _quantity(self, name: str) -> Quantity:
        quantity = self._recorded.behind(name)
        assert quantity is not None
        return quantity

    def _mediators(self, hypotheses: list[Hypothesis], among: Mapping[str, object]) -> int:
        return sum(self._source(h.through) in among for h in hypotheses if h.through)

    def _on(self, name: str, effects: Sequence[Effect]) -> list[Effect]:
        recorded, quantity = self._recorded, self._quantity(name)
        counted = quantity.counted if isinstance(quantity, SingleChoice) else None
        return [
            effect
            for effect in effects
            if recorded.behind(effect.outcome) is quantity
            and recorded.steps_of(name) <= recorded.steps_of(effect.outcome)
            and effect.option in (None, counted)
        ]

    def _share(self, factor: str, level: str) -> float:
        """Factors count equally, and answers by how common they are."""
        if factor in self._recorded.levels:
            return 1 / len(self._levels[factor])
        return self._scenario.shares[factor].get(level, 0)

    def _mean(self, name: str, levels: Cell, effects: Sequence[Effect]) -> float:
        """How far the effects move a measure at these levels, averaged over other factors."""
        total = 0.0
        for effect in self._on(name, effects):
            fitting = math.prod(
                levels[factor] == level if factor in levels else self._share(factor, level)
                for factor, level in effect.where.items()
            )
            cause = self._mean(effect.per, levels | effect.where, effects) if effect.per else 1
            total += effect.d * fitting * cause
        return total

    def _contrast(
        self, name: str, compare: Mapping[str, Sequence[str]], effects: Sequence[Effect]
    ) -> float:
        terms = self._terms(name, compare)
        return sum(weight * self._mean(name, levels, effects) for levels, weight in terms)

    def _terms(self, name: str, compare: Mapping[str, Sequence[str]]) -> list[tuple[Cell, float]]:
        quantity = self._quantity(name)
        if compare or not isinstance(quantity, ListPick):
            return list(terms_of(compare))
        # Against chance: the first list's gain over the mean of those beside it.
        first, *others = quantity.recommenders
        gain = 1 - 1 / quantity.lists
        rest = [({RECOMMENDER: other}, -gain / len(others)) for other in others]
        return [({RECOMMENDER: first}, gain), *rest]

    def _sd_beside(self, cause: str, outcome: str) -> float:
        """Of a mediator as the outcome meets it: its mean over a list's items varies less."""
        quantity, (_, by_subject) = (
            self._quantity(cause),
            self._recorded.shared_keys(cause, outcome),
        )
        sd = quantity.sd(self._scenario)
        if quantity.about != ITEM or by_subject:
            return sd
        return sd * math.sqrt(quantity.person_share + (1 - quantity.person_share) / quantity.items)

    def _widening(self, name: str, effects: Sequence[Effect]) -> float:
        """A mediator adds its own variance to a number's."""
        quantity = self._quantity(name)
        if isinstance(quantity, SingleChoice | ListPick):
            return 1.0
        added = [e.d * self._sd_beside(e.per, name) for e in self._on(name, effects) if e.per]
        return math.hypot(1, math.hypot(*added) / quantity.sd(self._scenario))

    def _unit(self, name: str, effects: Sequence[Effect]) -> float:
        measure = self._recorded.measures(name)[0].name
        return self._quantity(name).unit(measure, self._scenario) * self._widening(name, effects)

    def _path(self, hypothesis: Hypothesis) -> float:
        """The mediator's effect, in its unit, at which both paths are about equally strong."""
        outcome, mediator = hypothesis.outcome, str(hypothesis.through)
        quantity = self._quantity(outcome)
        indirect = abs(_size(hypothesis) * self._unit(outcome, ())) / quantity.sd(self._scenario)
        return indirect / min(indirect**0.5, _USUAL_PATH) * self._sd_beside(mediator, outcome)

    def _slopes(
        self, source: str, hypotheses: list[Hypothesis], effects: Sequence[Effect]
    ) -> list[Effect]:
        """Of an outcome on each mediator, given the effect on that mediator."""
        quantity, paths = self._quantity(source), {}
        sd = quantity.sd(self._scenario)
        for hypothesis in hypotheses:
            mediator = self._source(str(hypothesis.through))
            moved = self._contrast(mediator, hypothesis.compare, effects)
            if abs(moved) > 1e-6 and mediator not in paths:
                indirect = _size(hypothesis) * self._unit(hypothesis.outcome, ())
                paths[mediator] = indirect / moved * self._sd_beside(mediator, source) / sd
        strength = math.hypot(*paths.values())
        factor = min(_STRONGEST_PATH / strength, 1) if paths else 1
        if not isinstance(quantity, SingleChoice | ListPick):
            factor /= math.sqrt(1 - (factor * strength) ** 2)
        return [
            _effect(source, factor * path * sd / self._sd_beside(mediator, source), per=mediator)
            for mediator, path in paths.items()
        ]

    def _shifts(
        self,
        source: str,
        own: list[Hypothesis],
        served: list[Hypothesis],
        effects: Sequence[Effect],
    ) -> list[Effect]:
        """The smallest effects by level that give the hypotheses, and the mediations served."""
        wanted = [
            PlantedContrast(
                h.compare, _size(h) * self._unit(h.outcome, effects), h.expect == "different"
            )
            for h in own
        ]
        for hypothesis in served:
            if not any(_same(hypothesis.compare, contrast.compare) for contrast in wanted):
                wanted.append(PlantedContrast(hypothesis.compare, self._path(hypothesis), True))
        if not wanted:
            return []
        patterns = [
            [Effect(outcome=source, d=weight, where=at) for at, weight in terms]
            for terms in (self._terms(source, contrast.compare) for contrast in wanted)
        ]
        gains = np.array([[self._contrast(source, c.compare, p) for p in patterns] for c in wanted])
        present = np.array([self._contrast(source, c.compare, effects) for c in wanted])
        sums: dict[tuple[tuple[str, str], ...], float] = defaultdict(float)
        for amount, pattern in zip(_amounts(gains, present, wanted), patterns, strict=True):
            for effect in pattern:
                sums[tuple(effect.where.items())] += amount * effect.d
        return [_effect(source, d, where=dict(at)) for at, d in sums.items() if abs(d) > 5e-5]


def _sign(hypothesis: Hypothesis) -> int:
    return _SIGNS[hypothesis.expect]


def _size(hypothesis: Hypothesis) -> float:
    return _sign(hypothesis) * (hypothesis.smallest_effect or 0)


def _same(one: Mapping[str, Sequence[str]], other: Mapping[str, Sequence[str]]) -> bool:
    return one.keys() == other.keys() and all(set(one[f]) == set(other[f]) for f in one)


def _effect(outcome: str, d: float, where: Cell | None = None, per: str | None = None) -> Effect:
    return Effect(outcome=outcome, d=round(min(max(d, -3), 3), 4), where=where or {}, per=per)


def _amounts(gains: Floats, present: Floats, wanted: list[PlantedContrast]) -> Floats:
    """Of each pattern. `gains` has what one of each adds to each contrast.

    Contrasts can be tied, as A − B, B − C and A − C are. Then each is at least as large as wanted,
    and their sum the least. If they contradict each other, this is the nearest in least squares.
    """
    sizes = np.array([contrast.size for contrast in wanted])
    nearest = np.linalg.lstsq(gains, sizes - present, rcond=1e-9)[0]
    if np.allclose(gains @ nearest + present, sizes):
        return nearest
    directions = [(1, -1) if contrast.either_way else (1,) for contrast in wanted]
    zero = sizes == 0
    for flips in itertools.islice(itertools.product(*directions), _MAX_FLIPS):
        signs = np.sign(sizes) * flips
        solved = linprog(
            signs @ gains,
            A_ub=-signs[:, None] * gains,
            b_ub=signs * present - abs(sizes),
            A_eq=gains * zero[:, None],
            b_eq=-present * zero,
            bounds=(None, None),
        )
        if solved.success:
            return np.linalg.lstsq(gains, gains @ solved.x, rcond=1e-9)[0]
    return nearest
