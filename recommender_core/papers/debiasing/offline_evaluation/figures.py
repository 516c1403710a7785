"""Draw the two figures of the offline evaluation's report."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recommender_core import metrics
from recommender_core.files.arrays import Floats
from recommender_core.files.reports.figures import MARKERS, PALETTE, new_figure
from recommender_core.papers.debiasing.offline_evaluation.setup import EvaluationSetup

MAX_CATEGORIES = 30
_MAX_VECTOR_POINTS = 500
"""A panel with more points is stored as pixels, which keeps the report small."""


def category_ratios(setup: EvaluationSetup) -> pd.DataFrame:
    """Return the unsmoothed choice ratios of the most shown categories, with a column per group.

    The categories are sorted by the gap between the groups.
    """
    choices = setup.data.choices
    categories = np.array([setup.catalogue.category(item) or "(none)" for item in choices.items])
    chosen_by_item, shown_by_item = metrics.choice_counts(choices, setup.data.sign)
    chosen = pd.DataFrame(chosen_by_item.T).groupby(categories).sum()
    shown = pd.DataFrame(shown_by_item.T).groupby(categories).sum()
    most_shown = shown.sum(axis=1).nlargest(MAX_CATEGORIES).index
    ratios = (chosen / shown).loc[most_shown].dropna(how="all")
    gaps = ratios[0] - ratios[1]
    return ratios.loc[gaps.sort_values().index]


def category_figure(setup: EvaluationSetup) -> Figure:
    """Draw a pair of bars per category, with how often each group chooses from it."""
    ratios = category_ratios(setup)
    figure = new_figure(height=1.3 + 0.3 * len(ratios), simulated=setup.data.simulated)
    axes = figure.subplots()
    rows = np.arange(len(ratios))
    first_bars = axes.barh(rows + 0.2, ratios[0], 0.38, hatch="", edgecolor="white", lw=0)
    second_bars = axes.barh(rows - 0.2, ratios[1], 0.38, hatch="////", edgecolor="white", lw=0)
    axes.set_yticks(rows, [_shorten(name) for name in ratios.index])
    axes.set_xlabel("Choice ratio: times chosen / times shown")
    axes.grid(axis="x")
    labels = [_shorten(label) for label in setup.labels]
    figure.legend([first_bars[0], second_bars[0]], labels, loc="outside lower center", ncols=2)
    return figure


def shift_figure(setup: EvaluationSetup, shifts: dict[str, Floats]) -> Figure:
    """Plot each item's rank shift against its choice ratio, in a panel per group and method."""
    figure = new_figure(7.5, 4.6, simulated=setup.data.simulated)
    grid = figure.subplots(2, len(shifts), sharex=True, sharey=True, squeeze=False)
    log_ratios = np.log2(setup.choice_ratios / setup.choice_ratios[::-1])
    for group, label in enumerate(setup.labels):
        for axes, (method, shift) in zip(grid[group], shifts.items(), strict=True):
            axes.axhline(0, color="#9aa5b1", linewidth=0.6)
            axes.axvline(0, color="#9aa5b1", linewidth=0.6)
            axes.plot(
                log_ratios[group],
                shift[group],
                MARKERS[group],
                color=PALETTE[group],
                markersize=3,
                rasterized=len(shift[group]) > _MAX_VECTOR_POINTS,
            )
            if group == 0:
                axes.set_title(_shorten(method, 24))
        grid[group, 0].set_ylabel(f"{_shorten(label)}\nplaces moved up")
    figure.supxlabel("log₂ of the own group's choice ratio over the other group's", fontsize=9)
    return figure


def _shorten(text: str, width: int = 32) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
