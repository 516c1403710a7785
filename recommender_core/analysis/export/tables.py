"""Hold an export in memory, and choose whom of it to analyse."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.questionnaire import ticked_in
from recommender_core.experiment.records import EXPERIMENT, ROW_TYPES, Participant, types_of
from recommender_core.migrations import migrate_rows

RECORDS = (Participant, *ROW_TYPES)
"""Each of these classes defines one table of an export."""
_KINDS_THAT_COUNT = ("real", "simulated")
"""Sessions of any other kind are tests."""


@dataclass(frozen=True, eq=False)
class Export:
    """An Export has one DataFrame for each table that experiment/records.py defines.

    Each also has the column `participant`, and `participants` has one for each between factor. A
    missing text is "". Flags are 1 or 0, and a missing number or flag is NaN.
    """

    descriptions: tuple[Description, ...]
    """Each version of each study, oldest first."""
    participants: pd.DataFrame
    choices: pd.DataFrame
    recommendations: pd.DataFrame
    ratings: pd.DataFrame
    answers: pd.DataFrame
    events: pd.DataFrame
    conditions: pd.DataFrame
    scores: pd.DataFrame
    measures: pd.DataFrame
    interactions: pd.DataFrame

    def of_people(self, keep: Any) -> Self:
        """Return the export of some people alone. `keep` is a mask over `participants`."""
        people = self.participants[keep]
        tables = {}
        for record_type in ROW_TYPES:
            rows = getattr(self, record_type.table)
            tables[record_type.table] = rows[rows["participant"].isin(people["participant"])]
        return replace(self, participants=people, **tables)

    def select(
        self, study: str | None = None, sessions: Collection[str] = (), include_tests: bool = False
    ) -> Self:
        """Return the export of one study's real sessions.

        `study` may be left out if only one has such sessions. If `sessions` are named, exactly
        those count, whatever their kind.
        """
        people = self.participants
        if unknown := set(sessions) - set(people["session"]):
            known = ", ".join(people["session"].unique()) or "none"
            raise InputError(f"There is no session `{min(unknown)}`. The export has: {known}.")
        if sessions:
            keep = people["session"].isin(sessions)
        else:
            keep = people["session_kind"].isin(_KINDS_THAT_COUNT) | include_tests
        names = list(dict.fromkeys(description.name for description in self.descriptions))
        candidates = [study] if study else list(people["study"][keep].unique())
        if not candidates:
            candidates = names
        if len(candidates) > 1 or (study and study not in names):
            raise InputError(f"Name one of the export's studies with --study: {', '.join(names)}.")
        selected = self.of_people(keep & people["study"].isin(candidates))
        versions = tuple(each for each in self.descriptions if each.name in candidates)
        return replace(selected, descriptions=versions)

    def of_version(self, fingerprint: str) -> Self:
        """Return the export of the people who arrived under this version of the study."""
        versions = self.participants["study_fingerprint"]
        if fingerprint not in set(versions):
            known = ", ".join(versions.unique()) or "none"
            raise InputError(
                f"Nobody arrived under the version `{fingerprint}`. Choose from: {known}."
            )
        return self.of_people(versions == fingerprint)

    @property
    def description(self) -> Description:
        """Return the version of the study under which the last of these participants arrived."""
        if not self.descriptions:
            raise InputError("This export is empty: no session had been created yet.")
        if len(self.descriptions) == 1:
            return self.descriptions[0]
        # The arrivals decide, because sorting the rows in a spreadsheet reorders the descriptions.
        columns = ("arrived_at", "study_fingerprint", "model_fingerprint")
        arrivals = sorted(zip(*(self.participants[name].tolist() for name in columns), strict=True))
        last_arrivals = {(study, model): time for time, study, model in arrivals}

        def last_arrival(version: Description) -> str:
            key = (version.study_fingerprint, version.model_fingerprint or "")
            return last_arrivals.get(key, "")

        return max(reversed(self.descriptions), key=last_arrival)

    def chosen_options(self, rows: pd.DataFrame) -> pd.Series:
        """Return the options in each row of `answers` or `interactions`, or "" for a typed text."""
        options = set()
        for version in self.descriptions:
            options.update(_options_of(version))
        pairs = list(zip(rows["question"].tolist(), rows["text"].tolist(), strict=True))
        chosen = {
            (question, text): text
            for question, text in set(pairs)
            if all((question, option) in options for option in ticked_in(text))
        }
        return pd.Series([chosen.get(pair, "") for pair in pairs], rows.index, dtype=object)

    @property
    def first_seen(self) -> pd.Series:
        """Return each participant's time of arrival or, for someone erased, that of the erasure."""
        people = self.participants
        return people["arrived_at"].mask(people["arrived_at"] == "", people["finished_at"])

    @property
    def simulated(self) -> bool:
        """Tell whether any participant is not a human."""
        return bool(self.participants["session_kind"].isin(("simulated", "bot")).any())

    @classmethod
    def from_records(
        cls, descriptions: Iterable[Description], tables: Mapping[str, Sequence[Mapping[str, Any]]]
    ) -> Self:
        """Build an export from the arguments of `complete_table`, without going through a file."""
        frames = {}
        for record_type in RECORDS:
            records = tables.get(record_type.table, [])
            columns: dict[str, Any] = {}
            for name, column_type in column_types(record_type).items():
                cells = [record.get(name) for record in records]
                if column_type is str:
                    columns[name] = pd.Series(cells, dtype=object).fillna("")
                else:
                    columns[name] = np.array(cells, dtype=float)
            frames[record_type.table] = pd.DataFrame(columns)
        return cls.from_frames(descriptions, frames)

    @classmethod
    def from_frames(
        cls, descriptions: Iterable[Description], frames: Mapping[str, pd.DataFrame]
    ) -> Self:
        """Build an export from the tables as they were stored, given by name."""
        versions = tuple(descriptions)
        tables = migrate_rows(frames)
        people = _with_factor_columns(tables["participants"], tables["conditions"], versions)
        tables["participants"] = people
        return cls(versions, **tables)


def column_types(record_type: type) -> dict[str, Any]:
    """Return the type of each column that this record's table has in an Export."""
    return {"participant": str} | types_of(record_type)


def _options_of(version: Description) -> list[tuple[str, str]]:
    """Return each pair of a question's name and an option that can be stored as its answer."""
    pairs = []
    for questionnaire in version.questionnaires.values():
        for question in questionnaire.questions:
            if question.options:
                # A choice among lists is stored as the name of the list's recommender.
                options = [*question.options, *version.plan.recommenders]
                pairs += [(question.name, option) for option in options]
    return pairs


def _with_factor_columns(
    people: pd.DataFrame, conditions: pd.DataFrame, versions: Sequence[Description]
) -> pd.DataFrame:
    """Return `people` with a column of levels for each between factor. It is "" if unassigned."""
    assignments = conditions[conditions["step"] == ""]
    has_rows = people["participant"].isin(assignments["participant"])
    levels = _levels_from_cell_names(people[(people["cell"] != "") & ~has_rows], versions)
    for code, factor, level in assignments[["participant", "factor", "level"]].to_numpy():
        levels[factor][code] = level
    declared = [factor for version in versions for factor in version.factors]
    codes = people["participant"].tolist()
    columns = {}
    for factor in dict.fromkeys([*declared, *assignments["factor"].tolist()]):
        column = [levels[factor].get(code, "") for code in codes]
        columns[factor] = pd.Series(column, people.index, dtype=object)
    return people.assign(**columns)


def _levels_from_cell_names(
    people: pd.DataFrame, versions: Sequence[Description]
) -> defaultdict[str, dict[str, str]]:
    """Return the levels by factor and participant, for erased people whose cell alone is left."""
    factors = {each.study_fingerprint: each.plan.assigned_in(EXPERIMENT) for each in versions}
    levels: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for code, version, cell in people[["participant", "study_fingerprint", "cell"]].to_numpy():
        for factor, level in zip(factors.get(version, ()), cell.split("/"), strict=False):
            levels[factor][code] = level
    return levels
