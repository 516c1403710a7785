"""Write how a study's arms drift apart over its rounds, as a table and a figure."""

import math

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.statistics.means import mean_of
from recommender_core.files.reports.figures import MARKERS, PALETTE, new_figure
from recommender_core.files.reports.writer import ResultsWriter
from recommender_core.tools.evaluation.drift import Drift

_HEADINGS = {
    "overlap": "Overlap with the others",
    "stereotypy": "Stereotypy",
    "diversity": "Diversity",
    "popularity": "Popularity",
    "gain": "Gain",
}
_LARGE_SHARE_OF_POOL = 0.2
_MOST_PANELS_ACROSS = 3
_MOST_ROUNDS_LABELLED = 10


def rounds_table(drift: Drift) -> pd.DataFrame:
    """Return a row for each arm and round, with each figure's mean and its 95% interval."""
    records = []
    for arm, of_arm in drift.by_person.groupby("recommender", sort=False):
        for round_number, rows in of_arm.groupby("round"):
            record = {"recommender": arm, "round": round_number, "people": len(rows)}
            for name in _figures_in(drift):
                _, mean, _, _, low, high = mean_of(rows[name])
                record |= {name: mean, f"{name}_low": low, f"{name}_high": high}
            records.append(record)
    return pd.DataFrame(records)


def rounds_in_brief(drift: Drift) -> pd.DataFrame:
    """Return the table without its intervals, for the terminal and the report."""
    return rounds_table(drift)[["recommender", "round", "people", *_figures_in(drift)]]


def describe_drift(drift: Drift) -> str:
    """Return a sentence that says who was followed."""
    who = f"{'simulated ' if drift.simulated else ''}users, who react as their data suggest"
    if drift.is_from_model:
        who = "people with simulated reactions"
    count = drift.by_person["person"].nunique()
    return f"Each arm's lists over the rounds, for the same {count:,} {who}."


def write_drift(results: ResultsWriter, drift: Drift) -> None:
    """Add the rounds' section to the report, and write rounds.csv and its figure."""
    report = results.report
    report.section("Over the rounds")
    report.text(describe_drift(drift))
    report.text(
        "Each person goes through the study once under each arm, so that each arm learns from the "
        "reactions to its own lists. Overlap is the share of a list that another arm shows the "
        "same person in the same round. Gain is how much more they like its items than the "
        "average one. It falls by itself once their best items have been shown."
    )
    if drift.share_of_pool > _LARGE_SHARE_OF_POOL:
        report.warning(
            f"The rounds list {drift.share_of_pool:.0%} of the recommendation pool to each person. "
            "Later lists are then made of what is left, which changes their figures whatever the "
            "recommender learns. To study a trend over the rounds, use a larger catalogue."
        )
    if drift.is_from_model:
        report.note(
            "These reactions follow the model's own idea of taste. They show what the recommenders "
            "do to such people, and are no evidence of what real people do."
        )
    elif (known := drift.by_person["known"].mean()) < 1:
        report.note(
            f"The users had rated {known:.0%} of the listed items. The others got no reaction and "
            "do not count in the gain, so participants may teach the recommenders more."
        )

    table = rounds_table(drift)
    # The reactions can be simulated in a report whose other data are real.
    label = {"simulated": 1} if drift.simulated else {}
    results.write_table("rounds.csv", table.round(6).assign(**label))
    caption = f"The lists of each arm by round{' (simulated)' if drift.simulated else ''}"
    svg = results.write_figure("rounds", _draw(table, drift), caption)
    report.figure(svg, f"{caption}. The bands are 95% intervals of the means")
    names = _figures_in(drift)
    headings = ["Arm", "Round", "People", *(_HEADINGS[name] for name in names)]
    decimals = dict.fromkeys(names, 2) | {"popularity": 0}
    report.table(rounds_in_brief(drift), caption, decimals, headings)


def _figures_in(drift: Drift) -> list[str]:
    return [name for name in _HEADINGS if name in drift.by_person]


def _draw(table: pd.DataFrame, drift: Drift) -> Figure:
    """Draw a panel for each figure, with a line for each arm."""
    names = _figures_in(drift)
    rows = math.ceil(len(names) / _MOST_PANELS_ACROSS)
    figure = new_figure(height=0.7 + 2 * rows, simulated=drift.simulated)
    rounds = sorted(set(table["round"]))
    for place, name in enumerate(names, start=1):
        axes = figure.add_subplot(rows, math.ceil(len(names) / rows), place)
        for number, (arm, own) in enumerate(table.groupby("recommender", sort=False)):
            colour, marker = PALETTE[number % len(PALETTE)], MARKERS[number % len(MARKERS)]
            band = own[f"{name}_low"], own[f"{name}_high"]
            axes.fill_between(own["round"], *band, color=colour, alpha=0.15, linewidth=0)
            axes.plot(own["round"], own[name], color=colour, marker=marker, markersize=4, label=arm)
        axes.set_title(_HEADINGS[name], loc="left")
        axes.set_xlabel("Round")
        axes.set_xticks(rounds[:: math.ceil(len(rounds) / _MOST_ROUNDS_LABELLED)])
        if name == "overlap":
            axes.set_ylim(-0.05, 1.05)
        if name == "stereotypy":
            axes.axhline(0, color=PALETTE[-1], linewidth=0.6)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
