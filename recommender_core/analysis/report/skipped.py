"""Report who skipped an outcome, and warn if the cells differ in that."""

from collections.abc import Sequence

import pandas as pd

from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.skipping import Skips, skips_of
from recommender_core.analysis.statistics.design_matrix import ALL
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.labels import Labels

_HEADERS = {
    "name": "Hypothesis",
    "outcome": "Outcome",
    "cell": "Cell",
    "n": "n",
    "asked": "Asked",
    "skipped": "Skipped",
    "percent": "% skipped",
}


def report_skips(
    document: Document, sample: Sample, findings: Sequence[Finding]
) -> dict[str, Skips]:
    """Count the skips of the hypotheses' outcomes, and of those under [analysis].

    Return the counts by hypothesis, whose own parts of the report tell of them.
    """
    plan = sample.plan
    counted = [
        (
            each.hypothesis.name,
            each.hypothesis.outcome,
            skips_of(sample, each.hypothesis, each.observed),
        )
        for each in findings
    ]
    for outcome in plan.analysis.outcomes:
        if plan.measures_named(outcome):
            whole = Hypothesis(name="described", outcome=outcome)
            counted.append(("", outcome, skips_of(sample, whole, observations_for(sample, whole))))
    rows = []
    for name, outcome, skips in counted:
        for levels, people, asked, skipped in skips.cells:
            cell = "/".join(levels.values()) if levels else ALL
            rows.append((name, outcome, cell, people, asked, skipped, percent(skipped, asked)))
    table = pd.DataFrame(rows, columns=list(_HEADERS))
    caption = "Values of each outcome that included people skipped, by cell"
    # The table is not shown, because each outcome with skips gets a sentence with the same counts.
    document.table("skipped_outcomes", table, caption, show=False, headers=_HEADERS)
    if rows:
        who = "Some included people" if table["skipped"].any() else "No included person"
        document.text(f"{who} skipped an outcome (tables/skipped_outcomes).")
    for name, outcome, skips in counted:
        if not name and skips.total:
            document.text(skips_in_words(plan.labels, outcome, skips))
    _warn_of_unequal_skips(document, plan.labels, counted)
    return {name: skips for name, _, skips in counted if name}


def skips_in_words(labels: Labels, outcome: str, skips: Skips) -> str:
    counts = []
    for cell in skips.cells:
        count = f"{cell.skipped:,} of {cell.asked:,}"
        counts.append(f"{count} with {labels.cell(cell.levels)}" if cell.levels else count)
    return f"Skipped values of “{labels.measure(outcome)}”: {'; '.join(counts)}."


def _warn_of_unequal_skips(
    document: Document, labels: Labels, counted: Sequence[tuple[str, str, Skips]]
) -> None:
    """Give one warning for each outcome, however many hypotheses are about it."""
    unequal: dict[str, float] = {}
    for _, outcome, skips in counted:
        if skips.p < apa.LEVEL:
            unequal[outcome] = max(skips.p, unequal.get(outcome, 0))
    for outcome, p in unequal.items():
        document.warning(
            f"The outcome “{labels.measure(outcome)}” was skipped more often in some cells than in "
            f"others, {apa.p_value(p)}. That can bias its tests, which can only speak for those "
            "who answered."
        )
