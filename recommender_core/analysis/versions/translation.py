"""An export's rows in the terms of the study's last version, so that they can be pooled."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.versions.history import History
from recommender_core.analysis.versions.matching import Match, QuestionPlace, set_apart
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.records import ROW_TYPES


class Translator:
    """Renames what an earlier version stored, and scores each answer by its own version."""

    def __init__(self, export: Export, history: History) -> None:
        self._export, self._history = export, history
        self.last, self.matches = history.last, history.matches

    def in_last_terms(self) -> Export:
        """The export with the last version's names for steps, questions and options.

        Answers lose their free text, and gain these columns:

        - `version`: the one under which the answer was given;
        - `points`: how many a Likert question had in that version;
        - `keyed`: a Likert answer after that version's reverse key;
        - `score`: that version's score if every item had been answered alike. A scale's score is
          the mean of these.
        """
        export = self._export
        tables = {"answers": self._answers()}
        if not self.matches:
            return replace(export, **tables)
        for name in (record.table for record in ROW_TYPES if record.table != "answers"):
            tables[name] = self._with_last_steps(getattr(export, name))
        people = self._with_last_groups(tables["answers"])
        # Someone's screen is named by the version under which they sent their last page.
        last_sent = people["participant"].map(export.events.groupby("participant")["at"].max())
        screens = self._last_names(people.assign(at=last_sent.fillna("").astype(object)), "screen")
        return replace(export, participants=people.assign(screen=screens), **tables)

    def _with_last_steps(self, rows: pd.DataFrame) -> pd.DataFrame:
        renamed = rows.assign(step=self._last_names(rows, "step"))
        if "screen" in rows:
            renamed["screen"] = self._last_names(rows, "screen")
        if "measure" in rows:
            renamed["measure"] = self._with_last_questions(rows)
        return renamed

    def _last_names(self, rows: pd.DataFrame, column: str) -> pd.Series:
        """A column of steps or screens. Their repeats and pages are named like `offer.2-3`."""
        names = rows[column].to_numpy(object, copy=True)
        for (version, old), own in rows.groupby(
            [self._history.versions_of(rows), column]
        ).indices.items():
            match, step = self.matches.get(version), re.split("[.-]", old)[0]
            if match and (step in match.other.steps or column == "step"):
                new = match.steps.get(step) or set_apart(step, self.last.steps)
                names[own] = new + old.removeprefix(step)
        return pd.Series(names, rows.index, dtype=object)

    def _with_last_questions(self, measures: pd.DataFrame) -> pd.Series:
        """A choice among lists is repeated in the table `measures`, under its question's name."""
        names, versions = measures["measure"].copy(), self._history.versions_of(measures)
        steps = measures["step"].map(lambda step: step_and_repeat(step)[0])
        for version, match in self.matches.items():
            for old in (m for m in match.other.plan.measures if m.question and m.type == "pick"):
                own = (
                    (versions == version) & (steps == old.step) & (measures["measure"] == old.name)
                )
                names[own] = match.questions.get(old.name) or set_apart(
                    old.name, self.last.questions
                )
        return names

    def _answers(self) -> pd.DataFrame:
        stored = self._export.answers
        rows = stored.assign(
            text=self._export.chosen_options, version=self._history.versions_of(stored)
        )
        names = {c: rows[c].to_numpy(object, copy=True) for c in (*QuestionPlace._fields, "text")}
        numbers = {c: np.full(len(rows), np.nan) for c in ("points", "keyed", "score")}
        values = rows["value"].to_numpy(float)
        for key, own in rows.groupby(["version", *QuestionPlace._fields]).indices.items():
            version, step, questionnaire, question = key
            match = self.matches.get(version)
            met = match.other if match else self.last
            if met.questionnaire_of.get(question) != questionnaire:
                continue  # Such as an answer in the pilot, beside an experiment.
            scale, asked = met.questionnaires[questionnaire], met.questions[question]
            is_item = asked in scale.scored
            if match:
                place = QuestionPlace(step_and_repeat(step)[0], questionnaire, question)
                target = _target_of(match, place)
                scale = _scored_as(scale, self.last.questionnaires.get(target.questionnaire))
                is_item &= target.questionnaire == match.questionnaires.get(questionnaire)
                names["step"][own] = target.step + step.removeprefix(place.step)
                names["questionnaire"][own], names["question"][own] = target[1:]
                options = _last_options(match, question)
                names["text"][own] = [options.get(text, text) for text in names["text"][own]]
            if asked.type == "likert":
                numbers["points"][own] = scale.points_of(asked)
                numbers["keyed"][own] = scale.keyed(asked, values[own])
            if is_item:
                numbers["score"][own] = scale.score_from(numbers["keyed"][own])
        texts = {c: pd.Series(column, rows.index, dtype=object) for c, column in names.items()}
        return rows.assign(**texts, **numbers)

    def _with_last_groups(self, answers: pd.DataFrame) -> pd.DataFrame:
        """Another version may have had other groups, or none, and still have asked the question."""
        people, groups = self._export.participants, self.last.plan.groups
        if groups is None:
            return people
        asking = self.last.questionnaire_of.get(groups.question)
        own = answers[
            (answers["question"] == groups.question) & (answers["questionnaire"] == asking)
        ]
        first = own.sort_values("at").groupby("participant")["text"].first()
        return people.assign(group=people["participant"].map(first).fillna(people["group"]))


def _target_of(match: Match, place: QuestionPlace) -> QuestionPlace:
    """What the last version does not ask is put under a questionnaire that it does not have."""
    is_known = place.step in match.other.asked_in[place.questionnaire]
    apart = set_apart(place.questionnaire, match.last.questionnaires)
    return (is_known and match.place_of(place)) or place._replace(questionnaire=apart)


def _scored_as(scale: Questionnaire, last: Questionnaire | None) -> Questionnaire:
    """Items that had no score yet are summed up as the last version does it."""
    return scale if scale.score or last is None else scale.model_copy(update={"score": last.score})


def _last_options(match: Match, question: str) -> dict[str, str]:
    if question not in match.questions:
        return {}
    taken = match.last.questions[match.questions[question]].options
    gone = {option: set_apart(option, taken) for option in match.other.questions[question].options}
    return gone | match.options[question]
