"""A Respondent is a simulated person, whom a screen's `simulate` asks for each decision."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.parts.question import QuestionOnPage
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.models.random_draws import sample


class Offer(NamedTuple):
    """An Offer is one of the lists that a page shows side by side."""

    recommender: str
    items: Sequence[str]


class Respondent:
    """This Respondent consents, passes every check, and otherwise decides at random.

    The simulator's subclasses have tastes, and react to their conditions.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def consents(self) -> bool:
        return True

    def understands(self, attempt: int, attempts: int) -> bool:
        """Say whether the person passes a check of comprehension at this attempt, from 1."""
        return True

    def choose(self, options: Sequence[str], visit: PageVisit) -> str:
        """Return the item that the person chooses from a choice set."""
        return options[int(self.rng.integers(len(options)))]

    def pick(self, items: Sequence[str], visit: PageVisit, may_decline: bool) -> str | None:
        """Return the item that the person picks from a list, or None if they decline them all."""
        if may_decline and self.rng.random() < 0.25:
            return None
        return self.choose(items, visit)

    def prefer(self, lists: Sequence[Offer], visit: PageVisit, measure: str) -> int:
        """Return the place, from 0, of the list that the person names for this measure."""
        return int(self.rng.integers(len(lists)))

    def lean(self, asked: QuestionOnPage, lists: Sequence[Offer], visit: PageVisit) -> str:
        """Return a point on a scale that runs from the first list to the second."""
        return asked.points[self.rng.integers(len(asked.points))]

    def pay(self, entry: Anchor, maximum: float, visit: PageVisit) -> float:
        """Return the most that the person would pay for this item, from 0 to `maximum`."""
        return float(self.rng.uniform(0, maximum))

    def rank(self, items: Sequence[str]) -> list[str]:
        """Return the items in the person's order, with the best first."""
        return sample(items, len(items), self.rng)

    def rate(self, entry: Anchor, points: Sequence[float], visit: PageVisit) -> float:
        """Return the person's rating of this item, which is one of `points`."""
        return points[int(self.rng.integers(len(points)))]

    def answer(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        """Return what the person enters for a question. This answer never screens them out."""
        question = asked.question
        if question.is_attention_check:
            return str(question.expected)
        match question.type:
            case "likert":
                return asked.points[self.rng.integers(len(asked.points))]
            case "choice":
                eligible = question.eligible_options
                return eligible[self.rng.integers(len(eligible))]
            case "multiple":
                count = int(self.rng.integers(question.fewest_ticks, question.most_ticks + 1))
                return question.joined(sample(list(question.options), count, self.rng))
            case "slider":
                return asked.field_value(
                    question.slider_stop(int(self.rng.integers(question.slider_steps + 1)))
                )
            case "number":
                return self._type_number(question)
        return "Simulated answer"[: question.max_length]

    def _type_number(self, question: Question) -> str:
        """Draw an eligible number near the low end, since a range may be all but unbounded."""
        low, high = question.eligible_range
        if low < 0 < high:
            low = 0
        high = min(high, low + 50)
        if question.decimals:
            return f"{self.rng.uniform(low, high):.6f}"
        return str(self.rng.integers(math.ceil(low), math.floor(high) + 1))

    def seconds_viewing(self, item: str, visit: PageVisit) -> float:
        """Return for how long this item of a list is in view. 0 means that it never is."""
        return self.rng.lognormal(math.log(3), 0.6) if self.rng.random() < 0.9 else 0

    def opens(self, item: str, visit: PageVisit) -> bool:
        """Say whether the person opens the description of an item that is in view."""
        return self.rng.random() < 0.2

    def reaction(self, item: str, offered: Sequence[str], visit: PageVisit) -> str | None:
        """Return which of the `offered` reactions, `like` and `dislike`, an item gets, if any."""
        return [*offered, None][self.rng.integers(len(offered) + 1)]

    def adjustments(self, visit: PageVisit) -> int:
        """Return how often the person changes a page's controls, each time as `answer` says."""
        return int(self.rng.integers(4))

    def batches(self, most: int, visit: PageVisit) -> int:
        """Return how many further batches of a feed the person scrolls to."""
        return int(self.rng.integers(most + 1))

    def favourites(
        self, pool: Sequence[str], at_least: int, at_most: int, visit: PageVisit
    ) -> list[str]:
        """Return the items of the pool that the person ticks as their favourites."""
        count = int(self.rng.integers(at_least, min(at_most, at_least + 3) + 1))
        return sample(pool, min(count, len(pool)), self.rng)

    def searches(self, visit: PageVisit) -> int:
        """Return how many times the person searches the catalogue."""
        return int(self.rng.integers(3))

    def opened_terms(self, terms: int) -> list[int]:
        """Return which of a text's tooltips the person opens, counted from 0."""
        return []

    def seconds_played(self, length: float) -> float:
        """Return for how long the person plays a file that is `length` seconds long."""
        return length * self.rng.uniform(0.2, 1)

    def seconds_away(self) -> float:
        """Return for how long one page is out of focus."""
        return 0

    def milliseconds(self) -> str:
        """Return the time for one decision, as a page's script would send it."""
        return str(round(self.rng.lognormal(math.log(4000), 0.4)))

    def milliseconds_to_pick(self, visit: PageVisit) -> str:
        """Return the time for picking an item from a list."""
        return self.milliseconds()
