"""Which model a hypothesis gets, and why."""

from collections.abc import Iterator
from dataclasses import replace

from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.answers import (
    compare_choices,
    compare_numbers,
    compare_yes_or_no,
)
from recommender_core.analysis.statistics.hypotheses.conclusion import Request, with_caveat
from recommender_core.analysis.statistics.hypotheses.mediation import indirect_effect
from recommender_core.analysis.statistics.hypotheses.observations import (
    Observations,
    column_for,
    compared_column,
)
from recommender_core.analysis.statistics.hypotheses.picks import comparable_sets, compare_picks
from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError, Result
from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, index_in
from recommender_core.analysis.statistics.hypotheses.selection import select
from recommender_core.analysis.statistics.hypotheses.times import in_seconds, with_logged_times
from recommender_core.experiment.plan.hypotheses import Hypothesis

FEW_DEGREES_OF_FREEDOM = 4


def test(
    hypothesis: Hypothesis,
    observations: Observations,
    *,
    alpha: float = 0.05,
    seed: int = 0,
    draws: int = 4999,
    details: bool = True,
) -> Result:
    """The result, or NaNs and their `cause` if the data cannot give one.

    `seed` and `draws` concern the bootstrap of `through`. Without `details`, the result lacks
    `cells`, `checks` and `raw`, which a simulation does not need.
    """
    hypothesis = with_columns(hypothesis, observations)
    raw = replace(observations, times={})
    if not (observations.times and hypothesis.log_times):
        return _test(hypothesis, raw, alpha, seed, draws, details)
    result = _test(hypothesis, with_logged_times(observations), alpha, seed, draws, details)
    if "value" in observations.times:
        result = replace(result, in_log_seconds=True, cells=tuple(map(in_seconds, result.cells)))
    if details:
        result = replace(result, raw=_test(hypothesis, raw, alpha, seed, draws, details=False))
    return result


def with_columns(hypothesis: Hypothesis, observations: Observations) -> Hypothesis:
    """The hypothesis with the columns of the observations in place of the study's names."""
    compare = hypothesis.compare.items()
    columns = {
        "compare": {compared_column(name, observations.factors): pair for name, pair in compare},
        "covariates": tuple(map(column_for, hypothesis.covariates)),
        "through": hypothesis.through and column_for(hypothesis.through),
    }
    return hypothesis.model_copy(update=columns)


def _test(
    hypothesis: Hypothesis,
    observations: Observations,
    alpha: float,
    seed: int,
    draws: int,
    details: bool,
) -> Result:
    """Any `times` of the observations are logarithms by now."""
    model, reason = _model_of(observations)
    blank = Result(hypothesis.name, model, f"{reason}.", alpha)
    try:
        sample, caveats = select(hypothesis, observations)
        caveats = [*observations.caveats, *caveats]
        model, reason = _describe(hypothesis, observations, sample)
        blank = replace(blank, model=model, reason=reason, n=sample.people, caveats=tuple(caveats))
        blank = replace(blank, method=tuple(_method(hypothesis, observations, sample)))
        request = Request(hypothesis, alpha, details, blank, observations.mirrored)
        if hypothesis.through:
            result = _through(request, observations, sample, seed, draws)
        elif observations.type == "number":
            result = compare_numbers(request, sample)
        elif observations.type == "binary":
            result = compare_yes_or_no(request, sample)
        elif observations.type == "choice":
            result = compare_choices(request, sample, observations.options)
        else:
            result = compare_picks(request, sample)
    except NotEstimableError as error:
        return replace(blank, cause=str(error), estimate=error.estimate)
    if observations.type != "pick" and sample.has_cell_of_one_item:
        result = with_caveat(
            result, "A cell has a single item, so its effect cannot be told from that item's."
        )
    if result.df < FEW_DEGREES_OF_FREEDOM:
        return with_caveat(result, "The error rests on very few people or items, so p is rough.")
    return result


def _through(
    request: Request, observations: Observations, sample: CodedRows, seed: int, draws: int
) -> Result:
    if observations.type == "pick":
        sets = comparable_sets(sample)
        as_answers = replace(observations, type="binary", rows=sets.sample.rows)
        sample, _ = select(request.hypothesis, as_answers)
        blank = replace(request.blank, n=sample.people)
        request = replace(request, blank=blank, mirrored=sets.size.max() == 2)
    if observations.type != "choice":
        values = sample.rows["value"].to_numpy(float)
    elif len(observations.options) == 2:
        values = (index_in(sample.rows["value"], observations.options) == 0).astype(float)
        request = replace(request, blank=replace(request.blank, option=observations.options[0]))
    else:
        raise NotEstimableError("`through` needs an outcome that is a number or has two answers.")
    shares = observations.type != "number"
    return indirect_effect(request, sample, values, shares=shares, seed=seed, draws=draws)


def _model_of(observations: Observations) -> tuple[str, str]:
    return wording.LOG_MODEL if "value" in observations.times else wording.MODELS[observations.type]


def _describe(
    hypothesis: Hypothesis, observations: Observations, sample: CodedRows
) -> tuple[str, str]:
    model, reason = _model_of(observations)
    if not hypothesis.compare:
        reason += " with chance"
    if hypothesis.through:
        scale = " on log seconds" if "value" in observations.times else ""
        model = f"indirect effect{scale}, bootstrap"
        reason = (
            f"The effect is expected to pass through `{hypothesis.through}`, so two linear paths "
            "are multiplied; a product is not normal, so its interval comes from resampling people"
        )
    elif observations.type == "pick":
        model += ", CR2 by person"
        reason += "; the errors are clustered by person"
    elif sample.item is not None:
        model += ", CR2 by person and item"
        reason += "; answers are per item, so the errors allow for both people and items"
    elif sample.repeated:
        model += ", CR2 by person"
        reason += "; each person has several values, so the errors are clustered by person"
    else:
        model += ", HC2"
        reason += "; each person has one value, and the errors allow for unequal variances"
    if hypothesis.expect == "equivalent":
        return f"{model}, TOST", f"{reason}. Equivalence is judged by two one-sided tests."
    return model, f"{reason}."


def _method(hypothesis: Hypothesis, observations: Observations, sample: CodedRows) -> Iterator[str]:
    for column, shortest in observations.times.items():
        yield wording.logged_times("The outcome" if column == "value" else f"`{column}`", shortest)
    if observations.mirrored:
        yield wording.MIRRORED
    elif observations.type != "pick" and set(sample.within) & set(sample.compare):
        yield wording.COMPLETE_PAIRS
    if hypothesis.through:
        yield wording.BOOTSTRAP
    else:
        yield wording.T_TEST
        if observations.type != "pick" and sample.item is not None:
            yield wording.TWO_WAY
        if observations.type != "number":
            yield wording.SHARES
            yield wording.RARE_ANSWERS if hypothesis.compare else wording.AGAINST_CHANCE
    if observations.type == "number" and hypothesis.expect == "equivalent":
        yield wording.ESTIMATED_BOUND
