"""An outcome's observed means: Figure 4 of Krause et al. (2025)."""

import pandas as pd

from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.plots import GROUP_COLOUR, draw_means, label_categories
from recommender_core.analysis.report.shared import cells, cells_and_total
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.terms import ALL


def observed_means(document: Document, sample: Sample, outcome: str) -> None:
    people = sample.included
    rows = [
        {**cell, **mean_of(own[outcome])._asdict()}
        for cell, own in cells_and_total(people, sample.between)
    ]
    known = bool(people[outcome].notna().any())
    table, caption = pd.DataFrame(rows), f"Observed means of {spoken(outcome)}"
    document.table(f"means_{outcome}", table, caption, show=known)
    if not known or not sample.factors:  # The figure sets the levels of a factor side by side.
        return
    factors = {f: levels for f, levels in sample.factors.items() if len(levels) > 1}
    factors = factors or dict([next(iter(sample.factors.items()))])
    figure = document.new_figure(2.9)
    row = figure.subplots(1, len(factors), squeeze=False, sharey=True)[0]
    group = sample.group
    parts = {g: people[people[group] == g] for g in sample.between[group]} if group else {}
    for axes, (factor, levels) in zip(row, factors.items(), strict=True):
        series = {}
        for name, part in (parts or {ALL: people}).items():
            means = [mean_of(own[outcome]) for _, own in cells(part, {factor: levels})]
            series[name] = [m.mean for m in means], [m.ci_high - m.mean for m in means]
        draw_means(
            axes, series, joined=factor != "display", first_colour=GROUP_COLOUR * bool(parts)
        )
        label_categories(axes, levels, 84 // len(factors))
        axes.set_xlabel(spoken(factor).capitalize())
    row[0].set_ylabel(f"{spoken(outcome).capitalize()} (mean, 95% CI)")
    if parts:
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    document.figure(f"means_{outcome}", figure, f"{caption}, with 95% confidence intervals")
