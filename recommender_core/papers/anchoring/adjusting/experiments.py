"""Test whether adjusted training data predict better: the two experiments of section 3.2.2.

A *protocol* says which ratings the predictions are scored on. The *training data* are unbiased,
biased or adjusted ratings. The *algorithms* are the paper's four, as Surprise implements them.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from surprise import SVD, BaselineOnly, Dataset, KNNBaseline, Reader

from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.experiment.anchors import CONTROL, INITIAL
from recommender_core.files.arrays import Floats
from recommender_core.papers.anchoring.adjusting.adjustments import MIN_PEOPLE, UNBIASED
from recommender_core.papers.anchoring.adjusting.selection import is_anchored

PAPER = "paper"
LEAK_FREE = "leak-free"
SCORED_ON = {PAPER: INITIAL, LEAK_FREE: CONTROL}
"""The condition whose ratings each protocol scores on."""
SCORE_KEYS = ["protocol", "algorithm", "training"]

_NEIGHBOURS = partial(KNNBaseline, verbose=False)
_ALGORITHMS = {
    "baseline": partial(BaselineOnly, verbose=False),
    "svd": partial(SVD, random_state=0),
    "cf_user": partial(_NEIGHBOURS, sim_options={"name": "pearson_baseline", "user_based": True}),
    "cf_item": partial(_NEIGHBOURS, sim_options={"name": "pearson_baseline", "user_based": False}),
}


class PredictionScore(NamedTuple):
    """A PredictionScore says how well one algorithm predicts from one kind of training data."""

    protocol: str
    algorithm: str
    training: str
    rmse: float
    by_person: pd.Series
    """Each participant's mean squared error."""


class Experiments:
    """Experiments train on some of a study's ratings, and score the predictions on others.

    Their methods take training values as series that have the index of `ratings`.
    """

    def __init__(
        self, ratings: pd.DataFrame, scale: tuple[float, float], protocols: Collection[str]
    ) -> None:
        self._scale = scale
        self._anchored = ratings[is_anchored(ratings)]
        self._initial = ratings[ratings["condition"] == INITIAL]
        self.people = self._anchored["participant"].nunique()
        self.test_sets: dict[str, pd.DataFrame] = {}
        """The ratings to score on, for each of the protocols that can be run."""
        for protocol in protocols:
            rows = ratings[ratings["condition"] == SCORED_ON[protocol]]
            if len(rows) and self.people >= MIN_PEOPLE:
                self.test_sets[protocol] = rows
        self._half_of_initial = self._initial.groupby("participant").size() // 2
        anchored_counts = self._anchored.groupby("participant").size()
        self.training_sizes = self._half_of_initial.combine(anchored_counts, min, 0)
        """How many ratings of each person a sample trains on, whatever the kind of data."""
        self._errors_by_values: dict[bytes, dict[str, pd.Series]] = {}

    @property
    def can_sample(self) -> bool:
        """Whether there are enough ratings for the first experiment."""
        people_to_train_on = int(np.count_nonzero(self.training_sizes))
        return bool(self.test_sets) and people_to_train_on >= MIN_PEOPLE

    def score_sample(
        self, adjusted: Mapping[str, pd.Series], rng: np.random.Generator
    ) -> list[PredictionScore]:
        """Run one sample of the first experiment. All training data meet the same test ratings."""
        initial, anchored = self._initial, self._anchored
        positions = _random_positions(initial, rng)
        test_sets = dict(self.test_sets)
        if PAPER in test_sets:
            test_sets[PAPER] = initial[positions >= _for_each_row(self._half_of_initial, initial)]
        unbiased = initial[positions < _for_each_row(self.training_sizes, initial)]
        scores = list(_scores(UNBIASED, self._errors(unbiased, test_sets), test_sets))
        is_drawn = _random_positions(anchored, rng) < _for_each_row(self.training_sizes, anchored)
        for training, values in adjusted.items():
            if is_drawn.all():  # In the default design, every sample has all anchored ratings.
                errors = self._errors_of_all_anchored(values)
            else:
                errors = self._errors(_with_ratings(anchored[is_drawn], values), test_sets)
            scores += _scores(training, errors, test_sets)
        return scores

    def score_all(self, training: str, values: pd.Series) -> list[PredictionScore]:
        """Run the second experiment: train on all anchored ratings, and score on all test sets."""
        return list(_scores(training, self._errors_of_all_anchored(values), self.test_sets))

    def _errors_of_all_anchored(self, values: pd.Series) -> dict[str, pd.Series]:
        """Return `_errors` after training on all of these values. The same ones are fitted once."""
        train = _with_ratings(self._anchored, values)
        key = hashlib.sha256(train["rating"].to_numpy().tobytes()).digest()
        if key not in self._errors_by_values:
            self._errors_by_values[key] = self._errors(train, self.test_sets)
        return self._errors_by_values[key]

    def _errors(
        self, train: pd.DataFrame, test_sets: Mapping[str, pd.DataFrame]
    ) -> dict[str, pd.Series]:
        """Return each algorithm's squared errors, with the index of the test ratings."""
        test = pd.concat(test_sets.values())
        errors = squared_errors(train, test, self._scale)
        return {algorithm: pd.Series(values, test.index) for algorithm, values in errors.items()}


def squared_errors(
    train: pd.DataFrame, test: pd.DataFrame, scale: tuple[float, float]
) -> dict[str, Floats]:
    """Train each algorithm, and return its squared error for each row of `test`.

    Both tables have the columns participant, item and rating.
    """
    rows = train[["participant", "item", "rating"]]
    trainset = Dataset.load_from_df(rows, Reader(rating_scale=scale)).build_full_trainset()
    pairs = list(zip(test["participant"].tolist(), test["item"].tolist(), strict=True))
    errors = {}
    for name, algorithm in _ALGORITHMS.items():
        try:
            fitted = algorithm().fit(trainset)
        except ZeroDivisionError:  # The baselines fit exactly, and leave no similarity to measure.
            fitted = _ALGORITHMS["baseline"]().fit(trainset)
        estimates = np.array([fitted.predict(person, item).est for person, item in pairs])
        errors[name] = (estimates - test["rating"].to_numpy()) ** 2
    return errors


def compare_training_data(scores: Sequence[PredictionScore]) -> pd.DataFrame:
    """Test each pair of training data, given the scores of all samples in order.

    A negative difference is a gain. The paper's test is across samples. Those reuse the same
    people, so that more samples make any difference significant. The test across participants
    asks whether it would hold for other people.
    """
    grouped: dict[tuple[str, str], dict[str, list[PredictionScore]]] = {}
    for score in scores:
        by_training = grouped.setdefault((score.protocol, score.algorithm), {})
        by_training.setdefault(score.training, []).append(score)
    rows = []
    for (protocol, algorithm), by_training in grouped.items():
        by_sample, by_person = {}, {}
        for training, samples in by_training.items():
            by_sample[training] = np.array([score.rmse for score in samples])
            by_person[training] = np.mean([score.by_person for score in samples], axis=0)
        for against, training in combinations(by_training, 2):
            differences = by_sample[training] - by_sample[against]
            p_samples = _paired_p(differences)
            p_people = _paired_p(by_person[training] - by_person[against])
            rows.append(
                [protocol, algorithm, training, against, differences.mean(), p_samples, p_people]
            )
    columns = [*SCORE_KEYS, "against", "difference", "p_samples", "p_participants"]
    table = pd.DataFrame(rows, columns=columns)
    table["p_holm"] = table.groupby("protocol")["p_participants"].transform(holm)
    return table


def _paired_p(differences: Floats) -> float:
    """Return the two-sided p of a paired t-test, or NaN if the differences do not vary."""
    return stats.ttest_1samp(differences, 0).pvalue if np.ptp(differences) > 1e-12 else np.nan


def _scores(
    training: str, errors: Mapping[str, pd.Series], test_sets: Mapping[str, pd.DataFrame]
) -> Iterator[PredictionScore]:
    """Yield a score for each protocol and algorithm, from the algorithms' squared errors."""
    all_squares = pd.DataFrame(errors)
    for protocol, test in test_sets.items():
        squares = all_squares.loc[test.index]
        by_person = squares.groupby(test["participant"]).mean()
        for algorithm in errors:
            rmse = squares[algorithm].mean() ** 0.5
            yield PredictionScore(protocol, algorithm, training, rmse, by_person[algorithm])


def _with_ratings(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    return rows.assign(rating=values[rows.index])


def _random_positions(rows: pd.DataFrame, rng: np.random.Generator) -> Floats:
    """Return each row's position, from 0, in a random order of its participant's rows."""
    lots = pd.Series(rng.random(len(rows)), rows.index)
    return lots.groupby(rows["participant"]).rank(method="first").to_numpy() - 1


def _for_each_row(by_participant: pd.Series, rows: pd.DataFrame) -> Floats:
    return by_participant.reindex(rows["participant"], fill_value=0).to_numpy(float)
