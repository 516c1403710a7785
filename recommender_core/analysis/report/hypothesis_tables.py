"""Write the tables of the hypotheses: their tests, cells, slopes, pairs and checks."""

from collections.abc import Sequence
from math import nan
from typing import Any

import pandas as pd

from recommender_core.analysis.report import verdicts
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import Finding
from recommender_core.experiment.prose import joined

_ESTIMATE_COLUMNS = ["estimate", "se", "ci_low", "ci_high"]
_RESULT_COLUMNS = [
    *("name", *_ESTIMATE_COLUMNS, "p", "p_holm", "n", "model", "supported", "confidence", "df"),
    *("standardised", "standardised_name", "bound", "option", "cause"),
]
_RATIO_COLUMNS = ["ratio", "ratio_low", "ratio_high"]
_RAW_COLUMNS = {f"raw_{name}": name for name in (*_ESTIMATE_COLUMNS, "p", "p_holm")}
"""This maps the columns of the test in raw seconds to the fields of its result."""
_COLUMNS = [
    *(*_RESULT_COLUMNS, "outcome", "comparison", "expect", "covariates", "through"),
    *(*_RATIO_COLUMNS, *_RAW_COLUMNS),
    *("slope", "F", "df_effect", "standardised_low", "standardised_high"),
]
HEADERS = {
    "name": "Hypothesis",
    "outcome": "Outcome",
    "comparison": "Comparison",
    "expect": "Expected",
    "estimate": "Estimate",
    "se": "SE",
    "ci_low": "95% CI",
    "F": "F",
    "p": "p",
    "p_holm": "Holm's\u00a0p",
    "n": "n",
    "supported": "Supported",
}
_PAIR_FIGURES = [*_ESTIMATE_COLUMNS, "df", "p", "p_holm", "standardised"]


def write_tests(document: Document, name: str, findings: Sequence[Finding], caption: str) -> None:
    """Write and show a table with one row for each test."""
    table = pd.DataFrame(map(_row_of, findings), columns=_COLUMNS)
    headers = dict(HEADERS)
    if not any(finding.hypothesis.is_omnibus for finding in findings):
        del headers["F"]
    if not all(finding.is_declared for finding in findings):
        del headers["expect"]
        headers |= {"name": "Test", "supported": "Significant"}
    words = {
        "name": [finding.title for finding in findings],
        "outcome": list(map(_outcome_in_words, findings)),
        "comparison": [verdicts.comparison(f, f.compare, in_labels=True) for f in findings],
    }
    caption += ", with estimates in the outcome's units"
    caption += verdicts.caption_notes([finding.result for finding in findings])
    if unassigned := dict.fromkeys(f.labels.factor(n) for f in findings for n in f.unassigned):
        caption += f"; the groups by {joined(unassigned)} were not randomised"
    document.table(name, table, caption, headers=headers, words=words)


def write_parts(document: Document, findings: Sequence[Finding]) -> None:
    """Write the cells, slopes, pairs and checks of all hypotheses as CSV files."""
    cells, slopes, pairs, checks = [], [], [], []
    for finding in findings:
        result = finding.result
        name = {"name": result.name}
        for cell in result.cells:
            cells.append(vars(cell) | name | {"cell": "/".join(cell.levels.values())})
        for slope in result.slopes:
            centre = dict(zip(("mean_x", "mean_y"), slope.centre, strict=True))
            slopes.append(vars(slope) | name | centre | {"cell": "/".join(slope.levels.values())})
        for pair in result.pairs:
            compared = verdicts.comparison(finding, pair.compare, in_labels=False)
            pairs.append(vars(pair) | name | {"comparison": compared})
        for check in result.checks:
            checks.append(vars(check) | name | {"check": check.name})

    def write(name: str, rows: list[dict[str, Any]], columns: list[str], caption: str) -> None:
        document.data(f"hypothesis_{name}", pd.DataFrame(rows, columns=["name", *columns]), caption)

    figures = ["n", "estimate", "ci_low", "ci_high"]
    write("cells", cells, ["cell", "option", *figures], "The means or shares of each hypothesis")
    write("slopes", slopes, ["cell", *figures, "mean_x", "mean_y"], "The lines of each slope")
    write("pairs", pairs, ["comparison", *_PAIR_FIGURES], "The pairs after each omnibus test")
    columns = ["check", "description", *_ESTIMATE_COLUMNS, "df", "p"]
    write("checks", checks, columns, "Order, side, position, and a mediation's paths")


def show_pairs(document: Document, finding: Finding) -> None:
    """Show the pairs of an omnibus test, and say whether they are findings."""
    result = finding.result
    table = pd.DataFrame(map(vars, result.pairs), columns=["compare", *_PAIR_FIGURES])
    table["compare"] = [
        verdicts.comparison(finding, pair.compare, in_labels=True) for pair in result.pairs
    ]
    if result.supported:
        document.text("A pair differs significantly if its p is below .05 after Holm's correction.")
    else:
        document.text(
            f"The omnibus test is {finding.verdict}, so no pair is a finding, whatever its p."
        )
    headers = {"compare": "Pair"} | {c: HEADERS[c] for c in ("estimate", "ci_low", "p", "p_holm")}
    headers["standardised"] = result.standardised_name
    caption = "The pairs, with uncorrected intervals and Holm's correction among them"
    if result.in_log_seconds:
        caption += "; times are in log seconds"
    if finding.is_declared:
        caption += " (tables/hypothesis_pairs)"
    document.show(table, caption, headers=headers, words={"compare": list(table["compare"])})


def _row_of(finding: Finding) -> dict[str, Any]:
    hypothesis, result = finding.hypothesis, finding.result
    row = {name: getattr(result, name) for name in (*_RESULT_COLUMNS, "F", "df_effect")}
    if finding.is_ratio:
        row |= dict(zip(_RATIO_COLUMNS, result.ratio, strict=True))
    for column, name in _RAW_COLUMNS.items():
        row[column] = getattr(result.raw, name) if result.raw else nan
    # The interval of a difference of shares is no interval of Cohen's h.
    if not finding.is_share or hypothesis.slope:
        _, row["standardised_low"], row["standardised_high"] = finding.in_units
    return row | {
        "supported": int(result.supported),
        "outcome": hypothesis.outcome,
        "comparison": verdicts.comparison(finding, finding.compare, in_labels=False),
        "expect": hypothesis.expect,
        "covariates": ", ".join(hypothesis.covariates),
        "through": hypothesis.through or "",
        "slope": hypothesis.slope or "",
    }


def _outcome_in_words(finding: Finding) -> str:
    hypothesis = finding.hypothesis
    outcome = finding.measure(hypothesis.outcome)
    if finding.observed.is_trend:
        return f"trend in {outcome} per round"
    if hypothesis.slope:
        return f"slope of {outcome} on {finding.measure(hypothesis.slope)}"
    if hypothesis.through:
        return f"{outcome}, through {finding.measure(hypothesis.through)}"
    return outcome
