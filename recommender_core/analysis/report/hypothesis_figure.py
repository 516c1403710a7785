"""Draw a hypothesis: the people's values with the means or lines that were compared."""

import textwrap
from collections.abc import Mapping
from functools import partial
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, PercentFormatter

from recommender_core.analysis.report import plots
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.report.plots import shortened
from recommender_core.analysis.report.rounds import draw_rounds
from recommender_core.analysis.statistics.hypotheses.observations import column_for
from recommender_core.analysis.statistics.hypotheses.picks import comparable_sets
from recommender_core.analysis.statistics.hypotheses.result import CellResult, SlopeResult
from recommender_core.analysis.statistics.hypotheses.selection import select_rows
from recommender_core.analysis.statistics.hypotheses.testing import (
    with_column_names,
    with_logged_times,
)
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.prose import capitalised, joined
from recommender_core.files.reports.figures import PALETTE

_PANELS_ACROSS = 4


def add_figure(document: Document, finding: Finding) -> None:
    """Add the figure of a hypothesis that could be tested."""
    hypothesis, rows = finding.hypothesis, _tested_rows(finding)
    caption = capitalised(_outcome(finding))
    if finding.observed.is_trend:
        caption += " over the rounds. The marks are the means of the people's values with 95% "
        caption += "intervals; the lines are the model's, and their slopes b are per round"
        height = 3.4
        draw = partial(_draw_trends, finding, rows)
    elif hypothesis.slope:
        dot = "a person" if rows["person"].is_unique else "one value of a person"
        caption += f" by {finding.measure(hypothesis.slope)}. Each dot is {dot}, jittered if tied"
        caption += "; the lines are the model's, and their slopes b have 95% intervals"
        height = 0.7 + 2 * ceil(len(finding.result.slopes) / _PANELS_ACROSS)
        draw = partial(_draw_slopes, finding, rows)
    else:
        people = [_people_in(finding, rows, cell) for cell in finding.result.cells]
        # If everyone gave a single yes or no, the share says all there is to say about them.
        if finding.is_share and all(np.isin(values, (0, 1)).all() for values in people):
            people = [values.iloc[:0] for values in people]
            caption += ", with 95% intervals"
        else:
            caption += ". Each dot is a person, jittered; the marks are the model's means with 95% "
            caption += "intervals"
        if not hypothesis.compare:
            caption += ". The dashed line is chance"
        height = 3.1
        draw = partial(_draw_means, finding, people)
    if finding.unassigned:
        caption += f". The groups by {joined(map(finding.labels.factor, finding.unassigned))} "
        caption += "were not randomised"
    document.figure(f"hypothesis_{hypothesis.name}", caption, draw, height=height)


def _tested_rows(finding: Finding) -> pd.DataFrame:
    """Return the rows that the test used, with times as logarithms if it used those."""
    hypothesis, observed = finding.hypothesis, finding.observed
    if hypothesis.log_times:
        observed = with_logged_times(observed)
    coded, _ = select_rows(with_column_names(hypothesis, observed), observed)
    if observed.type == "pick":
        coded = comparable_sets(coded).sample
    return coded.rows


def _rows_at(rows: pd.DataFrame, levels: Mapping[str, str]) -> pd.DataFrame:
    for factor, level in levels.items():
        rows = rows[rows[factor] == level]
    return rows


def _values(finding: Finding, rows: pd.DataFrame, option: str) -> pd.Series:
    """Return the outcome as numbers: for a single choice, 1 where it is this option."""
    values = rows["value"] == option if finding.observed.type == "choice" else rows["value"]
    return values.astype(float)


def _outcome(finding: Finding) -> str:
    if finding.observed.type == "choice" and not finding.hypothesis.slope:
        return f"the answers for {finding.measure(finding.hypothesis.outcome)}"
    return finding.outcome


def _axis_label(text: str, width: int) -> str:
    return textwrap.fill(
        shortened(capitalised(text.removeprefix("the ")), plots.LONGEST_LABEL), width
    )


# Means and shares.


def _people_in(finding: Finding, rows: pd.DataFrame, cell: CellResult) -> pd.Series:
    """Return each person's mean in a cell, by person."""
    rows = _rows_at(rows, cell.levels)
    values = _values(finding, rows, cell.option or finding.result.option)
    return values.groupby(rows["person"]).mean()


def _draw_means(finding: Finding, people: list[pd.Series], figure: Figure) -> None:
    differences = _differences_within(finding, people)
    if len(differences):
        (axes, second_axes), characters = figure.subplots(1, 2, width_ratios=[3, 1]), 56
        _draw_differences(second_axes, finding, differences)
    else:
        axes, characters = figure.subplots(), plots.CHARACTERS_ACROSS
    cells = finding.result.cells
    # The x-axis has the answers, or else the factor with more levels, or else the moderator.
    factors = sorted(cells[0].levels, key=lambda name: len(finding.compare.get(name, ())))
    across = factors.pop() if factors and not cells[0].option else ""
    pairs = list(zip(cells, people, strict=True))
    if across == ROUND and all(cell.levels[ROUND].isdigit() for cell in cells):
        pairs.sort(key=lambda pair: int(pair[0].levels[ROUND]))  # Time runs from left to right.
    categories: dict[str, str] = {}
    values: dict[str, list[pd.Series]] = {}
    means: dict[str, list[plots.MeanWithInterval]] = {}
    for cell, own in pairs:
        if across:
            categories[cell.levels[across]] = finding.level(across, cell.levels[across])
        else:
            categories[cell.option] = finding.option(cell.option) or "everyone"
        series = finding.cell({factor: cell.levels[factor] for factor in factors})
        figures = cell.estimate, cell.ci_low, cell.ci_high
        values.setdefault(series, []).append(own)
        means.setdefault(series, []).append(tuple(np.log(figures)) if finding.is_ratio else figures)
    if len(factors) == 1:  # A level keeps its colour, whichever way a hypothesis subtracts.
        in_order = (
            finding.level(factors[0], each) for each in finding.observed.factors[factors[0]]
        )
        values = {name: values[name] for name in in_order if name in values}
    plots.draw_people(axes, values, means)
    plots.label_categories(axes, list(categories.values()), characters)
    if across:
        axes.set_xlabel(_axis_label(finding.factor(across), characters))
    _label_outcome(axes, finding)
    if not finding.compare:
        chance = finding.tested_cell.estimate - finding.result.estimate
        axes.axhline(chance, color=plots.GREY, linewidth=0.8, linestyle="--")
    if len(values) > 1:
        plots.add_legend(figure, axes, list(values))


def _label_outcome(axes: Axes, finding: Finding) -> None:
    label = _outcome(finding)
    if finding.is_share:
        axes.set_ylim(-0.07, 1.07)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif finding.is_ratio:
        _label_logarithms(axes)
        label += " (s)"
    axes.set_ylabel(_axis_label(label, 32))


def _label_logarithms(axes: Axes) -> None:
    """Label a y-axis of natural logarithms with round values of the numbers themselves."""
    low, high = np.exp(axes.get_ylim())
    steps = (1, 1.5, 2, 3, 4, 6, 8) if high / low < 8 else (1, 2, 5)
    locator = LogLocator(subs=steps if high / low < 200 else (1,))
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    if len(ticks) > 2:
        axes.set_yticks(np.log(ticks))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{np.exp(value):.3g}"))


def _differences_within(finding: Finding, people: list[pd.Series]) -> pd.Series:
    """Return each person's own difference, if the estimate is one between two of their values."""
    if len(people) != 2 or len(finding.compare) != 1 or finding.hypothesis.through:
        return people[0].iloc[:0]
    return (people[0] - people[1]).dropna()


def _draw_differences(axes: Axes, finding: Finding, differences: pd.Series) -> None:
    """Draw the people's own differences with the estimate, against the line of no effect."""
    result = finding.result
    axes.axhline(0, color=plots.GREY, linewidth=0.8)
    estimate = {"": [(result.estimate, result.ci_low, result.ci_high)]}
    plots.draw_people(axes, {"": [differences]}, estimate, first_colour=len(PALETTE) - 1)
    name = "Ratio" if finding.is_ratio else "Difference"
    plots.label_categories(axes, [f"{name} within people ({result.confidence:.0%} CI)"], 17)
    if finding.is_ratio:
        _label_logarithms(axes)
    elif finding.is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


# Slopes.


def _draw_slopes(finding: Finding, rows: pd.DataFrame, figure: Figure) -> None:
    """Draw a panel with the dots and the line of each combination of compared levels."""
    slopes = finding.result.slopes
    down = ceil(len(slopes) / _PANELS_ACROSS)
    across = ceil(len(slopes) / down)
    panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    number = str(finding.hypothesis.slope)
    x = rows[column_for(number)].astype(float)
    y = _values(finding, rows, finding.result.option)
    rng = np.random.default_rng(0)
    dots = rows[list(finding.compare)].assign(
        at=x,
        x=plots.jittered(x.to_numpy(), plots.distinct(x), rng),
        y=plots.jittered(y.to_numpy(), plots.distinct(y), rng),
    )
    for axes, slope in zip(panels, slopes, strict=False):
        own = _rows_at(dots, slope.levels)
        crowd = len(dots) // len(slopes)
        plots.draw_dots(axes, own["x"].to_numpy(), own["y"].to_numpy(), PALETTE[0], crowd)
        ends = np.array([own["at"].min(), own["at"].max()])
        mean_x, mean_y = slope.centre
        axes.plot(ends, mean_y + slope.estimate * (ends - mean_x), color=plots.INK, linewidth=1.4)
        axes.set_title(_title(finding, slope, plots.CHARACTERS_ACROSS // across), fontsize=8)
    for axes in panels[len(slopes) :]:
        axes.set_visible(False)
    in_logs = " (log seconds)"
    x_label = _axis_label(finding.measure(number), 70) + in_logs * finding.slope_is_logged
    y_label = _axis_label(finding.outcome, 32) + f"\n{in_logs}" * finding.result.in_log_seconds
    if finding.compare:
        factors = joined(map(finding.factor, finding.compare))
        x_label += "\n" + _axis_label(f"panels: {factors}", 70)
    figure.supxlabel(x_label, fontsize=9)
    figure.supylabel(y_label, fontsize=9)


def _draw_trends(finding: Finding, rows: pd.DataFrame, figure: Figure) -> None:
    """Draw the mean in each round and the fitted line, for each combination of compared levels."""
    axes = figure.subplots()
    factors = finding.observed.factors
    # A level keeps its colour, whichever way a hypothesis subtracts.
    slopes = sorted(
        finding.result.slopes,
        key=lambda slope: [factors[name].index(level) for name, level in slope.levels.items()],
    )
    series = {}
    for number, slope in enumerate(slopes):
        own = _rows_at(rows, slope.levels)
        values = _values(finding, own, finding.result.option)
        by_person = values.groupby([own[ROUND], own["person"]]).mean()
        means = [{ROUND: at, **mean_of(each)._asdict()} for at, each in by_person.groupby(ROUND)]
        series[_title(finding, slope, plots.LONGEST_LABEL).replace("\n", ": ")] = pd.DataFrame(
            means
        )
        ends = np.array([own[ROUND].min(), own[ROUND].max()])
        mean_x, mean_y = slope.centre
        colour = PALETTE[number % len(PALETTE)]
        axes.plot(ends, mean_y + slope.estimate * (ends - mean_x), color=colour, linewidth=1.2)
    draw_rounds(axes, series, joined=False)
    label = _axis_label(finding.outcome, 32) + "\n(log seconds)" * finding.result.in_log_seconds
    axes.set_ylabel(label)
    if finding.is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=2 if max(map(len, series)) < 40 else 1)


def _title(finding: Finding, slope: SlopeResult, width: int) -> str:
    b, low, high = map(finding.number, (slope.estimate, slope.ci_low, slope.ci_high))
    cell = textwrap.wrap(shortened(finding.cell(slope.levels), plots.LONGEST_LABEL), width)
    return "\n".join([*cell, f"b = {b} [{low}, {high}]"])
