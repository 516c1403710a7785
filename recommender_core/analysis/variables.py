"""Answers and scale scores, by the study's own questionnaires."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.experiment.plan.plan import Block, Measure, Step
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.records import Answer, Participant, Rating, columns_of

_TAKEN = {
    *(column for record in (Participant, Rating, Answer) for column in columns_of(record)),
    *("included", "exclusion_reason", "minutes", "top_hits", "simulated", "person", "all"),
    *("drift", "gap", "high", "noise", "numeric", "precise", "intercept", "residual"),
    *("n", "mean", "sd", "se", "ci_low", "ci_high"),
}


def free_name(name: str, suffix: str, taken: Container[str]) -> str:
    """The name, followed by the suffix as often as it takes to make it new."""
    while name in taken:
        name += suffix
    return name


def columns_for(names: Collection[str], factors: Collection[str]) -> dict[str, str]:
    """The column of each question or score. It displaces no other, and none of the analysis's."""
    reserved = {*_TAKEN, *factors}
    columns = {name: name for name in names}
    for name in (name for name in names if name in reserved):
        columns[name] = free_name(name, "_answer", {*reserved, *columns.values()})
    return columns


@dataclass(frozen=True)
class Variable:
    """A question, or with no question the questionnaire's score."""

    name: str
    questionnaire_name: str
    questionnaire: Questionnaire
    question: Question | None = None
    step: str | None = None
    """Where a person is asked in several steps: the one that is meant."""
    other_options: tuple[str, ...] = ()
    """Those that people chose in another version of the study, and that the last one lacks."""
    column: str = ""
    """Its column in a sample's table of people, if a person has one value of it."""

    @classmethod
    def of(
        cls, measure: Measure, questionnaires: Mapping[str, Questionnaire], *, alone: bool = True
    ) -> "Variable":
        """`alone` says that no other step asks the same person the same."""
        name = str(measure.questionnaire)
        questions = {question.name: question for question in questionnaires[name].questions}
        return cls(
            measure.name if alone else f"{measure.step}.{measure.name}",
            name,
            questionnaires[name],
            questions[measure.question] if measure.question else None,
            None if alone else measure.step,
        )

    @property
    def options(self) -> tuple[str, ...]:
        return (*self.question.options, *self.other_options) if self.question else ()

    @property
    def is_reversed(self) -> bool:
        """Whether it is a single question whose answers are analysed after its reverse key."""
        return self.question is not None and self.questionnaire.is_reversed_alone(self.question)


def personal_variables(
    measures: Sequence[Measure],
    steps: Sequence[Step | Block],
    questionnaires: Mapping[str, Questionnaire],
) -> Iterator[Variable]:
    """Those of which a person has one value. What a block repeats, or a page asks about several
    lists, has none: a mean would hide the very difference that the study is about.
    """
    single = {step.name: step for step in steps if isinstance(step, Step)}
    by_name: dict[str, list[Measure]] = {}
    for measure in (m for m in measures if m.source == "answers"):
        by_name.setdefault(measure.name, []).append(measure)
    for same in by_name.values():
        once = [m for m in same if m.step in single and not m.per_list]
        pairs = combinations((single[m.step] for m in once), 2)
        if once == same and all(_exclude_each_other(*pair) for pair in pairs):
            yield Variable.of(same[0], questionnaires)
        else:
            yield from (Variable.of(m, questionnaires, alone=False) for m in once)


def _exclude_each_other(first: Step, second: Step) -> bool:
    shared = first.when.keys() & second.when.keys()
    return any(not set(first.when[factor]) & set(second.when[factor]) for factor in shared)


class AnswerSheet:
    """A sample's long table of answers, summed up by unit: a person, or one thing they judged."""

    def __init__(self, answers: pd.DataFrame, unit: NDArray[np.intp], size: int) -> None:
        """`unit` numbers each row's unit from 0 to below `size`, or is −1 to leave it out."""
        self._answers, self._unit, self._size = answers, unit, size
        self._of_question = answers.groupby(["questionnaire", "question"]).indices

    def values(self, variable: Variable) -> NDArray[Any]:
        """A unit that answered about several items gets their mean.

        A scale's items are as they were given. Without a score, a reverse key acts on the question.
        """
        question, scale, rows = variable.question, variable.questionnaire, self._rows(variable)
        if question is None:
            return self._means(rows, "score")
        if variable.options:
            return self._chosen(rows)
        stands_alone = not scale.score and question in scale.scored
        return self._means(rows, "keyed" if stands_alone else "value")

    def keyed(self, item: Variable) -> NDArray[np.float64]:
        """The answers to a scale's item, each after the reverse key that it was given under."""
        return self._means(self._rows(item), "keyed")

    def _rows(self, variable: Variable) -> NDArray[np.intp]:
        """For a score, those of all the questionnaire's questions."""
        found = [
            rows
            for (questionnaire, question), rows in self._of_question.items()
            if questionnaire == variable.questionnaire_name
            and (variable.question is None or question == variable.question.name)
        ]
        rows = np.concatenate([np.zeros(0, np.intp), *found])
        rows = rows[self._unit[rows] >= 0]
        if variable.step:
            rows = rows[self._answers["step"].to_numpy()[rows] == variable.step]
        return rows

    def _means(self, rows: NDArray[np.intp], column: str) -> NDArray[np.float64]:
        values = self._answers[column].to_numpy(float)[rows]
        given = ~np.isnan(values)
        unit = self._unit[rows[given]]
        count = np.bincount(unit, minlength=self._size)
        return np.bincount(unit, values[given], self._size) / np.where(count > 0, count, np.nan)

    def _chosen(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """Missing where one unit's answers about several items differ."""
        text = self._answers["text"].to_numpy()[rows]
        unit, text = self._unit[rows][text != ""], text[text != ""]
        chosen = np.full(self._size, "", dtype=object)
        chosen[unit] = text
        chosen[unit[chosen[unit] != text]] = ""
        return chosen
