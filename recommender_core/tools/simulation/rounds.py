"""Model how answers change over rounds: by planted trends, and by each person's own.

A *run* is a series of rounds. A person has one, or one for each `for_each` repeat and for each of
the lists that stand side by side. An answer's trait is then the sum of four parts, whose variances
add up to 1 in every round: the person's, the run's, the run's own trend, and the round's.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.plan.plan import ROUND
from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.scenario import Effect, Scenario
from recommender_core.tools.simulation.value_index import Indices

USUAL_TREND_SD = 0.2
_SHARE_OF_THE_RUN = 0.5
"""Where a person has several runs, this share of what is not the person's lasts through a run.
Without it, many rounds would average away all noise from a comparison within people."""


def z_scores(rounds: Collection[int]) -> dict[int, float]:
    """Return how many SDs each of these rounds lies from their mean."""
    numbers = np.array(list(rounds), float)
    scores = (numbers - numbers.mean()) / (numbers.std() or 1)
    return dict(zip(rounds, scores.tolist(), strict=True))


def round_by_round(trend: Effect, rounds: Iterable[int]) -> Iterator[Effect]:
    """Yield the shift in each of the outcome's rounds that an effect `per` round comes to."""
    for number, z in z_scores(list(rounds)).items():
        if trend.where.get(ROUND, str(number)) == str(number):
            where = trend.where | {ROUND: str(number)}
            yield trend.model_copy(update={"d": trend.d * z, "per": None, "where": where})


def variance_of_the_run(scenario: Scenario, runs: int) -> float:
    """Return the share of a trait's variance that lasts through one of so many runs, no longer."""
    return _SHARE_OF_THE_RUN * (1 - scenario.repeat_correlation) if runs > 1 else 0.0


def largest_trend_sd(scenario: Scenario) -> float:
    """Return the `trend_sd` at which trends may take all the variance that is left for them."""
    left = 1 - scenario.repeat_correlation - variance_of_the_run(scenario, runs=2)
    # No round lies more than √3 SDs from the middle.
    return math.floor(1000 * math.sqrt(left / 3)) / 1000


class RunTraits(NamedTuple):
    """RunTraits are standard normal numbers, with a row for each person and a column per run."""

    level: Floats
    trend: Floats

    @classmethod
    def draw(
        cls, count: int, runs: int, scenario: Scenario, rng: np.random.Generator
    ) -> "RunTraits":
        """Draw them for so many people. A person's trends are as alike as their repeats are."""
        alike = scenario.repeat_correlation
        of_person, of_run = rng.standard_normal((count, 1)), rng.standard_normal((count, runs))
        trend = math.sqrt(alike) * of_person + math.sqrt(1 - alike) * of_run
        return cls(rng.standard_normal((count, runs)), trend)

    def take(self, people: Indices) -> "RunTraits":
        return RunTraits(self.level[people], self.trend[people])

    def changing_part(
        self, person: Indices, run: Indices, z: Floats, noise: Floats, scenario: Scenario
    ) -> Floats:
        """Return what each value adds to the person's part. `z` is its round's z-score."""
        of_run = variance_of_the_run(scenario, self.level.shape[1])
        trend_sd = (scenario.trend_sd or 0) * z
        of_round = (1 - scenario.repeat_correlation - of_run - trend_sd**2).clip(0)
        return (
            math.sqrt(of_run) * self.level[person, run]
            + trend_sd * self.trend[person, run]
            + np.sqrt(of_round) * noise
        )
