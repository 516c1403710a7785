"""What goes into a recommender, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.declarations import RecommenderSpec

Specs = Mapping[str, RecommenderSpec]
Rows = NDArray[np.intp]
"""Places in the pool."""


@dataclass(frozen=True)
class Profile:
    """What a participant has told the study so far."""

    choices: Sequence[tuple[Sequence[str], str]] = ()
    """Pairs of the IDs shown and the ID picked."""
    ratings: Mapping[str, float] = field(default_factory=dict)
    answers: Mapping[str, float | str] = field(default_factory=dict)
    group: str | None = None

    @property
    def own_items(self) -> list[str]:
        """The items that the person picked or rated, each once."""
        return list(dict.fromkeys([*(picked for _, picked in self.choices), *self.ratings]))


class Ranking(NamedTuple):
    """Best first. A re-ranker moves items and keeps their scores, which then need not descend."""

    items: list[str]
    scores: Floats


class Order(NamedTuple):
    """A ranking by place in the pool."""

    rows: Rows
    scores: Floats

    def led_by(self, places: Sequence[int] | Rows) -> "Order":
        """With the items now at these places first, and the others in their old order."""
        first = np.asarray(places, dtype=np.intp)
        moved = np.concatenate([first, np.delete(np.arange(len(self.rows)), first)])
        return Order(self.rows[moved], self.scores[moved])


def best_first(scores: Floats, rows: Rows) -> Order:
    """These rows by their scores. Ties keep the catalogue's order."""
    ordered = rows[np.argsort(-scores[rows], kind="stable")]
    return Order(ordered, scores[ordered])


class RecommenderError(InputError):
    """A recommender failed while it scored a person."""
