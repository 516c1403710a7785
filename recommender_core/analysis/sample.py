"""The people of one analysis: their conditions, their scores, and whether they count."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import pandas as pd

from recommender_core.analysis import inclusion
from recommender_core.analysis.variables import AnswerSheet, columns_for, personal_variables
from recommender_core.design.plan import Measure
from recommender_core.design.records import ERASED, EXPERIMENT, PILOT
from recommender_core.exchange.export import Export
from recommender_core.screens.rating_displays.anchors import Anchors
from recommender_core.screens.sequence import Sequence
from recommender_core.study.measures import measures_of

IN_PILOT = "pilot"
REASONS = {
    ERASED: inclusion.REASONS[ERASED],
    inclusion.LEFT_OUT: inclusion.REASONS[inclusion.LEFT_OUT],
    IN_PILOT: "Took part in the pilot",
} | inclusion.REASONS


class Sample:
    """`export` holds one study. A pilot counts only where there is no experiment."""

    def __init__(self, export: Export, leave_out: Collection[str] = ()) -> None:
        piloted = export.participants["mode"] == PILOT
        self.arrivals = export
        self.export = export.of_people(~piloted) if 0 < piloted.sum() < len(piloted) else export
        self.description = self.export.description
        self.plan = self.description.plan
        self.is_pilot = bool(piloted.all()) if len(piloted) else self.description.mode == PILOT
        reasons = inclusion.exclusion_reasons(self.export, leave_out).reindex(piloted.index)
        left_out = inclusion.named(export, leave_out)
        erased = export.participants["status"] == ERASED
        self.reasons = (
            reasons.fillna(IN_PILOT).mask(left_out, inclusion.LEFT_OUT).mask(erased, ERASED)
        )
        """By row of `arrivals.participants`: a key of REASONS, or "" for someone included."""
        sequence = Sequence(self.plan, PILOT if self.is_pilot else EXPERIMENT)
        self.untreated = sequence.untreated
        """The steps before assignment."""
        asked = {name: self.description.questionnaires[name] for name in sequence.questionnaires}
        self.questionnaires = asked
        self.measures = measures_of(sequence, asked) if self.is_pilot else self.plan.measures
        personal = list(personal_variables(self.measures, self.plan.steps_in(sequence.mode), asked))
        names = [variable.name for variable in personal]
        self.columns = columns_for(names, [*self.factors, *self.plan.orders])
        """By the name of each question or score that a person has once: its column in `people`."""
        placed = (replace(variable, column=self.columns[variable.name]) for variable in personal)
        self.variables = {variable.column: variable for variable in placed}
        shown = {s.settings.display for s in sequence.screens if isinstance(s, Anchors)}
        self._display = shown.pop() if len(shown) == 1 else None
        self.group = self._column(self.plan.groups.question) if self.plan.groups else None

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
