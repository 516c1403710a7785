"""Which models a study needs, and what they must suit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.elicitation.choices import ChoicesSettings
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION, Catalogue
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.study.tasks import tasks_of

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class ChoiceNeed:
    catalogue: Catalogue
    sets: int = 10
    options: int = 4
    top: int = 5
    training: TrainingSettings = field(default_factory=TrainingSettings)
    fold_in_penalty: float | None = None
    labels: tuple[str, ...] = ()
    debiases: bool = False
    file: Path = Path("model.npz")
    informative: bool = False
    batch: int = 1
    """Informative sets are selected so many at a time."""
    is_personal: bool = True
    """False if participants make no choices, so that only the items' appeal is used."""

    @property
    def items(self) -> tuple[str, ...]:
        return self.catalogue.ids

    def with_pools_apart(self) -> Self:
        """For a test, in which a model must earn nothing by recommending what was picked."""
        if self.catalogue.pools_given:
            return self
        items = [replace(item, pool="") for item in self.catalogue.items]
        return replace(self, catalogue=Catalogue(items))

    @cached_property
    def elicitation(self) -> Rows:
        return np.flatnonzero(np.isin(self.items, self.catalogue.pool(ELICITATION)))

    @cached_property
    def recommendation(self) -> Rows:
        return np.flatnonzero(np.isin(self.items, self.catalogue.pool(RECOMMENDATION)))


@dataclass(frozen=True)
class RatingNeed:
    items: tuple[str, ...]
    scale: tuple[float, float]
    ratings: int
    """How many a participant gives before the first prediction."""
    top: int = 5
    file: Path = Path("model.npz")


def needs_of(study: Study) -> tuple[ChoiceNeed | None, RatingNeed | None]:
    plan, models, tasks = study.plan, study.models, tasks_of(study.plan)
    choice, rating = None, None
    if CHOICE_MODEL in models.needed:
        asked = tasks.choices or ChoicesSettings()
        debiasing = next(iter(tasks.debiasing.values()), None)
        choice = ChoiceNeed(
            study.catalogue,
            sets=asked.sets,
            options=asked.options,
            top=tasks.top,
            training=study.training,
            fold_in_penalty=debiasing.fold_in_penalty if debiasing else None,
            labels=plan.groups.labels if plan.groups else (),
            debiases=any(name in tasks.debiasing for name in tasks.recommenders_shown),
            file=models.file_of(CHOICE_MODEL),
            informative=asked.select == "informative",
            batch=asked.batch or 1,
            is_personal=tasks.choices is not None,
        )
    if RATING_MODEL in models.needed:
        task = rating_task(plan)
        file = models.file_of(RATING_MODEL)
        rating = RatingNeed(study.catalogue.ids, task.scale, task.initial, tasks.top, file)
    return choice, rating
