"""An example participant, taken through one cell."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from recommender_core.experiment.plan.assignment import Cell, cells_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE, COMPLETED, FAILED_COMPREHENSION
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.run import Run
from recommender_core.study.readiness import exits_of

_NOW = datetime(2000, 1, 1, tzinfo=UTC)
_ENDINGS = {
    "no_consent": "after declining",
    "failed_comprehension": "after a failed check of comprehension",
    "screened_out": "after being screened out",
}


def cells_to_walk(procedure: Procedure) -> list[Cell]:
    """Every order holds every level of its factor, so the first stands for all."""
    orders = {name: ("1",) for name in procedure.study.plan.orders if name in procedure.factors}
    return cells_of(procedure.factors | orders)


def walk(procedure: Procedure, language: str, cell: Cell) -> Iterator[Run]:
    """The run on each page in turn, the last one included."""
    run = procedure.start(
        participant="example",
        session="example",
        session_kind="simulated",
        language=language,
        seed=1,
        now=_NOW,
        forced=cell,
    )
    groups = procedure.study.plan.groups
    yield run
    while run.person.status == ACTIVE:
        procedure.submit(run, procedure.simulate(run, Respondent(_rng())), _NOW, _nobody)
        run.person.group = groups.labels[0] if groups else None
        yield run


def other_versions(procedure: Procedure, run: Run) -> Iterator[tuple[str, Run]]:
    """The same page as other people see it, each with a note on who does."""

    def changed(**columns: Any) -> Run:
        return Run(replace(run.person, **columns), run.memory)

    screen, turn = procedure.at(run)
    if FAILED_COMPREHENSION in screen.exits:
        retrying = deepcopy(run)
        procedure.submit(retrying, procedure.simulate(run, _Mistaken(_rng())), _NOW, _nobody)
        if retrying.person.status == ACTIVE:
            yield "after a wrong answer", retrying
    if isinstance(screen, AskingScreen):
        worded = {group: None for asked in screen.asked(turn) for group in asked.question.variants}
        if worded:
            yield from ((f"worded for {group}", changed(group=group)) for group in worded)
            yield "worded for other groups", changed(group=None)
    if run.person.status != ACTIVE:
        for status in sorted(exits_of(procedure.study, procedure.sequence.screens) - {COMPLETED}):
            yield _ENDINGS[status], changed(status=status)


class _Mistaken(Respondent):
    def understands(self, attempt: int, attempts: int) -> bool:
        return False


def _rng() -> np.random.Generator:
    return np.random.default_rng(1)


def _nobody(stratum: str) -> dict[str, float]:
    return {}
