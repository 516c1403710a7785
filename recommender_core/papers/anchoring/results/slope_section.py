"""The anchoring slope overall, per display and per person."""

import numpy as np
import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.plots import label_categories
from recommender_core.analysis.report.wording import level_name
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.robust import T_COLUMNS
from recommender_core.analysis.statistics.terms import ALL
from recommender_core.files.reports.figures import PALETTE
from recommender_core.papers.anchoring.results.anchoring import manipulations
from recommender_core.papers.anchoring.slopes import PERSON_COLUMNS, personal_slopes, pooled_slope

_COLUMNS = ["display", "anchors", "n", "ratings", "slope", "se", "ci_low", "ci_high"]
_COLUMNS += ["t", "df", "p", *T_COLUMNS]


def slopes(document: Document, sample: Sample, ratings: pd.DataFrame) -> None:
    document.exploratory("The anchoring slope")
    document.text(
        "The slope is how far a person's rating moves per point of the value shown, at the same "
        "true prediction: 0 is no anchoring, and 1 is copying the value. For a display that hides "
        "the number, it is per point of the hidden value."
    )
    anchored, displays = ratings.dropna(subset="shown"), sample.displays
    subsets = {(ALL, ALL): anchored}
    for m in manipulations(sample):
        subsets[ALL, m.name] = anchored[anchored["condition"].isin((m.high, m.low, m.neutral))]
    subsets |= {(display, ALL): anchored[anchored["display"] == display] for display in displays}
    rows, problems = [], {}
    for number, ((display, kind), subset) in enumerate(subsets.items()):
        try:
            rows.append({"display": display, "anchors": kind} | pooled_slope(subset, robust=True))
        except NotEstimable as why:
            rows.append({"display": display, "anchors": kind})
            problems[number] = why
    table = pd.DataFrame(rows, columns=_COLUMNS)
    by_display = table["p_robust"].where(table["display"] != ALL)
    table["p_robust_holm"] = holm(by_display).fillna(table["p_robust"])
    document.table("slopes", table, "Anchoring slopes", show=0 not in problems)
    for number, row in enumerate(table.to_dict("records")[: 1 if 0 in problems else None]):
        what = "The overall slope"
        if row["display"] != ALL:
            what = f"The slope with {level_name('display', row['display'])}"
        what += "" if row["anchors"] == ALL else f" for {row['anchors']} anchors"
        if number in problems:
            document.cannot(what, problems[number])
        else:
            document.text(
                f"{what} was {apa.number(row['slope'])}. Its difference from zero "
                f"{apa.robust_t_verdict(row)}."
            )
    personal = personal_slopes(anchored)[PERSON_COLUMNS]
    document.data("slopes_per_person", personal, "Each participant's anchoring slope")
    if len(known := personal.dropna(subset="slope")) > 1:
        document.text(
            f"Personal slopes had M = "
            f"{apa.number(known['slope'].mean())} and SD = {apa.number(known['slope'].std())}. "
            f"Their median standard error was {apa.number(known['se'].median())}, so that SD "
            "overstates how much people differ."
        )
        _figure(document, table.iloc[-len(displays) :], known)
    else:
        document.cannot("Personal slopes", "fewer than two people have enough anchored ratings")


def _figure(document: Document, pooled: pd.DataFrame, personal: pd.DataFrame) -> None:
    figure = document.new_figure()
    axes = figure.subplots()
    place = pd.Index(pooled["display"]).get_indexer(personal["display"])
    jitter = np.random.default_rng(0).uniform(-0.3, 0.05, len(place))
    axes.plot(
        place + jitter,
        personal["slope"],
        ".",
        color=PALETTE[5],
        markersize=3,
        label="one participant",
        rasterized=len(place) > 2000,
    )
    axes.errorbar(
        np.arange(len(pooled)) + 0.2,
        pooled["slope"],
        pooled["ci_high_robust"] - pooled["slope"],
        fmt="Dk",
        markersize=4,
        capsize=2.5,
        label="display, with robust 95% confidence interval",
    )
    axes.axhline(0, color="#7F7F7F", linewidth=0.8, zorder=1)
    label_categories(axes, pooled["display"].tolist())
    axes.set(xlabel="Display", ylabel="Anchoring slope")
    figure.legend(loc="outside lower center", ncols=2)
    document.figure("slopes", figure, "The anchoring slope per display and per person")
