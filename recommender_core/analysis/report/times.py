"""Report how long the study took, in all and on each screen."""

from functools import partial
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report.cells import cells_and_total
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import ROUND

_SUMMARY_COLUMNS = ["n", "mean", "sd", "minimum", "q1", "median", "q3", "maximum"]


def minutes_on_pages(sample: Sample) -> pd.Series:
    """Return, for each row of `sample.people`, the minutes on all pages without waits.

    They are NaN for someone who has not reached an exit.
    """
    people, events = sample.arrivals.participants, sample.arrivals.events
    pages = events.loc[events["event"] == "submitted", ["participant", "response_ms"]]
    milliseconds = people["participant"].map(pages.groupby("participant")["response_ms"].sum())
    return (milliseconds.astype(float) / 60_000).where(people["finished_at"] != "")


def report_times(document: Document, sample: Sample) -> None:
    """Add the completion times per cell, their histogram, and the seconds per screen."""
    document.section("Completion times")
    people = sample.people.assign(minutes=minutes_on_pages(sample))
    people = people[(people["included"] == 1) & people["minutes"].notna()]
    rows = [
        cell | _summary(own["minutes"]) for cell, own in cells_and_total(people, sample.factors)
    ]
    caption = "Minutes on the pages, without waits for the server"
    document.table("completion_times", pd.DataFrame(rows), caption, show=not people.empty)
    if people.empty:
        document.cannot_estimate("Completion times", "no participant is included")
        return
    caption = "Completion times; the last bar holds all beyond three times the median"
    draw = partial(_draw_histogram, people["minutes"])
    document.figure("completion_times", caption, draw, height=2.4)
    document.table("screen_times", _seconds_per_screen(sample), "Seconds per screen")


def _summary(times: pd.Series) -> dict[str, Any]:
    """Return the count, mean, SD, extremes and quartiles of times that are all known."""
    values = times.to_numpy(float)
    if len(values) == 0:
        return dict.fromkeys(_SUMMARY_COLUMNS, nan) | {"n": 0}
    sd = values.std(ddof=1) if len(values) > 1 else nan
    quartiles = np.percentile(values, [0, 25, 50, 75, 100])
    return dict(zip(_SUMMARY_COLUMNS, (len(values), values.mean(), sd, *quartiles), strict=True))


def _draw_histogram(minutes: pd.Series, figure: Figure) -> None:
    limit = max(3 * minutes.median(), 1)
    axes = figure.subplots()
    axes.hist(minutes.clip(upper=limit), bins=np.linspace(0, limit, 37).tolist(), rwidth=0.9)
    axes.set(xlabel="Minutes", ylabel="Participants")
    axes.locator_params(axis="y", integer=True)


def _seconds_per_screen(sample: Sample) -> pd.DataFrame:
    """Sum up the included people's seconds on each screen, in the order of the study."""
    events = sample.export.events
    pages = sample.rows_of_included(events[events["event"] == "submitted"])
    seconds = pages.groupby(["screen", "person"])["response_ms"].sum() / 1000
    # A screen's place is the mean number of pages that people had sent by then.
    places = pages.groupby("person")["at"].rank().groupby(pages["screen"]).mean()
    screens = places.sort_values(kind="stable").index
    rows = [{"screen": screen, **_summary(seconds[screen])} for screen in screens]
    return with_rounds(sample, pd.DataFrame(rows, columns=["screen", "n", "q1", "median", "q3"]))


def with_rounds(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of screens with the column `round` after them, if the study has rounds."""
    rounds = {placed.name: placed.round for placed in sample.outline.placed if placed.round}
    if rounds:
        table = table.copy()
        # A step's pages are named like `offer.2-3`.
        table.insert(1, ROUND, [rounds.get(name.split("-")[0], nan) for name in table["screen"]])
    return table
