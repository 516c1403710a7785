"""Turn the export's answers into values and scale scores, by the study's own questionnaires."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.experiment.plan.plan import ROUND, Block, Measure, Step
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire, ticked_in
from recommender_core.experiment.records import Answer, Participant, Rating, columns_of

_RESERVED_COLUMNS = {
    *columns_of(Participant),
    *columns_of(Rating),
    *columns_of(Answer),
    *("included", "exclusion_reason", "minutes", "top_hits", "simulated", "person", "all"),
    *("drift", "gap", "high", "noise", "numeric", "precise", "intercept", "residual"),
    *("n", "mean", "sd", "se", "ci_low", "ci_high"),
} - {ROUND}
"""The tables and models put these columns beside a person's answers. None uses the round."""


@dataclass(frozen=True)
class Variable:
    """A Variable is one question, one option of a `multiple` question, or a scale's score."""

    name: str
    questionnaire_name: str
    questionnaire: Questionnaire
    question: Question | None = None
    """This is None for a score."""
    ticked: str | None = None
    """For a `multiple` question, the variable says whether this option was ticked."""
    step: str | None = None
    """This names the step that is meant, if a person is asked the same in several steps."""
    other_options: tuple[str, ...] = ()
    """People chose these options in another version of the study, and the last one lacks them."""
    column: str = ""
    """This is the variable's column in `Sample.people`, if a person has one value of it."""

    @classmethod
    def of(
        cls,
        measure: Measure,
        questionnaires: Mapping[str, Questionnaire],
        *,
        with_step: bool = False,
    ) -> "Variable":
        """Return the variable of a measure. `with_step` limits it to the measure's own step."""
        name = str(measure.questionnaire)
        questions = {question.name: question for question in questionnaires[name].questions}
        return cls(
            name=f"{measure.step}.{measure.name}" if with_step else measure.name,
            questionnaire_name=name,
            questionnaire=questionnaires[name],
            question=questions[measure.question] if measure.question else None,
            ticked=measure.ticked,
            step=measure.step if with_step else None,
        )

    @property
    def options(self) -> tuple[str, ...]:
        """Return the options of a choice. A number or a score has none."""
        if self.ticked:
            return ("no", "yes")
        return (*self.question.options, *self.other_options) if self.question else ()

    @property
    def is_reversed(self) -> bool:
        """Tell whether this is a single question that is analysed after its reverse key."""
        return self.question is not None and self.questionnaire.is_reversed_alone(self.question)


def personal_variables(
    measures: Sequence[Measure],
    steps: Sequence[Step | Block],
    questionnaires: Mapping[str, Questionnaire],
) -> list[Variable]:
    """Return the questions and scores of which a person has one value.

    What a block repeats, or a page asks about several lists, is not among them: a mean would hide
    the very difference that the study is about.
    """
    unrepeated = {step.name: step for step in steps if isinstance(step, Step)}
    by_name: dict[str, list[Measure]] = {}
    for measure in measures:
        if measure.source == "answers":
            by_name.setdefault(measure.name, []).append(measure)
    variables = []
    for namesakes in by_name.values():
        single = [m for m in namesakes if m.step in unrepeated and not m.per_list]
        pairs = combinations((unrepeated[m.step] for m in single), 2)
        if single == namesakes and all(_nobody_meets_both(*pair) for pair in pairs):
            variables.append(Variable.of(namesakes[0], questionnaires))
        else:
            variables += [Variable.of(m, questionnaires, with_step=True) for m in single]
    return variables


def _nobody_meets_both(first: Step, second: Step) -> bool:
    """Tell whether two steps are shown at different levels of some factor."""
    shared = first.when.keys() & second.when.keys()
    return any(set(first.when[factor]).isdisjoint(second.when[factor]) for factor in shared)


def columns_for(names: Collection[str], factors: Collection[str]) -> dict[str, str]:
    """Return the column of each question or score: its name, with `_answer` if that is taken."""
    reserved = {*_RESERVED_COLUMNS, *factors}
    columns = {name: name for name in names}
    for name in names:
        if name in reserved:
            columns[name] = unused_name(name, "_answer", {*reserved, *columns.values()})
    return columns


def unused_name(name: str, suffix: str, taken: Container[str]) -> str:
    """Return the name, followed by the suffix as often as it takes to make it new."""
    while name in taken:
        name += suffix
    return name


class AnswerSheet:
    """An AnswerSheet sums up a long table of answers by unit.

    A unit is a person, or one thing that a person judged. Each method returns one value per unit.
    """

    def __init__(self, answers: pd.DataFrame, unit: NDArray[np.intp], size: int) -> None:
        """`unit` numbers each row's unit from 0 to below `size`, or is −1 to leave the row out."""
        self._answers = answers
        self._unit = unit
        self._size = size
        self._rows_by_question = answers.groupby(["questionnaire", "question"]).indices

    def values(self, variable: Variable) -> NDArray[Any]:
        """Return each unit's answer or score. Answers about several items give their mean.

        A scale's items are as they were given. Without a score, a reverse key acts on the question.
        """
        rows = self._rows_of(variable)
        if variable.question is None:
            return self._means(rows, "score")
        if variable.options:
            return self._chosen_options(rows, variable.ticked)
        scale = variable.questionnaire
        stands_alone = not scale.score and variable.question in scale.scored
        return self._means(rows, "keyed" if stands_alone else "value")

    def keyed_values(self, item: Variable) -> NDArray[np.float64]:
        """Return the answers to a scale's item, each after the reverse key of its own version."""
        return self._means(self._rows_of(item), "keyed")

    def _rows_of(self, variable: Variable) -> NDArray[np.intp]:
        """Return the numbers of the variable's rows. A score has those of all its questions."""
        parts = [np.zeros(0, np.intp)]
        for (questionnaire, question), rows in self._rows_by_question.items():
            is_wanted = variable.question is None or question == variable.question.name
            if questionnaire == variable.questionnaire_name and is_wanted:
                parts.append(rows)
        rows = np.concatenate(parts)
        rows = rows[self._unit[rows] >= 0]
        if variable.step:
            rows = rows[self._answers["step"].to_numpy()[rows] == variable.step]
        return rows

    def _means(self, rows: NDArray[np.intp], column: str) -> NDArray[np.float64]:
        """Return each unit's mean of a column over these rows, or NaN if it has no value."""
        values = self._answers[column].to_numpy(float)[rows]
        is_given = ~np.isnan(values)
        unit = self._unit[rows[is_given]]
        counts = np.bincount(unit, minlength=self._size)
        sums = np.bincount(unit, values[is_given], self._size)
        return sums / np.where(counts > 0, counts, np.nan)

    def _chosen_options(self, rows: NDArray[np.intp], ticked: str | None) -> NDArray[Any]:
        """Return each unit's option, or "" if it has none or its answers about items differ."""
        options = self._answers["text"].to_numpy()[rows]
        if ticked:
            is_ticked = [ticked in ticked_in(answer) for answer in options]
            options = np.where(is_ticked, "yes", "no").astype(object)
        unit = self._unit[rows][options != ""]
        options = options[options != ""]
        chosen = np.full(self._size, "", dtype=object)
        chosen[unit] = options
        disagrees = chosen[unit] != options
        chosen[unit[disagrees]] = ""
        return chosen
