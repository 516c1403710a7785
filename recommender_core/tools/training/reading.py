"""Read training data, either from plain tables or from the export of a pilot.

The functions that take a list of `notes` add to it what the researcher should hear, such as who
was left out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from recommender_core.analysis.export import Export, read_export
from recommender_core.analysis.inclusion import REASONS, exclusion_reasons, notes_on_unmatched
from recommender_core.errors import InputError
from recommender_core.experiment.anchors import INITIAL
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.files.tables.header import MissingColumns
from recommender_core.files.tables.reading import Table, read_table
from recommender_core.files.training_data import choices, groups, rankings, ratings
from recommender_core.files.training_data.interactions import Interactions, read_interactions
from recommender_core.files.training_data.leaving_out import (
    note_on_garbled_users,
    without_people,
)
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.tools.training.sources import DataSelection

PlainData = TypeVar("PlainData")


def read_choice_data(
    path: Path,
    items: Sequence[str],
    users_file: Path | None = None,
    rankings_file: Path | None = None,
    labels: Sequence[str] = (),
    selection: DataSelection | None = None,
) -> ChoiceData:
    """Read choices among the `items`, with the users' groups and own rankings where there are any.

    An export brings its own groups and rankings, and the two files take their place if given.
    `labels` names the two groups to compare.
    """
    selection = selection or DataSelection()
    source = _read_table_or_export(path, selection, partial(read_table, path, choices.COLUMNS))
    users_table = groups.read_users(users_file) if users_file else None
    ranks_table = None
    if rankings_file:
        ranks_table = read_table(rankings_file, rankings.COLUMNS)
        ranks_table, _ = without_people(ranks_table, selection.leave_out)

    notes: list[str] = []
    if isinstance(source, Export):
        pilot = _select_pilot_participants(source, path, selection, notes)
        rows = pilot.choices[pilot.choices["task"] == "choice"]
        rows = _keep_answers_in_catalogue(rows, ["participant", "choice_set"], items, path, notes)
        table = _as_table(path, rows, choices.COLUMNS)
        if ranks_table is None:
            ranks_table = _rankings_in_pilot(pilot, rows["participant"], items, path)
        pilot_groups = pilot.description.plan.groups
        if users_table is None and pilot_groups:
            labels = labels or pilot_groups.labels
            if set(labels) <= set(pilot.participants["group"]):
                users_table = _as_table(path, pilot.participants, groups.COLUMNS)
            else:
                notes.append(f"Groups are not used: the pilot needs both {' and '.join(labels)}.")
        simulated = pilot.simulated
    else:
        table, notes = without_people(source, selection.leave_out)
        notes += note_on_garbled_users(table)
        simulated = source.marked_simulated

    observed = choices.choices_from(table, items)
    user_groups = None
    if users_table is not None:
        user_groups = groups.groups_from(users_table, observed.users, labels)
        notes += user_groups.notes
    own_rankings = None
    if ranks_table is not None:
        own_rankings = rankings.rankings_from(ranks_table, observed.users, items)
    return ChoiceData(observed, user_groups, own_rankings, path.name, simulated, tuple(notes))


def read_rating_data(
    path: Path,
    items: Sequence[str],
    selection: DataSelection | None = None,
    scale: tuple[float, float] | None = None,
) -> ratings.Ratings:
    """Read ratings of the `items`. Only a pilot's ratings must be on the study's `scale`."""
    selection = selection or DataSelection()
    read = partial(ratings.read_ratings, path, items, selection.leave_out, selection.scale, scale)
    source = _read_table_or_export(path, selection, read)
    if not isinstance(source, Export):
        return source
    if selection.scale:
        raise InputError("An export knows its scale. Remove --scale.", file=path)

    notes: list[str] = []
    pilot = _select_pilot_participants(source, path, selection, notes)
    lowest, highest = rating_task(pilot.description.plan).scale
    if scale is not None and scale != (lowest, highest):
        message = f"The pilot's scale was {lowest:g} to {highest:g}. Give the study that scale too."
        raise InputError(message, file=path)
    rows = pilot.ratings[pilot.ratings["condition"] == INITIAL]
    rows = _keep_answers_in_catalogue(rows, ["participant", "item"], items, path, notes)
    observed = ratings.ratings_from(_as_table(path, rows, ratings.COLUMNS), items)
    # The pilot chose what people rated, so only "Did you know this already?" tells who had met it.
    times_known = rows["item"][rows["heard_before"] == 1].value_counts()
    known_by = times_known.reindex(list(items), fill_value=0).to_numpy(np.intp)
    return replace(observed, notes=tuple(notes), simulated=pilot.simulated, known_by=known_by)


def read_interaction_data(
    path: Path, items: Sequence[str], selection: DataSelection
) -> Interactions:
    """Read clicks or purchases of the `items`. These are always a plain table."""
    _refuse_export_options(path, selection)
    return read_interactions(path, items, selection.leave_out)


def _read_table_or_export(
    path: Path, selection: DataSelection, read_plain: Callable[[], PlainData]
) -> PlainData | Export:
    """Return what `read_plain` gives, unless `path` turns out to be an export."""
    if path.is_dir():
        return read_export(path)
    try:
        plain = read_plain()
    except MissingColumns as error:
        if not any(name.startswith("participant") for name in error.found):
            raise
        return read_export(path)
    _refuse_export_options(path, selection)
    return plain


def _refuse_export_options(path: Path, selection: DataSelection) -> None:
    if selection.sessions or selection.include_tests:
        message = (
            "This is a plain table, with no sessions. Remove --session and --include-tests, which "
            "are for a pilot's export."
        )
        raise InputError(message, file=path)


def _select_pilot_participants(
    export: Export, path: Path, selection: DataSelection, notes: list[str]
) -> Export:
    """Return the export of the selected people who finished a pilot and passed its checks."""
    export = export.of_people(export.participants["mode"] == PILOT)
    if not len(export.participants):
        message = "No one in this export took part in a pilot. Run the study without a model.npz."
        raise InputError(message, file=path)
    piloted_studies = set(export.participants["study"])
    study = selection.study if selection.study in piloted_studies else None
    export = export.select(study, selection.sessions, selection.include_tests)
    notes += notes_on_unmatched(selection.leave_out, export)
    # Someone outside the two groups still shows which items go together.
    reasons = exclusion_reasons(export, selection.leave_out, any_group=True)
    is_included = reasons == ""
    if not is_included.any():
        message = (
            "No pilot participant finished and passed the checks. Test, demo and bot sessions "
            "count only with --include-tests."
        )
        raise InputError(message, file=path)
    counts = reasons[~is_included].value_counts()
    notes += [f"Left out {count}: {REASONS[reason].lower()}." for reason, count in counts.items()]
    return export.of_people(is_included)


def _keep_answers_in_catalogue(
    rows: pd.DataFrame, answer_key: list[str], items: Sequence[str], path: Path, notes: list[str]
) -> pd.DataFrame:
    """Return the rows without the answers that involve an item dropped since the pilot.

    Rows belong to one answer, such as one choice set, if they agree in the columns `answer_key`.
    """
    is_known = rows["item"].isin(items)
    kept = rows[is_known.groupby([rows[column] for column in answer_key]).transform("all")]
    dropped = sorted(set(rows["item"][~is_known]))
    if dropped:
        finding = (
            f"{len(dropped)} of the pilot's items, such as `{dropped[0]}`, are not in the catalogue"
        )
        if len(kept) < len(rows) / 2:
            raise InputError(f"{finding}. Is this another study's export?", file=path)
        notes.append(f"{finding}. The answers that involve them are left out.")
    return kept


def _rankings_in_pilot(
    pilot: Export, participants: pd.Series, items: Sequence[str], path: Path
) -> Table | None:
    """Return how these participants ranked these items in the pilot, or None if they did not."""
    rows = pilot.recommendations.rename(columns={"rank_given": "rank"})
    rows = rows[rows["item"].isin(items) & rows["participant"].isin(participants)]
    return _as_table(path, rows, rankings.COLUMNS) if len(rows) else None


def _as_table(path: Path, frame: pd.DataFrame, columns: Sequence[str]) -> Table:
    """Return rows of an export as if they had been read from a plain table with these columns."""
    cells = frame.rename(columns={"participant": "user"})[list(columns)]
    return Table(path, cells.astype(str).astype("category").set_axis(np.arange(len(cells)) + 1))
