"""The data in tables that can be shared: no Prolific ID, code, clock time or free text."""

import pandas as pd

from recommender_core.analysis.lists import shown_items
from recommender_core.analysis.observations import levels_at, observations
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.factor_columns import factor_column
from recommender_core.analysis.report.times import minutes_on_pages
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.records import (
    ROW_TYPES,
    Answer,
    Choice,
    Condition,
    Rating,
    Recommendation,
)
from recommender_core.papers.debiasing.results.accuracy import top_hits

STATUS_COLUMNS = ["participant", "included", "exclusion_reason"]
# Named one by one, so that a new column is private until someone decides otherwise.
_SHARED = [
    *("session", "session_kind", "mode", "language", "status", "screen"),
    *("comprehension_attempts", "comprehension_passed", "attention_failed", "anchors_unmet"),
    *("study_fingerprint", "model_fingerprint", "model_simulated", "study_changed"),
]
_ORDER = ["participant", "at", "page", "task", "choice_set", "position", "response_ms"]
_ORDER += ["list", "item", "recommender", "factor", "measure", "event", "term"]


def data_tables(document: Document, sample: Sample) -> None:
    _participants(document, sample)
    _observations(document, sample)
    _rows(document, sample)


def _participants(document: Document, sample: Sample) -> None:
    arrived, withheld = sample.arrivals.participants, sample.withheld
    people = sample.people.assign(minutes=minutes_on_pages(sample.arrivals))
    if protocol_of(sample.description).ranks_once and not sample.is_pilot:
        hits = top_hits(sample.export.recommendations)["top_hits"]
        people["top_hits"] = hits.reindex(people["participant"]).to_numpy()
    orders = [name for name in sample.plan.orders if name in arrived]
    people = pd.concat([people, arrived[[*orders, *_SHARED]]], axis=1)
    people = pd.concat([people[~withheld], people.loc[withheld, STATUS_COLUMNS]])
    document.data("participants", people.sort_values("participant"), "Everyone who arrived")


def _observations(document: Document, sample: Sample) -> None:
    rows = observations(sample)
    rows["list"] = rows["list"].where(rows["list"] > 0)
    columns = ["participant", "measure", "step", "repeat", "list", "item", "position", "value"]
    caption = "One row per value of a measure from an included person"
    levels = rows[list(sample.all_factors)].rename(columns=factor_column)
    document.data("observations", pd.concat([rows[columns], levels], axis=1), caption)
    columns = ["participant", "step", "repeat", "list", "recommender", "item", "position", "note"]
    shown = shown_items(sample)[[*columns, "picked"]]
    caption = "One row per item that an included person was shown in a list"
    document.data("lists", _beside(shown, levels_at(sample, shown)), caption)


def _beside(rows: pd.DataFrame, levels: pd.DataFrame) -> pd.DataFrame:
    """With a column per factor. A row that names its own recommender needs no second one."""
    if RECOMMENDER in rows:
        levels = levels.drop(columns=RECOMMENDER, errors="ignore")
    return pd.concat([rows, levels.rename(columns=factor_column)], axis=1)


def _rows(document: Document, sample: Sample) -> None:
    included = sample.people.set_index("participant")["included"]
    shared, protocol = sample.stored.of_people(~sample.withheld), protocol_of(sample.description)
    unexpected: list[type] = [] if protocol.ratings else [Rating]
    unexpected += [] if protocol.recommendations else [Choice, Recommendation]
    for record in ROW_TYPES:
        rows = getattr(shared, record.table)
        if record in unexpected and rows.empty:
            continue
        rows = rows.sort_values([column for column in _ORDER if column in rows]).drop(columns="at")
        rows.insert(1, "included", included.reindex(rows["participant"]).to_numpy())
        if record is Answer:
            rows["text"] = shared.chosen_options
        if record is not Condition:
            rows = _beside(rows, levels_at(sample, rows, as_stored=True))
        document.data(record.table, rows, str(record.__doc__).rstrip("."))
