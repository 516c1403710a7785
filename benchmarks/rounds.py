"""Measure what the recommenders learn from four rounds of reactions, beside EASE.

People who were left out of training see lists from one half of the catalogue, and react as their
real ratings suggest. Their top 5 of the other half are then judged by their ratings. An optional
argument gives the number of splits.

The weights of the reactions were chosen on the splits 100 to 104, which are never scored here.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import verdict
from benchmarks.rated_sets import Split, complete, jester, movielens, splits
from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.fitting.feedback import model_from_feedback
from recommender_core.models.fitting.rating_model import train_rating_model
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import specs_of

ROUNDS, LENGTH, FAVOURITES, PEOPLE = 4, 6, 5, 120
BEST_RATED, LIKED_OR_NOT = "best-rated", "logit: like or dislike"
Scores = Callable[[Profile], Floats]
"""Such a function scores all items for a profile."""


class Person:
    """A Person reacts to lists by their real ratings. An item's ID is its column, as text."""

    def __init__(self, split: Split, ratings: Floats, scale: tuple[float, float]) -> None:
        self._ratings = ratings
        self._scale = scale
        self._askable = split.rng.permutation(split.askable(ratings))  # This order breaks ties.
        self._is_liked = ratings > np.nanmean(ratings)

    def after_rounds(self, scores: Scores, react: str, start: Profile | None = None) -> Floats:
        """Return the scores once the person has reacted to each list by the method `react`."""
        profile = start or Profile()
        unseen = self._askable[~np.isin(self._askable, list(map(int, profile.likes)))]
        for _ in range(ROUNDS):
            ranked = unseen[np.argsort(-scores(profile)[unseen], kind="stable")]
            listed, unseen = ranked[:LENGTH], ranked[LENGTH:]
            if len(listed):
                profile = getattr(self, react)(profile, listed)
        return scores(profile)

    def favourites(self) -> Profile:
        best = self._askable[np.argsort(-self._ratings[self._askable], kind="stable")]
        return Profile(likes=_ids(best[:FAVOURITES]), favourites=_ids(best[:FAVOURITES]))

    def like_or_dislike(self, profile: Profile, listed: Rows) -> Profile:
        liked, others = self._liked_and_others(listed)
        return replace(
            profile, likes=[*profile.likes, *liked], dislikes=[*profile.dislikes, *others]
        )

    def like_or_pass(self, profile: Profile, listed: Rows) -> Profile:
        liked, others = self._liked_and_others(listed)
        return replace(profile, likes=[*profile.likes, *liked], passed=[*profile.passed, *others])

    def rate(self, profile: Profile, listed: Rows) -> Profile:
        ratings = {**profile.ratings, **dict(zip(_ids(listed), self._ratings[listed], strict=True))}
        rescaled = {item: np.interp(value, self._scale, (-1, 1)) for item, value in ratings.items()}
        return replace(profile, ratings=ratings, list_ratings=rescaled)

    def pick(self, profile: Profile, listed: Rows) -> Profile:
        best = str(listed[self._ratings[listed].argmax()])
        return replace(profile, choices=[*profile.choices, (_ids(listed), best)])

    def _liked_and_others(self, listed: Rows) -> tuple[list[str], list[str]]:
        return _ids(listed[self._is_liked[listed]]), _ids(listed[~self._is_liked[listed]])


def _ids(rows: Rows) -> list[str]:
    return [str(row) for row in rows]


def own_recommenders(split: Split, scale: tuple[float, float]) -> tuple[Scores, Scores]:
    """Train both models, and return the scores of `logit` and `item_knn` as a study gets them."""
    catalogue = split.needs.catalogue
    provenance = Provenance(simulated=False, source="", users=0, observations=0)
    choice_model = model_from_feedback(split.feedback, None, split.needs, provenance, 0)
    user, item = np.nonzero(np.isfinite(split.training))
    users = tuple(map(str, range(len(split.training))))
    ratings = Ratings(users, catalogue.ids, user, item, split.training[user, item])
    rating_model = train_rating_model(ratings, scale)
    inputs = SharedInputs(catalogue, catalogue.ids, Path(), choice_model, rating_model)
    recommenders = Recommenders(specs_of(logit={"type": "logit"}, knn={"type": "item_knn"}), inputs)

    def scores(name: str, profile: Profile) -> Floats:
        ranking = recommenders.for_person(profile, seed=0, withheld=()).ranking(name, LENGTH)
        return ranking.scores[np.argsort(list(map(int, ranking.items)))]

    return partial(scores, "logit"), partial(scores, "knn")


def ease(split: Split, penalty: float, dislike: float) -> Scores:
    """Train EASE (Steck 2019) on who liked what. A dislike counts as the number `dislike`.

    Until it knows of any reaction, it lists the best-rated items.
    """
    centred = split.training - np.nanmean(split.training, axis=1, keepdims=True)
    known = (centred > 0) + dislike * (centred <= 0)
    inverse = np.linalg.inv(known.T @ known + penalty * np.eye(known.shape[1]))
    weights = np.eye(len(inverse)) - inverse / inverse.diagonal()
    best_rated = split.feedback.baseline

    def scores(profile: Profile) -> Floats:
        reactions = np.zeros(len(weights))
        reactions[list(map(int, profile.likes))] = 1
        reactions[list(map(int, profile.dislikes))] = dislike
        return reactions @ weights if reactions.any() else best_rated

    return scores


def gains(split: Split, scale: tuple[float, float]) -> dict[str, float]:
    """Return the gain of each recommender, and each way of reacting, on one split."""
    split = split._replace(scored=split.scored[:PEOPLE])
    people = [Person(split, ratings, scale) for ratings in split.scored]
    logit, knn = own_recommenders(split, scale)
    rounds = {
        LIKED_OR_NOT: (logit, "like_or_dislike"),
        "logit: like or pass": (logit, "like_or_pass"),
        "logit: rate": (logit, "rate"),
        "logit: pick one": (logit, "pick"),
        "item_knn: like or dislike": (knn, "like_or_dislike"),
    }
    for penalty in (100, 500, 2000, 10_000):
        rounds[f"EASE on likes, penalty {penalty}"] = ease(split, penalty, 0), "like_or_dislike"
        rounds[f"EASE on both, penalty {penalty}"] = ease(split, penalty, -1), "like_or_dislike"
    scores = {name: [each.after_rounds(*how) for each in people] for name, how in rounds.items()}
    scores["logit: favourites, no rounds"] = [logit(each.favourites()) for each in people]
    scores["logit: favourites, then like or dislike"] = [
        each.after_rounds(logit, "like_or_dislike", each.favourites()) for each in people
    ]
    found = {name: split.gain(np.array(values)) for name, values in scores.items()}
    return found | {BEST_RATED: split.gain(split.feedback.baseline)}


def meets_target(name: str, matrix: Floats, candidates: Rows, count: int, least: float) -> bool:
    """Print each mean gain, divided by that of the best-rated items, and check the main one."""
    scale = float(np.nanmin(matrix)), float(np.nanmax(matrix))
    table = pd.DataFrame([gains(split, scale) for split in splits(matrix, candidates, count)])
    best_rated = table.pop(BEST_RATED)
    ratios = table.mean() / best_rated.mean()
    standard_errors = (table - np.outer(best_rated, ratios)).sem() / best_rated.mean()
    print(f"\n{name}: the best-rated items gain {best_rated.mean():.3f}")
    print(pd.DataFrame({"ratio": ratios, "SE": standard_errors}).round(3).to_string())
    return verdict(
        "Gain after 4 rounds of 6 liked-or-not items", ratios[LIKED_OR_NOT], at_least=least
    )


def main(count: int) -> bool:
    """Return whether the target is met on both data sets, with `count` splits of each."""
    jokes, films = jester(), movielens()
    met = [
        meets_target("jester, who rated every joke", jokes, complete(jokes), count, 1.20),
        meets_target("movielens_small", films, np.arange(len(films)), count, 1.28),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 12))
