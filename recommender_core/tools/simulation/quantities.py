"""Define the kinds of value that a simulated person gives, except Likert answers (`likert.py`).

Every value is drawn from two things: a *trait*, which is standard normal, and a *shift*, which is
the sum of the planted effects. Each class turns those into its own kind of value. A shift is in
the *unit of effects*: SDs for a number, and a plain difference for a share.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr

from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.scenario import ScaleAssumptions, Scenario
from recommender_core.tools.simulation.value_index import Indices, LabelArray

ITEM = "item"
LIST = "list"
PERSON_SHARE = 0.35
"""The share of the true variance in an answer about one item that is the person's."""


class DrawInputs(NamedTuple):
    """DrawInputs decide the values of a quantity. Each array has one entry per value."""

    trait: Floats
    shift: Floats
    """The sum of the effects that apply to the value."""
    shift_by_option: Mapping[str, Floats]
    """The same sum for the effects that name an `option`."""
    page: Indices
    """The number of the page that the value is on, counted from 0."""

    def lists_per_page(self) -> Indices:
        return np.bincount(self.page)

    def shift_against_other_lists(self) -> Floats:
        """Return the shifts less their page's mean, since what one list gains, the others lose."""
        page_means = np.bincount(self.page, self.shift) / self.lists_per_page()
        return self.shift - page_means[self.page]


class DrawnValues(NamedTuple):
    """DrawnValues are the result of drawing a quantity. Each array has one entry per value."""

    values: dict[str, NDArray[Any]]
    """The values by the name of the measure. A score comes with the answers to its questions."""
    deviation: Floats
    """How far each value lies from the mean before any effect, in the unit of effects."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Quantity:
    """A Quantity is something that a person decides, and on which an effect can be planted."""

    compares_lists: ClassVar[bool] = False
    """Whether one answer compares the lists of a page, so that their values are linked."""

    name: str
    steps: tuple[str, ...]
    """The steps that record it."""
    is_repeated: bool = False
    """Whether one person may give it in several steps, repeats or lists."""
    runs: int = 0
    """In how many series of rounds one person gives it. `rounds.py` explains that."""
    about: str = ""
    """ITEM or LIST if a page records a value for each of those, and otherwise empty."""
    items: int = 1
    """The most items that one page asks it about."""
    is_averaged: bool = False
    """Whether the scenario's scale and effects describe a person's mean over the items."""
    before_assignment: bool = False

    @property
    def person_share(self) -> float:
        """The share of the true variance on one page that is the person's and not the item's."""
        return PERSON_SHARE if self.about == ITEM else 1.0

    def unit(self, measure: str, scenario: Scenario) -> float:
        """Return the shift that moves one of its measures by a `smallest_effect` of 1."""
        return 1.0

    def sd(self, scenario: Scenario) -> float:
        """Return the SD of a single value, in the unit of effects."""
        return self.unit(self.name, scenario)

    def reliability(self, scenario: Scenario) -> float:
        """Return the share of a single value's variance that is due to the trait behind it."""
        return 1.0

    def shift_limits(self, scenario: Scenario) -> tuple[float, float]:
        """Return the shifts that take the mean to the lower and the upper end of the range."""
        return -math.inf, math.inf

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        """Turn each trait and shift into a value."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaledQuantity(Quantity):
    """A ScaledQuantity is a number whose mean and SD stand under `scales` in the scenario."""

    bounds: tuple[float, float]
    """The lowest and highest value that someone who is not screened out can give."""

    def mean_and_sd(self, scenario: Scenario) -> tuple[float, float]:
        scale = scenario.scales[self.name]
        assert scale.mean is not None and scale.sd
        return scale.mean, scale.sd

    def nearest_possible_scale(self, wanted: ScaleAssumptions) -> ScaleAssumptions:
        """Return the scale nearest to `wanted` that this quantity can have."""
        return wanted.model_copy(update={"alpha": None})

    def shift_limits(self, scenario: Scenario) -> tuple[float, float]:
        mean, sd = self.mean_and_sd(scenario)
        low, high = self.bounds
        return (low - mean) / sd, (high - mean) / sd


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberQuantity(ScaledQuantity):
    """A NumberQuantity is the answer to a number question. It is normal, and then rounded."""

    decimals: int = 2

    @property
    def person_share(self) -> float:
        return 1.0 if self.is_averaged else super().person_share

    def unit(self, measure: str, scenario: Scenario) -> float:
        # Rounding adds to the SD that the analysis will find.
        _, sd = self.mean_and_sd(scenario)
        return math.hypot(sd, self._resolution / math.sqrt(12)) / sd

    @property
    def _resolution(self) -> float:
        return 10.0**-self.decimals

    def _rounded(self, exact: Floats) -> Floats:
        return np.round(exact, self.decimals)

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        mean, sd = self.mean_and_sd(scenario)
        exact = mean + sd * (inputs.trait + inputs.shift)
        number = self._rounded(exact).clip(*self.bounds) + 0.0  # Adding turns -0 into 0.
        return DrawnValues({self.name: number}, (number - mean) / sd)


@dataclass(frozen=True, eq=False, kw_only=True)
class SliderQuantity(NumberQuantity):
    """A SliderQuantity is the answer to a slider, which stops only every `step`."""

    step: float

    @property
    def _resolution(self) -> float:
        return self.step

    def _rounded(self, exact: Floats) -> Floats:
        lowest, _ = self.bounds
        return np.round(lowest + self.step * np.rint((exact - lowest) / self.step), 10)


class PriceQuantity(NumberQuantity):
    """A PriceQuantity is what a person would pay for an item."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeQuantity(NumberQuantity):
    """A TimeQuantity is a time in seconds. It is log-normal, and shifts are in SDs of its log."""

    pages: int
    """How many pages the step has."""

    def _mean_and_sd_of_log(self, scenario: Scenario) -> tuple[float, float]:
        """Return the parameters that give the scenario's mean and SD in seconds."""
        mean, sd = self.mean_and_sd(scenario)
        variance = math.log1p((sd / mean) ** 2)
        return math.log(mean) - variance / 2, math.sqrt(variance)

    def shift_limits(self, scenario: Scenario) -> tuple[float, float]:
        mean, sd = self._mean_and_sd_of_log(scenario)
        low, high = self.bounds
        return (math.log(low) - mean) / sd, (math.log(high) - mean) / sd

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        mean, sd = self._mean_and_sd_of_log(scenario)
        exact = np.exp(mean + sd * (inputs.trait + inputs.shift))
        seconds = np.round(exact, self.decimals).clip(*self.bounds)
        return DrawnValues({self.name: seconds}, (np.log(seconds) - mean) / sd)


@dataclass(frozen=True, eq=False, kw_only=True)
class SingleChoiceQuantity(Quantity):
    """A SingleChoiceQuantity is one of several options. Effects move the options' shares."""

    options: tuple[str, ...]
    eligible: tuple[str, ...]
    """The options that screen nobody out."""
    counted: str
    """The option whose share a hypothesis is about."""

    def _shares(self, scenario: Scenario) -> dict[str, float]:
        """Return each option's share before any effect."""
        given = scenario.shares[self.name]
        total = sum(given.values())
        return {option: given.get(option, 0) / total for option in self.options}

    def sd(self, scenario: Scenario) -> float:
        share = self._shares(scenario)[self.counted]
        return max(math.sqrt(share * (1 - share)), 0.01)

    def shift_limits(self, scenario: Scenario) -> tuple[float, float]:
        share = self._shares(scenario)[self.counted]
        return -share, 1 - share

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        before = self._shares(scenario)
        # The options divide a line by their shares, and the trait's percentile is a point on it.
        upper_ends = self._shifted_shares(before, inputs).cumsum(axis=1)
        point = ndtr(inputs.trait)[:, None] * upper_ends[:, -1:]
        chosen = np.count_nonzero(point >= upper_ends[:, :-1], axis=1)
        answers: LabelArray = np.array(self.options, object)[chosen]
        is_counted = (answers == self.counted).astype(float)
        return DrawnValues({self.name: answers}, is_counted - before[self.counted])

    def _shifted_shares(self, before: dict[str, float], inputs: DrawInputs) -> Floats:
        """Return the shares by value and option. What one option gains, the unmoved ones lose."""
        shares = np.full((len(inputs.trait), len(self.options)), list(before.values()), float)
        is_moved = np.zeros(len(self.options), bool)
        for option, shift in [(self.counted, inputs.shift), *inputs.shift_by_option.items()]:
            if shift.any():
                column = self.options.index(option)
                shares[:, column] += shift
                is_moved[column] = True
        if not is_moved.any():
            return shares
        shares = shares.clip(0, 1)
        unmoved = shares[:, ~is_moved]
        if unmoved.any():
            remainder = (1 - shares[:, is_moved].sum(axis=1, keepdims=True)).clip(0)
            shares[:, ~is_moved] *= remainder / unmoved.sum(axis=1, keepdims=True)
        return shares


@dataclass(frozen=True, eq=False, kw_only=True)
class ListPickQuantity(Quantity):
    """A ListPickQuantity is 1 for the list that is picked on a page, and 0 for the others.

    An effect moves the share of picks of the lists that it applies to.
    """

    compares_lists = True

    lists: int
    """How many lists a page shows."""
    recommenders: tuple[str, ...]

    def sd(self, scenario: Scenario) -> float:
        return math.sqrt(self.lists - 1) / self.lists

    def shift_limits(self, scenario: Scenario) -> tuple[float, float]:
        return -1 / (self.lists - 1), 1

    def draw(self, scenario: Scenario, inputs: DrawInputs, rng: np.random.Generator) -> DrawnValues:
        # Each list gets an exponential time whose rate is its share, and the shortest time wins.
        # So a list wins with exactly its share, while a higher trait still favours it.
        lists_per_page = inputs.lists_per_page()
        chance = 1 / lists_per_page[inputs.page]
        share = (chance + inputs.shift_against_other_lists()).clip(1e-12)
        time = -log_ndtr(inputs.trait) / share
        shortest = np.full(len(lists_per_page), np.inf)
        np.minimum.at(shortest, inputs.page, time)
        picked = (time == shortest[inputs.page]).astype(float)
        return DrawnValues({self.name: picked}, picked - chance)


@dataclass(frozen=True, eq=False, kw_only=True)
class PickedNumberQuantity(Quantity):
    """A PickedNumberQuantity is a number of the item that a person picks, such as its calories.

    It is never drawn, because it follows from the list and the person's tastes. `pick_effects.py`
    plants effects on it.
    """

    column: str | None
    """The catalogue's column that holds the number. None stands for the position in the list."""
    is_share: bool
    """Whether the numbers are 0 and 1, so that effects are differences of shares."""
