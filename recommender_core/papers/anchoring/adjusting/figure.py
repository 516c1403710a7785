"""The paper's Figure 2: accuracy by the size of the adjustment."""

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.files.reports.figures import MARKERS, PALETTE, new_figure
from recommender_core.papers.anchoring.adjusting.adjustments import PER_USER, RECENTRED
from recommender_core.papers.anchoring.adjusting.results import SWEEP, SWEPT
from recommender_core.papers.anchoring.adjusting.wording import label

_BESIDE = {PER_USER: 1.1, RECENTRED: 1.42}


def sweep_figure(sweep: pd.DataFrame, alpha: float, *, simulated: bool) -> Figure:
    """A panel per protocol. The dotted line is at `alpha`."""
    protocols = sweep.groupby("protocol", sort=False)
    figure = new_figure(7.5, 3.8, simulated=simulated)
    panels = figure.subplots(1, len(protocols), squeeze=False)[0]
    for axes, (protocol, scores) in zip(panels, protocols, strict=True):
        for n, (algorithm, rows) in enumerate(scores.groupby("algorithm", sort=False)):
            swept, rmse = rows[rows["training"] == SWEEP], rows.set_index("training")["rmse"]
            look = {"color": PALETTE[n], "marker": MARKERS[n], "markersize": 4}
            axes.plot(swept["alpha"], swept["rmse"], label=label(algorithm), linewidth=1, **look)
            places = [place + (n - 1.5) * 0.03 for place in _BESIDE.values()]
            axes.plot(places, rmse[list(_BESIDE)], linestyle="", **look)
        if 0 <= alpha < 1:
            axes.axvline(alpha, color="#55616e", linestyle=":", linewidth=1, label="Global α")
        ticks = {a: f"{a:g}" for a in SWEPT[::2]} | {x: label(n) for n, x in _BESIDE.items()}
        axes.set_xticks(list(ticks), [text.replace(" ", "\n") for text in ticks.values()])
        axes.set(title=label(protocol), xlabel="Global α (0 is no adjustment)", ylabel="RMSE")
        axes.grid(axis="y")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
