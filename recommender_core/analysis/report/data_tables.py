"""Write the data in tables that can be shared: no Prolific ID, code, clock time or free text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.free_text import notes_may_quote_free_text
from recommender_core.analysis.lists import LIST_ORDER, REACTIONS, empty_lists, shown_items
from recommender_core.analysis.observations import levels_at, observations
from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report.cells import factor_column
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.times import minutes_on_pages
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Plan
from recommender_core.experiment.records import (
    ROW_TYPES,
    Answer,
    Choice,
    Condition,
    Interaction,
    Rating,
    Recommendation,
)

STATUS_COLUMNS = ["participant", "included", "exclusion_reason"]
"""Someone whose data are withheld has only these columns."""
# These are named one by one, so that a new column is private until someone decides otherwise.
_SHARED_COLUMNS = [
    *("session", "session_kind", "mode", "language", "status", "screen"),
    *("comprehension_attempts", "comprehension_passed", "attention_failed", "anchors_unmet"),
    *("study_fingerprint", "model_fingerprint", "model_simulated", "study_changed"),
]
_SORT_BY = [
    *("participant", "at", "page", "task", "choice_set", "drawing", "position", "response_ms"),
    *("list", "item", "recommender", "factor", "measure", "event", "term"),
]
_INTERACTION_COLUMNS = [
    *("participant", "step", "round", "action", "item", "value", "at"),
    *("list", "question", "text", "response_ms", "included"),
]


def write_data_tables(document: Document, sample: Sample, papers: Sequence[Paper]) -> None:
    """Write the participants, their observations and lists, and the export's own tables."""
    _write_participants(document, sample, papers)
    _write_observations(document, sample)
    _write_lists(document, sample)
    _write_stored_rows(document, sample)


def _write_participants(document: Document, sample: Sample, papers: Sequence[Paper]) -> None:
    arrived, withheld = sample.arrivals.participants, sample.withheld
    people = sample.people.assign(minutes=minutes_on_pages(sample))
    if not sample.is_pilot:
        for paper in papers:
            people = people.assign(**paper.participant_columns(sample))
    orders = [name for name in sample.plan.orders if name in arrived]
    people = pd.concat([people, arrived[[*orders, *_SHARED_COLUMNS]]], axis=1)
    people = pd.concat([people[~withheld], people.loc[withheld, STATUS_COLUMNS]])
    document.data("participants", people.sort_values("participant"), "Everyone who arrived")


def _write_observations(document: Document, sample: Sample) -> None:
    rows = observations(sample)
    rows["list"] = rows["list"].where(rows["list"] > 0)
    columns = ["participant", "measure", "step", "repeat", "list", "item", "position", "value"]
    caption = "One row per value of a measure from an included person"
    table = _with_levels(rows[columns], rows[list(sample.all_factors)])
    document.data("observations", table, caption)


def _write_lists(document: Document, sample: Sample) -> None:
    columns = ["participant", "step", "repeat", "list", "recommender", "item", "position", "note"]
    shown = sample.compute_once(shown_items)
    if len(empty := empty_lists(sample)):
        shown = pd.concat([shown, empty]).sort_values(LIST_ORDER, ignore_index=True)
    if notes_may_quote_free_text(sample.stored):
        shown = shown.assign(note="")
    # These columns are left out of a study that has no use for them.
    further = [name for name in ("shelf", *REACTIONS) if shown[name].notna().any()]
    if (shown["drawing"] > 1).any() or shown["replaced"].any():
        further += ["drawing", "replaced"]
    table = _with_levels(shown[[*columns, "picked", *further]], levels_at(sample, shown))
    document.data("lists", table, "One row per item that an included person was shown in a list")


def _write_stored_rows(document: Document, sample: Sample) -> None:
    """Write each table of the export, for everyone whose data are not withheld."""
    included = sample.people.set_index("participant")["included"]
    shared = sample.stored.of_people(~sample.withheld)
    for record in ROW_TYPES:
        rows = getattr(shared, record.table)
        if rows.empty and not _is_expected(record, sample.plan):
            continue
        # Actions that are stored together keep their order, which no column has.
        order = ["participant", "at"] if record is Interaction else _SORT_BY
        rows = rows.sort_values([column for column in order if column in rows])
        rows.insert(1, "included", included.reindex(rows["participant"]).to_numpy())
        if record in (Answer, Interaction):
            rows["text"] = shared.chosen_options(rows)
        if record is Recommendation and notes_may_quote_free_text(shared):
            rows["note"] = ""
        if record is Interaction:
            rows = rows.assign(at=_seconds_since_arrival(shared, rows))[_INTERACTION_COLUMNS]
        else:
            rows = rows.drop(columns="at")
        if record is not Condition:
            rows = _with_levels(rows, levels_at(sample, rows, as_stored=True))
        document.data(record.table, rows, str(record.__doc__).rstrip("."))


def _seconds_since_arrival(export: Export, rows: pd.DataFrame) -> pd.Series:
    """Return each row's time as seconds since its person arrived. A clock time could trace them."""
    arrived = rows["participant"].map(export.participants.set_index("participant")["arrived_at"])
    return (
        pd.to_datetime(rows["at"], utc=True) - pd.to_datetime(arrived, utc=True)
    ).dt.total_seconds()


def _is_expected(record: type, plan: Plan) -> bool:
    """Tell whether a study with this plan gets the record's table even while it is empty."""
    if record is Rating:
        return bool(plan.steps_of_type("ratings"))
    if record in (Choice, Recommendation):
        return bool(plan.steps_of_type("list"))
    if record is Interaction:
        return plan.has_rounds
    return True


def _with_levels(rows: pd.DataFrame, levels: pd.DataFrame) -> pd.DataFrame:
    """Add a column per factor, and `round`. Rows that name their recommender need no second one.

    A study without rounds may have a factor of that name, which then keeps the column.
    """
    if RECOMMENDER in rows:
        levels = levels.drop(columns=RECOMMENDER, errors="ignore")
    if ROUND in rows and ROUND in levels:
        if rows[ROUND].notna().any():  # The row knows its round even if its page was never sent.
            levels = levels.drop(columns=ROUND)
        else:
            rows = rows.drop(columns=ROUND)
    table = pd.concat([rows, levels.rename(columns=factor_column)], axis=1)
    return table if ROUND in rows or ROUND in levels else table.assign(**{ROUND: np.nan})
