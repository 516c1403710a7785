"""Write the data in tables that can be shared: no Prolific ID, code, clock time or free text."""

from collections.abc import Sequence

import pandas as pd

from recommender_core.analysis.lists import shown_items
from recommender_core.analysis.observations import levels_at, observations
from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report.cells import factor_column
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.times import minutes_on_pages
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER, Plan
from recommender_core.experiment.records import (
    ROW_TYPES,
    Answer,
    Choice,
    Condition,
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
    *("participant", "at", "page", "task", "choice_set", "position", "response_ms"),
    *("list", "item", "recommender", "factor", "measure", "event", "term"),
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
    shown = shown[[*columns, "picked", *(["shelf"] if shown["shelf"].notna().any() else [])]]
    caption = "One row per item that an included person was shown in a list"
    document.data("lists", _with_levels(shown, levels_at(sample, shown)), caption)


def _write_stored_rows(document: Document, sample: Sample) -> None:
    """Write each table of the export, for everyone whose data are not withheld."""
    included = sample.people.set_index("participant")["included"]
    shared = sample.stored.of_people(~sample.withheld)
    for record in ROW_TYPES:
        rows = getattr(shared, record.table)
        if rows.empty and not _is_expected(record, sample.plan):
            continue
        rows = rows.sort_values([c for c in _SORT_BY if c in rows]).drop(columns="at")
        rows.insert(1, "included", included.reindex(rows["participant"]).to_numpy())
        if record is Answer:
            rows["text"] = shared.chosen_options
        if record is not Condition:
            rows = _with_levels(rows, levels_at(sample, rows, as_stored=True))
        document.data(record.table, rows, str(record.__doc__).rstrip("."))


def _is_expected(record: type, plan: Plan) -> bool:
    """Tell whether a study with this plan gets the record's table even while it is empty."""
    if record is Rating:
        return bool(plan.steps_of_type("ratings"))
    if record in (Choice, Recommendation):
        return bool(plan.steps_of_type("list"))
    return True


def _with_levels(rows: pd.DataFrame, levels: pd.DataFrame) -> pd.DataFrame:
    """Add a column per factor. Rows that name their own recommender need no second one."""
    if RECOMMENDER in rows:
        levels = levels.drop(columns=RECOMMENDER, errors="ignore")
    return pd.concat([rows, levels.rename(columns=factor_column)], axis=1)
