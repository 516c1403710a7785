"""Gather the rows that a declared hypothesis is about, and test it.

The tests themselves are in `statistics/`. Where the data limit what a test can say, the functions
here append a sentence to a list of `caveats`, which the report prints under the result.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any, Literal

import pandas as pd

from recommender_core.analysis.observations import observations
from recommender_core.analysis.predictors import groups_by_answer, matching_values
from recommender_core.analysis.randomisation import limits_of
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.design_matrix import Levels
from recommender_core.analysis.statistics.hypotheses.observations import (
    Observations,
    column_for,
    compared_column,
)
from recommender_core.analysis.statistics.hypotheses.result import Result, with_holm_correction
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.analysis.variables import Variable
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend, recorded_measures
from recommender_core.experiment.plan.plan import (
    RECOMMENDER,
    ROUND,
    Measure,
    Plan,
    shortest_seconds,
)

_NO_AND_YES = {"no": 0.0, "yes": 1.0}


def hypothesis_results(sample: Sample) -> list[Result]:
    """Return the result of each declared hypothesis, with Holm's correction. A pilot has none."""
    # Several sections of a report need the results, and a bootstrap is slow.
    return sample.compute_once(_test_all)


def _test_all(sample: Sample) -> list[Result]:
    pairs = sample.compute_once(declared_observations)
    return with_holm_correction([run_test(*pair) for pair in pairs])


def declared_observations(sample: Sample) -> list[tuple[Hypothesis, Observations]]:
    """Return each declared hypothesis with the rows that it is about. A pilot has none."""
    declared = () if sample.is_pilot else sample.plan.hypotheses
    return [(hypothesis, observations_for(sample, hypothesis)) for hypothesis in declared]


# What the plan alone says about a hypothesis.


def kind_of(measure: Measure) -> Literal["number", "binary", "choice", "pick"]:
    """Return the kind of outcome, which decides the model. A choice of yes or no is binary."""
    return "binary" if set(measure.options) == set(_NO_AND_YES) else measure.type


def times_in(plan: Plan, hypothesis: Hypothesis) -> dict[str, float]:
    """Return the hypothesis's measures that are times, each with the least that it counts as."""
    times = {}
    for name in recorded_measures(hypothesis, plan):
        shortest = shortest_seconds(plan.measures_named(name)[0])
        if shortest:
            times[name] = shortest
    return times


def is_mirrored(plan: Plan, hypothesis: Hypothesis) -> bool:
    """Tell whether the hypothesis compares two lists on a scale that runs from one to the other."""
    measure = plan.measures_named(hypothesis.outcome)[0]
    if not (measure.per_list and measure.type == "number" and RECOMMENDER in hypothesis.compare):
        return False
    # Only a step of the type `compare` has values per list. Its `ask` is about all lists at once.
    variants: list[Any] = Outline(plan).variants[measure.step]
    return any(measure.questionnaire in settings.ask for settings in variants)


def factor_that_sets_slope(plan: Plan, hypothesis: Hypothesis) -> str | None:
    """Return the factor that sets the number of a slope: the round, or one of the items."""
    if hypothesis.slope is None:
        return None
    if is_trend(hypothesis, plan):
        return ROUND
    number, outcome = (plan.measures_named(n)[0] for n in (hypothesis.slope, hypothesis.outcome))
    return (
        number.set_by if number.step == outcome.step and number.set_by in outcome.varied else None
    )


# The rows of a hypothesis.


def observations_for(sample: Sample, hypothesis: Hypothesis) -> Observations:
    """Return the outcome's rows, skipped ones included, with the columns that the test needs."""
    measures = sample.plan.measures_named(hypothesis.outcome)
    outcome = measures[0]
    rows = _values(sample, measures, with_skipped=True)
    caveats = [*_reverse_key_caveats(sample, hypothesis), *limits_of([hypothesis], sample.plan)]
    over_rounds = is_trend(hypothesis, sample.plan)

    compared: dict[str, Sequence[str]] = {}
    for name in hypothesis.compare:
        if name in sample.all_factors:
            compared[name] = sample.all_factors[name]
        else:  # The hypothesis compares people by their answer to a question.
            rows[column_for(name)] = groups_by_answer(sample, rows, name, caveats)
            asked = sample.plan.measures_named(name)[0]
            compared[column_for(name)] = _possible_options(sample, asked)
    for name in recorded_measures(hypothesis, sample.plan)[1:]:
        if column_for(name) not in compared:
            values = _values(sample, sample.plan.measures_named(name))
            rows[column_for(name)] = matching_values(sample, rows, name, values, caveats)

    if outcome.per_list:
        rows = _pages_with_compared_lists(rows, hypothesis, outcome, caveats)
    if outcome.type == "pick":
        rows = rows.assign(choice_set=rows["step"])
    elif outcome.per_list and "list_position" not in rows:
        if outcome.per_item:  # `position` is then the item's place in its list.
            rows = rows.assign(list_position=rows["list"])
        else:
            rows = rows.rename(columns={"position": "list_position"})

    pairs = {compared_column(name, compared): pair for name, pair in hypothesis.compare.items()}
    sets_slope = factor_that_sets_slope(sample.plan, hypothesis)
    if over_rounds:
        rows = rows.assign(**{ROUND: pd.to_numeric(rows[ROUND]).astype(float)})
    elif hypothesis.slope and sets_slope:
        # At a level such as `control` the number does not exist, so nobody has skipped it.
        has_number = rows[column_for(hypothesis.slope)].notna()
        rows = rows[has_number.groupby(rows[sets_slope]).transform("any")]
    elif hypothesis.slope:
        caveats.append(f"`{hypothesis.slope}` was not set at random, so it need not be the cause.")
    # A predictor may be recorded in some arms only, as the number of adjustments is.
    answered = rows.dropna(subset=["value", *map(column_for, hypothesis.predictors)])
    factors = compared | _crossed_factors(sample, answered, pairs, outcome, sets_slope, caveats)
    kind = kind_of(outcome)
    options = _possible_options(sample, outcome) if kind == "choice" else ()
    times = {}
    for name, shortest in times_in(sample.plan, hypothesis).items():
        times["value" if name == hypothesis.outcome else column_for(name)] = shortest
    mirrored = is_mirrored(sample.plan, hypothesis)
    return Observations(kind, factors, rows, options, tuple(caveats), times, mirrored, over_rounds)


def applicable_factors(sample: Sample, rows: pd.DataFrame, measure: Measure) -> Levels:
    """Return the factors that have a level in all of a measure's rows, with their levels.

    Those that tell the lists or items of a page apart come first.
    """
    if measure.step in sample.untreated:  # A factor cannot act before assignment.
        return {}
    factors = dict(measure.varied)
    for name, levels in sample.all_factors.items():
        factors.setdefault(name, levels)
    return {name: levels for name, levels in factors.items() if (rows[name] != "").all()}


def _reverse_key_caveats(sample: Sample, hypothesis: Hypothesis) -> Iterator[str]:
    """Say which questions are reverse-keyed, lest a reader take an effect for its opposite."""
    for name in recorded_measures(hypothesis, sample.plan):
        measure = sample.plan.measures_named(name)[0]
        if not measure.question:
            continue
        variable = Variable.of(measure, sample.questionnaires)
        if variable.is_reversed:
            yield f"`{name}` is reverse-keyed, so a higher value means a lower answer."
        elif variable.question and variable.question.reverse:
            yield f"`{name}` is taken as given: its reverse key is for the score of its scale."


def _gathered_rows(sample: Sample) -> dict[Hashable, pd.DataFrame]:
    """Return an empty cache for `_values`. `Sample.compute_once` keeps one for each sample."""
    return {}


def _values(
    sample: Sample, measures: Sequence[Measure], *, with_skipped: bool = False
) -> pd.DataFrame:
    """Return the measures' observations, with numbers as values unless they are options."""
    # Several hypotheses are often about the same measure.
    gathered = sample.compute_once(_gathered_rows)
    key = (*((measure.step, measure.name) for measure in measures), with_skipped)
    if key not in gathered:
        gathered[key] = observations(sample, measures, with_skipped=with_skipped)
    rows = gathered[key].copy()
    kind = kind_of(measures[0])
    if kind == "binary":
        rows["value"] = rows["value"].map(_NO_AND_YES).astype(float)
    elif kind != "choice":
        rows["value"] = rows["value"].astype(float)
    return rows


def _possible_options(sample: Sample, measure: Measure) -> Sequence[str]:
    """Return the options of a choice that an included person can have given."""
    groups = sample.plan.groups
    if groups and measure.name == groups.question:
        return groups.labels
    if measure.questionnaire is None or measure.ticked:
        return measure.options
    questions = sample.questionnaires[measure.questionnaire].questions
    return next(q.eligible_options for q in questions if q.name == measure.question)


def _pages_with_compared_lists(
    rows: pd.DataFrame, hypothesis: Hypothesis, measure: Measure, caveats: list[str]
) -> pd.DataFrame:
    """Keep the pages that show two compared lists, as a list is judged against its neighbour."""
    for factor in hypothesis.compare.keys() & measure.varied.keys():
        levels = hypothesis.compare[factor]
        compared_lists = rows["list"].where(rows[factor].isin(levels))
        has_two = compared_lists.groupby([rows["person"], rows["step"]]).transform("nunique") > 1
        if has_two.any() and not has_two.all():
            lists = " beside ".join(levels) if len(levels) == 2 else "two of the compared lists"
            caveats.append(f"Only the pages that showed {lists} count.")
            rows = rows[has_two]
    return rows


def _crossed_factors(
    sample: Sample,
    rows: pd.DataFrame,
    compared: Levels,
    measure: Measure,
    sets_slope: str | None,
    caveats: list[str],
) -> dict[str, Sequence[str]]:
    """Return the other factors over whose levels the comparison is averaged.

    A factor is among them if each of its cells with the earlier ones has two people or more.
    The factor `sets_slope` never is, because the slope runs across its levels.
    """
    for name, pair in compared.items():
        rows = rows[rows[name].isin(pair)]
    crossed: dict[str, Sequence[str]] = {}
    for name, declared in applicable_factors(sample, rows, measure).items():
        levels = [level for level in declared if (rows[name] == level).any()]
        if name in (*compared, sets_slope) or len(declared) < 2 or not levels:
            continue
        earlier = {**compared, **crossed}
        people = rows.groupby([*earlier, name])["person"].nunique()
        cells = product(*earlier.values(), levels) if earlier else levels
        if all(people.get(cell, 0) >= 2 for cell in cells):
            crossed[name] = levels
            if len(levels) < len(declared):
                caveats.append(f"This holds for {name} = {' or '.join(levels)} only.")
        else:
            caveats.append(
                f"The levels of {name} are pooled, and do not count equally: some of their cells "
                "have fewer than two people."
            )
    return crossed
