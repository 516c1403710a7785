"""Simulated participants, taken through a study as far as its first recommendations."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE
from recommender_core.experiment.screens.asked import Asked
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.models.choice.choice_sets import generator_for
from recommender_core.models.recommenders import Profile
from recommender_core.tools.simulation.tastes import tastes_of

_NOW = datetime(2030, 1, 1, tzinfo=UTC)


class _Person(Respondent):
    """Chooses and rates by a taste, passes every check, and answers questions at random."""

    def __init__(self, study: Study, group: str | None, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._groups = study.plan.groups
        self._group = group if self._groups and group in self._groups.labels else None
        liking = tastes_of(study, 1.0).draw(group, rng)
        self._liking = dict(zip(study.catalogue.ids, liking.tolist(), strict=True))
        self._mean = liking.mean()
        self._sd = liking.std() or 1.0

    def choose(self, options: Sequence[str], turn: Turn) -> str:
        return max(options, key=lambda item: self._liking[item] + self.rng.gumbel())

    def rate(self, entry: Anchor, points: Sequence[float], turn: Turn) -> float:
        felt = self.rng.normal((self._liking[entry.item] - self._mean) / self._sd)
        return points[round(np.interp(felt, (-3, 3), (0, len(points) - 1)))]

    def answer(self, asked: Asked, turn: Turn) -> str:
        if self._group and self._groups and asked.question.name == self._groups.question:
            return self._group
        return super().answer(asked, turn)


def simulated_profiles(study: Study, groups: Sequence[str | None], seed: int) -> list[Profile]:
    """What one person of each of these groups tells a study that has its models."""
    procedure = Procedure(study)
    profiles = []
    for number, group in enumerate(groups):
        rng = generator_for(seed, f"person {number}")
        person = _Person(study, group, rng)
        run = procedure.start(
            participant=str(number),
            session="",
            session_kind="simulated",
            language=study.plan.languages[0],
            seed=int(rng.integers(2**31)),
            now=_NOW,
        )
        while run.person.status == ACTIVE and not procedure.screen(run).recommenders:
            procedure.submit(run, procedure.simulate(run, person), _NOW, lambda stratum: {})
        profiles.append(run.profile)
    return profiles
