"""Give the details of a test in sentences, in the outcome's own units.

Every figure in them is also in a table. The sentence on the first screen is in `sentences.py`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.report.sentences import KIND_OF_P, f_test, quantity
from recommender_core.analysis.statistics.hypotheses.result import Check, Result
from recommender_core.experiment.prose import joined, spoken

_DECIMALS = 3
_CHECKS_OF_PLACEMENT = ("order", "side", "position")


def verdict(finding: Finding) -> str:
    """Say whether the hypothesis was supported, with its figures and how to read them."""
    result = finding.result
    figures = _figures(finding, result)
    if not finding.hypothesis.is_omnibus:
        figures += f", {result.standardised_name} = {apa.number(result.standardised)}"
    name = finding.labels.hypothesis(result.name)
    subject = f"Hypothesis “{name}”" if finding.is_declared else "The test"
    sentences = [
        f"{subject} was {finding.verdict}.",
        f"{_what_was_estimated(finding)} was {figures}, n = {result.n:,}.",
    ]
    return " ".join(sentences + _reading_aids(finding))


def in_raw_seconds(finding: Finding, raw: Result) -> str:
    """Report the test without logarithms. It gets no verdict, as one long break can decide it."""
    lead = "With times in raw seconds (this decides no verdict),"
    if not raw.estimable:
        return f"{lead} there is no test."
    what = "test" if finding.hypothesis.is_omnibus else "estimate"
    text = f"{lead} the {what} was {_figures(finding, raw)}."
    if finding.hypothesis.expect == "equivalent":
        text += f" Its bounds were ±{_number(raw.bound)}."
    if raw.supported != finding.result.supported:
        text += " The two tests disagree. In raw seconds, a few long times can outweigh all others."
    return text


def check_in_words(check: Check) -> str:
    """Report an effect of order, side or position, or one path of a mediation."""
    figures = f"{_interval(check.ci_low, check.ci_high)}, {apa.p_value(check.p)}"
    text = f"{check.description}: {_number(check.estimate)}, {figures}."
    if check.name not in _CHECKS_OF_PLACEMENT:
        return text
    return f"The effect of {check.name} was {apa.significant(check.p)} (exploratory). {text}"


def comparison(finding: Finding, compare: Mapping[str, Sequence[str]], *, in_labels: bool) -> str:
    """Write what is compared, as in "size: long − short". A CSV file keeps to the names."""
    parts = []
    for factor, levels in compare.items():
        if in_labels:
            name, words = finding.factor(factor), [finding.level(factor, each) for each in levels]
        else:
            name, *words = map(spoken, (finding.name_of(factor), *levels))
        parts.append(f"{name}: {(' − ' if len(words) == 2 else ', ').join(words)}")
    if len(parts) == 2:
        return " × ".join(f"({part})" for part in parts)
    if parts:
        return parts[0]
    return "against zero" if finding.hypothesis.slope else "against chance"


def caption_notes(results: Sequence[Result]) -> str:
    """Return what the caption of a table must add if some of its figures are not the usual ones."""
    notes = ""
    if any(result.in_log_seconds for result in results):
        notes += "; a time's estimate is in log seconds"
    if any(result.bound > 0 for result in results):
        notes += "; the interval of an equivalence is 90%"
    if any(result.pairs for result in results):
        notes += "; an omnibus test has no single estimate"
    return notes


def _figures(finding: Finding, result: Result) -> str:
    """Write the estimate and its interval, or else the F-test, and the p-values."""
    p = apa.p_value(result.p) + KIND_OF_P.get(finding.hypothesis.expect, "")
    p += apa.holm_corrected(result.p, result.p_holm)
    if finding.hypothesis.is_omnibus:
        return f"{f_test(result)}, {p}"
    estimate, low, high = result.estimate, result.ci_low, result.ci_high
    if result.in_log_seconds and finding.is_ratio:
        estimate, low, high = result.ratio
    return f"{_number(estimate)}, {_interval(low, high, result.confidence)}, {p}"


def _what_was_estimated(finding: Finding) -> str:
    """Write the subject of the verdict's sentence, as in "The difference in the mean of …"."""
    hypothesis, what = finding.hypothesis, quantity(finding)
    if hypothesis.slope:
        what = f"{what}, as the change per {'round' if finding.observed.is_trend else 'unit'}"
    elif not finding.is_share:
        what = f"the {'geometric mean' if finding.is_ratio else 'mean'} of {what}"
    if hypothesis.is_omnibus:
        factors = " × ".join(map(finding.factor, finding.compare))
        subject = f"omnibus test of {factors}, for {what},"
    elif hypothesis.compare:
        relation, operator = (
            ("ratio of", "over") if finding.is_ratio else ("difference in", "minus")
        )
        contrasts = [
            f"{finding.condition(factor, first)} {operator} {finding.condition(factor, second)}"
            for factor, (first, second) in finding.compare.items()
        ]
        subject = f"{relation} {what}, {', taken for '.join(contrasts)},"
    elif hypothesis.slope:
        subject = f"{what.removeprefix('the ')},"
    else:
        subject = f"{what.removeprefix('the ')}, less the share that chance gives,"
    if hypothesis.through:
        subject = f"part of the {subject} that passes through {finding.measure(hypothesis.through)}"
    if hypothesis.covariates:
        adjusted = joined(map(finding.measure, hypothesis.covariates))
        subject = f"{subject.removesuffix(',')}, adjusted for {adjusted},"
    return f"The {subject}"


def _reading_aids(finding: Finding) -> list[str]:
    """Return the sentences that keep a reader from misreading the verdict."""
    expect, result = finding.hypothesis.expect, finding.result
    notes = []
    if expect == "equivalent" and finding.is_ratio:
        low, high = map(_number, np.exp([-result.bound, result.bound]))
        notes.append(f"The bounds of equivalence were the ratios {low} and {high}.")
    elif expect == "equivalent":
        notes.append(f"The bounds of equivalence were ±{_number(result.bound)}.")
    if result.supported:
        return notes
    if result.p < result.alpha:
        notes.append("It is significant only before Holm's correction.")
    elif finding.is_opposite:
        notes.append("The whole interval lies on the side that was not expected.")
    elif expect != "equivalent":
        notes.append("That does not show that there is no effect.")
    return notes


def _interval(low: float, high: float, confidence: float = 0.95) -> str:
    return f"{confidence:.0%} CI [{_number(low)}, {_number(high)}]"


def _number(value: float) -> str:
    return apa.number(value, _DECIMALS)
