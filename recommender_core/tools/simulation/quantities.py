"""The kinds of value that a simulated person gives, and how each follows a trait and an effect."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr

from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.tools.simulation.likert import PERSON_SHARE, LikertScale, Shape, calibrate
from recommender_core.tools.simulation.occasions import Floats, Indices, Labels
from recommender_core.tools.simulation.scenario import Scale, Scenario

_TOLERANCE = 0.02
ITEM, LIST = "item", "list"


class Causes(NamedTuple):
    """What decides a quantity's values. Each array has one entry per occasion."""

    trait: Floats
    """Standard normal."""
    shift: Floats
    """The sum of the effects that fit the occasion."""
    shift_of_option: Mapping[str, Floats]
    """Of the effects that name an `option`."""
    page: Indices
    """Numbers the pages from 0, where their lists are compared."""

    def shift_against_others(self) -> Floats:
        """What one list gains, the others on its page lose."""
        return self.shift - (np.bincount(self.page, self.shift) / self.lists)[self.page]

    @property
    def lists(self) -> Indices:
        return np.bincount(self.page)


class Drawn(NamedTuple):
    values: dict[str, NDArray[Any]]
    """By the name of each measure: a score and its questions, or the quantity alone."""
    deviation: Floats
    """From the mean before any effect, in the unit of effects."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Quantity:
    comparative: ClassVar[bool] = False
    """Whether the lists of a page share one answer."""

    name: str
    steps: tuple[str, ...]
    repeated: bool = False
    """Whether one person may meet it in several steps or repeats."""
    about: str = ""
    """ITEM or LIST, if a page records it for each."""
    items: int = 1
    """At most how many items a page asks it about."""
    averaged: bool = False
    """Whether its scale and effects are those of a person's mean over the items."""
    at_entry: bool = False

    @property
    def person_share(self) -> float:
        """Of the true variance on one page; the rest is the item's."""
        return PERSON_SHARE if self.about == ITEM else 1.0

    def unit(self, measure: str, scenario: Scenario) -> float:
        """The effect that moves one of its measures by a `smallest_effect` of 1."""
        return 1.0

    def sd(self, scenario: Scenario) -> float:
        """Of one value, in the unit of effects."""
        return self.unit(self.name, scenario)

    def reach(self, scenario: Scenario) -> tuple[float, float]:
        """The effects that take it to either end of its range."""
        return -math.inf, math.inf

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Scaled(Quantity):
    """A number whose mean and SD are under `scales` in the scenario."""

    bounds: tuple[float, float]
    """Of someone who is not screened out."""

    def mean_and_sd(self, scenario: Scenario) -> tuple[float, float]:
        scale = scenario.scales[self.name]
        assert scale.mean is not None and scale.sd
        return scale.mean, scale.sd

    def nearest(self, wanted: Scale) -> Scale:
        return wanted.model_copy(update={"alpha": None})

    def reach(self, scenario: Scenario) -> tuple[float, float]:
        mean, sd = self.mean_and_sd(scenario)
        return (self.bounds[0] - mean) / sd, (self.bounds[1] - mean) / sd


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(Scaled):
    """The answer to a number question."""

    decimals: int = 2

    @property
    def person_share(self) -> float:
        return 1.0 if self.averaged else super().person_share

    def unit(self, measure: str, scenario: Scenario) -> float:
        _, sd = self.mean_and_sd(scenario)
        rounding = 10.0**-self.decimals / math.sqrt(12)
        return math.hypot(sd, rounding) / sd

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        mean, sd = self.mean_and_sd(scenario)
        exact = mean + sd * (causes.trait + causes.shift)
        number = np.round(exact, self.decimals).clip(*self.bounds) + 0.0  # Never "-0".
        return Drawn({self.name: number}, (number - mean) / sd)


class PriceQuantity(Number):
    """What a person would pay for an item."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Seconds(Number):
    """The time spent on a step. It is log-normal, and effects are in SDs of its logarithm."""

    pages: int

    def _log_mean_and_sd(self, scenario: Scenario) -> tuple[float, float]:
        """Those that give the scenario's mean and SD in seconds."""
        mean, sd = self.mean_and_sd(scenario)
        variance = math.log1p((sd / mean) ** 2)
        return math.log(mean) - variance / 2, math.sqrt(variance)

    def reach(self, scenario: Scenario) -> tuple[float, float]:
        mean, sd = self._log_mean_and_sd(scenario)
        return (math.log(self.bounds[0]) - mean) / sd, (math.log(self.bounds[1]) - mean) / sd

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        mean, sd = self._log_mean_and_sd(scenario)
        exact = np.exp(mean + sd * (causes.trait + causes.shift))
        seconds = np.round(exact, self.decimals).clip(*self.bounds)
        return Drawn({self.name: seconds}, (np.log(seconds) - mean) / sd)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreQuantity(Scaled):
    """A scale's score, or a Likert question that belongs to none."""

    questionnaire: Questionnaire
    questions: tuple[Question, ...]
    points: int
    summed: int
    """The score over the mean of its questions."""

    def _calibrated(self, scale: Scale) -> LikertScale:
        assert scale.mean is not None and scale.sd and scale.alpha
        shape = Shape(self.points, len(self.questions), self.items if self.averaged else 1)
        return calibrate(shape, scale.mean / self.summed, scale.sd / self.summed, scale.alpha)

    def nearest(self, wanted: Scale) -> Scale:
        """`wanted`, unless so few points and questions cannot give it."""
        mean, sd, r = self._calibrated(wanted).moments()
        count, summed = len(self.questions), self.summed
        alpha = min(max(count * r / (1 + (count - 1) * r), 0.05), 0.99)
        sd = max(sd * summed, 0.001)
        got = Scale(mean=round(mean * summed, 3), sd=round(sd, 3), alpha=round(alpha, 3))
        close = all(abs(value - getattr(wanted, key)) < _TOLERANCE for key, value in got)
        return wanted if close else got

    def unit(self, measure: str, scenario: Scenario) -> float:
        scale = self._calibrated(scenario.scales[self.name])
        alone = [question for question in self.questions if question.name == measure]
        one_answer = replace(scale, shape=Shape(self.points, len(alone or self.questions), 1))
        sign = -1 if alone and self._is_turned(alone[0]) else 1
        return float(sign * one_answer.moments()[1] / scale.moments()[1])

    def sd(self, scenario: Scenario) -> float:
        return abs(self.unit(self.name, scenario))

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        scale = self._calibrated(scenario.scales[self.name])
        return self._drawn(scenario, scale.draw(causes.trait, causes.shift, rng))

    def _drawn(self, scenario: Scenario, keyed: Floats) -> Drawn:
        mean, sd = self.mean_and_sd(scenario)
        score = keyed.mean(axis=1) * self.summed
        answers = {q.name: self._as_measured(q, keyed[:, n]) for n, q in enumerate(self.questions)}
        return Drawn({self.name: score} | answers, (score - mean) / sd)

    def _is_turned(self, question: Question) -> bool:
        """Whether the question, analysed by itself, runs against the trait behind it."""
        return question.reverse and not self.questionnaire.is_reversed_alone(question)

    def _as_measured(self, question: Question, keyed: Floats) -> Floats:
        points = self.questionnaire.points_of(question)
        if points < self.points:
            keyed = 1 + np.rint((keyed - 1) * (points - 1) / (self.points - 1))
        return points + 1 - keyed if self._is_turned(question) else keyed


@dataclass(frozen=True, eq=False, kw_only=True)
class Lean(ScoreQuantity):
    """How far a person favours one of two lists. The other list gets the mirrored answer."""

    comparative = True

    def unit(self, measure: str, scenario: Scenario) -> float:
        """For the answer to lie one SD from the midpoint, the lists must differ by two."""
        return 2 * super().unit(measure, scenario)

    def sd(self, scenario: Scenario) -> float:
        return super().sd(scenario) / 2

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        left = np.unique(causes.page, return_index=True)[1]
        is_right = np.ones(len(causes.page), bool)
        is_right[left] = False
        right = np.flatnonzero(is_right)
        left = left[causes.page[right]]
        trait = (causes.trait[right] - causes.trait[left]) / math.sqrt(2)
        scale = self._calibrated(scenario.scales[self.name])
        keyed = np.empty((len(causes.page), len(self.questions)))
        keyed[right] = scale.draw(trait, causes.shift_against_others()[right], rng)
        keyed[left] = self.points + 1 - keyed[right]
        return self._drawn(scenario, keyed)


@dataclass(frozen=True, eq=False, kw_only=True)
class SingleChoice(Quantity):
    options: tuple[str, ...]
    eligible: tuple[str, ...]
    counted: str
    """The option whose share a hypothesis is about."""

    def _shares(self, scenario: Scenario) -> dict[str, float]:
        given = scenario.shares[self.name]
        total = sum(given.values())
        return {option: given.get(option, 0) / total for option in self.options}

    def sd(self, scenario: Scenario) -> float:
        share = self._shares(scenario)[self.counted]
        return max(math.sqrt(share * (1 - share)), 0.01)

    def reach(self, scenario: Scenario) -> tuple[float, float]:
        share = self._shares(scenario)[self.counted]
        return -share, 1 - share

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        """What one option gains, those without an effect lose in proportion."""
        before = self._shares(scenario)
        shares = np.tile(list(before.values()), (len(causes.trait), 1))
        moved = np.zeros(len(self.options), bool)
        for option, shift in [(self.counted, causes.shift), *causes.shift_of_option.items()]:
            if shift.any():
                shares[:, self.options.index(option)] += shift
                moved[self.options.index(option)] = True
        shares = shares.clip(0, 1)
        if shares[:, ~moved].any():
            left = (1 - shares[:, moved].sum(axis=1, keepdims=True)).clip(0)
            shares[:, ~moved] *= left / shares[:, ~moved].sum(axis=1, keepdims=True)
        limits = shares.cumsum(axis=1)
        chosen = (ndtr(causes.trait)[:, None] * limits[:, -1:] >= limits[:, :-1]).sum(axis=1)
        answers: Labels = np.array(self.options, object)[chosen]
        return Drawn({self.name: answers}, (answers == self.counted) - before[self.counted])


@dataclass(frozen=True, eq=False, kw_only=True)
class ListPick(Quantity):
    """Which of the lists on a page is picked. An effect moves the share of the lists it fits."""

    comparative = True

    lists: int
    recommenders: tuple[str, ...]

    def sd(self, scenario: Scenario) -> float:
        return math.sqrt(self.lists - 1) / self.lists

    def reach(self, scenario: Scenario) -> tuple[float, float]:
        return -1 / (self.lists - 1), 1

    def draw(self, scenario: Scenario, causes: Causes, rng: np.random.Generator) -> Drawn:
        """A race that each list wins with its share, whatever the traits have in common."""
        chance = 1 / causes.lists[causes.page]
        time = -log_ndtr(causes.trait) / (chance + causes.shift_against_others()).clip(1e-12)
        best = np.full(len(causes.lists), np.inf)
        np.minimum.at(best, causes.page, time)
        picked = (time == best[causes.page]).astype(float)
        return Drawn({self.name: picked}, picked - chance)


@dataclass(frozen=True, eq=False, kw_only=True)
class PickedNumber(Quantity):
    """A number of the picked item. It follows from the list and tastes, and effects tilt it."""

    column: str | None
    """Of the catalogue; None stands for the item's position in the list."""
    is_share: bool
    """Whether the numbers are 0 and 1, so that effects are differences of shares."""
