"""The effects on each outcome: Tables 4 and 5 of Krause et al. (2025)."""

from functools import partial

import pandas as pd

from recommender_core.analysis.protocol import post_treatment_covariates
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.f_tests import anova_table, report_anova
from recommender_core.analysis.report.unadjusted import compare_verdicts, post_treatment_note
from recommender_core.analysis.report.wording import listed, spoken
from recommender_core.analysis.sample import Sample
from recommender_core.papers.debiasing.results.ancova import design_terms, model_of
from recommender_core.papers.debiasing.results.differences import differences
from recommender_core.papers.debiasing.results.means import observed_means


def effects(document: Document, sample: Sample) -> None:
    for outcome in sample.outcomes:
        document.exploratory(f"Effects on {spoken(outcome)}")
        if not sample.levels(outcome):
            observed_means(document, sample, outcome)
        if design_terms(sample):
            _ancova(document, sample, outcome)
        else:
            document.cannot(f"Effects on {outcome}", "the study has one arm and no groups")


def _ancova(document: Document, sample: Sample, outcome: str) -> None:
    late = [name for name in post_treatment_covariates(sample) if name != outcome]
    if late:
        document.note(post_treatment_note(late))
    title = f"ANCOVA (type II) of {spoken(outcome)}"
    model = partial(model_of, sample, outcome)
    tests = report_anova(document, f"ancova_{outcome}", title, model, design_terms(sample))
    if tests is None:
        return
    if sample.group:
        document.text(
            f"{spoken(sample.group).capitalize()} was not assigned at random, so its terms show "
            "differences between people, and not their cause."
        )
    _note_missing(document, sample, outcome)
    if late:
        _unadjusted(document, sample, outcome, late, tests)
    differences(document, f"contrasts_{outcome}", sample, model(), tests)


def _unadjusted(
    document: Document, sample: Sample, outcome: str, late: list[str], tests: pd.DataFrame
) -> None:
    title = f"model of {spoken(outcome)} without {listed(late)}"
    with document.attempt(f"The {title}"):
        table = anova_table(model_of(sample, outcome, without=late))
        document.table(f"unadjusted_ancova_{outcome}", table, f"The {title}")
        design = [":".join(term) for term in design_terms(sample)]
        compare_verdicts(document, late, tests, table, design, "p_robust")


def _note_missing(document: Document, sample: Sample, outcome: str) -> None:
    used = sample.included[list(dict.fromkeys([outcome, *sample.between, *sample.covariates]))]
    if missing := (used.isna() | (used == "")).any(axis=1).sum():
        document.note(f"{missing:,} included participant(s) lack one of this model's variables.")
