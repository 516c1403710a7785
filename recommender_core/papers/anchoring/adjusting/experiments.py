"""Does adjusted training data predict better? The two experiments of section 3.2.2."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommender_core.experiment.anchors import CONTROL, INITIAL
from recommender_core.papers.anchoring.adjusting.adjustments import UNBIASED
from recommender_core.papers.anchoring.adjusting.algorithms import squared_errors
from recommender_core.papers.anchoring.adjusting.selection import is_anchored
from recommender_core.papers.anchoring.adjusting.slopes import MIN_PEOPLE
from recommender_core.rating.adjustment import Floats

PAPER, LEAK_FREE = "paper", "leak-free"
SCORED_ON = {PAPER: INITIAL, LEAK_FREE: CONTROL}
KEYS = ["protocol", "algorithm", "training"]


class PredictionScore(NamedTuple):
    protocol: str
    algorithm: str
    training: str
    rmse: float
    by_person: pd.Series
    """Each participant's mean squared error."""


class Experiments:
    """Adjusted ratings come as series with the index of `ratings`."""

    def __init__(
        self, ratings: pd.DataFrame, scale: tuple[float, float], protocols: Collection[str]
    ) -> None:
        self.scale = scale
        self.anchored = ratings[is_anchored(ratings)]
        self.initial = ratings[ratings["condition"] == INITIAL]
        self.people = self.anchored["participant"].nunique()
        tests = {p: ratings[ratings["condition"] == SCORED_ON[p]] for p in protocols}
        self.tests = {p: rows for p, rows in tests.items() if len(rows) and self._enough_people}
        halves = self.initial.groupby("participant").size() // 2
        self.sizes = halves.combine(self.anchored.groupby("participant").size(), min, 0)
        """Training ratings per person in a sample: the same for every kind of training data."""
        self._halves = halves
        self._remembered: dict[bytes, dict[str, pd.Series]] = {}

    @property
    def _enough_people(self) -> bool:
        return self.people >= MIN_PEOPLE

    @property
    def can_sample(self) -> bool:
        return bool(self.tests) and (self.sizes > 0).sum() >= MIN_PEOPLE

    def sample(
        self, adjusted: Mapping[str, pd.Series], rng: np.random.Generator
    ) -> list[PredictionScore]:
        """One sample of the first experiment. All training data meet the same test ratings."""
        places = _shuffled_places(self.initial, rng)
        held_out = self.initial[places >= _per_row(self._halves, self.initial)]
        tests = {p: held_out if p == PAPER else rows for p, rows in self.tests.items()}
        unbiased = self.initial[places < _per_row(self.sizes, self.initial)]
        scores = list(self._scores(UNBIASED, self._errors(unbiased, tests), tests))
        drawn = _shuffled_places(self.anchored, rng) < _per_row(self.sizes, self.anchored)
        for name, values in adjusted.items():
            if drawn.all():  # The default design: every sample trains on all anchored ratings.
                errors = self._errors_from_all(values)
            else:
                errors = self._errors(_with(self.anchored[drawn], values), tests)
            scores += self._scores(name, errors, tests)
        return scores

    def whole(self, name: str, values: pd.Series) -> list[PredictionScore]:
        """The second experiment: train on all anchored ratings, and score on all of the others."""
        return list(self._scores(name, self._errors_from_all(values), self.tests))

    def _errors_from_all(self, values: pd.Series) -> dict[str, pd.Series]:
        train = _with(self.anchored, values)
        key = hashlib.sha256(train["rating"].to_numpy().tobytes()).digest()
        if key not in self._remembered:
            self._remembered[key] = self._errors(train, self.tests)
        return self._remembered[key]

    def _errors(
        self, train: pd.DataFrame, tests: Mapping[str, pd.DataFrame]
    ) -> dict[str, pd.Series]:
        test = pd.concat(tests.values())
        errors = squared_errors(train, test, self.scale)
        return {algorithm: pd.Series(values, test.index) for algorithm, values in errors.items()}

    def _scores(
        self, name: str, errors: Mapping[str, pd.Series], tests: Mapping[str, pd.DataFrame]
    ) -> Iterator[PredictionScore]:
        for protocol, test in tests.items():
            for algorithm, all_errors in errors.items():
                squares = all_errors[test.index]
                by_person = squares.groupby(test["participant"]).mean()
                yield PredictionScore(protocol, algorithm, name, squares.mean() ** 0.5, by_person)


def _with(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    return rows.assign(rating=values[rows.index])


def _shuffled_places(rows: pd.DataFrame, rng: np.random.Generator) -> Floats:
    """Each row's place, from 0, in a random order of its participant's rows."""
    lots = pd.Series(rng.random(len(rows)), rows.index)
    return lots.groupby(rows["participant"]).rank(method="first").to_numpy() - 1


def _per_row(by_person: pd.Series, rows: pd.DataFrame) -> Floats:
    return by_person.reindex(rows["participant"], fill_value=0).to_numpy(float)
