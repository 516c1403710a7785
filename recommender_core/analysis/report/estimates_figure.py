"""Draw all estimates of a study in one figure, each with its interval and its smallest effect.

Means and slopes share an axis in standard deviations. Shares get an axis of their own in
percentage points, because their intervals and smallest effects are differences of shares.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.report.plots import BAND, GREY, INK, shortened
from recommender_core.files.reports.figures import PALETTE

_WIDTH = 4.3
_ROW, _AXIS = 0.42, 0.55
"""A row and an axis with its label are so many inches high."""
_LONGEST_TITLE = 58
_ROWS_ON_A_SCREEN = 10


def add_estimates(document: Document, findings: Sequence[Finding]) -> tuple[bytes | None, str]:
    """Write figures/estimates, and return its SVG and its caption. It needs a test to show."""
    tested = [finding for finding in findings if finding.result.estimable]
    if not tested:
        return None, ""
    panels = [[each for each in tested if each.is_share is kind] for kind in (False, True)]
    panels = [panel for panel in panels if panel]
    caption = _caption(tested)
    height = 0.2 + _ROW * len(tested) + _AXIS * len(panels)
    draw = partial(_draw_panels, panels)
    return document.figure("estimates", caption, draw, height, width=_WIDTH, show=False), caption


def _caption(findings: Sequence[Finding]) -> str:
    hypotheses = [finding.hypothesis for finding in findings]
    holds = "supported" if findings[0].is_declared else "significant"
    sentences = [f"Estimates with uncorrected 95% intervals; filled if {holds}."]
    if any(each.expect == "equivalent" for each in hypotheses):
        sentences.append("An equivalence has a 90% interval, and its bounds in grey.")
    if any(each.smallest_effect and each.expect != "equivalent" for each in hypotheses):
        sentences.append("Triangles mark the smallest effects of interest.")
    if any(each.is_omnibus for each in hypotheses):
        sentences.append("An omnibus test has a dot for the gap within each pair of levels.")
    return " ".join(sentences)


def _draw_panels(panels: list[list[Finding]], figure: Figure) -> None:
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=list(map(len, panels)))
    for axes, findings in zip(grid[:, 0], panels, strict=True):
        scale = 100 if findings[0].is_share else 1
        for row, finding in enumerate(findings):
            _draw_row(axes, row, finding, scale)
        # The line of no effect is broken, so that it runs through no title.
        rows = np.arange(len(findings))
        axes.vlines(np.zeros(len(rows)), rows - 0.24, rows + 0.3, color=GREY, linewidth=0.8)
        axes.set(ylim=(len(findings) - 0.7, -0.7), yticks=[], xlabel=_axis_label(findings))
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=7)
        if len(findings) > _ROWS_ON_A_SCREEN:
            axes.tick_params(top=True, labeltop=True)


def _axis_label(findings: Sequence[Finding]) -> str:
    has_slope = any(finding.hypothesis.slope for finding in findings)
    if findings[0].is_share:
        return "Percentage points" + (" (for a slope, per SD)" if has_slope else "")
    names = dict.fromkeys(finding.result.standardised_name for finding in findings)
    return f"Standardised effect ({' or '.join(names)})"


def _draw_row(axes: Axes, row: int, finding: Finding, scale: float) -> None:
    hypothesis, result = finding.hypothesis, finding.result
    title = shortened(finding.title, _LONGEST_TITLE)
    place = axes.get_yaxis_transform()
    axes.text(0, row - 0.3, title, transform=place, color=INK, fontsize=8.5, in_layout=False)
    axes.axhline(row, color=BAND, linewidth=0.6, zorder=0)
    smallest = scale * (hypothesis.smallest_effect or 0)
    if hypothesis.expect == "equivalent":
        axes.fill_between([-smallest, smallest], row - 0.2, row + 0.2, color=BAND, zorder=0)
    elif smallest:
        sides = {"greater": [1], "less": [-1]}.get(hypothesis.expect, [-1, 1])
        if hypothesis.is_omnibus:  # The order within a pair means nothing, so it has no sign.
            sides = [1]
        marks = [side * smallest for side in sides]
        axes.plot(marks, [row + 0.17] * len(marks), "^", color=GREY, markersize=3.5)
    if hypothesis.is_omnibus:
        for pair in result.pairs:
            holds = result.supported and pair.p_holm < result.alpha
            _draw_mark(axes, scale * abs(pair.estimate) / result.unit, row, holds, size=3.5)
        return
    estimate, low, high = (scale * value for value in finding.in_units)
    axes.plot([low, high], [row, row], color=PALETTE[0] if result.supported else GREY)
    _draw_mark(axes, estimate, row, result.supported, size=6)


def _draw_mark(axes: Axes, value: float, row: int, holds: bool, size: float) -> None:
    colour, face = (PALETTE[0], PALETTE[0]) if holds else (GREY, "white")
    axes.plot(value, row, "o", color=colour, markerfacecolor=face, markersize=size)
