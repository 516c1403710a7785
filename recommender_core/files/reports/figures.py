"""One look for every figure, readable in print and with colour blindness."""

import io
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from recommender_core.files.reports.fonts import make_legible

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F7F7F")
"""Okabe and Ito's colours. Tell series apart by marker or hatching too."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "font.size": 9,
        "grid.color": "#e3e6e9",
        "legend.frameon": False,
        "savefig.dpi": 300,
        "svg.hashsalt": "recstudy",
        "text.parse_math": False,  # A title may hold dollar signs.
    }
)


class _LegibleFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        make_legible(self)
        super().savefig(*arguments, **options)


def new_figure(width: float = 6.5, height: float = 3.6, *, simulated: bool = False) -> Figure:
    """In inches. A figure travels without its report, so it carries its own label."""
    figure = _LegibleFigure(figsize=(width, height), layout="constrained")
    if simulated:
        figure.suptitle("Simulated data", x=0.995, ha="right", fontsize=8, color="#55616e")
    return figure


def svg_of(figure: Figure) -> bytes:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()
