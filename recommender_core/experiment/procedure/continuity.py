"""Decide whether someone who is midway can go on after the study was edited.

A page's fields are named by position. After a change of structure, an answer could be stored
under the wrong question or item, so the person must stay with the version that they began with.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence


class Continuity:
    """Continuity compares the structure of one version of a study with what a run has noted."""

    def __init__(self, sequence: Sequence, questionnaires: Mapping[str, Questionnaire]) -> None:
        self._sequence = sequence
        self._questionnaires = questionnaires
        self._factors = sequence.plan.assigned_in(sequence.mode)
        self._structures: dict[tuple[tuple[str, str], ...], str] = {}

    def obstacles(self, run: Run, items: Collection[str]) -> Iterator[str]:
        """Yield each reason why the run cannot go on in this version, whose items are given."""
        memory = run.memory
        for factor, level in (memory.forced_levels | memory.cell).items():
            if level not in self._factors.get(factor, ()):
                yield f"the {factor} `{level}` is gone"
        is_assigned = run.person.cell is not None
        if is_assigned and list(memory.cell) != list(self._factors):
            yield "the factors have changed"
        elif memory.pages_sent and memory.structure != self.structure(memory.cell):
            yield "the pages, questions or counts have changed"
        for item in sorted(run.items_drawn.difference(items)):
            yield f"the item `{item}` is gone"

    def structure(self, cell: Cell) -> str:
        """Return a hash of what this cell is asked where. Wording, keys and models are not in it.

        Runs store this hash. So any change to what is hashed, even from a list to a tuple, makes
        every edited study look incompatible to the people who are midway in it.
        """
        key = tuple(cell.items())
        if key not in self._structures:
            described = repr(list(self._describe_steps(cell)))
            self._structures[key] = hashlib.sha256(described.encode()).hexdigest()[:12]
        return self._structures[key]

    def _describe_steps(self, cell: Cell) -> Iterator[Any]:
        """Describe each step on each path of the cell. Before assignment, the untreated ones."""
        sequence = self._sequence
        if self._factors and not cell:
            yield sequence.plan.assignment.strata
            for screen in sequence.screens:
                if screen.place.untreated:
                    yield screen.name, self._describe_screen(screen)
            return
        for path in sequence.plan.paths_in(sequence.mode):
            if not cell.items() <= path.items():
                continue
            for placed, screen in sequence.met_in(path):
                pages = [page.name for page in sequence.pages_of(placed)[: screen.pages]]
                levels = sorted(sequence.levels_at(placed, path).items())
                yield pages, levels, self._describe_screen(screen)

    def _describe_screen(self, screen: Screen[Any]) -> tuple[str, str, list[Any]]:
        """Describe all of a screen whose change could make an open page be read wrongly."""
        harmless = {*screen.text_settings, *screen.editable_midway}
        settings = screen.settings.model_dump_json(exclude=harmless, exclude_defaults=True)
        questions: list[Any] = []
        for name in (ask.questionnaire for ask in screen.asks):
            questionnaire = self._questionnaires[name]
            for each in questionnaire.questions:
                answers = questionnaire.points_of(each), list(each.options), each.expected
                questions.append((name, each.name, each.type, *answers))
                if each.shuffle:  # The page names the options by their shuffled places.
                    questions.append(each.keep_last)
        return screen.type, settings, questions
