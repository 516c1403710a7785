"""Compare high with low anchors: Figures 3 and 4 and Tables 3 and 6 of Adomavicius et al."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.plots import DOTS_AND_MEANS, draw_people, label_categories
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.experiment.anchors import ANCHOR, CONTROL, INITIAL, lopsided_anchors
from recommender_core.experiment.prose import capitalised
from recommender_core.papers.anchoring.results.anchoring import DISPLAY, PERTURBED, Anchoring
from recommender_core.papers.anchoring.results.published import (
    ANOVAS,
    PAPER,
    T_TESTS,
    report_published_finding,
)
from recommender_core.papers.classical_tests import (
    ONE_TAILED_COLUMNS,
    one_tailed_test,
    report_anova,
)
from recommender_core.papers.wording import begin_section

_COMPARED_ROLES = (("high", "low"), ("high", "neutral"), ("neutral", "low"))
"""In each pair, the outcome is expected to be higher under the first."""
_T_TEST_COLUMNS = [DISPLAY, "condition", "against", "n", "difference", *ONE_TAILED_COLUMNS, "d_av"]


def report_comparisons(document: Document, anchoring: Anchoring) -> None:
    """Add one manipulation's means, its paired t-tests, and the ANOVA of the gap by display."""
    name = anchoring.manipulation.name
    title = f"{name.capitalize()} anchors, display by display"
    begin_section(document, anchoring.sample, title, f"section 4.2 of {PAPER}")
    lopsided = None
    if anchoring.manipulation is PERTURBED:
        _explain_drift(document, anchoring)
    else:
        lopsided = _lopsided_warning(anchoring)
        _explain_control(document, anchoring, lopsided)
    _report_means(document, anchoring)
    _report_t_tests(document, anchoring, is_lopsided=bool(lopsided))
    if len(anchoring.displays) > 1:
        title = f"ANOVA of the gap between high and low {name} anchors"
        report_anova(
            document, f"anova_gap_{name}", title, anchoring.gap_model, [(DISPLAY,)], anchoring.words
        )
        report_published_finding(document, anchoring, ANOVAS)


def _explain_drift(document: Document, anchoring: Anchoring) -> None:
    document.text(
        "Drift is the rating minus the true prediction. Items were perturbed upward or "
        "downward only where the scale had room, so the two sets differ in their predictions. "
        "The t-tests do not adjust for that; the regressions do."
    )
    ratings = anchoring.sample.export.ratings
    cut = anchoring.sample.rows_of_included(ratings[ratings["unmet"] == 1])
    if len(cut):
        document.note(f"{len(cut):,} perturbed value(s) were cut to fit the scale. They are kept.")


def _explain_control(document: Document, anchoring: Anchoring, lopsided: str | None) -> None:
    """Say what biases a comparison with the items that had no anchor."""
    if anchoring.settings.control:
        document.text(
            "The control items came last, so a comparison with them includes any effect of order."
        )
    if lopsided:
        text = f"{lopsided} Judge anchoring by high against low, or by the slope."
        document.lesser_warning(text)


def _lopsided_warning(anchoring: Anchoring) -> str | None:
    """Return a warning if high and low anchors are unequally far from the mean free rating."""
    ratings = anchoring.sample.export.ratings
    is_unanchored = ratings["condition"].isin((INITIAL, CONTROL))
    own = anchoring.sample.rows_of_included(ratings.loc[is_unanchored, ["participant", "rating"]])
    return lopsided_anchors(anchoring.settings, own["rating"].mean())


def _conditions_by_role(anchoring: Anchoring) -> dict[str, str]:
    """Map "high", "neutral" and "low" to their conditions, as far as the study has them."""
    conditions = {}
    for role in ("high", "neutral", "low"):
        condition = getattr(anchoring.manipulation, role)
        if condition in anchoring.settings.conditions:
            conditions[role] = condition
    return conditions


def _report_means(document: Document, anchoring: Anchoring) -> None:
    means, manipulation = anchoring.means, anchoring.manipulation
    rows = []
    for display in anchoring.displays:
        own = means[means[DISPLAY] == display]
        for role, condition in _conditions_by_role(anchoring).items():
            rows.append({DISPLAY: display, "condition": condition} | mean_of(own[role])._asdict())
    table = pd.DataFrame(rows)
    name = f"anchors_{manipulation.name}"
    caption = f"Mean {manipulation.outcome} by display with {manipulation.name} anchors"
    has_data = bool(table["n"].any())
    document.table(name, table, caption, show=has_data)
    if has_data:
        caption += f". {DOTS_AND_MEANS}"
        document.figure(name, caption, partial(_draw_means, anchoring))


def _draw_means(anchoring: Anchoring, figure: Figure) -> None:
    axes = figure.subplots()
    means, words = anchoring.means, anchoring.words
    by_display = [means[means[DISPLAY] == display] for display in anchoring.displays]
    series = {
        _beside(anchoring, condition): [own[role] for own in by_display]
        for role, condition in _conditions_by_role(anchoring).items()
    }
    draw_people(axes, series)
    label_categories(axes, [words.level(DISPLAY, display) for display in anchoring.displays])
    outcome = f"A person's mean {anchoring.manipulation.outcome}"
    axes.set(xlabel=capitalised(words.variable(DISPLAY)), ylabel=outcome)
    if anchoring.manipulation is PERTURBED:
        axes.axhline(0, color="#7F7F7F", linewidth=0.8, zorder=1)
    figure.legend(loc="outside lower center", ncols=3)


def _t_tests(anchoring: Anchoring) -> tuple[pd.DataFrame, dict[int, NotEstimable]]:
    """Return a test per display and pair of conditions, and by row why one has no result."""
    conditions = _conditions_by_role(anchoring)
    means = anchoring.means
    rows: list[dict[str, Any]] = []
    problems = {}
    for upper, lower in _COMPARED_ROLES:
        if upper not in conditions or lower not in conditions:
            continue
        pairs = means[[upper, lower]].to_numpy()
        is_complete = ~np.isnan(pairs).any(axis=1)
        for display in anchoring.displays:
            own = pairs[is_complete & (means[DISPLAY].to_numpy() == display)]
            differences = pd.Series(own[:, 0] - own[:, 1])
            row = {DISPLAY: display, "condition": conditions[upper], "against": conditions[lower]}
            figures = {"n": len(own), "difference": differences.mean()}
            try:
                figures |= one_tailed_test(differences)
                figures["d_av"] = differences.mean() / np.sqrt(own.var(axis=0, ddof=1).mean())
            except NotEstimable as why:
                problems[len(rows)] = why
            rows.append(row | figures)
    table = pd.DataFrame(rows, columns=_T_TEST_COLUMNS)
    corrected = table.groupby(["condition", "against"])["p"].transform(holm)
    table.insert(_T_TEST_COLUMNS.index("p") + 1, "p_holm", corrected.astype(float))
    return table, problems


def _report_t_tests(document: Document, anchoring: Anchoring, *, is_lopsided: bool) -> None:
    manipulation = anchoring.manipulation
    table, problems = _t_tests(anchoring)
    caption = f"Paired one-tailed t-tests of each person's mean {manipulation.outcome}"
    has_results = len(problems) < len(table)
    document.table(f"t_tests_{manipulation.name}", table, caption, show=has_results)
    if not has_results:
        cause = problems.get(0, "the study has only one of the conditions")
        document.cannot_estimate(f"The t-tests of {manipulation.name} anchors", cause)
        return
    report_published_finding(document, anchoring, T_TESTS)
    if len(anchoring.displays) > 1:
        document.text(
            "Holm's correction is over the displays. An effect with one display and none with "
            "another is no difference between them; the ANOVA below tests that."
        )
    for number, row in enumerate(table.to_dict("records")):
        where = capitalised(anchoring.words.where(DISPLAY, row[DISPLAY]))
        subject = f"{where}, the mean {manipulation.outcome}"
        upper, lower = _beside(anchoring, row["condition"]), _beside(anchoring, row["against"])
        if number in problems:
            document.cannot_estimate(f"{subject} {upper} against that {lower}", problems[number])
            continue
        text = (
            f"{subject} was {apa.significantly(row['p_holm'])} higher {upper} than {lower}, "
            f"{apa.one_tailed(row)}."
        )
        if is_lopsided and CONTROL in (row["condition"], row["against"]):
            text += (
                " The anchors were lopsided around the mean rating, which biases this comparison."
            )
        document.text(text)


def _beside(anchoring: Anchoring, condition: str) -> str:
    """Return a condition in words, as in "beside high artificial anchors"."""
    return f"beside {anchoring.sample.plan.labels.condition(ANCHOR, condition)}"
