"""A hypothesis in a picture: its cells, and beside them the estimate that is tested."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recommender_core.analysis.report.plots import draw_means, label_categories
from recommender_core.analysis.report.verdicts import quantity
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.statistics.hypotheses import Cell, Result
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure


def draw_hypothesis(
    figure: Figure, hypothesis: Hypothesis, measure: Measure, result: Result
) -> None:
    cells, estimate = figure.subplots(1, 2, width_ratios=[3, 1])
    _draw_cells(cells, result.cells)
    label = quantity(hypothesis, measure)
    cells.set_ylabel(textwrap.fill(label[0].upper() + label[1:], 34))
    if measure.type != "number":
        cells.set_ylim(-0.03, 1.03)
    _draw_estimate(estimate, hypothesis, result)


def _place_of(cell: Cell) -> tuple[str, str]:
    """Its category along the axis, and its series."""
    levels = list(cell.levels.values())
    if cell.option:
        return cell.option, ", ".join(levels)
    return (levels[0] if levels else "everyone"), ", ".join(levels[1:])


def _draw_cells(axes: Axes, cells: tuple[Cell, ...]) -> None:
    at = {_place_of(cell): (cell.estimate, cell.ci_low, cell.ci_high) for cell in cells}
    categories = list(dict.fromkeys(category for category, _ in at))
    series = {}
    for name in dict.fromkeys(name for _, name in at):
        mean, low, high = np.array([at.get((c, name), [np.nan] * 3) for c in categories]).T
        series[name] = mean, np.abs([mean - low, high - mean])
    draw_means(axes, series)
    label_categories(axes, categories, 60)
    factors = [spoken(name).removesuffix(" (answer)") for name in cells[0].levels]
    axes.set_xlabel("Answer" if cells[0].option else "".join(factors[:1]).capitalize())
    if len(series) > 1:
        title = ", ".join(factors if cells[0].option else factors[1:]).capitalize()
        axes.legend(title=title, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def _draw_estimate(axes: Axes, hypothesis: Hypothesis, result: Result) -> None:
    marks = np.array(
        [0, -result.bound, result.bound, result.estimate, result.ci_low, result.ci_high]
    )
    no_effect, *bounds, estimate, low, high = np.exp(marks) if result.in_log_seconds else marks
    axes.axhline(no_effect, color="#55616e", linewidth=0.8)
    if hypothesis.expect == "equivalent":
        axes.axhspan(bounds[0], bounds[1], color="#e3e6e9", zorder=0)
    reach = np.abs([[estimate - low], [high - estimate]])
    axes.errorbar([0], [estimate], reach, color="black", marker="D", markersize=5, capsize=3)
    name = "Difference" if hypothesis.compare else "Above chance"
    name = "Indirect effect" if hypothesis.through else name
    if result.in_log_seconds:
        name = "Indirect effect,\nas a ratio" if hypothesis.through else "Ratio"
    name += f"\n({textwrap.shorten(spoken(result.option), 20)})" if result.option else ""
    axes.set_xticks([0], [name])
    axes.set_xlim(-1, 1)
    axes.margins(y=0.15)
