"""Report the scales with their reliability and validity, and sum up every other question."""

from dataclasses import asdict

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.scales import (
    ScaleResults,
    alpha_per_item,
    assess_scales,
    scale_names,
    scales_by_version,
    versions_that_rescore,
)
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.scales import Assessment, item_rest_correlation
from recommender_core.experiment.prose import joined, spoken

_LOWEST_AVE = 0.5
_HIGHEST_HTMT = 0.85


def report_scales(document: Document, sample: Sample) -> None:
    """Add the section on the scales and the questions."""
    document.exploratory_section("Scales and questions")
    if scale_names(sample):
        results = assess_scales(sample)
        caption = "Scale scores after reverse keys, and their reliability"
        document.table("scales", results.table, caption)
        for row in results.table.to_dict("records"):
            _report_reliability(document, sample, results, row)
        by_version = scales_by_version(sample)
        if len(by_version):
            document.table("scale_versions", by_version, "The scales that changed, in each version")
        _report_items(document, sample, results)
        if len(sample.included):
            _report_validity(document, results.factor_analysis)
    _report_other_questions(document, sample)


def _report_reliability(
    document: Document, sample: Sample, results: ScaleResults, row: apa.ResultRow
) -> None:
    """Put one row of the table of scales into sentences."""
    name = row["scale"]
    label = document.labels.measure(name)
    if versions_that_rescore(sample, name):
        alike = results.keyed_items[name].notna().any(axis=1).sum()
        document.note(
            f"The scale {label} changed during collection. Its M and SD pool all "
            f"{row['n']:,} people, each scored by the version that they met. Its reliability, "
            f"items and factor are those of the {alike:,} who met it as in the last version."
        )
    if name in results.why_no_alpha:
        document.cannot_estimate(f"Cronbach's alpha of {label}", results.why_no_alpha[name])
        return
    omega = "" if pd.isna(row["omega"]) else f", and McDonald's ω = {apa.bounded(row['omega'])}"
    text = (
        f"The {row['items']} items of {label} (M = {apa.number(row['mean'])}, "
        f"SD = {apa.number(row['sd'])}) had Cronbach's α = {apa.bounded(row['alpha'])}, "
        f"{apa.bounded_interval(row['alpha_low'], row['alpha_high'])}{omega}."
    )
    if name not in sample.columns:
        text += " It was asked several times; this section uses each person's first."
    document.text(text)
    if sample.history.last.is_asked_per_item(name):
        with document.attempt(f"Cronbach's alpha of {label} for a single recommendation"):
            document.text(
                "That is for each person's answers averaged over the recommendations. For a "
                f"single recommendation, α = {apa.bounded(alpha_per_item(sample, name))}."
            )


def _report_items(document: Document, sample: Sample, results: ScaleResults) -> None:
    rows = []
    for name, items in results.keyed_items.items():
        for question in sample.questionnaires[name].scored:
            mean = mean_of(items[question.name])
            r = item_rest_correlation(items, question.name)
            rows.append((name, question.name, int(question.reverse), mean.n, mean.mean, mean.sd, r))
    columns = ["scale", "question", "reversed", "n", "mean", "sd", "item_rest_r"]
    table = pd.DataFrame(rows, columns=columns)
    caption = "The scales' items after reverse keys"
    document.table("scale_items", table, caption, show=not sample.included.empty)


def _report_validity(document: Document, analysis: Assessment) -> None:
    """Say whether the scales measure what they should, and different things."""
    called = document.labels.measure
    if len(analysis.pairs):
        words = {side: list(map(called, analysis.pairs[side])) for side in ("first", "second")}
        caption = "Correlations of the scores and of their factors, and the HTMT ratio"
        document.table("scale_correlations", analysis.pairs, caption, words=words)
    _report_fit(document, analysis)
    for caveat in analysis.caveats:
        document.note(spoken(caveat.replace("`", "")))
    for row in analysis.scales[analysis.scales["ave"] < _LOWEST_AVE].itertuples():
        document.note(
            f"The AVE of {called(row.scale)} is {apa.bounded(row.ave)}. Below .50, its items hold "
            "more error than common variance."
        )
    for row in analysis.pairs[analysis.pairs["htmt"] > _HIGHEST_HTMT].itertuples():
        document.note(
            f"The HTMT of {called(row.first)} and {called(row.second)} is {apa.number(row.htmt)}. "
            "Above .85, two scales may measure the same thing."
        )


def _report_fit(document: Document, analysis: Assessment) -> None:
    """Add the fit and the loadings of the factor analysis, if it could be fitted."""
    fit = analysis.fit
    if fit is None:
        return
    row = {"n": analysis.n} | asdict(fit)
    document.table("cfa_fit", pd.DataFrame([row]), "Fit of the factor analysis", show=False)
    text = f"A confirmatory factor analysis of {analysis.n:,} people, with one factor per scale,"
    if fit.df:
        document.text(
            f"{text} gave χ²({fit.df}) = {apa.number(fit.chi_square)}, {apa.p_value(fit.p)}, "
            f"CFI = {apa.bounded(fit.cfi, 3)}, TLI = {apa.number(fit.tli, 3)}, "
            f"RMSEA = {apa.bounded(fit.rmsea, 3)}, SRMR = {apa.bounded(fit.srmr, 3)}. It is fitted "
            "by maximum likelihood, treats the answers as continuous, and pools the conditions."
        )
    else:
        document.text(f"{text} has no degrees of freedom, so its fit cannot be judged.")
    loadings = analysis.loadings.rename(columns={"item": "question"})
    document.table("cfa_loadings", loadings, "Standardised loadings of the factor analysis")


def _report_other_questions(document: Document, sample: Sample) -> None:
    """Sum up the questions that are neither a scale's items nor checks of attention."""
    numbers, choices = [], []
    for variable in sample.variables.values():
        question, scale = variable.question, variable.questionnaire
        if question is None or question.is_attention_check:
            continue
        if scale.score and question in scale.scored:
            continue
        values = sample.included[variable.column]
        if variable.ticked:
            n, answered = int((values == "yes").sum()), (values != "").sum()
            name = variable.name.removesuffix(f".{variable.ticked}")
            choices.append((name, variable.ticked, n, percent(n, answered)))
        elif variable.options:
            answered = (values != "").sum()
            for option in variable.options:
                n = int((values == option).sum())
                choices.append((variable.name, option, n, percent(n, answered)))
        else:
            mean = mean_of(values)
            numbers.append((variable.name, mean.n, mean.mean, mean.sd, values.min(), values.max()))
    show = not sample.included.empty
    table = pd.DataFrame(numbers, columns=["question", "n", "mean", "sd", "minimum", "maximum"])
    caption = "Questions answered with a number"
    if reverse_keyed := [each.name for each in sample.variables.values() if each.is_reversed]:
        caption += f", with {joined(map(document.labels.measure, reverse_keyed))} reverse-keyed"
    document.table("questions", table, caption, show=show)
    table = pd.DataFrame(choices, columns=["question", "option", "n", "percent"])
    document.table("options", table, "Questions answered with an option", show=show)
