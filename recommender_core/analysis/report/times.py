"""How long the study took, and what people opened on the way."""

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.shared import cells_and_total, percent
from recommender_core.analysis.sample import Sample

_SUMMARY = {"count": "n", "mean": "mean", "std": "sd", "min": "minimum"}
_SUMMARY |= {"25%": "q1", "50%": "median", "75%": "q3", "max": "maximum"}


def minutes_on_pages(export: Export) -> pd.Series:
    """By row of `participants`: the minutes on all pages, without waits for the server.

    They are NaN for someone who has not reached an exit.
    """
    people, events = export.participants, export.events
    pages = events[events["event"] == "submitted"]
    milliseconds = people["participant"].map(pages.groupby("participant")["response_ms"].sum())
    return (milliseconds.astype(float) / 60_000).where(people["finished_at"] != "")


def _summary(values: pd.Series) -> dict[str, float]:
    return values.astype(float).describe().rename(_SUMMARY).to_dict()


def times(document: Document, sample: Sample) -> None:
    document.section("Completion times")
    people = sample.people.assign(minutes=minutes_on_pages(sample.arrivals))
    people = people[(people["included"] == 1) & people["minutes"].notna()]
    rows = [{**c, **_summary(own["minutes"])} for c, own in cells_and_total(people, sample.factors)]
    caption = "Minutes on the pages, without waits for the server"
    document.table("completion_times", pd.DataFrame(rows), caption, show=bool(len(people)))
    if people.empty:
        document.cannot("Completion times", "no participant is included")
        return
    _histogram(document, people["minutes"])
    events = sample.rows_of_included(sample.export.events)
    _screens(document, events[events["event"] == "submitted"])
    if "intervention" in sample.factors:
        _tooltips(document, sample, events[events["event"].str.startswith("tooltip")])


def _histogram(document: Document, minutes: pd.Series) -> None:
    limit = max(3 * minutes.median(), 1)
    figure = document.new_figure(2.4)
    axes = figure.subplots()
    axes.hist(minutes.clip(upper=limit), bins=np.linspace(0, limit, 37).tolist(), rwidth=0.9)
    axes.set(xlabel="Minutes", ylabel="Participants")
    axes.locator_params(axis="y", integer=True)
    caption = "Completion times; the last bar holds all beyond three times the median"
    document.figure("completion_times", figure, caption)


def _screens(document: Document, submitted: pd.DataFrame) -> None:
    seconds = submitted.groupby(["screen", "person"])["response_ms"].sum() / 1000
    # In the order of the study: by how many pages people had submitted before.
    place = submitted.groupby("person")["at"].rank().groupby(submitted["screen"]).mean()
    rows = [{"screen": s, **_summary(seconds[s])} for s in place.sort_values(kind="stable").index]
    table = pd.DataFrame(rows, columns=["screen", "n", "q1", "median", "q3"])
    document.table("screen_times", table, "Seconds per screen")


def _tooltips(document: Document, sample: Sample, opened: pd.DataFrame) -> None:
    level = sample.included["intervention"]
    opened = opened.assign(intervention=level.to_numpy()[opened["person"]])
    table = opened.groupby(["intervention", "term"])["person"].nunique().reset_index(name="n")
    pairs = zip(table["intervention"], table["n"], strict=True)
    table["percent"] = [percent(n, (level == name).sum()) for name, n in pairs]
    document.table("tooltips", table, "Participants who opened each tooltip of the explanation")
