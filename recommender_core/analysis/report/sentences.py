"""Tell the result of a hypothesis in one sentence that an author can paste into a paper.

A sentence has a statement, such as "Trust was higher with A (M = 4.10) than with B (M = 3.80)",
and then the test. It states a direction only if the hypothesis is supported.
"""

from collections.abc import Mapping, Sequence

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.statistics.hypotheses.result import Result
from recommender_core.experiment.prose import capitalised, continued, counted, joined

KIND_OF_P = {"greater": " (one-tailed)", "less": " (one-tailed)", "equivalent": " (TOST)"}


def sentence_on(finding: Finding) -> str:
    """Return the sentence on what one test found."""
    hypothesis, result = finding.hypothesis, finding.result
    if not result.estimable:
        return f"There is no test, because {cause_of(finding)}."
    if hypothesis.is_omnibus:
        text = f"{_omnibus(finding)}, {f_test(result)}, {_p(finding)}{_pairs(finding)}"
    else:
        text = f"{_statement(finding)}, {_size(finding)}, {_p(finding)}{_aside(finding)}"
    if hypothesis.covariates:
        text = f"adjusted for {joined(map(finding.measure, hypothesis.covariates))}, {text}"
    return f"{capitalised(text)}."


def cause_of(finding: Finding) -> str:
    """Return why there is no test, as a part of a sentence."""
    cause = finding.result.cause.removesuffix(".")
    return finding.reworded(continued(cause))


def f_test(result: Result) -> str:
    return f"F({result.df_effect:.0f}, {result.df:.1f}) = {apa.number(result.F)}"


def quantity(finding: Finding) -> str:
    """Name what is compared between levels: the outcome, or its slope."""
    if not finding.hypothesis.slope:
        return finding.outcome
    outcome, number = _sides_of_slope(finding)
    if finding.observed.is_trend:
        return f"the trend in {outcome} over the rounds"
    if finding.is_association:
        return f"the association of {outcome} with {number}"
    return f"the slope of {outcome} on {number}"


# The statement of each kind of hypothesis.


def _statement(finding: Finding) -> str:
    hypothesis = finding.hypothesis
    if hypothesis.through:
        return _indirect_effect(finding)
    if len(hypothesis.compare) == 2:
        return _interaction(finding)
    if hypothesis.compare:
        return _comparison(finding)
    return _single_slope(finding) if hypothesis.slope else _against_chance(finding)


def _comparison(finding: Finding) -> str:
    ((factor, levels),) = finding.compare.items()
    values = [_value_at(finding, {factor: level}) for level in levels]
    figures = {level: _value(finding, value) for level, value in zip(levels, values, strict=True)}
    first, second = (f"{finding.at(factor, level)} ({figures[level]})" for level in levels)
    subject, expect = quantity(finding), finding.hypothesis.expect
    if expect == "equivalent":
        return f"{subject} was {_equivalent(finding)} {first} and {second} {_bounds(finding)}"
    if expect == "different" and not finding.result.supported:
        both = (f"{finding.condition(factor, level)} ({figures[level]})" for level in levels)
        return f"{subject} did not differ significantly between {joined(both)}"
    up, down = "higher", "lower"
    if finding.hypothesis.slope:
        up = "less negative" if max(values) < 0 else "more positive"
        down = "less positive" if min(values) > 0 else "more negative"
    return f"{subject} was {_direction(finding, up, down)} {first} than {second}"


def _interaction(finding: Finding) -> str:
    """Give the two simple differences, and say whether they differ from each other."""
    (factor, pair), (moderator, levels) = finding.compare.items()
    differences = (
        f"{_signed(finding, _difference_at(finding, factor, {moderator: level}))} "
        f"{finding.at(moderator, level)}"
        for level in levels
    )
    if finding.hypothesis.expect == "equivalent":
        verdict = f"these were {_equivalent(finding)} {_bounds(finding)}"
    elif finding.result.supported:
        verdict = "these differed significantly"
    elif finding.hypothesis.expect == "different":
        verdict = "these did not differ significantly"
    else:
        verdict = f"the first was {_direction(finding, 'higher', 'lower')}"
    return f"{_difference(finding, factor, pair)} was {joined(differences)}; {verdict}"


def _single_slope(finding: Finding) -> str:
    outcome, number = _sides_of_slope(finding)
    slope = _value(finding, finding.result.estimate)
    if finding.hypothesis.expect == "equivalent":
        return f"{quantity(finding)} ({slope}) was {_equivalent(finding)} to 0 {_bounds(finding)}"
    if not finding.is_association:
        sign = _direction(finding, "positive", "negative", "different from 0")
        return f"{quantity(finding)} was {sign} ({slope})"
    associated = ("positively associated", "negatively associated", "associated")
    return f"{outcome} was {_direction(finding, *associated)} with {number} ({slope})"


def _against_chance(finding: Finding) -> str:
    result = finding.result
    subject, cell = finding.outcome, finding.tested_cell
    for factor, level in cell.levels.items():
        subject += f" for {finding.condition(factor, level)}"
    subject += f" ({_value(finding, cell.estimate)})"
    chance = f"chance ({_value(finding, cell.estimate - result.estimate)})"
    if finding.hypothesis.expect == "equivalent":
        return f"{subject} was {_equivalent(finding)} to {chance} {_bounds(finding)}"
    return f"{subject} was {_direction(finding, 'above', 'below', 'different from')} {chance}"


def _indirect_effect(finding: Finding) -> str:
    contrasts = [
        f"{finding.condition(factor, first)} against {finding.condition(factor, second)}"
        for factor, (first, second) in finding.compare.items()
    ]
    cause = contrasts[0] if len(contrasts) == 1 else f"the interaction ({'; '.join(contrasts)})"
    through = finding.measure(str(finding.hypothesis.through))
    subject = f"the indirect effect of {cause} on {finding.outcome}, through {through},"
    if finding.hypothesis.expect == "equivalent":
        return f"{subject} was {_equivalent(finding)} to 0 {_bounds(finding)}"
    return f"{subject} was {_direction(finding, 'positive', 'negative', 'different from 0')}"


def _omnibus(finding: Finding) -> str:
    """Say whether the levels differ at all, and give the lowest and the highest."""
    *others, (factor, levels) = sorted(finding.compare.items(), key=lambda item: len(item[1]))
    verb = "varied" if finding.result.supported else "did not vary significantly"
    varied = f"{verb} by {finding.factor(factor)}"
    if not others:
        subject, write = quantity(finding), _value
        values = {level: _value_at(finding, {factor: level}) for level in levels}
    else:
        ((other, pair),) = others
        if len(pair) > 2:
            return f"the differences in {quantity(finding)} by {finding.factor(other)} {varied}"
        subject, write = _difference(finding, other, pair), _signed
        values = {level: _difference_at(finding, other, {factor: level}) for level in levels}
    in_order = sorted(values, key=values.__getitem__)
    lowest, highest = (
        f"{write(finding, values[level])} {finding.at(factor, level)}"
        for level in (in_order[0], in_order[-1])
    )
    if finding.result.supported:
        return f"{subject} {varied}, from {lowest} to {highest}"
    return f"{subject} {varied} (from {lowest} to {highest})"


def _pairs(finding: Finding) -> str:
    """Count the pairs that differ. They are findings only after a supported omnibus test."""
    result = finding.result
    if not result.supported:
        return ""
    differing = [pair for pair in result.pairs if pair.p_holm < result.alpha]
    pairs = counted(len(result.pairs), "pair")
    factors = [name for name, levels in finding.compare.items() if len(levels) > 2]
    if len(differing) == len(factors) == 1:
        first, second = (finding.condition(factors[0], x) for x in differing[0].compare[factors[0]])
        return f"; of the {pairs}, only {first} and {second} differed significantly"
    return f"; {len(differing) or 'none'} of the {pairs} differed significantly"


# The words that all kinds share.


def _direction(finding: Finding, up: str, down: str, either: str = "different") -> str:
    """Return the direction that was found, or else deny the one that was expected."""
    if finding.result.supported:
        return up if finding.result.estimate > 0 else down
    expected = {"greater": up, "less": down}.get(finding.hypothesis.expect, either)
    return f"not significantly {expected}"


def _equivalent(finding: Finding) -> str:
    return "equivalent" if finding.result.supported else "not shown to be equivalent"


def _bounds(finding: Finding) -> str:
    bound = finding.hypothesis.smallest_effect or 0
    if _is_in_points(finding):
        return f"(bounds: ±{100 * bound:g} percentage points)"
    return f"(bounds: {finding.result.standardised_name} = ±{bound:g})"


def _difference(finding: Finding, factor: str, pair: Sequence[str]) -> str:
    first, second = (finding.condition(factor, level) for level in pair)
    if finding.is_ratio:
        return f"the ratio of {quantity(finding)} ({first} over {second})"
    return f"the difference in {quantity(finding)} ({first} minus {second})"


def _sides_of_slope(finding: Finding) -> tuple[str, str]:
    """Name the outcome and the number of a slope, and say which of them is a logarithm."""
    hypothesis = finding.hypothesis
    outcome, number = finding.outcome, finding.measure(str(hypothesis.slope))
    if finding.result.in_log_seconds:
        outcome = f"log {outcome}"
    if finding.slope_is_logged:
        number = f"log {number}"
    return outcome, number


def _aside(finding: Finding) -> str:
    """Add what a reader would otherwise misread."""
    result, expect = finding.result, finding.hypothesis.expect
    asides = []
    shares = len(finding.observed.options) or (not finding.compare and len(result.cells))
    if shares > 2 and expect in ("different", "equivalent"):
        which = "the clearest" if expect == "different" else "the least clear"
        asides.append(f"this is {which} of {shares} shares")
    if not result.supported and result.p < result.alpha:
        asides.append(f"before correction, {apa.p_value(result.p)}")
    elif finding.is_opposite:
        asides.append("the whole interval lies in the other direction")
    return "".join(f"; {aside}" for aside in asides)


# The figures.


def _size(finding: Finding) -> str:
    """Write the size of the effect with its interval."""
    result, factors = finding.result, len(finding.compare)
    estimate, low, high = finding.in_units
    name = result.standardised_name
    is_of_differences = factors == 2 and not finding.hypothesis.through
    level = f"{result.confidence:.0%} CI"
    if _is_in_points(finding):
        what = "difference of differences" if is_of_differences else "difference"
        points, *ends = (apa.number(100 * value, 1) for value in (estimate, low, high))
        text = f"{what} = {points} percentage points, {level} [{', '.join(ends)}]"
        return f"{text}, h = {apa.number(result.standardised)}" if name == "h" else text
    if is_of_differences:
        name = f"difference of differences: {name}"
    elif factors and finding.hypothesis.slope:
        name = f"difference in {name}"
    return f"{name} = {apa.number(estimate)}, {level} [{apa.number(low)}, {apa.number(high)}]"


def _p(finding: Finding) -> str:
    """Write the p that decides. A study's only hypothesis needs no correction."""
    is_alone = finding.is_declared and len(finding.sample.plan.hypotheses) == 1
    p = apa.p_value(finding.result.p_holm) + KIND_OF_P.get(finding.hypothesis.expect, "")
    return p if is_alone else f"Holm's {p}"


def _value_at(finding: Finding, levels: Mapping[str, str]) -> float:
    """Return the mean, the share or the slope at one level of each compared factor."""
    result = finding.result
    if finding.hypothesis.slope:
        return next(slope.estimate for slope in result.slopes if slope.levels == levels)
    cells = (cell for cell in result.cells if cell.option in ("", result.option))
    return next(cell.estimate for cell in cells if cell.levels == levels)


def _difference_at(finding: Finding, factor: str, levels: Mapping[str, str]) -> float:
    """Return the first level of a factor minus its second, or for times their ratio."""
    first, second = (
        _value_at(finding, {**levels, factor: level}) for level in finding.compare[factor]
    )
    return first / second if finding.is_ratio else first - second


def _value(finding: Finding, value: float) -> str:
    if finding.hypothesis.slope:
        return f"b = {finding.number(value)}" + " per round" * finding.observed.is_trend
    if finding.is_share:
        return f"{apa.number(100 * value, 1)}%"
    if finding.is_ratio:
        return f"geometric M = {apa.number(value, 1)} s"
    return f"M = {finding.number(value)}"


def _signed(finding: Finding, value: float) -> str:
    if finding.is_ratio:
        return apa.number(value)
    sign = "+" if value > 0 else ""
    if _is_in_points(finding):
        return f"{sign}{apa.number(100 * value, 1)} points"
    return sign + finding.number(value)


def _is_in_points(finding: Finding) -> bool:
    return finding.is_share and not finding.hypothesis.slope
