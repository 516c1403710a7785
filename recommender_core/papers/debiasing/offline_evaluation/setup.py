"""What one evaluation is run on, checked before any time is spent."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recommender_core import metrics
from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION, Catalogue
from recommender_core.models.choice.methods import BUILT_IN, Method, biased, find_method
from recommender_core.models.choice.model import Floats
from recommender_core.models.choice.settings import Centre, DebiasingSettings, TrainingSettings
from recommender_core.models.fitting.splits import Known, Mask, known_choices, tuning_users
from recommender_core.papers.debiasing.offline_evaluation.judgements import (
    Judgements,
    held_out_choices,
    own_rankings,
)
from recommender_core.study.tasks import tasks_of
from recommender_core.tools.training.inputs import ChoiceData

BIASED, DECONFOUNDING = "biased", "deconfounding"
POPULARITY, BEST_RATED = BASELINES = "popularity", "best_rated"
"""The rankings that are the same for everybody."""
MIN_USERS = 3


@dataclass(frozen=True, eq=False)
class EvaluationSetup:
    data: ChoiceData
    catalogue: Catalogue
    pool: tuple[str, ...]
    """The items that are recommended."""
    training: TrainingSettings = field(default_factory=TrainingSettings)
    debiasing: DebiasingSettings = field(default=DebiasingSettings(centre="population"))
    custom: Mapping[str, Method] = field(default_factory=dict)
    fold_in_sets: int = 10
    top: int = 5
    exclude_own_items: bool = True

    @property
    def labels(self) -> tuple[str, ...]:
        return self.data.groups.labels if self.data.groups else ()

    @property
    def sign(self) -> Floats:
        groups = self.data.groups
        return groups.sign if groups else np.zeros(len(self.data.choices.users))

    @property
    def methods(self) -> dict[str, Method]:
        return {BIASED: biased} | ({**BUILT_IN, **self.custom} if self.labels else {})

    @cached_property
    def known(self) -> Known:
        return known_choices(self.data.choices, self.catalogue.pool(ELICITATION))

    @cached_property
    def kept_for_tuning(self) -> Mask:
        return tuning_users(self.data.choices.users, self.training.tuning_share)

    @cached_property
    def judgements(self) -> Judgements:
        if self.data.rankings is not None:
            return own_rankings(self.data.rankings)
        return held_out_choices(self.data.choices.subset(~self.known.sets))

    @cached_property
    def pool_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.data.choices.items, self.pool))

    @cached_property
    def scored_rows(self) -> NDArray[np.intp]:
        """The pool, and after it any other item that a user has judged."""
        return np.append(self.pool_rows, np.setdiff1d(self.judgements.items, self.pool_rows))

    @cached_property
    def ratios(self) -> Floats:
        """Choice ratios in the whole sample, groups by the pool's items."""
        counts = metrics.choice_counts(self.data.choices, self.sign)
        return metrics.choice_ratios(*counts)[:, self.pool_rows]

    def dcc_names(self, reference: str) -> list[str]:
        """The metrics of the two groups, for the reference `dcc` or `dcc_own`."""
        clash = any(label == "own" or label.startswith("own_") for label in self.labels)
        return [f"{reference}_{'group_' * clash}{label}" for label in self.labels]

    def check(self) -> None:
        source, eligible = self.data.source, ~self.kept_for_tuning
        if self.labels and len(self.pool) < 2:
            raise InputError("Parity needs two items whose `pool` is recommendation. Mark some.")
        strata = zip(metrics.SIGNS, (f" of the group `{g}`" for g in self.labels), strict=False)
        for own, whose in list(strata) or [(0, "")]:
            if (count := int((eligible & (self.sign == own)).sum())) < MIN_USERS:
                besides = " besides those kept for tuning" * (not eligible.all())
                message = (
                    f"Splitting needs {MIN_USERS} users{whose}{besides}, and there are {count}"
                )
                raise InputError(f"{message}. Collect more choices.", file=source)
        if not self.known.sets.any():
            message = "Every user made just one choice, so none can be held out. Collect more each."
            raise InputError(message, file=source)
        if not eligible[self.judgements.user].any():
            message = "No user who can be scored ranks two items. Add ranks, or omit --rankings."
            raise InputError(message)


def protocol_for(
    data: ChoiceData,
    catalogue: Catalogue,
    study: Study | None = None,
    training: TrainingSettings | None = None,
    centre: Centre | None = None,
) -> EvaluationSetup:
    """With the study's settings and its own method. `training` and `centre` take precedence."""
    pooled = study is not None or catalogue.pools_given
    protocol = EvaluationSetup(
        data, catalogue, catalogue.pool(RECOMMENDATION) if pooled else catalogue.ids
    )
    if study is not None:
        tasks = tasks_of(study.plan)
        without_arm = DebiasingSettings(centre=study.plan.recommending.centre)
        own = next(iter(tasks.debiasing.values()), without_arm)
        names = {each.method for each in tasks.debiasing.values()} - BUILT_IN.keys()
        protocol = replace(
            protocol,
            training=study.training,
            debiasing=own,
            custom={name: find_method(name, study.folder) for name in sorted(names)},
            fold_in_sets=tasks.choices.sets if tasks.choices else protocol.fold_in_sets,
            top=tasks.top,
            exclude_own_items=study.plan.recommending.exclude_own_items,
        )
    debiasing = protocol.debiasing.model_copy(update={"centre": centre} if centre else {})
    return replace(protocol, training=training or protocol.training, debiasing=debiasing)
