"""What accuracy is scored against: users' own rankings, or their held-out choices."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core import metrics
from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.files.training_data.rankings import Rankings
from recommender_core.models.choice.model import Floats


class Judgements(NamedTuple):
    """One row per list. A gain of NaN pads a shorter list, and repeats its first item."""

    user: NDArray[np.intp]
    items: NDArray[np.intp]
    gains: Floats

    def among(self, users: NDArray[np.intp], items: NDArray[np.intp]) -> "Judgements":
        """Those of the sorted `users`, numbered as the rows and columns of their scores."""
        keep, order = np.isin(self.user, users), np.argsort(items)
        columns = order[np.searchsorted(items, self.items[keep], sorter=order)]
        return Judgements(np.searchsorted(users, self.user[keep]), columns, self.gains[keep])

    def ndcg(self, scores: Floats) -> float:
        """The mean over users, each of whom counts once however many lists they judged."""
        if not len(self.user):
            return np.nan
        by_list = metrics.ndcg(self.gains, scores[self.user[:, None], self.items])
        return float(np.average(by_list, weights=1 / np.bincount(self.user)[self.user]))


def own_rankings(rankings: Rankings) -> Judgements:
    """A ranking of one item says nothing, and is left out."""
    useful = np.bincount(rankings.user)[rankings.user] > 1
    item = rankings.item[useful]
    users, first, row = np.unique(rankings.user[useful], return_index=True, return_inverse=True)
    column = pd.Series(row).groupby(row).cumcount().to_numpy()
    items = np.repeat(item[first, None], column.max(initial=0) + 1, axis=1)
    ranks = np.full(items.shape, np.nan)
    items[row, column], ranks[row, column] = item, rankings.rank[useful]
    return Judgements(users, items, metrics.ranking_gains(ranks))


def held_out_choices(choices: Choices) -> Judgements:
    """The chosen option has the gain 1, and the others 0."""
    padding = choices.options == NO_OPTION
    gains = np.where(padding, np.nan, choices.options == choices.chosen[:, None])
    items = np.where(padding, choices.options[:, :1], choices.options)
    return Judgements(choices.user, items, gains)
