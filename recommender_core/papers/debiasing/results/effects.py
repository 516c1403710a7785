"""Report the effects on each outcome: Figure 4 and Tables 4 and 5 of Krause et al. (2025)."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report.cells import cells, cells_and_total
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.plots import (
    CHARACTERS_ACROSS,
    DOTS_AND_MEANS,
    GROUP_COLOUR,
    draw_people,
    label_categories,
)
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.design_matrix import ALL
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.experiment.prose import capitalised, counted
from recommender_core.papers.classical_tests import anova_table, report_anova
from recommender_core.papers.covariates import (
    compare_verdicts,
    post_treatment_covariates,
    post_treatment_note,
)
from recommender_core.papers.debiasing.results.ancova import ancova_model, design_terms
from recommender_core.papers.debiasing.results.contrasts import report_contrasts
from recommender_core.papers.debiasing.results.published import PAPER, report_published_ancova
from recommender_core.papers.wording import ModelWords, begin_section


def report_effects(document: Document, sample: Sample) -> None:
    """Add a section on each outcome under [analysis], with its means and its ANCOVA."""
    for outcome in sample.outcomes:
        name = ModelWords(sample).variable(outcome)
        begin_section(document, sample, f"ANCOVA of {name}", f"section 5.2 of {PAPER}")
        is_number = not sample.levels(outcome)
        if is_number:
            _report_means(document, sample, outcome)
        if design_terms(sample):
            _report_ancova(document, sample, outcome)
        else:
            document.cannot_estimate(f"Effects on {name}", "the study has one arm and no groups")


def _report_means(document: Document, sample: Sample, outcome: str) -> None:
    people = sample.included
    rows = [
        cell | mean_of(own[outcome])._asdict()
        for cell, own in cells_and_total(people, sample.between)
    ]
    has_data = bool(people[outcome].notna().any())
    caption = f"Observed means of {ModelWords(sample).variable(outcome)}"
    document.table(f"means_{outcome}", pd.DataFrame(rows), caption, show=has_data)
    if has_data and sample.factors:
        caption += f". {DOTS_AND_MEANS}"
        draw = partial(_draw_means, sample, outcome)
        document.figure(f"means_{outcome}", caption, draw, height=2.9)


def _draw_means(sample: Sample, outcome: str, figure: Figure) -> None:
    """Draw a panel per factor that varies, with a series per group."""
    people, group = sample.included, sample.group
    factors = [factor for factor, levels in sample.factors.items() if len(levels) > 1]
    if not factors:
        factors = list(sample.factors)[:1]
    words = ModelWords(sample)
    people_by_series = {ALL: people}
    if group:
        groups = sample.between[group]
        people_by_series = {words.level(group, g): people[people[group] == g] for g in groups}
    panels = figure.subplots(1, len(factors), squeeze=False, sharey=True)[0]
    for axes, factor in zip(panels, factors, strict=True):
        levels = sample.factors[factor]
        series = {
            name: [own[outcome] for _, own in cells(part, {factor: levels})]
            for name, part in people_by_series.items()
        }
        draw_people(axes, series, first_colour=GROUP_COLOUR if group else 0)
        names = [words.level(factor, level) for level in levels]
        label_categories(axes, names, CHARACTERS_ACROSS // len(factors))
        axes.set_xlabel(capitalised(words.variable(factor)))
    panels[0].set_ylabel(capitalised(words.variable(outcome)))
    if group:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _report_ancova(document: Document, sample: Sample, outcome: str) -> None:
    """Add the ANCOVA of one outcome, its unadjusted version, and the contrasts that follow it."""
    words = ModelWords(sample)
    late = [name for name in post_treatment_covariates(sample) if name != outcome]
    if late:
        document.note(post_treatment_note(late, words))
    title = f"ANCOVA (type II) of {words.variable(outcome)}"
    build_model = partial(ancova_model, sample, outcome)
    f_tests = report_anova(
        document, f"ancova_{outcome}", title, build_model, design_terms(sample), words
    )
    if f_tests is None:
        return
    report_published_ancova(document, sample, outcome, f_tests)
    if sample.group:
        document.text(
            f"{capitalised(words.variable(sample.group))} was not assigned at random, so its terms "
            "show differences between people, and not their cause."
        )
    used = sample.included[list(dict.fromkeys([outcome, *sample.between, *sample.covariates]))]
    if missing := (used.isna() | (used == "")).any(axis=1).sum():
        document.note(f"A variable of this model is missing for {counted(missing, 'participant')}.")
    if late:
        _report_unadjusted(document, sample, outcome, late, f_tests)
    report_contrasts(document, f"contrasts_{outcome}", sample, build_model(), f_tests, words)


def _report_unadjusted(
    document: Document, sample: Sample, outcome: str, late: list[str], adjusted: pd.DataFrame
) -> None:
    """Repeat the ANCOVA without the `late` covariates, which were asked after the treatment."""
    words = ModelWords(sample)
    title = f"model of {words.variable(outcome)} without {words.variables(late)}"
    with document.attempt(f"The {title}"):
        table = anova_table(ancova_model(sample, outcome, without=late))
        document.table(
            f"unadjusted_ancova_{outcome}", table, f"The {title}", terms=words.terms(table["term"])
        )
        design = [":".join(term) for term in design_terms(sample)]
        compare_verdicts(document, late, adjusted, table, design, "p_robust", words)
