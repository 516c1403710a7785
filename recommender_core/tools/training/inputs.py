"""Training data, from plain tables or from a pilot's export."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from recommender_core.analysis.export import Export, read_export
from recommender_core.analysis.inclusion import REASONS, exclusion_reasons
from recommender_core.errors import InputError
from recommender_core.experiment.anchors import INITIAL
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.files.tables.header import MissingColumns
from recommender_core.files.tables.reading import Table, read_table
from recommender_core.files.training_data import choices, groups, rankings, ratings
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.files.training_data.leaving_out import unmatched, without_people
from recommender_core.files.training_data.rankings import Rankings

Plain = TypeVar("Plain")


@dataclass(frozen=True)
class Selection:
    """Which part of the data to use."""

    study: str | None = None
    sessions: Collection[str] = ()
    include_tests: bool = False
    leave_out: Collection[str] = ()
    scale: tuple[float, float] | None = None
    """Of a table of ratings. Numbers outside it stand for "not rated"."""

    @property
    def is_given(self) -> bool:
        return bool(self.sessions or self.include_tests or self.leave_out)


@dataclass(frozen=True, eq=False)
class ChoiceData:
    choices: choices.Choices
    groups: UserGroups | None = None
    rankings: Rankings | None = None
    source: str = ""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """For the researcher: who was left out, and why."""


def read_choice_data(
    path: Path,
    items: Sequence[str],
    users_file: Path | None = None,
    rankings_file: Path | None = None,
    labels: Sequence[str] = (),
    selection: Selection | None = None,
) -> ChoiceData:
    """An export brings its own groups and rankings; the two files take their place if given."""
    selection = selection or Selection()
    source = _plain_or_export(path, selection, lambda: read_table(path, choices.COLUMNS))
    users_table = groups.read_users(users_file) if users_file else None
    ranks_table = read_table(rankings_file, rankings.COLUMNS) if rankings_file else None
    notes: list[str] = []
    if isinstance(source, Export):
        pilot = _attentive_pilot(source, path, selection, notes)
        made = pilot.choices[pilot.choices["task"] == "choice"]
        made = _in_catalogue(made, ["participant", "choice_set"], items, path, notes)
        table = _as_table(path, made, choices.COLUMNS)
        ranked = pilot.recommendations.rename(columns={"rank_given": "rank"})
        ranked = ranked[
            ranked["item"].isin(items) & ranked["participant"].isin(made["participant"])
        ]
        if ranks_table is None and len(ranked):
            ranks_table = _as_table(path, ranked, rankings.COLUMNS)
        if users_table is None and (asked := pilot.description.plan.groups):
            labels = labels or asked.labels
            if set(labels) <= set(pilot.participants["group"]):
                users_table = _as_table(path, pilot.participants, groups.COLUMNS)
            else:
                notes.append(f"Groups are not used: the pilot needs both {' and '.join(labels)}.")
        simulated = pilot.simulated
    else:
        table, notes = without_people(source, selection.leave_out)
        simulated = source.marked_simulated
    if rankings_file and ranks_table is not None:
        ranks_table, _ = without_people(ranks_table, selection.leave_out)
    observed = choices.choices_from(table, items)
    users = observed.users
    grouped = None if users_table is None else groups.groups_from(users_table, users, labels)
    ranks = None if ranks_table is None else rankings.rankings_from(ranks_table, users, items)
    notes += notes_on(grouped) if grouped else []
    return ChoiceData(observed, grouped, ranks, path.name, simulated, tuple(notes))


def notes_on(grouped: UserGroups) -> list[str]:
    others = int((grouped.sign == 0).sum())
    return [f"{others} user(s) in neither group train with no group term."] if others else []


def read_rating_data(
    path: Path,
    items: Sequence[str],
    selection: Selection | None = None,
    scale: tuple[float, float] | None = None,
) -> ratings.Ratings:
    """A pilot's ratings must be on `scale`. A table's may be on any."""
    selection = selection or Selection()
    read = partial(ratings.read_ratings, path, items, selection.leave_out, selection.scale, scale)
    source = _plain_or_export(path, selection, read)
    if not isinstance(source, Export):
        return source
    if selection.scale:
        raise InputError("An export knows its scale. Remove --scale.", file=path)
    notes: list[str] = []
    pilot = _attentive_pilot(source, path, selection, notes)
    if scale not in (None, used := rating_task(pilot.description.plan).scale):
        message = (
            f"The pilot's scale was {used[0]:g} to {used[1]:g}. Give the study that scale too."
        )
        raise InputError(message, file=path)
    rated = pilot.ratings[pilot.ratings["condition"] == INITIAL]
    rated = _in_catalogue(rated, ["participant", "item"], items, path, notes)
    table = _as_table(path, rated, ratings.COLUMNS)
    found = ratings.ratings_from(table, items)
    # The pilot chose what people rated, so only "Did you know this already?" tells who had met it.
    known = rated["item"][rated["heard_before"] == 1].value_counts()
    known_by = known.reindex(list(items), fill_value=0).to_numpy(np.intp)
    return replace(found, notes=tuple(notes), simulated=pilot.simulated, known_by=known_by)


def _in_catalogue(
    rows: pd.DataFrame, answer: list[str], items: Sequence[str], path: Path, notes: list[str]
) -> pd.DataFrame:
    """Without the answers that involve an item dropped since the pilot. `answer` keys one."""
    known = rows["item"].isin(items)
    kept = rows[known.groupby([rows[column] for column in answer]).transform("all")]
    if dropped := sorted(set(rows["item"][~known])):
        found = (
            f"{len(dropped)} of the pilot's items, such as `{dropped[0]}`, are not in the catalogue"
        )
        if len(kept) < len(rows) / 2:
            raise InputError(f"{found}. Is this another study's export?", file=path)
        notes.append(f"{found}. The answers that involve them are left out.")
    return kept


def _plain_or_export(path: Path, selection: Selection, read: Callable[[], Plain]) -> Plain | Export:
    if path.is_dir():
        return read_export(path)
    try:
        plain = read()
    except MissingColumns as error:
        if not any(name.startswith("participant") for name in error.found):
            raise
        return read_export(path)
    refuse_export_options(path, selection)
    return plain


def refuse_export_options(path: Path, selection: Selection) -> None:
    if selection.sessions or selection.include_tests:
        message = (
            "This is a plain table, with no sessions. Remove --session and --include-tests, which "
            "are for a pilot's export."
        )
        raise InputError(message, file=path)


def _attentive_pilot(export: Export, path: Path, selection: Selection, notes: list[str]) -> Export:
    export = export.of_people(export.participants["mode"] == PILOT)
    if not len(export.participants):
        message = "No one in this export took part in a pilot. Run the study without a model.npz."
        raise InputError(message, file=path)
    piloted = set(export.participants["study"])
    study = selection.study if selection.study in piloted else None
    export = export.select(study, selection.sessions, selection.include_tests)
    people = export.participants
    notes += unmatched(selection.leave_out, (*people["participant"], *people["prolific_pid"]))
    # Someone outside the two groups still says what goes with what.
    reasons = exclusion_reasons(export, selection.leave_out, any_group=True)
    if not (reasons == "").any():
        message = (
            "No pilot participant finished and passed the checks. Test, demo and bot sessions "
            "count only with --include-tests."
        )
        raise InputError(message, file=path)
    counts = reasons[reasons != ""].value_counts()
    notes += [f"Left out {count}: {REASONS[reason].lower()}." for reason, count in counts.items()]
    return export.of_people(reasons == "")


def _as_table(path: Path, frame: pd.DataFrame, columns: Sequence[str]) -> Table:
    cells = frame.rename(columns={"participant": "user"})[list(columns)]
    return Table(path, cells.astype(str).astype("category").set_axis(np.arange(len(cells)) + 1))
