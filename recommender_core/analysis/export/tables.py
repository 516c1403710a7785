"""An export in memory, and choosing whom of it to analyse."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import EXPERIMENT, ROW_TYPES, Participant, types_of
from recommender_core.migrations import migrate_rows

RECORDS = (Participant, *ROW_TYPES)
_COUNTED = ("real", "simulated")


@dataclass(frozen=True, eq=False)
class Export:
    """One frame per table, with the columns of design/records.py and `participant`.

    Text is missing as "", and numbers and flags (1 or 0) as NaN. `participants` also has a
    column per between factor.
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

    def of_people(self, keep: Any) -> Self:
        """`keep` is a mask over `participants`."""
        people = self.participants[keep]
        rows = {r.table: getattr(self, r.table) for r in ROW_TYPES}
        kept = {name: f[f["participant"].isin(people["participant"])] for name, f in rows.items()}
        return replace(self, participants=people, **kept)

    def select(
        self, study: str | None = None, sessions: Collection[str] = (), include_tests: bool = False
    ) -> Self:
        """One study's real sessions. A session that is named counts whatever its kind."""
        people = self.participants
        if unknown := set(sessions) - set(people["session"]):
            known = ", ".join(people["session"].unique()) or "none"
            raise InputError(f"There is no session `{min(unknown)}`. The export has: {known}.")
        keep = people["session_kind"].isin(_COUNTED) | include_tests
        if sessions:
            keep = people["session"].isin(sessions)
        names = list(dict.fromkeys(description.name for description in self.descriptions))
        candidates = [study] if study else list(people["study"][keep].unique()) or names
        if len(candidates) > 1 or (study and study not in names):
            raise InputError(f"Name one of the export's studies with --study: {', '.join(names)}.")
        versions = tuple(d for d in self.descriptions if d.name in candidates)
        return replace(
            self.of_people(keep & people["study"].isin(candidates)), descriptions=versions
        )

    def of_version(self, fingerprint: str) -> Self:
        """Those who arrived under this version of the study."""
        versions = self.participants["study_fingerprint"]
        if fingerprint not in set(versions):
            known = ", ".join(versions.unique()) or "none"
            raise InputError(
                f"Nobody arrived under the version `{fingerprint}`. Choose from: {known}."
            )
        return self.of_people(versions == fingerprint)

    @property
    def description(self) -> Description:
        """The latest version that these participants met."""
        if not self.descriptions:
            raise InputError("This export is empty: no session had been created yet.")
        people = self.participants
        # By arrival, because sorting the rows in a spreadsheet reorders the descriptions.
        columns = ("arrived_at", "study_fingerprint", "model_fingerprint")
        arrivals = sorted(zip(*(people[column].tolist() for column in columns), strict=True))
        latest = {(study, model): arrived for arrived, study, model in arrivals}
        return max(
            reversed(self.descriptions),
            key=lambda d: latest.get((d.study_fingerprint, d.model_fingerprint or ""), ""),
        )

    @property
    def chosen_options(self) -> pd.Series:
        """By row of `answers`: the name of the chosen option, or "" where the text was typed.

        A choice among lists is stored as the name of the list's recommender.
        """
        options = {
            (question.name, option)
            for version in self.descriptions
            for questionnaire in version.questionnaires.values()
            for question in questionnaire.questions
            if question.options
            for option in (*question.options, *version.plan.recommenders)
        }
        pairs = zip(self.answers["question"].tolist(), self.answers["text"].tolist(), strict=True)
        texts = [text if (question, text) in options else "" for question, text in pairs]
        return pd.Series(texts, self.answers.index, dtype=object)

    @property
    def first_seen(self) -> pd.Series:
        """By row of `participants`: the time of arrival or, for someone erased, of erasure."""
        people = self.participants
        return people["arrived_at"].mask(people["arrived_at"] == "", people["finished_at"])

    @property
    def simulated(self) -> bool:
        """Whether any participant is no human."""
        return bool(self.participants["session_kind"].isin(("simulated", "bot")).any())

    @classmethod
    def from_records(
        cls, descriptions: Iterable[Description], tables: Mapping[str, Sequence[Mapping[str, Any]]]
    ) -> Self:
        """From what `complete_table` takes, without going through a file."""
        frames = {}
        for record in RECORDS:
            kinds = kinds_of(record)
            frame = pd.DataFrame(tables.get(record.table, []), columns=list(kinds), dtype=object)
            for name, kind in kinds.items():
                frame[name] = frame[name].fillna("") if kind is str else frame[name].astype(float)
            frames[record.table] = frame
        return cls.from_frames(descriptions, frames)

    @classmethod
    def from_frames(
        cls, descriptions: Iterable[Description], frames: Mapping[str, pd.DataFrame]
    ) -> Self:
        versions, tables = tuple(descriptions), migrate_rows(frames)
        people = _with_levels(tables["participants"], tables["conditions"], versions)
        return cls(versions, **tables | {"participants": people})


def _with_levels(
    people: pd.DataFrame, conditions: pd.DataFrame, versions: Sequence[Description]
) -> pd.DataFrame:
    declared = [factor for version in versions for factor in version.factors]
    between = conditions[conditions["step"] == ""]
    only_counted = people[
        (people["cell"] != "") & ~people["participant"].isin(between["participant"])
    ]
    from_cell = _levels_in_cells(only_counted, versions)
    columns = {}
    for factor in dict.fromkeys([*declared, *between["factor"]]):
        rows = between[between["factor"] == factor]
        level_of = from_cell[factor] | dict(zip(rows["participant"], rows["level"], strict=True))
        levels = [level_of.get(code, "") for code in people["participant"]]
        columns[factor] = pd.Series(levels, people.index, dtype=object)
    return people.assign(**columns)


def _levels_in_cells(
    people: pd.DataFrame, versions: Sequence[Description]
) -> dict[str, dict[str, str]]:
    """By factor and participant. Of someone who was erased, only the name of the cell is left."""
    factors = {each.study_fingerprint: each.plan.assigned_in(EXPERIMENT) for each in versions}
    levels: dict[str, dict[str, str]] = defaultdict(dict)
    for code, version, cell in people[["participant", "study_fingerprint", "cell"]].to_numpy():
        for factor, level in zip(factors.get(version, ()), cell.split("/"), strict=False):
            levels[factor][code] = level
    return levels


def kinds_of(record: type) -> dict[str, Any]:
    return {"participant": str} | types_of(record)
