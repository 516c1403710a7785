"""The versions that a study's participants met, and their rows in the terms of the last one."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.versions.changes import Change, Comparison
from recommender_core.analysis.versions.matching import Match, Place, Version, set_apart
from recommender_core.design.hypotheses import Hypothesis
from recommender_core.design.plan import Measure
from recommender_core.design.questionnaire import Questionnaire
from recommender_core.design.records import OTHER_VERSION, ROW_TYPES
from recommender_core.design.timeline import step_and_repeat
from recommender_core.exchange.description import Description
from recommender_core.exchange.export import Export

_VERSION = ["study_fingerprint", "model_fingerprint"]


class History:
    """Of the people in `export` who took part in this mode. A version goes by its fingerprint."""

    def __init__(self, export: Export, last: Description, mode: str) -> None:
        self._export, self._mode = export, mode
        self.last = Version(last, mode)
        self.fingerprint = last.study_fingerprint
        # A study keeps its fingerprint when it gets its model, and so turns into an experiment.
        described = sorted(export.descriptions, key=lambda each: each.mode == mode)
        self._descriptions = {d.study_fingerprint: d for d in described if mode in d.plan.modes}
        people = export.participants[export.participants["mode"] == mode]
        noted = export.events[export.events["event"] == OTHER_VERSION]
        noted = noted[noted["participant"].isin(people["participant"])]
        self._of_pages = noted.drop_duplicates(["participant", "at"])[["participant", "at", "term"]]
        self._of_people = people.set_index("participant")["study_fingerprint"].copy()
        midway = people[
            (people["study_changed"] == 1) & ~people["participant"].isin(noted["participant"])
        ]
        guessed = self._finished_under(midway)
        self._of_people.update(pd.Series(guessed, dtype=object))
        self.guessed = set(guessed)
        """The codes of those who met two versions, and whose pages do not say which was which."""
        met = dict.fromkeys([*self._of_people, *self._of_pages["term"]])
        self.matches = {
            version: Match(Version(self._descriptions[version], mode), self.last)
            for version in sorted(met)
            if version != self.fingerprint and version in self._descriptions
        }
        """For each other version that somebody met."""

    def changes(
        self, measures: Sequence[Measure], *, with_conditions: bool
    ) -> dict[str, list[Change]]:
        """By version: how it differs from the last one, whose measures these are."""
        return {
            version: Comparison(match, measures).changes(with_conditions=with_conditions)
            for version, match in self.matches.items()
        }

    def hypotheses_of(self, version: Description) -> tuple[Hypothesis, ...]:
        """Under the last version's names, since renaming a step changes no hypothesis."""
        match = self.matches.get(version.study_fingerprint)
        declared = version.plan.hypotheses
        return tuple(map(match.renamed, declared)) if match else declared

    def people_who_met(self, version: str) -> set[str]:
        pages = self._of_pages
        began = self._of_people.index[self._of_people == version]
        return {*began, *pages["participant"][pages["term"] == version]}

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

    def _finished_under(self, midway: pd.DataFrame) -> dict[str, str]:
        """Release 0.2.0 noted only that the study changed under someone. They finished under the
        next version that has all their steps, which may be the same study with another model.
        """
        if midway.empty:
            return {}
        began = self._export.participants.groupby(_VERSION)["arrived_at"].min()
        known = [
            (d.study_fingerprint, d.model_fingerprint or "") for d in self._export.descriptions
        ]
        order = sorted(known, key=lambda version: began.get(version, "never"))
        steps = {
            version: Version(each, self._mode).steps for version, each in self._descriptions.items()
        }
        steps_met = self._export.events.groupby("participant")["step"].unique()
        found = {}
        for code, study, model in midway[["participant", *_VERSION]].itertuples(index=False):
            own = {step_and_repeat(step)[0] for step in steps_met.get(code, ())}
            later = order[order.index((study, model)) + 1 :] if (study, model) in order else []
            fitting = (version for version, _ in later if own.issubset(steps.get(version, ())))
            if (version := next(fitting, study)) != study:
                found[code] = version
        return found

    def _versions_of(self, rows: pd.DataFrame) -> pd.Series:
        """All rows of a page share its time."""
        if not self.matches:
            return pd.Series(self.fingerprint, rows.index, dtype=object)
        of_page = rows[["participant", "at"]].merge(self._of_pages, how="left")["term"]
        versions = of_page.set_axis(rows.index).fillna(rows["participant"].map(self._of_people))
        return versions.where(versions.isin(list(self.matches)), self.fingerprint).astype(object)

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
        for (version, old), own in rows.groupby([self._versions_of(rows), column]).indices.items():
            match, step = self.matches.get(version), re.split("[.-]", old)[0]
            if match and (step in match.other.steps or column == "step"):
                new = match.steps.get(step) or set_apart(step, self.last.steps)
                names[own] = new + old.removeprefix(step)
        return pd.Series(names, rows.index, dtype=object)

    def _with_last_questions(self, measures: pd.DataFrame) -> pd.Series:
        """A choice among lists is repeated in the table `measures`, under its question's name."""
        names, versions = measures["measure"].copy(), self._versions_of(measures)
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
        rows = stored.assign(text=self._export.chosen_options, version=self._versions_of(stored))
        names = {c: rows[c].to_numpy(object, copy=True) for c in (*Place._fields, "text")}
        numbers = {c: np.full(len(rows), np.nan) for c in ("points", "keyed", "score")}
        values = rows["value"].to_numpy(float)
        for key, own in rows.groupby(["version", *Place._fields]).indices.items():
            version, step, questionnaire, question = key
            match = self.matches.get(version)
            met = match.other if match else self.last
            if met.questionnaire_of.get(question) != questionnaire:
                continue  # Such as an answer in the pilot, beside an experiment.
            scale, asked = met.questionnaires[questionnaire], met.questions[question]
            is_item = asked in scale.scored
            if match:
                place = Place(step_and_repeat(step)[0], questionnaire, question)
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


def _target_of(match: Match, place: Place) -> Place:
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
