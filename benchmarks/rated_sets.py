"""Real ratings, split into people to train on and people who pick by their own ratings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.measuring import DATA
from recommender_core.files.catalogue import POOLS, Catalogue, Item
from recommender_core.models.arrays import Rows
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import ChoiceModel, Floats
from recommender_core.models.fitting.from_ratings import RatingFeedback
from recommender_core.models.fitting.inputs import ChoiceModelNeeds
from recommender_core.papers.anchoring.jester import read_ratings

OPTIONS, TOP, MOST_SCORED, FILMS = 4, 5, 400, 200


def jester() -> Floats:
    """Users by items, NaN where there is no rating."""
    return read_ratings([DATA / "jester" / "jester-5k.csv"])


def movielens() -> Floats:
    return movielens_table().to_numpy()


def movielens_table() -> pd.DataFrame:
    table = pd.read_csv(DATA / "movielens_small" / "ratings.csv")
    table = table[table["movieId"].isin(table["movieId"].value_counts().index[:FILMS])]
    return table.pivot(index="userId", columns="movieId", values="rating")


def complete(matrix: Floats) -> Rows:
    """Those who rated every item, and so can answer any set."""
    return np.flatnonzero(np.isfinite(matrix).all(axis=1))


class Split(NamedTuple):
    need: ChoiceModelNeeds
    training: Floats
    scored: Floats
    rng: np.random.Generator

    @property
    def feedback(self) -> RatingFeedback:
        user, item = np.nonzero(np.isfinite(self.training))
        return RatingFeedback.of(user, item, self.training[user, item], self.training.shape)

    def askable(self, ratings: Floats) -> Rows:
        return self.need.elicitation[np.isfinite(ratings[self.need.elicitation])]

    def pick(self, ratings: Floats, options: Rows) -> Rows:
        """The best-rated option of each set. Ties go to the first, and the order is random."""
        return options[np.arange(len(options)), ratings[options].argmax(axis=1)]

    def gain(self, scores: Floats) -> float:
        """The mean rating of the top items that a person rated, less their mean of the pool."""
        pool = self.need.recommendation
        ratings = self.scored[:, pool]
        ranked = np.where(np.isfinite(ratings), np.asarray(scores)[..., pool], -np.inf)
        top = np.take_along_axis(ratings, np.argsort(-ranked, axis=1)[:, :TOP], axis=1)
        return float(top.mean() - np.nanmean(ratings, axis=1).mean())


def splits(matrix: Floats, candidates: Rows, count: int, first: int = 0) -> Iterator[Split]:
    """Each draws the two pools anew, and leaves a third of the `candidates` out of training."""
    for seed in range(first, first + count):
        rng = np.random.default_rng(seed)
        places = rng.permutation(matrix.shape[1])
        items = [Item(str(n), {}, pool=POOLS[place % 2]) for n, place in enumerate(places)]
        need = ChoiceModelNeeds(Catalogue(items), options=OPTIONS, top=TOP)
        left_out = rng.permutation(candidates)[: min(len(candidates) // 3, MOST_SCORED)]
        rated = np.isfinite(matrix[left_out])
        enough = rated[:, need.elicitation].sum(axis=1) >= 3 * OPTIONS
        enough &= rated[:, need.recommendation].sum(axis=1) >= 2 * TOP
        yield Split(need, np.delete(matrix, left_out, axis=0), matrix[left_out[enough]], rng)


def scores_after(model: ChoiceModel, split: Split, options: Rows) -> Floats:
    """`options` are people by sets by options."""
    pairs = zip(split.scored, options, strict=True)
    embeddings = [fold_in(model.base, own, split.pick(ratings, own)) for ratings, own in pairs]
    return model.base.scores(np.array(embeddings))
