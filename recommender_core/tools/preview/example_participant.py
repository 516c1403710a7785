"""Take an example participant through a study, even one that has no model yet."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.walker import answer_page, walk_through
from recommender_core.experiment.records import (
    ACTIVE,
    COMPLETED,
    EXPERIMENT,
    FAILED_COMPREHENSION,
    PILOT,
)
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.parts.question import QuestionOnPage
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.trained_models import CHOICE_MODEL, TrainedModel
from recommender_core.files.model_file import Provenance
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.rating.model import RatingModel
from recommender_core.study import Study
from recommender_core.study.loading import with_recommenders
from recommender_core.study.readiness import exits_of

_NOTE_BY_STATUS = {
    "no_consent": "after declining",
    "failed_comprehension": "after a failed check of comprehension",
    "screened_out": "after being screened out",
}


def experiment_procedure(study: Study) -> Procedure:
    """Return the experiment's procedure, with a stand-in for each model that is still missing.

    An ethics board sees the experiment before the pilot has given it a model.
    """
    if study.mode == PILOT:
        stand_ins = {missing: _stand_in_model(missing, study) for missing in study.models.missing}
        models = replace(study.models, found={**study.models.found, **stand_ins})
        study = with_recommenders(replace(study, models=models))
    return Procedure(study, EXPERIMENT)


def cells_to_show(procedure: Procedure) -> list[Cell]:
    """Return the cells, each with every set of answers that branches it.

    They have only the first order of each block, since any order holds every level.
    """
    plan = procedure.study.plan
    paths = plan.paths_in(procedure.mode)
    return [path for path in paths if all(path.get(name, "1") == "1" for name in plan.orders)]


def example_runs(procedure: Procedure, language: str, cell: Cell) -> Iterator[Run]:
    """Yield the run of an example participant of this cell, on each page in turn."""
    plan = procedure.study.plan
    respondent = _BranchingRespondent({name: cell.get(name, "") for name in plan.branches})
    groups = plan.groups
    assigned = {name: cell[name] for name in procedure.factors}
    for run in walk_through(procedure, respondent, language=language, cell=assigned):
        # Each page starts from the same draws, so that a page that only some arms have does not
        # change the answers on later ones.
        respondent.rng = _fresh_rng()
        if run.memory.pages_sent:
            run.person.group = groups.labels[0] if groups else None
        yield run


def versions_of_page(procedure: Procedure, run: Run) -> list[tuple[str, Run]]:
    """Return a run for each way in which people see the current page, with a note on who does."""

    def run_with(**columns: Any) -> Run:
        return Run(replace(run.person, **columns), run.memory)

    screen, visit = procedure.at(run)
    groups: list[str] = []
    if isinstance(screen, ScreenWithQuestions):
        for asked in screen.questions_on_page(visit):
            groups += [group for group in asked.question.variants if group not in groups]
    versions = [] if groups else [("", run)]
    if FAILED_COMPREHENSION in screen.exits:
        retrying = deepcopy(run)
        answer_page(procedure, retrying, _MistakenRespondent(_fresh_rng()))
        if retrying.person.status == ACTIVE:
            versions.append(("after a wrong answer", retrying))
    if groups:
        versions += [(f"worded for {group}", run_with(group=group)) for group in groups]
        versions.append(("worded for other groups", run_with(group=None)))
    if run.person.status != ACTIVE:
        for status in sorted(exits_of(procedure.study, procedure.sequence.screens) - {COMPLETED}):
            versions.append((_NOTE_BY_STATUS[status], run_with(status=status)))
    return versions


class _BranchingRespondent(Respondent):
    """A _BranchingRespondent gives the answers that lead along one path."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        super().__init__(_fresh_rng())
        self._answers = answers

    def answer(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        drawn = super().answer(asked, visit)
        wanted = self._answers.get(asked.question.name, drawn)
        return wanted if asked.question.optional else wanted or drawn


class _MistakenRespondent(Respondent):
    def understands(self, attempt: int, attempts: int) -> bool:
        return False


def _fresh_rng() -> np.random.Generator:
    return np.random.default_rng(1)


def _stand_in_model(model_type: str, study: Study) -> TrainedModel:
    """Return a model that knows nothing, and ranks or predicts at random."""
    items = study.catalogue.ids
    provenance = Provenance(simulated=False, source="", users=0, observations=0)
    draws = np.random.default_rng(0).random(len(items))
    met_by = np.random.default_rng(1).permutation(len(items))
    if model_type == CHOICE_MODEL:
        factors = Factors(np.zeros((len(items), 1)), draws, np.zeros(len(items)), 1.0)
        groups = study.plan.groups.labels if study.plan.groups else ()
        return ChoiceModel(
            items, provenance, factors, factors, groups, np.zeros((len(groups), 1)), 0, met_by
        )
    lowest, highest = rating_task(study.plan).scale
    means = lowest + (highest - lowest) * (0.25 + draws / 2)
    no_similarities = np.zeros((len(items), len(items)), np.int8)
    return RatingModel(items, (lowest, highest), means, means, no_similarities, provenance, met_by)
