"""Offer the tests and report sections of Adomavicius et al. (2014) to the general analysis."""

from collections.abc import Iterator
from math import nan
from pathlib import Path

import pandas as pd

from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report.analysis_in_words import we
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import MainComparison
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import anova
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.means import t_test_above_zero
from recommender_core.experiment.anchors import ANCHOR
from recommender_core.experiment.outline import occurs_once
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.prose import joined
from recommender_core.papers.anchoring.results.anchoring import (
    DISPLAY,
    PERTURBED,
    Anchoring,
    displays_of,
    later_ratings,
    manipulations,
)
from recommender_core.papers.anchoring.results.comparisons import report_comparisons
from recommender_core.papers.anchoring.results.regressions import report_regressions
from recommender_core.papers.anchoring.results.slope_section import report_slopes
from recommender_core.papers.classical_tests import p_values_of_terms
from recommender_core.papers.covariates import note_on_late_covariates
from recommender_core.study.describing.describer import Describer


def applies(plan: Plan) -> bool:
    """Tell whether people rate items beside anchors."""
    return bool(plan.steps_of_type("anchors"))


def has_tests(sample: Sample) -> bool:
    """Tell whether the anchors come in one step. The tests would pool several."""
    return occurs_once(sample.plan, "anchors")


def main_p_values(sample: Sample) -> dict[str, float]:
    """Return the p-values of the tests of artificial and of perturbed anchors."""
    if not manipulations(sample):
        return {}
    ratings = later_ratings(sample)
    p_values: dict[str, float] = {}
    for manipulation in manipulations(sample):
        tests = _p_values_of(Anchoring(sample, ratings, manipulation))
        p_values |= {f"{manipulation.name}: {name}": p for name, p in tests.items()}
    return p_values


def _p_values_of(anchoring: Anchoring) -> dict[str, float]:
    """Test high against low anchors with each display, and whether the displays differ in that."""
    p_values = {}
    for display in anchoring.displays:
        try:
            p = float(t_test_above_zero(anchoring.gaps(display)).p)
        except NotEstimable:
            p = nan
        p_values[f"high > low, {display}"] = p
    if len(anchoring.displays) > 1:
        names = {DISPLAY: "gap by display"}
        p_values |= p_values_of_terms(lambda: anova(*anchoring.gap_model()), names)
    if anchoring.has_two_by_two:
        names = {"numeric:high": "numeric × high", "precise:high": "precise × high"}
        p_values |= p_values_of_terms(lambda: anchoring.regress_two_by_two().coefficients, names)
    return p_values


def main_comparisons(sample: Sample) -> list[MainComparison]:
    """Compare high with low anchors of each kind, and ask whether the displays differ in that.

    The rows come from the table `ratings`, as an older export declares no measure for them.
    """
    if not manipulations(sample):
        return []
    ratings = later_ratings(sample)
    step = sample.plan.steps_of_type("anchors")[0].name
    displays = {DISPLAY: displays_of(sample)} if len(displays_of(sample)) > 1 else {}
    comparisons = []
    for kind in manipulations(sample):
        # Items are perturbed only where the scale has room, so their predictions differ.
        covariates = (f"{step}.predicted",) if kind is PERTURBED else ()
        rows = ratings[["person", "item", *displays]].assign(
            value=ratings[kind.outcome],
            **{ANCHOR: ratings["condition"], **dict.fromkeys(covariates, ratings["predicted"])},
        )
        anchors: dict[str, tuple[str, ...]] = {ANCHOR: (kind.high, kind.low)}
        observed = Observations("number", anchors | displays, rows)
        compared = {f"{kind.name} anchors": anchors}
        if displays:
            compared[f"{kind.name} anchors by display"] = anchors | displays
        for title, compare in compared.items():
            name, outcome = title.replace(" ", "_"), f"{step}.{kind.outcome}"
            hypothesis = Hypothesis(
                name=name, outcome=outcome, compare=compare, covariates=covariates
            )
            comparisons.append(MainComparison(title, hypothesis, observed))
    return comparisons


def report_anchoring(document: Document, sample: Sample) -> None:
    """Add the comparisons and regressions for each kind of anchor, and then the slopes."""
    if not has_tests(sample) or not displays_of(sample):
        return
    ratings = later_ratings(sample)
    for manipulation in manipulations(sample):
        anchoring = Anchoring(sample, ratings, manipulation)
        report_comparisons(document, anchoring)
        report_regressions(document, anchoring)
    report_slopes(document, sample, ratings)


def participant_columns(sample: Sample) -> dict[str, pd.Series]:
    """Name the study's only display, since there is no factor whose column would."""
    displays = displays_of(sample)
    if DISPLAY in sample.factors or not displays:
        return {}
    return {DISPLAY: pd.Series(displays[0], sample.people.index)}


def methods(d: Describer) -> Iterator[str]:
    """Say which of the paper's analyses the study gets."""
    anchors = d.outline.first("anchors")
    if not occurs_once(d.plan, "anchors") or not anchors.anchored:
        return
    has_displays = len(d.plan.between.get(DISPLAY, ())) > 1
    pairs = (
        (anchors.high_artificial, anchors.low_artificial),
        (anchors.high_perturbed, anchors.low_perturbed),
    )
    if any(map(all, pairs)):
        text = (
            f"{we(d, 'follow')} Adomavicius et al. (2014) in comparing high with low anchors by "
            "one-sided paired t-tests"
        )
        if has_displays:
            text += " within each display, and the displays by an ANOVA of each participant's gap"
        yield f"{text}."
        covariates = d.plan.analysis.covariates
        terms = ["high against low anchors"]
        terms += ["the display", "their interaction"] if has_displays else []
        terms += ["the true prediction", f"the {d.labels.item}'s mean rating in the training data"]
        terms += map(d.labels.measure, covariates)
        yield (
            f"{we(d, 'fit')} their regressions with errors clustered by participant. The "
            f"predictors {d.tense.are} {joined(terms)}."
        )
        if all(pairs[0]):
            yield (
                f"With artificial anchors, the outcome {d.tense.is_} the single rating, and the "
                f"anchor's distance from the middle of its range {d.tense.is_} a further predictor."
            )
        if all(pairs[1]):
            yield f"With perturbed anchors, the outcome {d.tense.is_} the rating's drift."
        yield from note_on_late_covariates(d, covariates)
    yield (
        f"{we(d, 'estimate')} the anchoring slope, which is the change in the rating per point of "
        "the value shown, at the same true prediction."
    )


ANCHORING = Paper(
    applies=applies,
    has_tests=has_tests,
    tests=main_p_values,
    main_comparisons=main_comparisons,
    sections=(report_anchoring,),
    participant_columns=participant_columns,
    codebook=Path(__file__).parent / "results" / "columns.toml",
    methods=methods,
)
