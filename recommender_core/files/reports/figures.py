"""Give every figure one look, which is readable in print and with colour blindness."""

import io
from pathlib import Path

import matplotlib
from cycler import cycler
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F7F7F")
"""Okabe and Ito chose these colours. Tell series apart by marker or hatching too."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

_FALLBACK_FONTS = (
    # Linux
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Droid Sans Fallback", "WenQuanYi Zen Hei"),
    *("Noto Sans SC", "Noto Sans TC", "Noto Sans JP", "Noto Sans KR"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai"),
    # macOS
    *("Arial Unicode MS", "Hiragino Sans", "Apple SD Gothic Neo"),
    # Windows
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
)
"""Matplotlib tries these in turn for a character that its own font lacks, such as a Chinese one."""


def _font_families() -> list[str]:
    # Matplotlib complains of each family that it is given and cannot find.
    installed = font_manager.get_font_names()
    return ["sans-serif", *(family for family in _FALLBACK_FONTS if family in installed)]


matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "font.family": _font_families(),
        "font.size": 9,
        "grid.color": "#e3e6e9",
        "legend.frameon": False,
        "savefig.dpi": 300,
        "svg.hashsalt": "recstudy",
        "text.parse_math": False,  # A title may hold dollar signs.
    }
)


def new_figure(width: float = 6.5, height: float = 3.6, *, simulated: bool = False) -> Figure:
    """Return an empty figure of this size in inches.

    A figure travels without its report, so it carries its own label if the data are `simulated`.
    """
    figure = Figure(figsize=(width, height), layout="constrained")
    if simulated:
        figure.suptitle("Simulated data", x=0.995, ha="right", fontsize=8, color="#55616e")
    return figure


def lay_out(figure: Figure) -> None:
    """Place the figure's parts for good. Otherwise each format does so again, and draws twice."""
    FigureCanvasAgg(figure)
    figure.set_dpi(matplotlib.rcParams["savefig.dpi"])
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def write_png(figure: Figure, path: Path) -> None:
    """Write the figure as PNG. Packing it any tighter would take longer than drawing it."""
    figure.savefig(path, pil_kwargs={"compress_level": 1})


def svg_of(figure: Figure) -> bytes:
    """Return the figure as SVG, without a date, so that the same data give the same file."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()
