"""Put the result of a hypothesis into sentences. Every figure in them is also in its table."""

from collections.abc import Sequence

import numpy as np

from recommender_core.analysis.hypotheses import kind_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.wording import measure_name, spoken
from recommender_core.analysis.statistics.hypotheses.result import Check, Result
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure, shortest_seconds

_DECIMALS = 3
_KIND_OF_P = {"greater": " (one-tailed)", "less": " (one-tailed)", "equivalent": " (TOST)"}
_CHECKS_OF_PLACEMENT = ("order", "side", "position")


def verdict(hypothesis: Hypothesis, measure: Measure, result: Result) -> str:
    """Say whether the hypothesis was supported, with its figures and how to read them."""
    supported = "supported" if result.supported else "not supported"
    size = f"{result.standardised_name} = {apa.number(result.standardised)}"
    figures = f"{_figures(hypothesis, result)}, {size}, n = {result.n:,}"
    sentences = [
        f"Hypothesis “{spoken(result.name)}” was {supported}.",
        f"{_what_was_estimated(hypothesis, measure, result)} was {figures}.",
    ]
    return " ".join(sentences + _reading_aids(hypothesis, result))


def in_raw_seconds(hypothesis: Hypothesis, result: Result, raw: Result) -> str:
    """Report the test without logarithms. It gets no verdict, as one long break can decide it."""
    lead = "With times in raw seconds (this decides no verdict),"
    if not raw.estimable:
        return f"{lead} there is no test."
    text = f"{lead} the estimate was {_figures(hypothesis, raw)}."
    if hypothesis.expect == "equivalent":
        text += f" Its bounds were ±{_number(raw.bound)}."
    if raw.supported != result.supported:
        text += " The two tests disagree. In raw seconds, a few long times can outweigh all others."
    return text


def check_in_words(check: Check) -> str:
    """Report an effect of order, side or position, or one path of a mediation."""
    figures = f"{_interval(check.ci_low, check.ci_high)}, {apa.p_value(check.p)}"
    text = f"{check.description}: {_number(check.estimate)}, {figures}."
    if check.name not in _CHECKS_OF_PLACEMENT:
        return text
    return f"The effect of {check.name} was {apa.significant(check.p)} (exploratory). {text}"


def comparison(hypothesis: Hypothesis) -> str:
    """Write what a hypothesis compares, as in "size: long − short"."""
    pairs = hypothesis.compare.items()
    differences = [f"{spoken(name)}: {spoken(a)} − {spoken(b)}" for name, (a, b) in pairs]
    if len(differences) == 2:
        return " × ".join(f"({difference})" for difference in differences)
    return differences[0] if differences else "against chance"


def caption_notes(results: Sequence[Result]) -> str:
    """Return what the caption of a table must add if some of its figures are not the usual ones."""
    notes = ""
    if any(result.in_log_seconds for result in results):
        notes += "; a time's estimate is in log seconds"
    if any(result.bound > 0 for result in results):
        notes += "; the interval of an equivalence is 90%"
    return notes


def quantity(hypothesis: Hypothesis, measure: Measure, option: str = "") -> str:
    """Name what is estimated in each cell, as in "mean of quality"."""
    name = measure_name(hypothesis.outcome)
    if hypothesis.log_times and shortest_seconds(measure):
        return f"geometric mean of {name}"
    if measure.type == "number":
        return f"mean of {name}"
    if measure.type == "pick":
        return f"share of {spoken(option) if option else 'picks'} on {name}"
    answer = "yes" if kind_of(measure) == "binary" else spoken(option)
    return f"share of “{answer}” on {name}" if answer else f"share of each answer on {name}"


def _figures(hypothesis: Hypothesis, result: Result) -> str:
    """Write the estimate, its interval and its p-values."""
    estimate, low, high = result.estimate, result.ci_low, result.ci_high
    if result.in_log_seconds:
        estimate, low, high = result.ratio
    p = apa.p_value(result.p) + _KIND_OF_P.get(hypothesis.expect, "")
    p += apa.holm_corrected(result.p, result.p_holm)
    return f"{_number(estimate)}, {_interval(low, high, result.confidence)}, {p}"


def _what_was_estimated(hypothesis: Hypothesis, measure: Measure, result: Result) -> str:
    """Write the subject of the verdict's sentence, as in "The difference in the mean of …"."""
    what = quantity(hypothesis, measure, result.option)
    relation = "ratio of" if result.in_log_seconds else "difference in"
    operator = "over" if result.in_log_seconds else "minus"
    contrasts = [
        f"{spoken(name)} {spoken(first)} {operator} {spoken(second)}"
        for name, (first, second) in hypothesis.compare.items()
    ]
    if not contrasts:
        subject = f"The {what}, less the share that chance gives,"
    elif len(contrasts) == 1:
        subject = f"The {relation} the {what}, {contrasts[0]},"
    else:
        subject = f"The {relation} the {what}, {contrasts[0]}, taken for {contrasts[1]},"
    if hypothesis.through:
        through = measure_name(hypothesis.through)
        subject = f"The part of the{subject.removeprefix('The')} that passes through {through}"
    if hypothesis.covariates:
        adjusted = " and ".join(map(measure_name, hypothesis.covariates))
        subject = f"{subject.removesuffix(',')}, adjusted for {adjusted},"
    return subject


def _reading_aids(hypothesis: Hypothesis, result: Result) -> list[str]:
    """Return the sentences that keep a reader from misreading the verdict."""
    notes = []
    if hypothesis.expect == "equivalent" and result.in_log_seconds:
        low, high = map(_number, np.exp([-result.bound, result.bound]))
        notes.append(f"The bounds of equivalence were the ratios {low} and {high}.")
    elif hypothesis.expect == "equivalent":
        notes.append(f"The bounds of equivalence were ±{_number(result.bound)}.")
    if result.supported:
        return notes
    is_opposite = {"greater": result.ci_high < 0, "less": result.ci_low > 0}
    if result.p < result.alpha:
        notes.append("It is significant only before Holm's correction.")
    elif is_opposite.get(hypothesis.expect):
        notes.append("The whole interval lies on the side that was not expected.")
    elif hypothesis.expect != "equivalent":
        notes.append("That does not show that there is no effect.")
    return notes


def _interval(low: float, high: float, confidence: float = 0.95) -> str:
    return f"{confidence:.0%} CI [{_number(low)}, {_number(high)}]"


def _number(value: float) -> str:
    return apa.number(value, _DECIMALS)
