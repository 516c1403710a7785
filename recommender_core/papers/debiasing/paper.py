"""Offer the tests and report sections of Krause et al. (2025) to the general analysis."""

from functools import partial
from pathlib import Path

import pandas as pd

from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report.cells import percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.outline import occurs_once
from recommender_core.experiment.plan.plan import Plan
from recommender_core.papers.classical_tests import p_values_of_terms
from recommender_core.papers.debiasing.results.accuracy import report_accuracy, top_hits
from recommender_core.papers.debiasing.results.ancova import ancova, design_terms
from recommender_core.papers.debiasing.results.effects import report_effects

INTERVENTION = "intervention"
"""This factor decides whether a person reads the explanation of the de-biasing."""


def applies(plan: Plan) -> bool:
    """Tell whether the study has outcomes under [analysis], one ranking, or the intervention."""
    has_outcomes = bool(plan.analysis.outcomes)
    return has_outcomes or occurs_once(plan, "ranking") or INTERVENTION in plan.between


def has_tests(sample: Sample) -> bool:
    """Tell whether there are outcomes or a single ranking to test."""
    return bool(sample.outcomes) or occurs_once(sample.plan, "ranking")


def main_p_values(sample: Sample) -> dict[str, float]:
    """Return the p-value of each factor and interaction in the ANCOVA of each outcome."""
    p_values: dict[str, float] = {}
    for outcome in sample.outcomes:
        names = {":".join(term): f"{outcome}: {' × '.join(term)}" for term in design_terms(sample)}
        p_values |= p_values_of_terms(partial(ancova, sample, outcome), names)
    return p_values


def participant_columns(sample: Sample) -> dict[str, pd.Series]:
    """Return each person's accuracy score. It would pool several rankings, so it needs just one."""
    if not occurs_once(sample.plan, "ranking"):
        return {}
    hits = top_hits(sample)
    return {"top_hits": hits.reindex(sample.people["participant"]).set_axis(sample.people.index)}


def report_tooltips(document: Document, sample: Sample) -> None:
    """Add how many people opened each tooltip of the explanation."""
    if INTERVENTION not in sample.factors or sample.included.empty:
        return
    events = sample.export.events
    opened = events[events["event"].str.startswith("tooltip")]
    opened = sample.rows_of_included(opened, [INTERVENTION])
    table = opened.groupby([INTERVENTION, "term"])["person"].nunique().reset_index(name="n")
    people_at = sample.included[INTERVENTION].value_counts()
    counts = zip(table[INTERVENTION], table["n"], strict=True)
    table["percent"] = [percent(n, people_at[level]) for level, n in counts]
    document.table("tooltips", table, "Participants who opened each tooltip of the explanation")


DEBIASING = Paper(
    applies=applies,
    has_tests=has_tests,
    tests=main_p_values,
    sections=(report_accuracy, report_effects),
    participant_columns=participant_columns,
    codebook=Path(__file__).parent / "results" / "columns.toml",
    after_completion_times=(report_tooltips,),
)
