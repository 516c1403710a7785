"""Test one hypothesis: choose the model that suits its outcome, run it, and say why."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.answers import (
    compare_choices,
    compare_numbers,
    compare_yes_or_no,
)
from recommender_core.analysis.statistics.hypotheses.coded_rows import CodedRows, indices_among
from recommender_core.analysis.statistics.hypotheses.conclusion import ResultBuilder, with_caveat
from recommender_core.analysis.statistics.hypotheses.differences import varies_within_people
from recommender_core.analysis.statistics.hypotheses.mediation import indirect_effect
from recommender_core.analysis.statistics.hypotheses.observations import (
    Observations,
    column_for,
    compared_column,
)
from recommender_core.analysis.statistics.hypotheses.picks import comparable_sets, compare_picks
from recommender_core.analysis.statistics.hypotheses.result import CellResult, Result
from recommender_core.analysis.statistics.hypotheses.selection import select_rows
from recommender_core.analysis.statistics.hypotheses.slopes import (
    slope_of_choices,
    slope_of_numbers,
    slope_of_share,
)
from recommender_core.experiment.plan.hypotheses import Hypothesis

_FEW_DEGREES_OF_FREEDOM = 4


def run_test(
    hypothesis: Hypothesis,
    observations: Observations,
    *,
    alpha: float = 0.05,
    seed: int = 0,
    draws: int = 4999,
    details: bool = True,
) -> Result:
    """Test the hypothesis. If the data allow no test, the result has NaNs and their `cause`.

    `seed` and `draws` concern the bootstrap of `through`. Without `details`, the result lacks
    `cells`, `checks` and `raw`, which a simulation does not need.
    """
    hypothesis = with_column_names(hypothesis, observations)
    raw = replace(observations, times={})
    if not (observations.times and hypothesis.log_times):
        return _test(hypothesis, raw, alpha, seed, draws, details)
    result = _test(hypothesis, with_logged_times(observations), alpha, seed, draws, details)
    if "value" in observations.times:
        result = replace(result, in_log_seconds=True, cells=tuple(map(_in_seconds, result.cells)))
    if details:
        result = replace(result, raw=_test(hypothesis, raw, alpha, seed, draws, details=False))
    return result


def with_column_names(hypothesis: Hypothesis, observations: Observations) -> Hypothesis:
    """Return the hypothesis with the observations' columns in place of the study's names."""
    compare = hypothesis.compare.items()
    columns = {
        "compare": {compared_column(name, observations.factors): pair for name, pair in compare},
        "covariates": tuple(map(column_for, hypothesis.covariates)),
        "through": column_for(hypothesis.through) if hypothesis.through else None,
        "slope": column_for(hypothesis.slope) if hypothesis.slope else None,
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
    """Run the test on the values as they stand. Any column among `times` holds logarithms."""
    model, reason = _basic_model(hypothesis, observations)
    blank = Result(hypothesis.name, model, f"{reason}.", alpha)
    try:
        sample, caveats = select_rows(hypothesis, observations)
        caveats = [*observations.caveats, *caveats]
        model, reason = _model_and_reason(hypothesis, observations, sample)
        method = tuple(_method_sentences(hypothesis, observations, sample))
        blank = Result(hypothesis.name, model, reason, alpha, method, sample.people)
        familiar_name = _familiar_name(hypothesis, observations, sample)
        blank = replace(blank, caveats=tuple(caveats), familiar_name=familiar_name)
        builder = ResultBuilder(
            hypothesis, alpha, details, blank, observations.mirrored, observations.is_trend
        )
        if hypothesis.through:
            result = _test_mediation(builder, observations, sample, seed, draws)
        elif hypothesis.slope:
            result = _test_slope(builder, observations, sample)
        elif observations.type == "number":
            result = compare_numbers(builder, sample)
        elif observations.type == "binary":
            result = compare_yes_or_no(builder, sample)
        elif observations.type == "choice":
            result = compare_choices(builder, sample, observations.options)
        else:
            result = compare_picks(builder, sample)
    except NotEstimable as error:
        return replace(blank, cause=str(error), estimate=error.estimate)
    if observations.type != "pick" and sample.has_cell_of_one_item:
        result = with_caveat(result, wording.ONE_ITEM)
    if result.df < _FEW_DEGREES_OF_FREEDOM:
        return with_caveat(result, wording.ROUGH_P)
    return result


def _test_mediation(
    builder: ResultBuilder, observations: Observations, sample: CodedRows, seed: int, draws: int
) -> Result:
    """Test the effect that passes `through` a mediator, with the outcome coded as a number."""
    if observations.type == "pick":
        builder, sample = _picks_as_yes_or_no(builder, observations, sample)
    if observations.type != "choice":
        values = sample.rows["value"].to_numpy(float)
    elif len(observations.options) == 2:
        values = (indices_among(sample.rows["value"], observations.options) == 0).astype(float)
        builder = replace(builder, blank=replace(builder.blank, option=observations.options[0]))
    else:
        raise NotEstimable("`through` needs an outcome that is a number or has two answers.")
    shares = observations.type != "number"
    return indirect_effect(builder, sample, values, shares=shares, seed=seed, draws=draws)


def _test_slope(builder: ResultBuilder, observations: Observations, sample: CodedRows) -> Result:
    """Test how the outcome changes with a number."""
    if observations.type == "number":
        return slope_of_numbers(builder, sample)
    if observations.type == "choice":
        return slope_of_choices(builder, sample, observations.options)
    if observations.type == "pick":
        builder, sample = _picks_as_yes_or_no(builder, observations, sample)
    return slope_of_share(builder, sample)


def _picks_as_yes_or_no(
    builder: ResultBuilder, observations: Observations, sample: CodedRows
) -> tuple[ResultBuilder, CodedRows]:
    """Return a builder and rows for a linear model, in which each option is picked or not."""
    sets = comparable_sets(sample)
    as_answers = replace(observations, type="binary", rows=sets.sample.rows)
    sample, _ = select_rows(builder.hypothesis, as_answers)
    blank = replace(builder.blank, n=sample.people)
    return replace(builder, blank=blank, mirrored=sets.size.max() == 2), sample


def _basic_model(hypothesis: Hypothesis, observations: Observations) -> tuple[str, str]:
    """Return the name of the model for this type of outcome, and the reason for it."""
    if hypothesis.slope:
        scale = " on log seconds" if "value" in observations.times else ""
        model = "linear trend within people" if observations.is_trend else "linear slope"
        unit = "round" if observations.is_trend else f"unit of `{hypothesis.slope}`"
        return model + scale, wording.slope_reason(unit, observations.type)
    if "value" in observations.times:
        return wording.LOG_MODEL
    return wording.MODELS[observations.type]


def _model_and_reason(
    hypothesis: Hypothesis, observations: Observations, sample: CodedRows
) -> tuple[str, str]:
    """Return the full name of the model, with its kind of errors, and the reason for both."""
    model, reason = _basic_model(hypothesis, observations)
    if not (hypothesis.compare or hypothesis.slope):
        reason += " with chance"
    version = 3 if hypothesis.slope else 2
    if hypothesis.through:
        scale = " on log seconds" if "value" in observations.times else ""
        model = f"indirect effect{scale}, bootstrap"
        reason = (
            f"The effect is expected to pass through `{hypothesis.through}`, so two linear paths "
            "are multiplied; a product is not normal, so its interval comes from resampling people"
        )
    elif observations.type == "pick" and not hypothesis.slope:
        model += ", CR2 by person"
        reason += "; the errors are clustered by person"
    elif sample.item is not None:
        model += f", CR{version} by person and item"
        reason += "; answers are per item, so the errors allow for both people and items"
    elif sample.repeated:
        model += f", CR{version} by person"
        reason += "; each person has several values, so the errors are clustered by person"
    else:
        model += f", HC{version}"
        reason += "; each person has one value, and the errors allow for unequal variances"
    if hypothesis.is_omnibus:
        return f"{model}, omnibus F", f"{reason}. One test covers all of the compared levels."
    if hypothesis.expect == "equivalent":
        return f"{model}, TOST", f"{reason}. Equivalence is judged by two one-sided tests."
    return model, f"{reason}."


def _familiar_name(hypothesis: Hypothesis, observations: Observations, sample: CodedRows) -> str:
    """Return the name of the textbook test that this one equals on these rows, if there is one."""
    is_plain = (
        observations.type == "number"
        and not hypothesis.predictors
        and len(sample.compare) == len(sample.levels) == 1
        and sample.item is None
    )
    if not is_plain:
        return ""
    if not sample.repeated:
        return wording.familiar_name(hypothesis, within_people=False)
    if sample.within and len(sample.rows) == sample.people * len(sample.cells):
        return wording.familiar_name(hypothesis, within_people=True)
    return ""


def _method_sentences(
    hypothesis: Hypothesis, observations: Observations, sample: CodedRows
) -> Iterator[str]:
    """Yield the sentences on how the values enter the test, and then on the test itself."""
    for column, shortest in observations.times.items():
        yield wording.logged_times("The outcome" if column == "value" else f"`{column}`", shortest)
    if observations.mirrored:
        yield wording.MIRRORED
    elif observations.type != "pick" and set(sample.within) & set(sample.compare):
        yield wording.COMPLETE_PAIRS
    allows_for_items = observations.type != "pick" or bool(hypothesis.slope)
    yield from wording.sentences_on_the_test(
        hypothesis,
        observations.type,
        omnibus_within_people=hypothesis.is_omnibus and varies_within_people(sample),
        by_item=allows_for_items and sample.item is not None,
        is_trend=observations.is_trend,
    )


def with_logged_times(observations: Observations) -> Observations:
    """Replace each time by its natural logarithm, so that one long break cannot outweigh the rest.

    A caveat counts the times that were too short to have one.
    """
    logged = {}
    caveats = list(observations.caveats)
    for column, shortest in observations.times.items():
        seconds = observations.rows[column].astype(float)
        logged[column] = np.log(np.maximum(seconds, shortest))
        too_short = int((seconds < shortest).sum())
        if too_short:
            name = "the outcome" if column == "value" else f"`{column}`"
            caveats.append(
                f"{too_short} of {seconds.count()} values of {name} are below {shortest:g} s. "
                f"They count as {shortest:g} s, because 0 has no logarithm. The more there are, "
                "the more the estimate depends on that choice."
            )
    return replace(observations, rows=observations.rows.assign(**logged), caveats=tuple(caveats))


def _in_seconds(cell: CellResult) -> CellResult:
    """Turn a cell's mean of log seconds into its geometric mean."""
    estimate, low, high = np.exp([cell.estimate, cell.ci_low, cell.ci_high]).tolist()
    return replace(cell, estimate=estimate, ci_low=low, ci_high=high)
