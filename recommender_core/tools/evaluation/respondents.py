"""Define the two kinds of people whom `evaluate` takes through a study's pages."""

from collections.abc import Sequence

import numpy as np

from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.parts.question import QuestionOnPage
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.arrays import Floats, Rows
from recommender_core.models.fitting.feedback import Opinions
from recommender_core.models.random_draws import generator_for
from recommender_core.tools.simulation.behaviour import RespondentWithTastes
from recommender_core.tools.simulation.tastes import tastes_of


class PersonWithTaste(RespondentWithTastes):
    """This person acts by a taste from the study's model, passes every check, and guesses all else.

    The same `seed` and `number` give the same person, who can so be taken through each arm.
    """

    def __init__(self, study: Study, group: str | None, seed: int, number: int) -> None:
        rng = generator_for(seed, f"person {number}")
        tastes = tastes_of(study, 1.0)
        likings = tastes.draw(group, rng)
        self.run_seed = int(rng.integers(2**31))
        """This decides what the study draws for the person."""
        super().__init__(tastes, likings, self.run_seed, rng)
        self.group = group
        groups = study.plan.groups
        self._fixed_answers = {}
        if groups and group and group in groups.labels:
            self._fixed_answers[groups.question] = group

    def gains(self, items: Sequence[str]) -> Floats:
        """Return how much more the person likes each item than the average one, or else NaN."""
        return self._appeal[self._tastes.rows(items)]

    def rate(self, entry: Anchor, points: Sequence[float], visit: PageVisit) -> float:
        """Add noise to the item's standardised liking, and map -3 to 3 onto the scale."""
        appeal = self._appeal[self._tastes.row_of[entry.item]]
        felt = self.rng.normal(appeal / (self._likings.std() or 1.0))
        return points[round(np.interp(felt, (-3, 3), (0, len(points) - 1)))]

    def answer(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        if asked.question.name in self._fixed_answers:
            return self._fixed_answers[asked.question.name]
        return super().answer(asked, visit)


class HeldOutUser(PersonWithTaste):
    """This user of the researcher's data names favourites and reacts to lists as the data say.

    An item on which the data are silent counts as never seen, so it teaches nothing.
    """

    def __init__(
        self, study: Study, group: str | None, seed: int, number: int, opinions: Opinions
    ) -> None:
        super().__init__(study, group, seed, number)
        self._real = opinions

    def _rows(self, items: Sequence[str]) -> Rows:
        return np.array(self._tastes.rows(items), dtype=np.intp)

    def _value_of(self, item: str) -> float:
        return float(self._real.values[self._tastes.row_of[item]])

    def _best(self, items: Sequence[str], count: int) -> list[str]:
        rows = self._real.best_first(self._rows(items), self.rng)[:count]
        return [self._tastes.items[row] for row in rows]

    def gains(self, items: Sequence[str]) -> Floats:
        return self._real.values[self._rows(items)] - np.nanmean(self._real.values)

    def favourites(
        self, pool: Sequence[str], at_least: int, at_most: int, visit: PageVisit
    ) -> list[str]:
        return self._best(pool, at_least)

    def pick(self, items: Sequence[str], visit: PageVisit, may_decline: bool) -> str | None:
        (best,) = self._best(items, 1)
        return None if may_decline and not self._real.is_liked[self._rows([best])][0] else best

    def seconds_viewing(self, item: str, visit: PageVisit) -> float:
        return 0 if np.isnan(self._value_of(item)) else 1

    def reaction(self, item: str, offered: Sequence[str], visit: PageVisit) -> str | None:
        felt = "like" if self._real.is_liked[self._tastes.row_of[item]] else "dislike"
        return felt if felt in offered and not np.isnan(self._value_of(item)) else None

    def rate(self, entry: Anchor, points: Sequence[float], visit: PageVisit) -> float:
        """Map the range of the user's own values onto the scale, in a list."""
        if visit.page.placed.step.type not in ("list", "compare"):
            return super().rate(entry, points, visit)
        values, value = self._real.values, self._value_of(entry.item)
        if np.isnan(value):  # The page insists on a rating.
            value = float(np.nanmean(values))
        own_range = np.nanmin(values), np.nanmax(values)
        return points[round(np.interp(value, own_range, (0, len(points) - 1)))]
