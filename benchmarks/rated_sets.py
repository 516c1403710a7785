"""Split real ratings into people to train on and people who pick by their own ratings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.measuring import DATA
from recommender_core.files.arrays import Rows
from recommender_core.files.catalogue import POOLS, Catalogue, Item
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import ChoiceModel, Floats
from recommender_core.models.fitting.from_ratings import RatingFeedback
from recommender_core.models.fitting.inputs import ChoiceModelNeeds
from recommender_core.papers.anchoring.jester import read_ratings

OPTIONS, TOP, MOST_SCORED, FILMS = 4, 5, 400, 200


def jester() -> Floats:
    """Return the Jester ratings as users by items, with NaN where there is no rating."""
    return read_ratings([DATA / "jester" / "jester-5k.csv"])


def movielens() -> Floats:
    return movielens_table().to_numpy()


def movielens_table() -> pd.DataFrame:
    """Return the ratings of the most rated MovieLens films, as users by films."""
    table = pd.read_csv(DATA / "movielens_small" / "ratings.csv")
    table = table[table["movieId"].isin(table["movieId"].value_counts().index[:FILMS])]
    return table.pivot(index="userId", columns="movieId", values="rating")


def complete(matrix: Floats) -> Rows:
    """Return the rows of the people who rated every item, and so can answer any set."""
    return np.flatnonzero(np.isfinite(matrix).all(axis=1))


class Split(NamedTuple):
    """A Split holds the ratings of the people to train on and of the people to be scored."""

    needs: ChoiceModelNeeds
    training: Floats
    scored: Floats
    rng: np.random.Generator

    @property
    def feedback(self) -> RatingFeedback:
        """Return the training ratings in the form from which a choice model is fitted."""
        user, item = np.nonzero(np.isfinite(self.training))
        return RatingFeedback.of(user, item, self.training[user, item], self.training.shape)

    def askable(self, ratings: Floats) -> Rows:
        """Return the items of the elicitation pool that this person rated."""
        return self.needs.elicitation[np.isfinite(ratings[self.needs.elicitation])]

    def pick(self, ratings: Floats, options: Rows) -> Rows:
        """Return the best-rated option of each set. Ties go to the first, in a random order."""
        return options[np.arange(len(options)), ratings[options].argmax(axis=1)]

    def gain(self, scores: Floats) -> float:
        """Return by how much people rated their top-scored items above their mean of the pool.

        Only items that a person rated can be among their top items.
        """
        pool = self.needs.recommendation
        ratings = self.scored[:, pool]
        ranked = np.where(np.isfinite(ratings), np.asarray(scores)[..., pool], -np.inf)
        top = np.take_along_axis(ratings, np.argsort(-ranked, axis=1)[:, :TOP], axis=1)
        return float(top.mean() - np.nanmean(ratings, axis=1).mean())


def splits(matrix: Floats, candidates: Rows, count: int, first: int = 0) -> Iterator[Split]:
    """Yield splits that each draw new pools and leave a third of `candidates` out of training."""
    for seed in range(first, first + count):
        rng = np.random.default_rng(seed)
        places = rng.permutation(matrix.shape[1])
        items = [Item(str(n), {}, pool=POOLS[place % 2]) for n, place in enumerate(places)]
        needs = ChoiceModelNeeds(Catalogue(items), options=OPTIONS, top=TOP)
        left_out = rng.permutation(candidates)[: min(len(candidates) // 3, MOST_SCORED)]
        rated = np.isfinite(matrix[left_out])
        enough = rated[:, needs.elicitation].sum(axis=1) >= 3 * OPTIONS
        enough &= rated[:, needs.recommendation].sum(axis=1) >= 2 * TOP
        yield Split(needs, np.delete(matrix, left_out, axis=0), matrix[left_out[enough]], rng)


def scores_after(model: ChoiceModel, split: Split, options: Rows) -> Floats:
    """Return each person's scores after their picks. `options` is people by sets by options."""
    embeddings = []
    for ratings, sets in zip(split.scored, options, strict=True):
        embeddings.append(fold_in(model.base, sets, split.pick(ratings, sets)))
    return model.base.scores(np.array(embeddings))
