"""Draw the parts that several figures share."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from recommender_core.analysis.report.wording import spoken
from recommender_core.files.reports.figures import MARKERS, PALETTE

GROUP_COLOUR = 4
"""The groups' colours start here in the palette, so that they are the same in every figure."""
CHARACTERS_ACROSS = 84
"""So many characters fit across a figure."""
_LINE_STYLES = ("-", "--", ":", "-.")


def label_categories(axes: Axes, names: Sequence[str], characters: int = CHARACTERS_ACROSS) -> None:
    """Label the x-axis with these names. `characters` is how many fit across the axes."""
    width = characters // len(names)
    labels = [textwrap.fill(spoken(name), max(width, 10), break_long_words=False) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90 if width < 8 else 0)
    axes.set_xlim(-0.5, len(names) - 0.5)


def draw_means(
    axes: Axes,
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    joined: bool = False,
    first_colour: int = 0,
) -> None:
    """Draw means with error bars, each series with its own colour and marker.

    `series` maps a name to its means and their errors, by category. `joined` connects the means.
    """
    spread = 0.2 if joined else 0.6
    for number, (name, (means, errors)) in enumerate(series.items()):
        shift = (number - (len(series) - 1) / 2) * spread / len(series)
        axes.errorbar(
            np.arange(np.size(means)) + shift,
            means,
            errors,
            label=spoken(name),
            color=PALETTE[(first_colour + number) % len(PALETTE)],
            marker=MARKERS[number % len(MARKERS)],
            linestyle=_LINE_STYLES[number % len(_LINE_STYLES)] if joined else "none",
            markersize=5,
            linewidth=1.1,
            capsize=2.5,
        )
    axes.grid(axis="y")
