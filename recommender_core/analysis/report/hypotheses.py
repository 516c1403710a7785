"""Report each declared hypothesis, whether it was declared in time, and who skipped its outcome."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import nan
from typing import Any

import pandas as pd

from recommender_core.analysis.cautions import version_caveats_for
from recommender_core.analysis.hypotheses import (
    declared_observations,
    hypothesis_results,
    observations_for,
)
from recommender_core.analysis.report import apa, verdicts
from recommender_core.analysis.report.cells import percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.hypothesis_figure import draw_hypothesis
from recommender_core.analysis.report.wording import listed, measure_name, spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.skipping import Skips, skips_of
from recommender_core.analysis.statistics.design_matrix import ALL
from recommender_core.analysis.statistics.hypotheses.result import Result
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.study.describing.claims import claim_of

_ESTIMATE_COLUMNS = ["estimate", "se", "ci_low", "ci_high"]
_RESULT_COLUMNS = [
    *("name", *_ESTIMATE_COLUMNS, "p", "p_holm", "n", "model", "supported", "confidence", "df"),
    *("standardised", "standardised_name", "bound", "option", "cause"),
]
_DECLARED_COLUMNS = ["outcome", "comparison", "expect", "covariates", "through"]
_RATIO_COLUMNS = ["ratio", "ratio_low", "ratio_high"]
_RAW_COLUMNS = {f"raw_{name}": name for name in (*_ESTIMATE_COLUMNS, "p", "p_holm")}
"""This maps the columns of the test in raw seconds to the fields of its result."""
_HEADERS = {
    "name": "Hypothesis",
    "outcome": "Outcome",
    "comparison": "Comparison",
    "expect": "Expected",
    "estimate": "Estimate",
    "se": "SE",
    "ci_low": "95% CI",
    "p": "p",
    "p_holm": "Holm's\u00a0p",
    "n": "n",
    "supported": "Supported",
}
_SKIP_HEADERS = {
    "name": "Hypothesis",
    "outcome": "Outcome",
    "cell": "Cell",
    "n": "n",
    "asked": "Asked",
    "skipped": "Skipped",
    "percent": "% skipped",
}


def report_hypotheses(document: Document, sample: Sample) -> None:
    """Add the table of all hypotheses, and a subsection on each. A pilot has no such section."""
    if sample.is_pilot:
        return
    document.section("Hypotheses")
    declared, results = sample.plan.hypotheses, hypothesis_results(sample)
    if declared:
        noun = "hypotheses" if len(declared) > 1 else "hypothesis"
        document.text(
            f"The study declares {len(declared)} {noun}. "
            "One is supported if its p is below .05 after Holm's correction over all that are "
            "declared. Every other result in this report is exploratory."
        )
    else:
        document.text("The study declares none, so every result in this report is exploratory.")
    _report_edits(document, sample)
    _write_tables(document, declared, results)
    skips = {
        hypothesis.name: skips_of(sample, hypothesis, observed)
        for hypothesis, observed in sample.compute_once(declared_observations)
    }
    _report_all_skips(document, sample, skips)
    for hypothesis, result in zip(declared, results, strict=True):
        _report_hypothesis(document, sample, hypothesis, result, skips[hypothesis.name])


def _report_edits(document: Document, sample: Sample) -> None:
    """Say whether the hypotheses changed after the first participant arrived."""
    versions = [each for each in sample.export.descriptions if each.mode == EXPERIMENT]
    declared_in = {each.study_fingerprint: sample.history.hypotheses_of(each) for each in versions}
    met = set(sample.export.participants["study_fingerprint"]) & declared_in.keys()
    if not met:
        return
    tested = sample.plan.hypotheses
    edits: set[str] = set()
    for version in met:
        edits.update(_edits_between(declared_in[version], tested))
    if edits:
        document.warning(
            f"The hypotheses changed after the first arrival: {listed(sorted(edits))}. Those "
            "that the last arrival met are tested, so report the changed ones as exploratory."
        )
    later_edits = list(_edits_between(tested, versions[-1].plan.hypotheses))
    if later_edits:
        document.warning(
            f"The hypotheses changed after the first arrival, in a version that nobody in this "
            f"analysis met: {listed(later_edits)}. That version's hypotheses are not tested."
        )
    if tested and not edits and not later_edits:
        document.text("The hypotheses have been the same since the first arrival.")


def _edits_between(before: Sequence[Hypothesis], after: Sequence[Hypothesis]) -> Iterator[str]:
    earlier = {hypothesis.name: hypothesis for hypothesis in before}
    later = {hypothesis.name: hypothesis for hypothesis in after}
    for name in earlier | later:
        if name not in earlier:
            yield f"{name} was added"
        elif name not in later:
            yield f"{name} was removed"
        # A dictionary's equality ignores the order of the factors in `compare`, as the test does.
        elif earlier[name] != later[name]:
            yield f"{name} was edited"


def _write_tables(
    document: Document, declared: Sequence[Hypothesis], results: Sequence[Result]
) -> None:
    """Write the tables of the hypotheses, of their cells and of their checks."""
    rows = [_row_of(*pair) for pair in zip(declared, results, strict=True)]
    columns = [*_RESULT_COLUMNS, *_DECLARED_COLUMNS, *_RATIO_COLUMNS, *_RAW_COLUMNS]
    caption = "The hypotheses, with estimates in the outcome's units"
    caption += verdicts.caption_notes(results)
    document.table("hypotheses", pd.DataFrame(rows, columns=columns), caption, headers=_HEADERS)
    if not declared:
        return
    cells, checks = [], []
    for result in results:
        for cell in result.cells:
            figures = cell.n, cell.estimate, cell.ci_low, cell.ci_high
            cells.append((result.name, "/".join(cell.levels.values()), cell.option, *figures))
        for check in result.checks:
            checks.append(vars(check) | {"name": result.name, "check": check.name})
    columns = ["name", "cell", "option", "n", "estimate", "ci_low", "ci_high"]
    caption = "The means or shares in each hypothesis's figure"
    document.data("hypothesis_cells", pd.DataFrame(cells, columns=columns), caption)
    columns = ["name", "check", "description", *_ESTIMATE_COLUMNS, "df", "p"]
    caption = "Order, side, position, and a mediation's paths"
    document.data("hypothesis_checks", pd.DataFrame(checks, columns=columns), caption)


def _row_of(hypothesis: Hypothesis, result: Result) -> dict[str, Any]:
    row = {name: getattr(result, name) for name in _RESULT_COLUMNS}
    row |= dict(zip(_RATIO_COLUMNS, result.ratio, strict=True))
    for column, name in _RAW_COLUMNS.items():
        row[column] = getattr(result.raw, name) if result.raw else nan
    return row | {
        "supported": int(result.supported),
        "outcome": hypothesis.outcome,
        "comparison": verdicts.comparison(hypothesis),
        "expect": hypothesis.expect,
        "covariates": ", ".join(hypothesis.covariates),
        "through": hypothesis.through or "",
    }


def _report_hypothesis(
    document: Document, sample: Sample, hypothesis: Hypothesis, result: Result, skips: Skips
) -> None:
    document.subsection(f"Hypothesis “{spoken(result.name)}”")
    document.text(claim_of(hypothesis, sample.plan))
    document.text(f"Model: {result.model}. {result.reason}".replace("`", ""))
    for caveat in version_caveats_for(sample, hypothesis):
        document.note(caveat)
    if result.estimable:
        _report_findings(document, sample, hypothesis, result)
    else:
        cause = result.cause[0].lower() + result.cause[1:].removesuffix(".")
        document.cannot_estimate(f"The test of hypothesis {result.name}", cause.replace("`", ""))
    _report_skips(document, hypothesis.outcome, skips, f"the test of “{spoken(result.name)}”")
    for caveat in result.caveats:
        document.note(caveat.replace("`", ""))


def _report_findings(
    document: Document, sample: Sample, hypothesis: Hypothesis, result: Result
) -> None:
    """Add the verdict, the figure, the checks and the method of an estimable hypothesis."""
    measure = sample.plan.measures_named(hypothesis.outcome)[0]
    document.text(verdicts.verdict(hypothesis, measure, result))
    if result.raw:
        document.text(verdicts.in_raw_seconds(hypothesis, result, result.raw))
    caption = f"The {verdicts.quantity(hypothesis, measure)}, with 95% intervals, and the estimate"
    if hypothesis.expect == "equivalent":
        caption += " with its 90% interval between the bounds of equivalence"
    draw = partial(draw_hypothesis, hypothesis, measure, result)
    document.figure(f"hypothesis_{result.name}", caption, draw, height=2.5)
    if result.checks and result.raw:
        document.text("In the following estimates, times are in log seconds.")
    for check in result.checks:
        document.text(verdicts.check_in_words(check))
    document.text(" ".join(["Method.", *result.method]).replace("`", ""))


def _report_all_skips(document: Document, sample: Sample, by_hypothesis: dict[str, Skips]) -> None:
    """Count the skipped values of the hypotheses' outcomes, and of those under [analysis]."""
    plan = sample.plan
    by_outcome = {}
    for name in plan.analysis.outcomes:
        if plan.measures_named(name):
            uncompared = Hypothesis(name="described", outcome=name)
            by_outcome[name] = skips_of(sample, uncompared, observations_for(sample, uncompared))
    counted = [(each.name, each.outcome, by_hypothesis[each.name]) for each in plan.hypotheses]
    counted += [("", outcome, skips) for outcome, skips in by_outcome.items()]
    rows = []
    for name, outcome, skips in counted:
        for levels, people, asked, skipped in skips.cells:
            cell = "/".join(levels.values()) if levels else ALL
            rows.append((name, outcome, cell, people, asked, skipped, percent(skipped, asked)))
    table = pd.DataFrame(rows, columns=list(_SKIP_HEADERS))
    caption = "Values of each outcome that included people skipped, by cell"
    # The table is not shown, because each outcome with skips gets a sentence with the same counts.
    document.table("skipped_outcomes", table, caption, show=False, headers=_SKIP_HEADERS)
    if rows:
        who = "Some included people" if table["skipped"].any() else "No included person"
        document.text(f"{who} skipped an outcome (tables/skipped_outcomes).")
    for outcome, skips in by_outcome.items():
        _report_skips(document, outcome, skips, "its models")


def _report_skips(document: Document, outcome: str, skips: Skips, affected: str) -> None:
    """Add a sentence if an outcome was skipped, and a warning if the cells differ in that."""
    if not skips.total:
        return
    counts = []
    for cell in skips.cells:
        count = f"{cell.skipped:,} of {cell.asked:,}"
        if cell.levels:
            count += f" with {', '.join(map(spoken, cell.levels.values()))}"
        counts.append(count)
    document.text(f"Skipped values of {measure_name(outcome)}: {'; '.join(counts)}.")
    if skips.p < apa.LEVEL:
        document.warning(
            f"The outcome {measure_name(outcome)} was skipped more often in some cells than in "
            f"others, {apa.p_value(skips.p)}. That can bias {affected}, which can only speak for "
            "those who answered."
        )
