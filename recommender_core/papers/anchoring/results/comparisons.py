"""High against low anchors: Figures 3 and 4 and Tables 3 and 6 of Adomavicius et al. (2014)."""

from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.f_tests import report_anova
from recommender_core.analysis.report.plots import draw_means, label_categories
from recommender_core.analysis.report.shared import (
    ONE_TAILED_COLUMNS,
    one_tailed_test,
)
from recommender_core.analysis.report.wording import level_name, spoken
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.experiment.anchors import ACCURATE, CONTROL, INITIAL, lopsided_anchors
from recommender_core.papers.anchoring.results.anchoring import PERTURBED, Anchoring

_NEUTRAL = {ACCURATE: "accurate predictions", CONTROL: "no prediction"}
_PAIRS = (("high", "low"), ("high", "neutral"), ("neutral", "low"))


def comparisons(document: Document, anchoring: Anchoring) -> None:
    name = anchoring.manipulation.name
    document.exploratory(f"{name.capitalize()} anchors")
    if anchoring.manipulation is PERTURBED:
        document.text(
            "Drift is the rating minus the true prediction. Items were perturbed upward or "
            "downward only where the scale had room, so the two sets differ in their predictions. "
            "The t-tests do not adjust for that; the regressions do."
        )
        if cut := int(anchoring.sample.rows_of_included(_unmet(anchoring))["person"].size):
            document.note(f"{cut:,} perturbed value(s) were cut to fit the scale. They are kept.")
    else:
        _caveats_of_control(document, anchoring)
    _means(document, anchoring)
    _t_tests(document, anchoring)
    if len(anchoring.displays) > 1:
        title = f"ANOVA of the gap between high and low {name} anchors"
        report_anova(document, f"anova_gap_{name}", title, anchoring.gap_model, [("display",)])


def _caveats_of_control(document: Document, anchoring: Anchoring) -> None:
    if anchoring.settings.control:
        document.text(
            "The control items came last, so a comparison with them includes any effect of order."
        )
    if lopsided := _lopsided(anchoring):
        text = f"{lopsided} Judge anchoring by high against low, or by the slope."
        document.note(text)
        document.warning(text)


def _lopsided(anchoring: Anchoring) -> str | None:
    ratings = anchoring.sample.export.ratings
    unanchored = ratings.loc[
        ratings["condition"].isin((INITIAL, CONTROL)), ["participant", "rating"]
    ]
    mean = anchoring.sample.rows_of_included(unanchored)["rating"].mean()
    return lopsided_anchors(anchoring.settings, mean)


def _beside(condition: str) -> str:
    return "beside " + _NEUTRAL.get(condition, f"{spoken(condition)} anchors")


def _unmet(anchoring: Anchoring) -> pd.DataFrame:
    ratings = anchoring.sample.export.ratings
    return ratings[ratings["unmet"] == 1]


def _conditions(anchoring: Anchoring) -> dict[str, str]:
    """By role, those that the study has."""
    named = {role: getattr(anchoring.manipulation, role) for role in ("high", "neutral", "low")}
    return {role: c for role, c in named.items() if getattr(anchoring.settings, c)}


def _means(document: Document, anchoring: Anchoring) -> None:
    means, manipulation = anchoring.means, anchoring.manipulation
    table = pd.DataFrame(
        {"display": display, "condition": condition}
        | mean_of(means[role][means["display"] == display])._asdict()
        for display in anchoring.displays
        for role, condition in _conditions(anchoring).items()
    )
    caption = f"Mean {manipulation.outcome} by display with {manipulation.name} anchors"
    known = bool(table["n"].any())
    document.table(f"anchors_{manipulation.name}", table, caption, show=known)
    if not known:
        return
    figure = document.new_figure()
    axes = figure.subplots()
    groups = table.groupby("condition", sort=False)
    draw_means(axes, {condition: (own["mean"], own["se"]) for condition, own in groups})
    label_categories(axes, anchoring.displays)
    axes.set(xlabel="Display", ylabel=f"Mean {manipulation.outcome} (± 1 SE)")
    if manipulation is PERTURBED:
        axes.axhline(0, color="#7F7F7F", linewidth=0.8, zorder=1)
    figure.legend(loc="outside lower center", ncols=3)
    caption += "; bars are one standard error across participants"
    document.figure(f"anchors_{manipulation.name}", figure, caption)


def _t_tests(document: Document, anchoring: Anchoring) -> None:
    conditions, manipulation = _conditions(anchoring), anchoring.manipulation
    rows: list[apa.Row] = []
    problems = {}
    for upper, lower in (pair for pair in _PAIRS if set(pair) <= set(conditions)):
        for display in anchoring.displays:
            means = anchoring.means
            pairs = means.loc[means["display"] == display, [upper, lower]].dropna()
            differences = pairs[upper] - pairs[lower]
            row: dict[str, Any] = {
                "display": display,
                "condition": conditions[upper],
                "against": conditions[lower],
            }
            row |= {"n": len(pairs), "difference": differences.mean()}
            try:
                row |= one_tailed_test(differences)
                row["d_av"] = differences.mean() / np.sqrt(pairs.var().mean())
            except NotEstimable as why:
                problems[len(rows)] = why
            rows.append(row)
    columns = ["display", "condition", "against", "n", "difference", *ONE_TAILED_COLUMNS, "d_av"]
    table = pd.DataFrame(rows, columns=columns)
    corrected = table.groupby(["condition", "against"])["p"].transform(holm)
    table.insert(columns.index("p") + 1, "p_holm", corrected.astype(float))
    caption = f"Paired one-tailed t-tests of each person's mean {manipulation.outcome}"
    known = len(problems) < len(rows)
    document.table(f"t_tests_{manipulation.name}", table, caption, show=known)
    if not known:
        cause = next(iter(problems.values()), "the study has only one of the conditions")
        document.cannot(f"The t-tests of {manipulation.name} anchors", cause)
        return
    if len(anchoring.displays) > 1:
        document.text(
            "Holm's correction is over the displays. An effect with one display and none with "
            "another is no difference between them; the ANOVA below tests that."
        )
    caveat = ""
    if manipulation is not PERTURBED and _lopsided(anchoring):
        caveat = " The anchors were lopsided around the mean rating, which biases this comparison."
    for number, found in enumerate(table.to_dict("records")):
        subject = f"With {level_name('display', found['display'])}, the mean {manipulation.outcome}"
        upper, lower = _beside(found["condition"]), _beside(found["against"])
        if number in problems:
            document.cannot(f"{subject} {upper} against that {lower}", problems[number])
            continue
        against_control = CONTROL in (found["condition"], found["against"])
        document.text(
            f"{subject} was {apa.significantly(found['p_holm'])} higher {upper} than {lower}, "
            f"{apa.one_tailed(found)}.{caveat * against_control}"
        )
