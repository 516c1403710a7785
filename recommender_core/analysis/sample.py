"""Hold the people of one analysis: their conditions, their scores, and whether they count."""

from collections.abc import Callable, Collection, Hashable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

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
from recommender_core.experiment.outline import basic_measures
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import EXPERIMENT, LEFT_OUT, PILOT

IN_PILOT = "pilot"
REASONS = {IN_PILOT: "Took part in the pilot"} | inclusion.REASONS
"""The reasons for which a person may be missing from a sample, with their words in a report."""

Computed = TypeVar("Computed")


class Sample:
    """A Sample holds everyone who arrived in one study, and knows who of them is included.

    If the export has both a pilot and the experiment, the sample is about the experiment. If the
    study was edited, the version that the last arrival met gives the names and the hypotheses.
    Most analyses need only `included`, which has one row per included person.
    """

    def __init__(self, export: Export, leave_out: Collection[str] = ()) -> None:
        """`export` holds one study. `leave_out` holds participant codes or Prolific IDs."""
        piloted = export.participants["mode"] == PILOT
        has_both_modes = 0 < piloted.sum() < len(piloted)
        self.description = (export.of_people(~piloted) if has_both_modes else export).description
        self.plan = self.description.plan
        self.is_pilot = bool(piloted.all()) if len(piloted) else self.description.mode == PILOT
        self.history = History(export, self.description, PILOT if self.is_pilot else EXPERIMENT)

        self.stored = export
        """This holds everyone's rows, as the export has them."""
        self.arrivals = Translator(export, self.history).translated_export()
        """This holds the same rows under the last version's names, with the answers scored."""
        self.export = self.arrivals.of_people(~piloted) if has_both_modes else self.arrivals
        """This is `arrivals` without the people of a pilot that came before the experiment."""

        reasons = inclusion.exclusion_reasons(self.export, leave_out)
        self.reasons = reasons.reindex(piloted.index).fillna(IN_PILOT)
        """Each row of `arrivals.participants` has a key of REASONS here, or "" if included."""
        is_named = inclusion.is_named_in(export, leave_out)
        self.withheld = is_named | self.reasons.isin((LEFT_OUT, IN_PILOT))
        """The same rows are True here if the person is only counted, and in no table of data."""

        self.outline = self.history.last.outline
        """The outline gives the steps of the pilot or the experiment, with their settings."""
        self.untreated = self.outline.untreated
        """These are the names of the steps before assignment."""
        self.questionnaires = self.history.last.questionnaires
        self.measures = self.plan.measures
        if self.is_pilot:  # The plan lists only the experiment's measures.
            self.measures = basic_measures(self.outline, self.questionnaires)

        steps = self.plan.steps_in(self.outline.mode)
        personal = personal_variables(self.measures, steps, self.questionnaires)
        names = [variable.name for variable in personal]
        if self.plan.groups:  # The group has a column even if its question is asked again later.
            names.append(self.plan.groups.question)
        self.columns = columns_for(dict.fromkeys(names), [*self.factors, *self.plan.orders])
        """This maps each question or score that a person has once to its column in `people`."""
        self.variables = {
            self.columns[each.name]: self._with_column_and_old_options(each) for each in personal
        }
        """This maps each of those columns to its question or score."""
        self.group = self._column_of(self.plan.groups.question) if self.plan.groups else None
        """This is the column of the protected group, if the study compares groups."""
        self._computed: dict[Hashable, Any] = {}

    def _with_column_and_old_options(self, variable: Variable) -> Variable:
        """Return the variable with its column and the options that only another version offered."""
        other: list[str] = []
        if variable.question and variable.options and not variable.ticked and self.history.matches:
            rows = self.export.answers
            rows = rows[rows["questionnaire"] == variable.questionnaire_name]
            chosen = rows["text"][rows["question"] == variable.question.name]
            other = sorted(set(chosen) - {"", *variable.options})
        return replace(variable, column=self.columns[variable.name], other_options=tuple(other))

    def _column_of(self, name: str) -> str:
        """Return the column for a name in study.toml, which may be written as STEP.NAME."""
        if name in self.columns:
            return self.columns[name]
        # STEP.NAME has a column of its own only if a person is asked in several steps.
        without_step = name.split(".")[-1]
        return self.columns.get(without_step, without_step)

    # The design.

    @cached_property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """Return the between factors with their levels, and any that only other versions had."""
        if self.is_pilot:
            return {}
        factors = {}
        for description in self.export.descriptions:
            for factor in description.factors:
                declared = self.description.factors.get(factor, ())
                assigned = sorted(set(self.export.participants[factor]) - {""})
                if declared or assigned:
                    factors[factor] = tuple(dict.fromkeys([*declared, *assigned]))
        return factors

    @cached_property
    def all_factors(self) -> dict[str, tuple[str, ...]]:
        """Return the between factors, and those that differ by repeat, by list or by item."""
        if self.is_pilot:
            return {}
        factors = self.factors | self.plan.within
        for measure in self.measures:
            for name, levels in measure.varied.items():
                factors[name] = tuple(dict.fromkeys([*factors.get(name, ()), *levels]))
        return factors

    @property
    def between(self) -> dict[str, tuple[str, ...]]:
        """Return the between factors and the protected group, each with its levels."""
        if self.group and self.plan.groups:
            return self.factors | {self.group: self.plan.groups.labels}
        return self.factors

    def factors_within(self, measure: Measure) -> list[str]:
        """Return the factors that can tell one person's values of a measure apart."""
        return list(self.plan.within | measure.varied)

    def steps_asking(self, questionnaire: str) -> list[str]:
        """Return the names of the steps that ask this questionnaire."""
        steps = (m.step for m in self.measures if m.questionnaire == questionnaire)
        return list(dict.fromkeys(steps))

    @property
    def outcomes(self) -> list[str]:
        """Return the columns of the outcomes under [analysis]."""
        return [self._column_of(name) for name in self.plan.analysis.outcomes]

    @property
    def covariates(self) -> list[str]:
        """Return the columns of the covariates under [analysis]."""
        return [self._column_of(name) for name in self.plan.analysis.covariates]

    def levels(self, column: str) -> tuple[str, ...]:
        """Return the levels or options of a column of `people`. A number has none."""
        if column in self.between:
            return self.between[column]
        return self.variables[column].options if column in self.variables else ()

    # The people.

    @cached_property
    def people(self) -> pd.DataFrame:
        """Return a row for everyone who arrived, with their conditions, answers and scores."""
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
        if self.group:
            columns[self.group] = arrived["group"].to_numpy()
        return pd.DataFrame(columns, index=arrived.index)

    @cached_property
    def included(self) -> pd.DataFrame:
        """Return the included people's rows of `people`, numbered from 0.

        They are sorted by participant code, so that the order of the export's rows does not matter.
        """
        people = self.people
        return people[people["included"] == 1].sort_values("participant", ignore_index=True)

    def rows_of_included(self, rows: pd.DataFrame, columns: Iterable[str] = ()) -> pd.DataFrame:
        """Return the included people's rows of a table that has the column `participant`.

        The rows gain the named `columns` of `included`, and `person`, which is their row there.
        """
        person = pd.Index(self.included["participant"]).get_indexer(rows["participant"])
        rows = rows[person >= 0].reset_index(drop=True)
        person = person[person >= 0]
        for column in columns:
            rows[column] = self.included[column].take(person).reset_index(drop=True)
        rows["person"] = person
        return rows

    @cached_property
    def changes(self) -> dict[str, list[Change]]:
        """Return how each other version that an included person met differs from the last one."""
        changes = self.history.changes(self.measures, with_conditions=not self.is_pilot)
        return {version: found for version, found in changes.items() if self.included_in(version)}

    def included_in(self, version: str) -> int:
        """Count the included people who met this version of the study."""
        return int(self.included["participant"].isin(self.history.people_who_met(version)).sum())

    def compute_once(self, function: Callable[["Sample"], Computed]) -> Computed:
        """Return `function(self)`, and keep the result for the next section that needs it."""
        if function not in self._computed:
            self._computed[function] = function(self)
        result: Computed = self._computed[function]
        return result

    # Other samples of the same study.

    def with_reasons(self, reasons: pd.Series) -> Self:
        """Return a sample of the same arrivals, in which `reasons` says who is excluded."""
        other = self._copy_of_design()
        other.reasons = reasons
        return other

    def with_people(self, people: pd.DataFrame, ratings: pd.DataFrame | None = None) -> Self:
        """Return a sample whose included people are simulated ones, for the papers' tests.

        `people` has the columns of `included` that those tests read. `ratings` takes the place of
        the export's table of that name.
        """
        other = self._copy_of_design()
        other.included = people
        if ratings is not None:
            other.export = replace(self.export, ratings=ratings)
        return other

    def _copy_of_design(self) -> Self:
        """Return a copy that has forgotten whatever depends on who is included."""
        other = copy(self)
        other._computed = {}
        for cached in ("people", "included", "changes"):
            vars(other).pop(cached, None)
        return other
