"""The manipulation check before a launch: the list that each arm would give the same people."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.trained_models import Model, Models
from recommender_core.models.recommenders import Profile
from recommender_core.models.recommenders.manipulation import (
    Pair,
    barely_differing,
    figures_by_arm,
    lists_for,
    pairs_of_arms,
)
from recommender_core.study.loading import with_recommenders
from recommender_core.study.models import read_models
from recommender_core.study.popularity import with_known_popularity
from recommender_core.study.tasks import tasks_of
from recommender_core.tools.evaluation.people import simulated_profiles

PEOPLE_TO_EVALUATE, _PEOPLE_TO_CHECK = 500, 100


@dataclass
class HeldOut:
    """People from the researcher's data, and models that have not seen them."""

    source: str
    simulated: bool
    models: dict[str, Model] = field(default_factory=dict)
    """By type: those of the study's models that the data can train."""
    people: list[dict[str, Any]] = field(default_factory=list)
    """The fields of each person's `Profile` that the data hold."""


@dataclass(frozen=True, eq=False)
class ArmComparison:
    study: Study
    length: int
    figures: dict[str, dict[str, float]]
    """By arm, as `figures_by_arm` names them."""
    pairs: list[Pair]
    held_out: HeldOut | None
    """None if the people are drawn from the study's model."""

    @property
    def simulated(self) -> bool:
        return self.held_out is None or self.held_out.simulated


def compare_arms(study: Study, held_out: HeldOut | None, seed: int) -> ArmComparison:
    """`study` need not have its models loaded. Those that `held_out` lacks are read."""
    study = _with_models(study, held_out)
    if held_out is None:
        return _compared(study, _simulated_people(study, PEOPLE_TO_EVALUATE, seed), None)
    if not held_out.people:
        message = "No user left out of training has enough items to answer the study's sets."
        raise InputError(f"{message} Give no data, for simulated people.", file=held_out.source)
    stand_ins = simulated_profiles(study, [told["group"] for told in held_out.people], seed)
    people = [replace(one, **told) for one, told in zip(stand_ins, held_out.people, strict=True)]
    return _compared(study, people, held_out)


def arm_warnings(study: Study) -> Iterator[InputError]:
    """For `check`."""
    if study.recommender is None or len(tasks_of(study.plan).recommenders_shown) < 2:
        return
    pairs = _compared(study, _simulated_people(study, _PEOPLE_TO_CHECK, 0), None).pairs
    for warning in barely_differing(pairs, "simulated people"):
        yield InputError(warning, file=study.folder / "study.toml", place="recommenders")


def _with_models(study: Study, held_out: HeldOut | None) -> Study:
    models = Models(study.models.needed, held_out.models if held_out else {})
    if models.missing:
        saved = read_models(study.folder, study.plan, study.catalogue)
        models = replace(saved, found={**saved.found, **models.found})
    if models.missing:
        raise InputError(
            f"{study.name} has no {models.missing[0].replace('_', ' ')} yet. Run `recstudy train`, "
            "or give data to train on with --choices, --ratings or --interactions."
        )
    objections: list[InputError] = []
    study = with_known_popularity(replace(study, models=models), objections)
    if objections:
        raise InputErrors(objections)
    return with_recommenders(study)


def _simulated_people(study: Study, count: int, seed: int) -> list[Profile]:
    labels = study.plan.groups.labels if study.plan.groups else (None,)
    return simulated_profiles(study, [labels[n % len(labels)] for n in range(count)], seed)


def _compared(study: Study, people: list[Profile], held_out: HeldOut | None) -> ArmComparison:
    assert study.recommender is not None
    tasks, pool = tasks_of(study.plan), study.recommender.resources.pool
    length = min(tasks.top, len(pool))
    lists = lists_for(study.recommender, people, length, tasks.recommenders_shown)
    found = sorted({person.group for person in people if person.group})
    labels = study.plan.groups.labels if study.plan.groups and not held_out else found
    figures = figures_by_arm(lists, len(pool), labels)
    return ArmComparison(study, length, figures, pairs_of_arms(lists), held_out)
