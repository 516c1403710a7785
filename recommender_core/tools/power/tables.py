"""Present the power of one family of tests, as tables and as a plot."""

import math
import textwrap

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from recommender_core.files.reports.figures import PALETTE, new_figure
from recommender_core.tools.power.curves import TARGETS, power_table, sample_table
from recommender_core.tools.power.trials import Trials

_MOST_PANELS_IN_A_ROW = 4
_SIZE_COLUMNS = ["participants", "ci_low", "ci_high"]


class PowerTables:
    """PowerTables hold the power of some tests that were all tried at the same sizes."""

    def __init__(self, trials: Trials, alpha: float) -> None:
        self.trials = trials
        self._alpha = alpha
        self.power = power_table(trials, alpha)
        self.samples = sample_table(trials, alpha)

    def _size_in_words(self, size: float) -> str:
        if math.isfinite(size):
            return f"{size:.0f}"
        return f"> {self.trials.sizes[-1]}" if size > 0 else f"<= {self.trials.sizes[0]}"

    def _size_with_interval(self, *size_low_high: float) -> str:
        size, low, high = map(self._size_in_words, size_low_high)
        return size if low == high else f"{size} ({low} to {high})"

    def needed(self) -> pd.DataFrame:
        """Return the arrivals that each test needs for each target power, as text."""
        columns = {"Test": list(self.trials.tests)}
        for target in TARGETS:
            rows = self.samples.loc[self.samples["power"] == target, _SIZE_COLUMNS].to_numpy()
            columns[f"{target:.0%} power"] = [self._size_with_interval(*row) for row in rows]
        return pd.DataFrame(columns)

    def by_size(self) -> pd.DataFrame:
        """Return the power, with a row for each test and a column for each size."""
        wide = self.power.pivot(index="test", columns="participants", values="power")
        return wide.loc[list(self.trials.tests)].rename_axis("Test").reset_index()

    def samples_as_text(self) -> pd.DataFrame:
        """Return `samples`, with words such as "> 2400" where no size tried was the answer."""
        samples = self.samples.copy()
        samples[_SIZE_COLUMNS] = samples[_SIZE_COLUMNS].map(self._size_in_words)
        return samples

    def figure(self) -> Figure:
        """Draw a panel for each test, with its power by size."""
        count = len(self.trials.tests)
        columns = 3 if count in (5, 6, 9) else min(count, _MOST_PANELS_IN_A_ROW)
        rows = math.ceil(count / columns)
        height = 0.6 + 1.6 * rows
        if rows == 1:
            height += 1
        figure = new_figure(max(1.9 * columns, 4), height, simulated=True)
        for place, (test, curve) in enumerate(self.power.groupby("test", sort=False)):
            axes = figure.add_subplot(rows, columns, place + 1)
            sizes = curve["participants"]
            for level in (self._alpha, *TARGETS):
                axes.axhline(level, color=PALETTE[-1], linewidth=0.6, linestyle=":")
            margins = (curve[["ci_low", "ci_high"]].T - curve["power"]).abs().to_numpy()
            axes.errorbar(sizes, curve["power"], margins, fmt="o-", markersize=2.5, linewidth=1)
            lines = (textwrap.fill(part, 28) for part in test.replace("_", " ").split(": ", 1))
            axes.set_title("\n".join(lines), fontsize=8)
            axes.set(ylim=(0, 1.03), xlim=(0, None), yticks=(0, 0.5, 0.8, 1))
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.tick_params(labelleft=place % columns == 0, labelsize=8)
        figure.supxlabel("Participants who arrive", fontsize=9)
        figure.supylabel("Power", fontsize=9)
        return figure
