"""Rewrite an export's rows in the names of the study's last version, so that they can be pooled."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.versions.history import History
from recommender_core.analysis.versions.matching import Match, QuestionPlace, non_clashing_name
from recommender_core.experiment.plan.questionnaire import TICKS_JOINED_BY, Questionnaire, ticked_in
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.records import ROW_TYPES


class Translator:
    """A Translator renames what other versions stored, and scores each answer by its version."""

    def __init__(self, export: Export, history: History) -> None:
        self._export = export
        self._history = history
        self._last = history.last
        self._matches = history.matches

    def translated_export(self) -> Export:
        """Return the export with the last version's names for steps, questions and options.

        Answers lose their free text, and gain these columns:

        - `version`: the one under which the answer was given;
        - `points`: how many a Likert question had in that version;
        - `keyed`: a Likert answer after that version's reverse key;
        - `score`: that version's score if every item had been answered alike. A scale's score is
          the mean of these.
        """
        tables = {"answers": self._translated_answers()}
        if self._matches:
            for record in ROW_TYPES:
                if record.table != "answers":
                    rows = getattr(self._export, record.table)
                    tables[record.table] = self._translated_rows(rows)
            tables["participants"] = self._translated_participants(tables["answers"])
        return replace(self._export, **tables)

    def _translated_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        renamed = rows.assign(step=self._last_step_names(rows, "step"))
        if "screen" in rows:
            renamed["screen"] = self._last_step_names(rows, "screen")
        if "measure" in rows:
            renamed["measure"] = self._last_measure_names(rows)
        return renamed

    def _translated_participants(self, answers: pd.DataFrame) -> pd.DataFrame:
        people = self._export.participants
        groups = self._last.plan.groups
        if groups:
            # Another version may have had other groups, or none, and still have asked the question.
            own = answers[answers["question"] == groups.question]
            own = own[own["questionnaire"] == self._last.questionnaire_of.get(groups.question)]
            first = own.sort_values("at").groupby("participant")["text"].first()
            people = people.assign(group=people["participant"].map(first).fillna(people["group"]))
        # Someone's screen is named by the version under which they sent their last page.
        last_times = self._export.events.groupby("participant")["at"].max()
        last_sent = people["participant"].map(last_times).fillna("").astype(object)
        return people.assign(screen=self._last_step_names(people.assign(at=last_sent), "screen"))

    def _last_step_names(self, rows: pd.DataFrame, column: str) -> pd.Series:
        """Translate a column of steps or screens, whose repeats and pages look like `offer.2-3`."""
        names = rows[column].to_numpy(object, copy=True)
        by_version_and_name = rows.groupby([self._history.versions_of(rows), column])
        for (version, old_name), row_numbers in by_version_and_name.indices.items():
            match = self._matches.get(version)
            step = re.split("[.-]", old_name)[0]
            # Some screens, such as the exit, are not named after a step.
            if match and (step in match.other.steps or column == "step"):
                last_step = match.steps.get(step, non_clashing_name(step, self._last.steps))
                names[row_numbers] = last_step + old_name.removeprefix(step)
        return pd.Series(names, rows.index, dtype=object)

    def _last_measure_names(self, measures: pd.DataFrame) -> pd.Series:
        """Translate the names under which the table `measures` repeats choices among lists."""
        names = measures["measure"].copy()
        versions = self._history.versions_of(measures)
        steps = measures["step"].map(lambda step: step_and_repeat(step)[0])
        for version, match in self._matches.items():
            for old in match.other.plan.measures:
                if old.question and old.type == "pick":
                    is_of_step = (versions == version) & (steps == old.step)
                    name = match.questions.get(
                        old.name, non_clashing_name(old.name, self._last.questions)
                    )
                    names[is_of_step & (measures["measure"] == old.name)] = name
        return names

    def _translated_answers(self) -> pd.DataFrame:
        """Rename and score the answers, taking all rows of one question and version at once."""
        stored = self._export.answers
        rows = stored.assign(
            text=self._export.chosen_options(stored), version=self._history.versions_of(stored)
        )
        place_columns = list(QuestionPlace._fields)
        names = {c: rows[c].to_numpy(object, copy=True) for c in (*place_columns, "text")}
        numbers = {c: np.full(len(rows), np.nan) for c in ("points", "keyed", "score")}
        values = rows["value"].to_numpy(float)
        for key, own in rows.groupby(["version", *place_columns]).indices.items():
            fingerprint, step, questionnaire, name = key
            match = self._matches.get(fingerprint)
            version = match.other if match else self._last
            if version.questionnaire_of.get(name) != questionnaire:
                continue  # This may be an answer in the pilot, beside an experiment.
            scale = version.questionnaires[questionnaire]
            question = version.questions[name]
            is_item = question in scale.scored
            if match:
                place = QuestionPlace(step_and_repeat(step)[0], questionnaire, name)
                target = _place_in_last_version(match, place)
                scale = _with_last_score(scale, self._last.questionnaires.get(target.questionnaire))
                if target.questionnaire != match.questionnaires.get(questionnaire):
                    is_item = False
                names["step"][own] = target.step + step.removeprefix(place.step)
                names["questionnaire"][own] = target.questionnaire
                names["question"][own] = target.question
                options = _last_option_names(match, name)
                names["text"][own] = [_renamed(text, options) for text in names["text"][own]]
            if question.type == "likert":
                numbers["points"][own] = scale.points_of(question)
                numbers["keyed"][own] = scale.keyed(question, values[own])
            if is_item:
                numbers["score"][own] = scale.score_from(numbers["keyed"][own])
        texts = {c: pd.Series(column, rows.index, dtype=object) for c, column in names.items()}
        return rows.assign(**texts, **numbers)


def _place_in_last_version(match: Match, place: QuestionPlace) -> QuestionPlace:
    """Return where an answer goes: if `last` does not ask it, to a questionnaire that it lacks."""
    if place.step in match.other.asked_in[place.questionnaire]:
        last_place = match.last_place_of(place)
        if last_place:
            return last_place
    return place._replace(
        questionnaire=non_clashing_name(place.questionnaire, match.last.questionnaires)
    )


def _with_last_score(scale: Questionnaire, last: Questionnaire | None) -> Questionnaire:
    """Give the last version's kind of score to a questionnaire that had none."""
    if scale.score or last is None:
        return scale
    return scale.model_copy(update={"score": last.score})


def _last_option_names(match: Match, question: str) -> dict[str, str]:
    """Map a question's options to their last names, and keep apart those that were dropped."""
    if question not in match.questions:
        return {}
    taken = match.last.questions[match.questions[question]].options
    apart = {o: non_clashing_name(o, taken) for o in match.other.questions[question].options}
    return apart | match.options[question]


def _renamed(answer: str, options: Mapping[str, str]) -> str:
    """Return an answer with each of its options under the name that `options` gives it."""
    return TICKS_JOINED_BY.join(options.get(option, option) for option in ticked_in(answer))
