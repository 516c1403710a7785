"""The figures of the evaluation's report."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recommender_core import metrics
from recommender_core.files.reports.figures import MARKERS, PALETTE, new_figure
from recommender_core.models.choice.model import Floats
from recommender_core.papers.debiasing.offline_evaluation.setup import EvaluationSetup

MAX_CATEGORIES = 30
_MAX_VECTOR_POINTS = 500


def category_ratios(protocol: EvaluationSetup) -> pd.DataFrame:
    """Categories by groups, unsmoothed: the most shown categories, sorted by the groups' gap."""
    catalogue, choices = protocol.catalogue, protocol.data.choices
    categories = np.array([catalogue.category(item) or "(none)" for item in choices.items])
    chosen, shown = (
        pd.DataFrame(counts.T).groupby(categories).sum()
        for counts in metrics.choice_counts(choices, protocol.sign)
    )
    ratios = (chosen / shown).loc[shown.sum(axis=1).nlargest(MAX_CATEGORIES).index]
    return ratios.dropna(how="all").loc[lambda r: (r[0] - r[1]).sort_values().index]


def category_figure(protocol: EvaluationSetup) -> Figure:
    ratios = category_ratios(protocol)
    figure = new_figure(height=1.3 + 0.3 * len(ratios), simulated=protocol.data.simulated)
    axes, rows = figure.subplots(), np.arange(len(ratios))
    bars = [
        axes.barh(rows + offset, ratios[group], 0.38, hatch=hatch, edgecolor="white", lw=0)[0]
        for group, (offset, hatch) in enumerate(((0.2, ""), (-0.2, "////")))
    ]
    axes.set_yticks(rows, [_short(name) for name in ratios.index])
    axes.set_xlabel("Choice ratio: times chosen / times shown")
    axes.grid(axis="x")
    labels = [_short(label) for label in protocol.labels]
    figure.legend(bars, labels, loc="outside lower center", ncols=2)
    return figure


def shift_figure(protocol: EvaluationSetup, shifts: dict[str, Floats]) -> Figure:
    figure = new_figure(7.5, 4.6, simulated=protocol.data.simulated)
    grid = figure.subplots(2, len(shifts), sharex=True, sharey=True, squeeze=False)
    relative = np.log2(protocol.ratios / protocol.ratios[::-1])
    for group, label in enumerate(protocol.labels):
        for axes, (method, shift) in zip(grid[group], shifts.items(), strict=True):
            axes.axhline(0, color="#9aa5b1", linewidth=0.6)
            axes.axvline(0, color="#9aa5b1", linewidth=0.6)
            axes.plot(
                relative[group],
                shift[group],
                MARKERS[group],
                color=PALETTE[group],
                markersize=3,
                rasterized=len(shift[group]) > _MAX_VECTOR_POINTS,
            )
            if not group:
                axes.set_title(_short(method, 24))
        grid[group, 0].set_ylabel(f"{_short(label)}\nplaces moved up")
    figure.supxlabel("log₂ of the own group's choice ratio over the other group's", fontsize=9)
    return figure


def _short(text: str, width: int = 32) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
