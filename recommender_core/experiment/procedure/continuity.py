"""Whether someone who is midway can go on after the study was edited.

A page's fields are named by position. After a change of structure, an answer could be stored
under the wrong question or item, so the person must stay with the version that they began with.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from recommender_core.experiment.plan.assignment import Cell
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.sequence import Sequence


class Continuity:
    def __init__(self, sequence: Sequence, questionnaires: Mapping[str, Questionnaire]) -> None:
        self._sequence, self._questionnaires = sequence, questionnaires
        self._factors = sequence.plan.assigned_in(sequence.mode)
        self._structures: dict[tuple[tuple[str, str], ...], str] = {}

    def structure(self, cell: Cell) -> str:
        """A hash of what this cell is asked where. Wording, keys and the model are not in it."""
        key = tuple(cell.items())
        if key not in self._structures:
            self._structures[key] = hashlib.sha256(repr([*self._way(cell)]).encode()).hexdigest()[
                :12
            ]
        return self._structures[key]

    def _way(self, cell: Cell) -> Iterator[Any]:
        sequence = self._sequence
        if self._factors and not cell:
            yield sequence.plan.assignment.strata
            untreated = (screen for screen in sequence.screens if screen.place.untreated)
            yield from ((screen.name, self._outline(screen)) for screen in untreated)
            return
        for placed, screen in sequence.met_in(cell):
            pages = [page.name for page in sequence.pages_of(placed)[: screen.pages]]
            levels = sorted(sequence.levels_at(placed, cell).items())
            yield pages, levels, self._outline(screen)

    def _outline(self, screen: Screen[Any]) -> Any:
        questions = [
            (name, q.name, q.type, questionnaire.points_of(q), list(q.options), q.expected)
            for name, _ in screen.asks
            for questionnaire in [self._questionnaires[name]]
            for q in questionnaire.questions
        ]
        return screen.type, screen.structure(), questions

    def obstacles(self, run: Run, items: Collection[str]) -> Iterator[str]:
        is_assigned = run.person.cell is not None
        for factor, level in (run.memory.forced_levels | run.cell).items():
            if level not in self._factors.get(factor, ()):
                yield f"the {factor} `{level}` is gone"
        if is_assigned and list(run.cell) != list(self._factors):
            yield "the factors have changed"
        elif run.memory.pages_sent and run.memory.structure != self.structure(run.cell):
            yield "the pages, questions or counts have changed"
        for item in sorted(run.items_drawn.difference(items)):
            yield f"the item `{item}` is gone"
