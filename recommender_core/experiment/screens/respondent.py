"""A simulated person, whom screens ask for each decision. Subclasses give it tastes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.screens.asked import Asked
from recommender_core.experiment.screens.turn import Turn
from recommender_core.models.choice.choice_sets import sample


class Offer(NamedTuple):
    """One of the lists that a page shows side by side."""

    recommender: str
    items: Sequence[str]


class Respondent:
    """Consents, passes every check, and otherwise decides at random."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def consents(self) -> bool:
        return True

    def understands(self, attempt: int, attempts: int) -> bool:
        return True

    def choose(self, options: Sequence[str], turn: Turn) -> str:
        """One of these items."""
        return options[int(self.rng.integers(len(options)))]

    def pick(self, items: Sequence[str], turn: Turn, may_decline: bool) -> str | None:
        """One item of a list of recommendations."""
        if may_decline and self.rng.random() < 0.25:
            return None
        return self.choose(items, turn)

    def prefer(self, lists: Sequence[Offer], turn: Turn, measure: str) -> int:
        """The place of one of these lists, from 0."""
        return int(self.rng.integers(len(lists)))

    def lean(self, asked: Asked, lists: Sequence[Offer], turn: Turn) -> str:
        """One of `asked.points`: the lowest for the first list, the highest for the second."""
        return asked.points[self.rng.integers(len(asked.points))]

    def pay(self, entry: Anchor, maximum: float, turn: Turn) -> float:
        """The most that the person would pay for this item, from 0 to `maximum`."""
        return float(self.rng.uniform(0, maximum))

    def rank(self, items: Sequence[str]) -> list[str]:
        """Best first."""
        return sample(items, len(items), self.rng)

    def rate(self, entry: Anchor, points: Sequence[float], turn: Turn) -> float:
        """One of `points`."""
        return points[int(self.rng.integers(len(points)))]

    def opened_terms(self, terms: int) -> list[int]:
        """The tooltips opened, counted from 0."""
        return []

    def seconds_played(self, length: float) -> float:
        """Of a file of this length."""
        return length * self.rng.uniform(0.2, 1)

    def seconds_away(self) -> float:
        """For which one page was out of focus."""
        return 0

    def answer(self, asked: Asked, turn: Turn) -> str:
        question = asked.question
        if question.is_attention_check:
            return str(question.expected)
        match question.type:
            case "likert":
                return asked.points[self.rng.integers(len(asked.points))]
            case "choice":
                eligible = question.eligible_options
                return eligible[self.rng.integers(len(eligible))]
            case "number":
                low, high = question.eligible_range
                low = 0 if low < 0 < high else low
                if question.decimals:
                    return f"{self.rng.uniform(low, min(high, low + 50)):.6f}"
                return str(self.rng.integers(math.ceil(low), math.floor(min(high, low + 50)) + 1))
        return "Simulated answer"[: question.max_length]

    def milliseconds(self) -> str:
        return str(round(self.rng.lognormal(math.log(4000), 0.4)))

    def milliseconds_to_pick(self, turn: Turn) -> str:
        return self.milliseconds()
