"""Show how each measure went over the rounds, in each condition."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from recommender_core.analysis.hypotheses import applicable_factors
from recommender_core.analysis.randomisation import FIXED_ORDER
from recommender_core.analysis.report import plots
from recommender_core.analysis.report.cells import cells, factor_column
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.measures import described_measures, summary_of
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.prose import capitalised
from recommender_core.files.reports.figures import MARKERS, PALETTE

_FIGURES = ["n", "mean", "sd", "ci_low", "ci_high"]
_PANELS_ACROSS, _PANELS_PER_FIGURE = 3, 12


def report_rounds(document: Document, sample: Sample) -> None:
    """Add a table and a panel for each measure that was recorded in two rounds or more."""
    if sample.is_pilot or not sample.plan.has_rounds:
        return
    table = _means_by_round(sample)
    if table.empty:
        return
    document.exploratory_section("Measures over the rounds")
    document.text(
        f"Each person counts once per round, with the mean of their values there. {FIXED_ORDER} "
        "A difference in that change between assigned conditions does rest on random assignment. "
        "Nothing is tested here, and tables/measures_by_round.csv has the figures."
    )
    factors = [factor_column(name) for name in sample.all_factors if name != ROUND]
    columns = ["measure", "option", *(c for c in factors if c in table), ROUND, *_FIGURES]
    document.data("measures_by_round", table[columns], "Every measure by condition and round")
    panels = [own for _, own in table.groupby(["measure", "option"], sort=False)]
    conditions = list(table["condition"].unique())
    figures = np.array_split(range(len(panels)), ceil(len(panels) / _PANELS_PER_FIGURE))
    for number, indices in enumerate(figures, start=1):
        shown = [panels[index] for index in indices]
        document.figure(
            f"measures_by_round-{number}" if number > 1 else "measures_by_round",
            "The measures over the rounds: means with 95% intervals",
            partial(_draw_panels, shown, conditions),
            height=0.6 + 1.8 * ceil(len(shown) / _PANELS_ACROSS),
        )


def _means_by_round(sample: Sample) -> pd.DataFrame:
    """Return a row per measure, option, cell and round, with the words for its panel and line."""
    labels = sample.plan.labels
    table = []
    for name, measure, rows, values_by_option in described_measures(sample):
        rows = rows.assign(row=np.arange(len(rows)))
        rows = rows[rows[ROUND] != ""]
        if rows[ROUND].nunique() < 2:
            continue
        applicable = applicable_factors(sample, rows, measure)
        factors = {f: levels for f, levels in applicable.items() if f != ROUND and len(levels) > 1}
        in_cells = cells(rows, factors | {ROUND: sample.all_factors[ROUND]})
        for cell, own in ((cell, own) for cell, own in in_cells if len(own)):
            levels = {factor: cell[factor] for factor in factors}
            start = {"measure": name, ROUND: int(cell[ROUND]), "condition": labels.cell(levels)}
            start |= {factor_column(factor): level for factor, level in levels.items()}
            for option, values in values_by_option.items():
                title = labels.measure(name)
                if len(values_by_option) > 1:
                    title += f": {labels.level(name, option)}"
                words = {"option": option, "title": title, "is_share": measure.type != "number"}
                summary = summary_of(measure, values[own["row"]], own["person"].to_numpy())
                table.append(start | words | summary)
    return pd.DataFrame(table)


def _draw_panels(panels: Sequence[pd.DataFrame], conditions: list[str], figure: Figure) -> None:
    across = min(_PANELS_ACROSS, len(panels))
    grid = figure.subplots(ceil(len(panels) / across), across, squeeze=False).ravel()
    for axes, panel in zip(grid, panels, strict=False):
        draw_rounds(axes, {name: panel[panel["condition"] == name] for name in conditions})
        title = capitalised(plots.shortened(panel["title"].iloc[0], plots.LONGEST_LABEL))
        axes.set_title(textwrap.fill(title, plots.CHARACTERS_ACROSS // across - 4), fontsize=8)
        if panel["is_share"].iloc[0]:
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in grid[len(panels) :]:
        axes.set_visible(False)
    if len(conditions) > 1:
        plots.add_legend(figure, grid[0], [name or "all" for name in conditions])


def draw_rounds(axes: Axes, series: Mapping[str, pd.DataFrame], *, joined: bool = True) -> None:
    """Draw each series' means and intervals over the rounds, in the palette's order.

    A series has the columns `round`, `mean`, `ci_low` and `ci_high`, and may have no rows.
    """
    for number, (name, own) in enumerate(series.items()):
        shift = 0.3 * (number - (len(series) - 1) / 2) / len(series)  # So intervals do not overlap.
        mean, low, high = own[["mean", "ci_low", "ci_high"]].to_numpy(float).T
        axes.errorbar(
            own[ROUND].to_numpy(float) + shift,
            mean,
            np.abs([mean - low, high - mean]),
            label=name or "all",
            color=PALETTE[number % len(PALETTE)],
            marker=MARKERS[number % len(MARKERS)],
            markersize=4,
            linestyle="-" if joined else "none",
            linewidth=1,
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Round")
    axes.grid(axis="y")
