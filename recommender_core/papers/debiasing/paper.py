"""Offer the tests and report sections of Krause et al. (2025) to the general analysis."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report.analysis_in_words import we
from recommender_core.analysis.report.cells import percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import MainComparison
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.outline import occurs_once
from recommender_core.experiment.plan.hypotheses import Hypothesis, has_too_many_pairs
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.prose import joined, spelled
from recommender_core.papers.classical_tests import p_values_of_terms
from recommender_core.papers.covariates import note_on_late_covariates
from recommender_core.papers.debiasing.results.accuracy import report_accuracy, top_hits
from recommender_core.papers.debiasing.results.ancova import ancova, design_terms
from recommender_core.papers.debiasing.results.effects import report_effects
from recommender_core.study.describing.describer import Describer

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


def main_comparisons(sample: Sample) -> list[MainComparison]:
    """Compare each outcome by the first factor, alone and crossed with each other one."""
    plan, labels = sample.plan, sample.plan.labels
    varied = {name: levels for name, levels in sample.factors.items() if len(levels) > 1}
    if not varied:
        return []
    first = next(iter(varied))
    if plan.groups and plan.measures_named(plan.groups.question)[0].step in sample.untreated:
        varied[plan.groups.question] = plan.groups.labels
    numbers = [m.name for m in plan.measures if m.type == "number"]
    outcomes = [name for name in plan.analysis.outcomes if name in numbers]
    comparisons: list[MainComparison] = []
    for other, outcome in product(varied, outcomes):
        # A study names its baseline first, and a difference is taken from the baseline.
        compare = {name: varied[name][::-1] for name in (first, other)}
        if not has_too_many_pairs(compare):
            name = f"comparison_{len(comparisons) + 1}"
            hypothesis = Hypothesis(name=name, outcome=outcome, compare=compare)
            title = f"{labels.measure(outcome)} by {' × '.join(map(labels.factor, compare))}"
            comparisons.append(
                MainComparison(title, hypothesis, observations_for(sample, hypothesis))
            )
    return comparisons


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


def methods(d: Describer) -> Iterator[str]:
    """Say which of the paper's analyses the study gets."""
    plan, labels = d.plan, d.labels
    factors = [name for name, levels in plan.between.items() if len(levels) > 1]
    factors += [plan.groups.question] if plan.groups else []
    if plan.analysis.outcomes and factors:
        covariates = [name for name in plan.analysis.covariates if name not in factors]
        terms = [f"the factor{'s' * (len(factors) > 1)} {joined(map(labels.factor, factors))}"]
        if len(factors) > 1:
            terms.append(f"their two-way interaction{'s' * (len(factors) > 2)}")
        if covariates:
            role = "covariates" if covariates[1:] else "a covariate"
            terms.append(f"{joined(map(labels.measure, covariates))} as {role}")
        if len(terms) > 1:
            terms[-1] = f"and {terms[-1]}"
        yield (
            f"{we(d, 'follow')} Krause et al. (2025) in analysing "
            f"{joined(map(labels.measure, plan.analysis.outcomes))} by "
            f"{'ANCOVA' if covariates else 'ANOVA'} (type II sums of squares), with "
            f"{', '.join(terms)}."
        )
        yield from note_on_late_covariates(d, covariates)
    ranking = d.outline.first("ranking")
    if (
        occurs_once(plan, "ranking")
        and ranking.rerank_top
        and ranking.rerank_bottom
        and not ranking.random
    ):
        yield (
            f"To check the recommendations' accuracy, {we(d, 'count').lower()} how many of the "
            f"{d.narrator.some_items(ranking.rerank_top, 'higher-ranked')} in the ranking task "
            f"each participant {d.tense.puts} among their own top {spelled(ranking.rerank_top)}, "
            f"and {d.tense.test} that score against chance."
        )


DEBIASING = Paper(
    applies=applies,
    has_tests=has_tests,
    tests=main_p_values,
    main_comparisons=main_comparisons,
    sections=(report_accuracy, report_effects),
    participant_columns=participant_columns,
    codebook=Path(__file__).parent / "results" / "columns.toml",
    methods=methods,
    after_completion_times=(report_tooltips,),
)
