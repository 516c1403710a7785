"""Report the anchoring slope overall, per display and per person."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.plots import label_categories
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.design_matrix import ALL
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.robust import T_COLUMNS
from recommender_core.experiment.prose import capitalised
from recommender_core.files.reports.figures import PALETTE
from recommender_core.papers.anchoring.results.anchoring import DISPLAY, displays_of, manipulations
from recommender_core.papers.anchoring.slopes import PERSON_COLUMNS, personal_slopes, pooled_slope
from recommender_core.papers.wording import ModelWords

_COLUMNS = [
    *(DISPLAY, "anchors", "n", "ratings", "slope", "se", "ci_low", "ci_high"),
    *("t", "df", "p", *T_COLUMNS),
]


def report_slopes(document: Document, sample: Sample, ratings: pd.DataFrame) -> None:
    """Add the section on the slope. `ratings` comes from `later_ratings`."""
    document.section("The anchoring slope")
    document.text(
        "The slope is how far a person's rating moves per point of the value shown, at the same "
        "true prediction: 0 is no anchoring, and 1 is copying the value. For a display that hides "
        "the number, it is per point of the hidden value."
    )
    anchored = ratings.dropna(subset="shown")
    table, problems = _pooled_slopes(sample, anchored)
    # The first row is the overall slope. Without it, no other can be estimated.
    document.table("slopes", table, "Anchoring slopes", show=0 not in problems)
    if 0 in problems:
        document.cannot_estimate("The overall slope", problems[0])
    else:
        _report_pooled_slopes(document, table, problems, ModelWords(sample))

    personal = personal_slopes(anchored)[PERSON_COLUMNS]
    document.data("slopes_per_person", personal, "Each participant's anchoring slope")
    known = personal.dropna(subset="slope")
    if len(known) < 2:
        cause = "fewer than two people have enough anchored ratings"
        document.cannot_estimate("Personal slopes", cause)
        return
    document.text(
        f"Personal slopes had M = "
        f"{apa.number(known['slope'].mean())} and SD = {apa.number(known['slope'].std())}. "
        f"Their median standard error was {apa.number(known['se'].median())}, so that SD "
        "overstates how much people differ."
    )
    by_display = table.tail(len(displays_of(sample)))
    caption = "The anchoring slope per display and per person"
    document.figure("slopes", caption, partial(_draw_slopes, by_display, known, ModelWords(sample)))


def _pooled_slopes(
    sample: Sample, anchored: pd.DataFrame
) -> tuple[pd.DataFrame, dict[int, NotEstimable]]:
    """Return the slopes overall, per manipulation and per display, and by row why one is absent."""
    subsets = {(ALL, ALL): anchored}
    for kind in manipulations(sample):
        is_of_kind = anchored["condition"].isin((kind.high, kind.low, kind.neutral))
        subsets[ALL, kind.name] = anchored[is_of_kind]
    for display in displays_of(sample):
        subsets[display, ALL] = anchored[anchored[DISPLAY] == display]
    rows, problems = [], {}
    for number, ((display, anchors), subset) in enumerate(subsets.items()):
        slope = {}
        try:
            slope = pooled_slope(subset, robust=True)
        except NotEstimable as why:
            problems[number] = why
        rows.append({DISPLAY: display, "anchors": anchors} | slope)
    table = pd.DataFrame(rows, columns=_COLUMNS)
    by_display = table["p_robust"].where(table[DISPLAY] != ALL)
    table["p_robust_holm"] = holm(by_display).fillna(table["p_robust"])
    return table, problems


def _report_pooled_slopes(
    document: Document, table: pd.DataFrame, problems: dict[int, NotEstimable], words: ModelWords
) -> None:
    for number, row in enumerate(table.to_dict("records")):
        what = "The overall slope"
        if row[DISPLAY] != ALL:
            what = f"The slope {words.where(DISPLAY, row[DISPLAY])}"
        if row["anchors"] != ALL:
            what += f" for {row['anchors']} anchors"
        if number in problems:
            document.cannot_estimate(what, problems[number])
        else:
            document.text(
                f"{what} was {apa.number(row['slope'])}. Its difference from zero "
                f"{apa.robust_t_verdict(row)}."
            )


def _draw_slopes(
    pooled: pd.DataFrame, personal: pd.DataFrame, words: ModelWords, figure: Figure
) -> None:
    """Draw each person's slope as a dot, beside the pooled slope of their display."""
    axes = figure.subplots()
    place = pd.Index(pooled[DISPLAY]).get_indexer(personal[DISPLAY])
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
    label_categories(axes, [words.level(DISPLAY, display) for display in pooled[DISPLAY]])
    axes.set(xlabel=capitalised(words.variable(DISPLAY)), ylabel="Anchoring slope")
    figure.legend(loc="outside lower center", ncols=2)
