"""The people of one analysis: their conditions, their scores, and whether they count."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import pandas as pd

from recommender_core.analysis import inclusion
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.variables import (
    AnswerSheet,
    Variable,
    columns_for,
    personal_variables,
)
from recommender_core.analysis.versions.changes import Change
from recommender_core.analysis.versions.history import History
from recommender_core.analysis.versions.translation import Translator
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import EXPERIMENT, LEFT_OUT, PILOT
from recommender_core.experiment.screens.rating_displays.anchors import AnchorsScreen
from recommender_core.study.measures import measures_of

IN_PILOT = "pilot"
REASONS = {IN_PILOT: "Took part in the pilot"} | inclusion.REASONS


class Sample:
    """`export` holds one study. A pilot counts only where there is no experiment.

    If the study was edited, the version that the last arrival met gives the names and hypotheses.
    """

    def __init__(self, export: Export, leave_out: Collection[str] = ()) -> None:
        piloted = export.participants["mode"] == PILOT
        is_mixed = 0 < piloted.sum() < len(piloted)
        self.description = (export.of_people(~piloted) if is_mixed else export).description
        self.plan = self.description.plan
        self.is_pilot = bool(piloted.all()) if len(piloted) else self.description.mode == PILOT
        self.history = History(export, self.description, PILOT if self.is_pilot else EXPERIMENT)
        self.stored = export
        """Everyone's rows, as the export has them."""
        self.arrivals = Translator(export, self.history).in_last_terms()
        """The same rows under the last version's names, and with the answers scored."""
        self.export = self.arrivals.of_people(~piloted) if is_mixed else self.arrivals
        """Those of `arrivals` that the analysis is about."""
        reasons = inclusion.exclusion_reasons(self.export, leave_out)
        self.reasons = reasons.reindex(piloted.index).fillna(IN_PILOT)
        """By row of `arrivals.participants`: a key of REASONS, or "" for someone included."""
        self.withheld = inclusion.named(export, leave_out) | self.reasons.isin((LEFT_OUT, IN_PILOT))
        """By the same rows: whether the person is only counted, and no table has their data."""
        sequence = self.history.last.sequence
        self.untreated = sequence.untreated
        """The steps before assignment."""
        self.questionnaires = asked = self.history.last.questionnaires
        self.measures = measures_of(sequence, asked) if self.is_pilot else self.plan.measures
        personal = list(personal_variables(self.measures, self.plan.steps_in(sequence.mode), asked))
        names = [variable.name for variable in personal]
        # The group has a column even if its question is asked again later.
        names += [self.plan.groups.question] if self.plan.groups else []
        self.columns = columns_for(dict.fromkeys(names), [*self.factors, *self.plan.orders])
        """By the name of each question or score that a person has once: its column in `people`."""
        self.variables = {self.columns[each.name]: self._in_people(each) for each in personal}
        shown = {s.settings.display for s in sequence.screens if isinstance(s, AnchorsScreen)}
        self._display = shown.pop() if len(shown) == 1 else None
        self.group = self._column(self.plan.groups.question) if self.plan.groups else None

    def _in_people(self, variable: Variable) -> Variable:
        """With its column, and with the options that only another version offered."""
        other: list[str] = []
        if variable.question and variable.options and self.history.matches:
            rows = self.export.answers
            rows = rows[rows["questionnaire"] == variable.questionnaire_name]
            chosen = rows["text"][rows["question"] == variable.question.name]
            other = sorted(set(chosen) - {"", *variable.options})
        return replace(variable, column=self.columns[variable.name], other_options=tuple(other))

    @cached_property
    def changes(self) -> dict[str, list[Change]]:
        """For each other version that an included person met: how it differs from the last."""
        changes = self.history.changes(self.measures, with_conditions=not self.is_pilot)
        return {version: found for version, found in changes.items() if self.included_in(version)}

    def included_in(self, version: str) -> int:
        """How many of the included people met this version of the study."""
        return int(self.included["participant"].isin(self.history.people_who_met(version)).sum())

    def with_reasons(self, reasons: pd.Series) -> Self:
        """The same arrivals, of whom others are included."""
        other = copy(self)
        other.reasons = reasons
        for name, attribute in vars(Sample).items():
            if isinstance(attribute, cached_property):
                vars(other).pop(name, None)
        return other

    @cached_property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """Between people: the study's levels, then any that only an earlier version assigned."""
        if self.is_pilot:
            return {}
        factors = {}
        for factor in dict.fromkeys(f for each in self.export.descriptions for f in each.factors):
            met = sorted(set(self.export.participants[factor]) - {""})
            if levels := tuple(dict.fromkeys([*self.description.factors.get(factor, ()), *met])):
                factors[factor] = levels
        return factors

    @cached_property
    def all_factors(self) -> dict[str, tuple[str, ...]]:
        """Also those that differ within a person: by repeat, by list or by item."""
        if self.is_pilot:
            return {}
        factors = self.factors | self.plan.within
        for measure in self.measures:
            for name, levels in measure.varied.items():
                factors[name] = tuple(dict.fromkeys([*factors.get(name, ()), *levels]))
        return factors

    @property
    def displays(self) -> tuple[str, ...]:
        """Of the anchors, if each person has one: the factor's levels, or the only display."""
        return self.factors.get("display") or ((self._display,) if self._display else ())

    def factors_within(self, measure: Measure) -> list[str]:
        """Those that can tell one person's values of a measure apart."""
        return list(self.plan.within | measure.varied)

    def steps_asking(self, questionnaire: str) -> list[str]:
        steps = (m.step for m in self.measures if m.questionnaire == questionnaire)
        return list(dict.fromkeys(steps))

    @property
    def between(self) -> dict[str, tuple[str, ...]]:
        """The factors and the group."""
        groups = self.plan.groups
        return self.factors | ({self.group: groups.labels} if self.group and groups else {})

    @property
    def outcomes(self) -> list[str]:
        return [self._column(name) for name in self.plan.analysis.outcomes]

    @property
    def covariates(self) -> list[str]:
        return [self._column(name) for name in self.plan.analysis.covariates]

    def _column(self, name: str) -> str:
        """STEP.NAME has a column of its own only if a person is asked in several steps."""
        alone = name.split(".")[-1]
        return self.columns.get(name) or self.columns.get(alone, alone)

    def levels(self, column: str) -> tuple[str, ...]:
        """Empty for a number."""
        variable = self.variables.get(column)
        return self.between.get(column) or (variable.options if variable else ())

    @cached_property
    def people(self) -> pd.DataFrame:
        """Everyone who arrived, with conditions, answers and scores."""
        arrived, answers = self.arrivals.participants, self.arrivals.answers
        person = pd.Index(arrived["participant"]).get_indexer(answers["participant"])
        sheet = AnswerSheet(answers, person, len(arrived))
        columns = {
            "participant": arrived["participant"].to_numpy(),
            "included": (self.reasons == "").to_numpy(int),
            "exclusion_reason": self.reasons.to_numpy(),
            **{factor: arrived[factor].to_numpy() for factor in self.factors},
            **{column: sheet.values(variable) for column, variable in self.variables.items()},
        }
        if self._display and "display" not in self.factors:
            columns["display"] = self._display
        if self.group:
            columns[self.group] = arrived["group"].to_numpy()
        return pd.DataFrame(columns, index=arrived.index)

    @cached_property
    def included(self) -> pd.DataFrame:
        """In the order of their codes, so that the order of the export's rows does not matter."""
        people = self.people
        return people[people["included"] == 1].sort_values("participant", ignore_index=True)

    def rows_of_included(self, rows: pd.DataFrame, columns: Iterable[str] = ()) -> pd.DataFrame:
        """With `person`, the row in `included`, and these columns from there."""
        person = pd.Index(self.included["participant"]).get_indexer(rows["participant"])
        rows, person = rows[person >= 0].reset_index(drop=True), person[person >= 0]
        about = self.included[list(dict.fromkeys(columns))].take(person).reset_index(drop=True)
        return pd.concat([rows, about], axis=1).assign(person=person)
