"""Set a study's results beside those of Adomavicius et al. (2014), if it has the paper's design.

The findings are those that the text of section 4.2 states. For the regressions, that is each
term's direction and significance, and not its coefficient.
"""

from collections.abc import Mapping

import pandas as pd

from recommender_core.analysis.report.document import Document
from recommender_core.papers.anchoring.results.anchoring import TWO_BY_TWO, Anchoring

PAPER = "Adomavicius et al. (2014)"

_DISPLAYS = {*TWO_BY_TWO, "binary", "star_numeric", "star_only"}
_ANCHORS = ((3.5, 4.5), (1.5, 2.5), 1)
"""These are the paper's high range, low range and perturbation."""
_BASELINE = "numeric_precise"
_COVARIATES = {
    *("gender", "age", "native_speaker"),
    *("perceived_accuracy", "perceived_usefulness", "numeracy"),
}

T_TESTS = {
    "artificial": "high against low anchors gave a one-tailed p < .001 with every display, and "
    "Cohen's d was between 0.71 and 1.23 (section 4.2.1)",
    "perturbed": "high against low anchors gave a one-tailed p < .001 with every display "
    "(section 4.2.2)",
}
ANOVAS = {"artificial": "the gap differed by display, F(6, 280) = 2.24, p < .05 (section 4.2.1)"}

_SIGNIFICANT = "significant"
_POSITIVE = "positive, significant"
_NEGATIVE = "negative, significant"
_NEITHER = "not significant"
_CONTROLS = dict.fromkeys(("predicted", "item_mean", "perceived_accuracy"), _SIGNIFICANT)
_TWO_BY_TWO = {"numeric:high": _POSITIVE, "precise:high": _NEITHER}
_REGRESSIONS = {
    "regression_artificial_high": {
        "display[binary]": _NEGATIVE,
        "display[graphic_vague]": _NEGATIVE,
        "display[numeric_vague]": _NEGATIVE,
        "display[star_only]": _NEGATIVE,
        "noise": _SIGNIFICANT,
        **_CONTROLS,
    },
    "regression_artificial_low": {
        "display[graphic_precise]": "less anchoring",
        "noise": _SIGNIFICANT,
        **_CONTROLS,
    },
    "regression_artificial": {
        "high": _POSITIVE,
        "display[binary]:high": _NEGATIVE,
        "display[graphic_precise]:high": _NEGATIVE,
        "display[graphic_vague]:high": _NEGATIVE,
        "display[numeric_vague]:high": _NEITHER,
        "display[star_numeric]:high": _NEITHER,
        "display[star_only]:high": _NEGATIVE,
        "noise": _SIGNIFICANT,
        **_CONTROLS,
    },
    "regression_artificial_2x2": _TWO_BY_TWO,
    "regression_perturbed": {
        "display[binary]:high": _NEGATIVE,
        "display[graphic_vague]:high": _NEGATIVE,
    },
    "regression_perturbed_2x2": _TWO_BY_TWO,
}
"""This gives, by the name of a regression's table here, what the paper says of its terms."""
_OTHER_SAMPLE = (
    "The published findings come from the paper's 287 laboratory participants, with its own "
    "jokes, displays and wording."
)


def _has_the_papers_design(anchoring: Anchoring) -> bool:
    """Tell whether the study has the paper's seven displays, rating scale and anchors."""
    outline = anchoring.sample.outline
    anchors = {
        (tuple(step.high_range), tuple(step.low_range), step.perturbation)
        for step in outline.settings_of_type("anchors")
    }
    scales = {(step.minimum, step.maximum) for step in outline.settings_of_type("ratings")}
    return set(anchoring.displays) == _DISPLAYS and anchors == {_ANCHORS} and scales == {(1, 5)}


def report_published_finding(
    document: Document, anchoring: Anchoring, findings: Mapping[str, str]
) -> None:
    """Add what the paper found in a test. `findings` is T_TESTS or ANOVAS."""
    finding = findings.get(anchoring.manipulation.name)
    if finding and _has_the_papers_design(anchoring):
        document.text(f"In {PAPER}, {finding}. {_OTHER_SAMPLE}")


def report_published_regression(
    document: Document,
    anchoring: Anchoring,
    name: str,
    coefficients: pd.DataFrame,
    terms: Mapping[str, str],
) -> None:
    """Add the terms of the regression `name` of which the paper speaks, with what it says."""
    has_same_terms = (
        anchoring.baseline_first[0] == _BASELINE
        and set(anchoring.sample.covariates) == _COVARIATES
        and set(anchoring.high_and_low["display"]) == _DISPLAYS
    )
    if not (has_same_terms and _has_the_papers_design(anchoring)):
        return
    table = coefficients[["term", "estimate", "p"]]
    table = table.assign(published=table["term"].map(_REGRESSIONS[name])).dropna(subset="published")
    caption = f"The same terms here, with the classical p, and in section 4.2 of {PAPER}"
    document.table(f"published_{name}", table, caption, terms=terms)
    document.text(_OTHER_SAMPLE)
