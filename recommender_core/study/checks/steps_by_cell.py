"""Work out where each measure is recorded, for the checks of hypotheses."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from recommender_core.errors import nearest_name
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.catalogue import COLUMNS
from recommender_core.study.checks.questions import entry_choices


class _StepInCell(NamedTuple):
    """Describe one step as the people of one cell meet it."""

    name: str
    levels: dict[str, str]
    """The cell's levels, and those of the within factors in this repeat."""
    questionnaires: list[str]
    screen: Screen[Any]


class StepsByCell:
    """Work out which steps each cell meets, and so where each measure is recorded."""

    def __init__(self, study: Study, sequence: Sequence) -> None:
        self._study = study
        self.plan = study.plan
        self.sequence = sequence
        self.entry_choices = entry_choices(study, sequence)
        self._cells: list[list[_StepInCell]] = []
        for cell in study.plan.paths_in(EXPERIMENT):
            steps = []
            for placed, screen in sequence.met_in(cell):
                asked = [ask.questionnaire for ask in screen.asks]
                # A hypothesis may group people by an answer that they give only after this step.
                levels = sequence.levels_at(placed, cell) | cell
                steps.append(_StepInCell(screen.name, levels, asked, screen))
            self._cells.append(steps)

    def _steps_recording(self, measures: list[Measure]) -> Iterator[list[_StepInCell]]:
        """Yield, for each cell, its steps that record one of these measures."""
        # A step's own measure, such as its time, has None as its questionnaire.
        questionnaire_of = {measure.step: measure.questionnaire for measure in measures}
        for steps in self._cells:
            candidates = [step for step in steps if step.name in questionnaire_of]
            yield [s for s in candidates if questionnaire_of[s.name] in (None, *s.questionnaires)]

    def name_fault(self, name: str) -> str | None:
        """Return a message if the name means no measure or several, and otherwise None."""
        all_names = [measure.name for measure in self.plan.measures]
        measures = self.plan.measures_named(name)
        if not measures:
            if cause := self._why_no_measure(name):
                return f"{cause}, so no test can use it. Name a score, a number or a choice."
            meant = nearest_name(name, all_names)
            hint = f", or write `{meant}`" if meant else ""
            return f"No such score, question or measure is recorded. Remove `{name}`{hint}."
        for steps in self._steps_recording(measures):
            full_names = list(dict.fromkeys(f"{step.name}.{name}" for step in steps))
            if len(full_names) > 1:
                cause = f"`{name}` is asked in {len(full_names)} steps"
                if any(full_name in all_names for full_name in full_names):
                    clash = "one of them has a measure of that name too"
                    return f"{cause}, and {clash}. Rename it, and write STEP.NAME."
                choices = " or ".join(f"`{full_name}`" for full_name in full_names)
                return f"{cause}. Write {choices}."
        return None

    def _why_no_measure(self, name: str) -> str | None:
        """Return why a question or a column of the catalogue gives no measure of this name."""
        for questionnaire in self._study.questionnaires.values():
            for question in questionnaire.questions:
                if question.name == name.rpartition(".")[2] and question.type == "text":
                    return f"`{name}` is free text"
        pick, _, column = name.rpartition(".")
        columns = (*COLUMNS, *self._study.catalogue.own_columns)
        if pick.endswith(".picked") and self.plan.measures_named(pick) and column in columns:
            return f"The column `{column}` does not hold a number for every item"
        return None

    def _steps_at(self, measures: list[Measure], levels: Mapping[str, str]) -> list[_StepInCell]:
        """Return the steps in which people meet these measures at these levels.

        Names in `levels` are ignored if they are no factors, or vary within the measure's step.
        """
        wanted = {
            name: level
            for name, level in levels.items()
            if name in self.plan.factors | self.plan.branches and name not in measures[0].varied
        }
        steps = chain.from_iterable(self._steps_recording(measures))
        return [step for step in steps if wanted.items() <= step.levels.items()]

    def is_recorded_at(self, measures: list[Measure], levels: Mapping[str, str]) -> bool:
        """Tell whether anybody meets these measures at these levels."""
        return bool(self._steps_at(measures, levels))

    def are_recorded_together(self, some: list[Measure], others: list[Measure]) -> bool:
        """Tell whether the people of any cell meet both these measures and those."""
        return any(map(all, zip(*map(self._steps_recording, (some, others)), strict=True)))

    def why_constant(self, measures: list[Measure], levels: Mapping[str, str]) -> str | None:
        """Return why a number has only one value in each cell with these levels, if it has."""
        measure = measures[0]
        if measure.question:
            questions = self._study.questionnaires[str(measure.questionnaire)].questions
            question = next(each for each in questions if each.name == measure.question)
            if question.is_attention_check:
                return "everyone who fails that attention check is excluded"
            low, high = question.eligible_range
            if question.type == "number" and low >= high:
                return f"everyone who does not answer {low:g} is screened out"
        screens = {step.screen for step in self._steps_at(measures, levels)}
        causes = {screen.constant_measures(self._study).get(measure.name) for screen in screens}
        return causes.pop() if len(causes) == 1 else None

    def is_before_assignment(self, measures: list[Measure]) -> bool:
        return all(measure.step in self.sequence.untreated for measure in measures)
