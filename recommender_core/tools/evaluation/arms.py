"""Compare the lists that a study's arms give the same people, as a check before its launch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import Models
from recommender_core.models.recommenders.manipulation_check import (
    ArmOverlap,
    figures_by_arm,
    lists_for,
    pairs_of_arms,
    warnings_of_similar_arms,
)
from recommender_core.models.recommenders.participant import Profile
from recommender_core.study.loading import with_recommenders
from recommender_core.study.models import list_length, read_models
from recommender_core.study.popularity import with_known_popularity
from recommender_core.tools.evaluation.drift import Drift, follow_over_rounds
from recommender_core.tools.evaluation.people import ComparedPeople, HeldOutPeople

PEOPLE_TO_EVALUATE = 500
_PEOPLE_TO_CHECK = 100
"""`evaluate` and `check` simulate so many people. `check` must be quick."""


@dataclass(frozen=True, eq=False)
class ArmComparison:
    """An ArmComparison holds the figures of a study's arms, and says whose lists they describe."""

    study: Study
    length: int
    """Each list had so many items."""
    figures: dict[str, dict[str, float]]
    """Each arm's figures have the names that `figures_by_arm` gives them."""
    pairs: list[ArmOverlap]
    held_out: HeldOutPeople | None
    """Nobody is held out if the people were simulated from the study's model."""
    drift: Drift | None = None
    """A study that shows lists in rounds also has the figures of each round."""

    @property
    def simulated(self) -> bool:
        return self.held_out is None or self.held_out.simulated


def arms_of(study: Study) -> list[str]:
    """Return the names of the recommenders that some participant meets."""
    return Sequence(study.plan, EXPERIMENT).recommenders


def compare_arms(study: Study, held_out: HeldOutPeople | None, seed: int) -> ArmComparison:
    """Compare the arms' lists for the held-out people or, without any, for simulated ones.

    The study need not have its models loaded. Those that `held_out` lacks are read here.
    """
    study = _with_models(study, held_out)
    if held_out and not held_out.people:
        message = "No user left out of training has enough items to answer the study's sets."
        raise InputError(f"{message} Give no data, for simulated people.", file=held_out.source)
    people = ComparedPeople(study, seed, held_out, PEOPLE_TO_EVALUATE)
    comparison = _compare_lists(study, people.profiles(), held_out)
    return replace(comparison, drift=follow_over_rounds(study, people))


def arm_warnings(study: Study) -> Iterator[InputError]:
    """Yield the warnings of `recstudy check` about arms whose lists barely differ."""
    if study.recommender is None or len(arms_of(study)) < 2:
        return
    comparison = _compare_lists(
        study, ComparedPeople(study, 0, count=_PEOPLE_TO_CHECK).profiles(), None
    )
    for warning in warnings_of_similar_arms(comparison.pairs, "simulated people"):
        yield InputError(warning, file=study.folder / "study.toml", place="recommenders")


def _with_models(study: Study, held_out: HeldOutPeople | None) -> Study:
    """Return the study ready to recommend, with the held-out models in place of its saved ones."""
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


def _compare_lists(
    study: Study, people: list[Profile], held_out: HeldOutPeople | None
) -> ArmComparison:
    assert study.recommender is not None
    sequence = Sequence(study.plan, EXPERIMENT)
    pool_size = len(study.recommender.inputs.pool)
    length = min(list_length(study.plan), pool_size)
    lists = lists_for(study.recommender, people, length, sequence.recommenders)
    if study.plan.groups and held_out is None:
        labels = list(study.plan.groups.labels)
    else:
        labels = sorted({person.group for person in people if person.group})
    figures = figures_by_arm(lists, pool_size, labels)
    return ArmComparison(study, length, figures, pairs_of_arms(lists), held_out)
