"""The outcomes that people skipped, counted by cell."""

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.shared import percent
from recommender_core.analysis.report.wording import measure_name, spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.skipping import Skips, skips_of
from recommender_core.analysis.statistics.terms import ALL
from recommender_core.experiment.plan.hypotheses import Hypothesis

_COLUMNS = ["name", "outcome", "cell", "n", "asked", "skipped", "percent"]
_HEADERS = ["Hypothesis", "Outcome", "Cell", "n", "Asked", "Skipped", "% skipped"]


def skipped_outcomes(document: Document, sample: Sample) -> dict[str, Skips]:
    """Of the hypotheses, and of the outcomes under [analysis]. Returns those of the hypotheses."""
    plan = sample.plan
    by_hypothesis = {each.name: skips_of(sample, each) for each in plan.hypotheses}
    by_outcome = {
        name: skips_of(sample, Hypothesis(name="described", outcome=name))
        for name in plan.analysis.outcomes
        if plan.measures_named(name)
    }
    counted = [(each.name, each.outcome, by_hypothesis[each.name]) for each in plan.hypotheses]
    counted += [("", outcome, skips) for outcome, skips in by_outcome.items()]
    rows = [
        (name, outcome, "/".join(levels.values()) or ALL, n, asked, lost, percent(lost, asked))
        for name, outcome, skips in counted
        for levels, n, asked, lost in skips.cells
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    document.table(
        "skipped_outcomes",
        table,
        "Values of each outcome that included people skipped, by cell",
        show=False,  # Each outcome with skips gets a sentence with the same counts.
        shown=dict(zip(_COLUMNS, _HEADERS, strict=True)),
    )
    if rows:
        who = "Some included people" if table["skipped"].any() else "No included person"
        document.text(f"{who} skipped an outcome (tables/skipped_outcomes).")
    for outcome, skips in by_outcome.items():
        tell_of_skips(document, outcome, skips, "its models")
    return by_hypothesis


def tell_of_skips(document: Document, outcome: str, skips: Skips, affected: str) -> None:
    """A sentence if anything was skipped, and a warning if the cells differ in it."""
    if not skips.total:
        return
    counts = "; ".join(
        f"{cell.skipped:,} of {cell.asked:,}"
        + f" with {', '.join(map(spoken, cell.levels.values()))}" * bool(cell.levels)
        for cell in skips.cells
    )
    document.text(f"Skipped values of {measure_name(outcome)}: {counts}.")
    if skips.p < apa.LEVEL:
        document.warning(
            f"The outcome {measure_name(outcome)} was skipped more often in some cells than in "
            f"others, {apa.p_value(skips.p)}. That can bias {affected}, which can only speak for "
            "those who answered."
        )
