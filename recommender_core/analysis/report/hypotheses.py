"""The report's first section: each declared hypothesis, and whether it was declared in time."""

from collections.abc import Iterator, Sequence
from math import nan

import pandas as pd

from recommender_core.analysis.hypotheses import results
from recommender_core.analysis.report import verdicts
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.hypothesis_figure import draw_hypothesis
from recommender_core.analysis.report.skipped import skipped_outcomes, tell_of_skips
from recommender_core.analysis.report.wording import listed, spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.skipping import Skips
from recommender_core.analysis.statistics.hypotheses import Result
from recommender_core.analysis.versions.caveats import caveats_for
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.study.in_words import claim_of

_FIGURES = ["estimate", "se", "ci_low", "ci_high"]
_COLUMNS = ["name", *_FIGURES, "p", "p_holm", "n", "model", "supported", "confidence", "df"]
_COLUMNS += ["standardised", "standardised_name", "bound", "option", "cause"]
_RATIO = ["ratio", "ratio_low", "ratio_high"]
_RAW = {f"raw_{name}": name for name in (*_FIGURES, "p", "p_holm")}
_DECLARED = ["outcome", "comparison", "expect", "covariates", "through"]
_SHOWN = {
    **{"name": "Hypothesis", "outcome": "Outcome", "comparison": "Comparison"},
    **{"expect": "Expected"},
    **{"estimate": "Estimate", "se": "SE", "ci_low": "95% CI", "p": "p", "p_holm": "Holm's\u00a0p"},
    **{"n": "n", "supported": "Supported"},
}


def hypotheses(document: Document, sample: Sample) -> None:
    if sample.is_pilot:
        return
    document.section("Hypotheses")
    declared, found = sample.plan.hypotheses, results(sample)
    if declared:
        document.text(
            f"The study declares {len(declared)} hypothes{'es' if len(declared) > 1 else 'is'}. "
            "One is supported if its p is below .05 after Holm's correction over all that are "
            "declared. Every other result in this report is exploratory."
        )
    else:
        document.text("The study declares none, so every result in this report is exploratory.")
    _history(document, sample)
    _tables(document, declared, found)
    skips = skipped_outcomes(document, sample)
    for hypothesis, result in zip(declared, found, strict=True):
        _one(document, sample, hypothesis, result, skips[hypothesis.name])


def _history(document: Document, sample: Sample) -> None:
    versions = [each for each in sample.export.descriptions if each.mode == EXPERIMENT]
    declared_in = {each.study_fingerprint: sample.history.hypotheses_of(each) for each in versions}
    arrivals = sample.export.participants.sort_values("arrived_at")["study_fingerprint"]
    met = [declared_in[version] for version in arrivals.unique() if version in declared_in]
    tested = sample.plan.hypotheses
    if not met:
        return
    changes = {change for earlier in met for change in _changes(earlier, tested)}
    if changes:
        document.warning(
            f"The hypotheses changed after the first arrival: {listed(sorted(changes))}. Those "
            "that the last arrival met are tested, so report the changed ones as exploratory."
        )
    if unmet := list(_changes(tested, versions[-1].plan.hypotheses)):
        document.warning(
            f"The hypotheses changed after the first arrival, in a version that nobody in this "
            f"analysis met: {listed(unmet)}. That version's hypotheses are not tested."
        )
    if tested and not (changes or unmet):
        document.text("The hypotheses have been the same since the first arrival.")


def _changes(before: Sequence[Hypothesis], after: Sequence[Hypothesis]) -> Iterator[str]:
    # A dictionary's equality ignores the order of the factors in `compare`, as the test does.
    earlier, later = ({each.name: each for each in version} for version in (before, after))
    for name in earlier | later:
        if earlier.get(name) != later.get(name):
            what = "added" if name not in earlier else "edited" if name in later else "removed"
            yield f"{name} was {what}"


def _tables(document: Document, declared: Sequence[Hypothesis], found: list[Result]) -> None:
    rows = [
        {name: getattr(result, name) for name in _COLUMNS}
        | dict(zip(_RATIO, result.ratio, strict=True))
        | {column: getattr(result.raw, name, nan) for column, name in _RAW.items()}
        | {
            "supported": int(result.supported),
            "outcome": hypothesis.outcome,
            "comparison": verdicts.comparison(hypothesis),
            "expect": hypothesis.expect,
            "covariates": ", ".join(hypothesis.covariates),
            "through": hypothesis.through or "",
        }
        for hypothesis, result in zip(declared, found, strict=True)
    ]
    table = pd.DataFrame(rows, columns=[*_COLUMNS, *_DECLARED, *_RATIO, *_RAW])
    caption = "The hypotheses, with estimates in the outcome's units" + verdicts.exceptions(found)
    document.table("hypotheses", table, caption, shown=_SHOWN)
    if not declared:
        return
    cells = [
        (r.name, "/".join(c.levels.values()), c.option, c.n, c.estimate, c.ci_low, c.ci_high)
        for r in found
        for c in r.cells
    ]
    columns = ["name", "cell", "option", "n", "estimate", "ci_low", "ci_high"]
    caption = "The means or shares in each hypothesis's figure"
    document.data("hypothesis_cells", pd.DataFrame(cells, columns=columns), caption)
    checks = [
        vars(check) | {"name": r.name, "check": check.name} for r in found for check in r.checks
    ]
    table = pd.DataFrame(checks, columns=["name", "check", "description", *_FIGURES, "df", "p"])
    document.data("hypothesis_checks", table, "Order, side, position, and a mediation's paths")


def _one(
    document: Document, sample: Sample, hypothesis: Hypothesis, result: Result, skips: Skips
) -> None:
    document.subsection(f"Hypothesis “{spoken(result.name)}”")
    document.text(claim_of(hypothesis))
    document.text(f"Model: {result.model}. {result.reason}".replace("`", ""))
    for caveat in caveats_for(sample, hypothesis):
        document.note(caveat)
    if result.estimable:
        _findings(document, sample, hypothesis, result)
    else:
        cause = result.cause[0].lower() + result.cause[1:].removesuffix(".")
        document.cannot(f"The test of hypothesis {result.name}", cause.replace("`", ""))
    tell_of_skips(document, hypothesis.outcome, skips, f"the test of “{spoken(result.name)}”")
    for caveat in result.caveats:
        document.note(caveat.replace("`", ""))


def _findings(document: Document, sample: Sample, hypothesis: Hypothesis, result: Result) -> None:
    measure = sample.plan.measures_named(hypothesis.outcome)[0]
    document.text(verdicts.verdict(hypothesis, measure, result))
    if result.raw:
        document.text(verdicts.in_raw_seconds(hypothesis, result, result.raw))
    figure = document.new_figure(2.5)
    draw_hypothesis(figure, hypothesis, measure, result)
    caption = f"The {verdicts.quantity(hypothesis, measure)}, with 95% intervals, and the estimate"
    if hypothesis.expect == "equivalent":
        caption += " with its 90% interval between the bounds of equivalence"
    document.figure(f"hypothesis_{result.name}", figure, caption)
    if result.checks and result.raw:
        document.text("In the following estimates, times are in log seconds.")
    for check in result.checks:
        document.text(verdicts.of_check(check))
    document.text(" ".join(["Method.", *result.method]).replace("`", ""))
