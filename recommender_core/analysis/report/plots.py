"""Draw the parts that several figures share."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from recommender_core.analysis.statistics.means import mean_of
from recommender_core.files.reports.figures import MARKERS, PALETTE

GROUP_COLOUR = 4
"""The groups' colours start here in the palette, so that they are the same in every figure."""
CHARACTERS_ACROSS = 84
"""So many characters fit across a figure."""
LONGEST_LABEL = 60
DOTS_AND_MEANS = "Each dot is a person, jittered; the marks are means with 95% intervals"
"""This ends the caption of a figure by `draw_people`."""
INK, GREY, BAND = "#1d2733", "#55616e", "#e3e6e9"
_MOST_SCALE_POINTS = 15
"""Values that take no more different numbers than this are treated as the points of a scale."""
_DECIMALS = 9
"""Means that differ only beyond this are tied."""
_MOST_VECTOR_DOTS = 1500
"""A larger cloud is stored as pixels, or it would make the SVG slow to open."""

MeanWithInterval = tuple[float, float, float]
"""This is a mean, followed by the lower and the upper end of its interval."""


def shortened(text: str, characters: int) -> str:
    """Cut a label that is too long for a figure."""
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"


def label_categories(axes: Axes, names: Sequence[str], characters: int = CHARACTERS_ACROSS) -> None:
    """Label the x-axis with these names. `characters` is how many fit across the axes."""
    width = characters // len(names)
    labels = [
        textwrap.fill(shortened(name, LONGEST_LABEL), max(width, 10), break_long_words=False)
        for name in names
    ]
    axes.set_xticks(range(len(names)), labels, rotation=90 if width < 8 else 0)
    axes.set_xlim(-0.5, len(names) - 0.5)


def add_legend(figure: Figure, axes: Axes, names: Sequence[str]) -> None:
    """Name the series of these axes below the figure, in as many columns as fit."""
    names = [shortened(name, LONGEST_LABEL) for name in names]
    columns = max(1, CHARACTERS_ACROSS // (max(map(len, names)) + 8))
    handles = axes.get_legend_handles_labels()[0]
    figure.legend(handles, names, loc="outside lower center", ncols=columns)


def draw_people(
    axes: Axes,
    series: Mapping[str, Sequence[ArrayLike]],
    means: Mapping[str, Sequence[MeanWithInterval]] | None = None,
    *,
    first_colour: int = 0,
) -> None:
    """Draw each person's value as a dot, and on each cloud of dots its mean and 95% interval.

    `series` maps a name for the legend to the people's values in each category, of which missing
    ones are passed over. The categories stand at 0, 1, … for `label_categories`. `means` has the
    same shape, and replaces the plain means with a model's.
    """
    clouds = {name: [_known(values) for values in own] for name, own in series.items()}
    every_cloud = [values for own in clouds.values() for values in own]
    points = distinct(np.concatenate(every_cloud))
    largest = max(map(len, every_cloud))
    room = 0.8 / len(series)
    rng = np.random.default_rng(0)
    for number, (name, own) in enumerate(clouds.items()):
        places = np.arange(len(own)) + (number - (len(series) - 1) / 2) * room
        colour = PALETTE[(first_colour + number) % len(PALETTE)]
        across = [
            place + 0.4 * room * _spread(values, points, rng)
            for place, values in zip(places, own, strict=True)
        ]
        heights = jittered(np.concatenate(own), points, rng)
        draw_dots(axes, np.concatenate(across), heights, colour, crowd=largest)
        figures = means[name] if means else [_mean_with_interval(values) for values in own]
        mean, low, high = np.array(figures, float).T
        axes.errorbar(
            places,
            mean,
            np.abs([mean - low, high - mean]),
            label=name,
            color=INK,
            marker=MARKERS[number % len(MARKERS)],
            markerfacecolor=colour,
            markersize=4.5,
            linestyle="none",
            linewidth=1.2,
            capsize=4,
            zorder=3,
        )
    axes.grid(axis="y")


def draw_dots(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, crowd: int) -> None:
    """Draw people as dots, which are smaller and paler the larger the `crowd` in one cloud is."""
    axes.plot(
        x,
        y,
        linestyle="none",
        marker="o",
        markersize=float(np.interp(np.log10(max(crowd, 1)), [1, 3], [4.2, 1.8])),
        markeredgewidth=0,
        color=colour,
        alpha=float(np.interp(np.log10(max(crowd, 1)), [1, 3], [0.55, 0.28])),
        rasterized=len(x) > _MOST_VECTOR_DOTS,
    )


def distinct(values: ArrayLike) -> np.ndarray:
    """Return the different values in rising order."""
    return np.unique(_known(values))


def jittered(values: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move tied answers a little apart, but never so far that they seem to be another answer.

    `points` are the `distinct` values of the whole figure.
    """
    if len(points) < 2 or len(values) <= len(points):
        return values
    reach = min(0.2 * np.diff(points).min(), 0.04 * np.ptp(points))
    return values + rng.uniform(-reach, reach, len(values))


def _spread(values: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a sideways shift from −1 to 1 for each dot, so that a cloud is wide where many lie."""
    if len(values) == 0:
        return values
    if len(points) <= _MOST_SCALE_POINTS:
        band = np.searchsorted(points, values)
    else:
        band = np.digitize(values, np.linspace(points[0], points[-1], 21)[1:-1])
    counts = np.bincount(band)
    # The dots of a band take evenly spaced places in random order, so that few hide each other.
    order = np.lexsort((rng.random(len(values)), band))
    rank = np.empty(len(values))
    rank[order] = np.arange(len(values)) - (np.cumsum(counts) - counts)[band[order]]
    return (2 * rank + 1 - counts[band]) / max(counts.max(), 8)


def _known(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values, float)
    return numbers[~np.isnan(numbers)].round(_DECIMALS)


def _mean_with_interval(values: np.ndarray) -> MeanWithInterval:
    mean = mean_of(values)
    return mean.mean, mean.ci_low, mean.ci_high
