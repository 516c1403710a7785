"""Draw a hypothesis: the means of its cells, and beside them the estimate that is tested."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recommender_core.analysis.report.plots import draw_means, label_categories
from recommender_core.analysis.report.verdicts import quantity
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.statistics.hypotheses.result import CellResult, Result
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure


def draw_hypothesis(
    hypothesis: Hypothesis, measure: Measure, result: Result, figure: Figure
) -> None:
    """Fill an empty figure with the result of a hypothesis whose outcome is `measure`."""
    cell_axes, estimate_axes = figure.subplots(1, 2, width_ratios=[3, 1])
    _draw_cells(cell_axes, result.cells)
    label = quantity(hypothesis, measure)
    cell_axes.set_ylabel(textwrap.fill(label[0].upper() + label[1:], 34))
    if measure.type != "number":  # The cells hold shares.
        cell_axes.set_ylim(-0.03, 1.03)
    _draw_estimate(estimate_axes, hypothesis, result)


def _category_and_series(cell: CellResult) -> tuple[str, str]:
    """Return where a cell stands along the x-axis, and the series to which it belongs."""
    levels = list(cell.levels.values())
    if cell.option:
        return cell.option, ", ".join(levels)
    if not levels:
        return "everyone", ""
    return levels[0], ", ".join(levels[1:])


def _draw_cells(axes: Axes, cells: tuple[CellResult, ...]) -> None:
    """Draw the cells, with the answers or else the first factor along the x-axis."""
    figures = {_category_and_series(c): (c.estimate, c.ci_low, c.ci_high) for c in cells}
    categories = list(dict.fromkeys(category for category, _ in figures))
    series = {}
    for name in dict.fromkeys(name for _, name in figures):
        by_category = [figures.get((category, name), [np.nan] * 3) for category in categories]
        mean, low, high = np.array(by_category).T
        series[name] = mean, np.abs([mean - low, high - mean])
    draw_means(axes, series)
    label_categories(axes, categories, 60)
    factors = [spoken(name).removesuffix(" (answer)") for name in cells[0].levels]
    if cells[0].option:
        axes.set_xlabel("Answer")
    elif factors:
        axes.set_xlabel(factors.pop(0).capitalize())
    if len(series) > 1:
        title = ", ".join(factors).capitalize()
        axes.legend(title=title, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def _draw_estimate(axes: Axes, hypothesis: Hypothesis, result: Result) -> None:
    """Draw the estimate with its interval, against the line of no effect."""
    marks = np.array(
        [0, -result.bound, result.bound, result.estimate, result.ci_low, result.ci_high]
    )
    if result.in_log_seconds:  # Differences of logarithms are shown as ratios.
        marks = np.exp(marks)
    no_effect, lower_bound, upper_bound, estimate, low, high = marks
    axes.axhline(no_effect, color="#55616e", linewidth=0.8)
    if hypothesis.expect == "equivalent":
        axes.axhspan(lower_bound, upper_bound, color="#e3e6e9", zorder=0)
    errors = np.abs([[estimate - low], [high - estimate]])
    axes.errorbar([0], [estimate], errors, color="black", marker="D", markersize=5, capsize=3)
    name = _name_of_estimate(hypothesis, result)
    if result.option:
        name += f"\n({textwrap.shorten(spoken(result.option), 20)})"
    axes.set_xticks([0], [name])
    axes.set_xlim(-1, 1)
    axes.margins(y=0.15)


def _name_of_estimate(hypothesis: Hypothesis, result: Result) -> str:
    if hypothesis.through:
        return "Indirect effect,\nas a ratio" if result.in_log_seconds else "Indirect effect"
    if result.in_log_seconds:
        return "Ratio"
    return "Difference" if hypothesis.compare else "Above chance"
