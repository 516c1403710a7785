"""Hold a ranking of items, either by their IDs or by their rows in the pool."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender_core.files.arrays import Floats, Rows


class Ranking(NamedTuple):
    """A Ranking lists item IDs, best first, with their scores.

    A re-ranker moves items and keeps their scores, which then need not descend.
    """

    items: list[str]
    scores: Floats


class RankedRows(NamedTuple):
    """RankedRows is a ranking in the making, which names each item by its row in the pool."""

    rows: Rows
    scores: Floats

    def move_to_front(self, places: Sequence[int] | Rows) -> "RankedRows":
        """Return a ranking with the items at these places first, and the others in their order."""
        front = np.asarray(places, dtype=np.intp)
        stays = np.ones(len(self.rows), dtype=bool)
        stays[front] = False
        order = np.concatenate([front, np.flatnonzero(stays)])
        return RankedRows(self.rows[order], self.scores[order])


def best_first(scores: Floats, rows: Rows) -> RankedRows:
    """Sort these rows by the whole pool's `scores`. Ties keep the catalogue's order."""
    ordered = rows[np.argsort(-scores[rows], kind="stable")]
    return RankedRows(ordered, scores[ordered])
