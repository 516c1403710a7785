"""A hypothesis's result as a sentence. Every figure in it is one of its table's."""

from collections.abc import Sequence

import numpy as np

from recommender_core.analysis.hypotheses import kind_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.wording import measure_name, spoken
from recommender_core.analysis.statistics.hypotheses import Check, Result
from recommender_core.experiment.plan.durations import shortest_seconds
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure

DECIMALS = 3
_TAILS = {"greater": " (one-tailed)", "less": " (one-tailed)", "equivalent": " (TOST)"}
_OF_PLACES = ("order", "side", "position")


def comparison(hypothesis: Hypothesis) -> str:
    """As in "size: long − short"."""
    pairs = hypothesis.compare.items()
    differences = [f"{spoken(name)}: {spoken(a)} − {spoken(b)}" for name, (a, b) in pairs]
    if len(differences) == 2:
        return " × ".join(f"({difference})" for difference in differences)
    return differences[0] if differences else "against chance"


def exceptions(results: Sequence[Result]) -> str:
    """For the caption of a table of results: where its figures are not the usual ones."""
    notes = ""
    if any(result.in_log_seconds for result in results):
        notes += "; a time's estimate is in log seconds"
    if any(result.bound > 0 for result in results):
        notes += "; the interval of an equivalence is 90%"
    return notes


def quantity(hypothesis: Hypothesis, measure: Measure, option: str = "") -> str:
    """What each cell has, as in "mean of quality"."""
    name = measure_name(hypothesis.outcome)
    if hypothesis.log_times and shortest_seconds(measure):
        return f"geometric mean of {name}"
    if measure.type == "number":
        return f"mean of {name}"
    if measure.type == "pick":
        return f"share of {spoken(option) + ' on' if option else 'picks on'} {name}"
    answer = "yes" if kind_of(measure) == "binary" else spoken(option)
    return f"share of “{answer}” on {name}" if answer else f"share of each answer on {name}"


def verdict(hypothesis: Hypothesis, measure: Measure, result: Result) -> str:
    supported = "supported" if result.supported else "not supported"
    figures = _figures(hypothesis, result)
    figures.append(f"{result.standardised_name} = {apa.number(result.standardised)}")
    figures.append(f"n = {result.n:,}")
    estimate = f"{_subject(hypothesis, measure, result)} was {', '.join(figures)}."
    text = f"Hypothesis “{spoken(result.name)}” was {supported}. {estimate}"
    return " ".join([text, *_reading(hypothesis, result)])


def in_raw_seconds(hypothesis: Hypothesis, result: Result, raw: Result) -> str:
    """The same test without logarithms. It gets no verdict, since one long break can decide it."""
    lead = "With times in raw seconds (this decides no verdict),"
    if not raw.estimable:
        return f"{lead} there is no test."
    text = f"{lead} the estimate was {', '.join(_figures(hypothesis, raw))}."
    if hypothesis.expect == "equivalent":
        text += f" Its bounds were ±{_number(raw.bound)}."
    if raw.supported != result.supported:
        text += " The two tests disagree. In raw seconds, a few long times can outweigh all others."
    return text


def _figures(hypothesis: Hypothesis, result: Result) -> list[str]:
    """The estimate, its interval and its p-values."""
    estimate, low, high = result.estimate, result.ci_low, result.ci_high
    if result.in_log_seconds:
        estimate, low, high = result.ratio
    figures = [_number(estimate), interval(low, high, result.confidence)]
    figures.append(f"{apa.p_value(result.p)}{_TAILS.get(hypothesis.expect, '')}")
    if apa.p_value(result.p_holm) != apa.p_value(result.p):
        figures.append(f"Holm-corrected {apa.p_value(result.p_holm)}")
    return figures


def _subject(hypothesis: Hypothesis, measure: Measure, result: Result) -> str:
    what = quantity(hypothesis, measure, result.option)
    kind, against = ("ratio of", "over") if result.in_log_seconds else ("difference in", "minus")
    contrasts = [
        f"{spoken(name)} {spoken(first)} {against} {spoken(second)}"
        for name, (first, second) in hypothesis.compare.items()
    ]
    if not contrasts:
        subject = f"The {what}, less the share that chance gives,"
    elif len(contrasts) == 1:
        subject = f"The {kind} the {what}, {contrasts[0]},"
    else:
        subject = f"The {kind} the {what}, {contrasts[0]}, taken for {contrasts[1]},"
    if hypothesis.through:
        through = measure_name(hypothesis.through)
        subject = f"The part of the{subject.removeprefix('The')} that passes through {through}"
    if hypothesis.covariates:
        adjusted = " and ".join(map(measure_name, hypothesis.covariates))
        subject = f"{subject.removesuffix(',')}, adjusted for {adjusted},"
    return subject


def _reading(hypothesis: Hypothesis, result: Result) -> list[str]:
    notes = []
    if hypothesis.expect == "equivalent" and result.in_log_seconds:
        low, high = map(_number, np.exp([-result.bound, result.bound]))
        notes.append(f"The bounds of equivalence were the ratios {low} and {high}.")
    elif hypothesis.expect == "equivalent":
        notes.append(f"The bounds of equivalence were ±{_number(result.bound)}.")
    if result.supported:
        return notes
    against = {"greater": result.ci_high < 0, "less": result.ci_low > 0}
    if result.p < result.alpha:
        notes.append("It is significant only before Holm's correction.")
    elif against.get(hypothesis.expect):
        notes.append("The whole interval lies on the side that was not expected.")
    elif hypothesis.expect != "equivalent":
        notes.append("That does not show that there is no effect.")
    return notes


def of_check(check: Check) -> str:
    figures = f"{interval(check.ci_low, check.ci_high)}, {apa.p_value(check.p)}"
    text = f"{check.description}: {_number(check.estimate)}, {figures}."
    if check.name not in _OF_PLACES:
        return text
    return f"The effect of {check.name} was {apa.significant(check.p)} (exploratory). {text}"


def interval(low: float, high: float, confidence: float = 0.95) -> str:
    return f"{confidence:.0%} CI [{_number(low)}, {_number(high)}]"


def _number(value: float) -> str:
    return apa.number(value, DECIMALS)
