"""Whether the scales measure what they should, and different things."""

from dataclasses import asdict

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.statistics.hypotheses import Assessment

_LOWEST_AVE, _HIGHEST_HTMT = 0.5, 0.85


def validity(document: Document, found: Assessment) -> None:
    if len(found.pairs):
        caption = "Correlations of the scores and of their factors, and the HTMT ratio"
        document.table("scale_correlations", found.pairs, caption)
    if found.fit:
        _factor_analysis(document, found)
    for caveat in found.caveats:
        document.note(spoken(caveat.replace("`", "")))
    for row in found.scales[found.scales["ave"] < _LOWEST_AVE].itertuples():
        document.note(
            f"The AVE of {spoken(row.scale)} is {apa.bounded(row.ave)}. Below .50, its items hold "
            "more error than common variance."
        )
    for row in found.pairs[found.pairs["htmt"] > _HIGHEST_HTMT].itertuples():
        document.note(
            f"The HTMT of {spoken(row.first)} and {spoken(row.second)} is {apa.number(row.htmt)}. "
            "Above .85, two scales may measure the same thing."
        )


def _factor_analysis(document: Document, found: Assessment) -> None:
    fit = found.fit
    assert fit is not None
    row = {"n": found.n} | asdict(fit)
    document.table("cfa_fit", pd.DataFrame([row]), "Fit of the factor analysis", show=False)
    text = f"A confirmatory factor analysis of {found.n:,} people, with one factor per scale,"
    if fit.df:
        document.text(
            f"{text} gave χ²({fit.df}) = {apa.number(fit.chi_square)}, {apa.p_value(fit.p)}, "
            f"CFI = {apa.bounded(fit.cfi, 3)}, TLI = {apa.number(fit.tli, 3)}, "
            f"RMSEA = {apa.bounded(fit.rmsea, 3)}, SRMR = {apa.bounded(fit.srmr, 3)}. It is fitted "
            "by maximum likelihood, treats the answers as continuous, and pools the conditions."
        )
    else:
        document.text(f"{text} has no degrees of freedom, so its fit cannot be judged.")
    loadings = found.loadings.rename(columns={"item": "question"})
    document.table("cfa_loadings", loadings, "Standardised loadings of the factor analysis")
