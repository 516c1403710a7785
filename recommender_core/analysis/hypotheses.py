"""A declared hypothesis and the rows that it is about, brought together for its test."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Literal
from weakref import WeakKeyDictionary

import pandas as pd

from recommender_core.analysis.observations import look_up, observations
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import hypotheses
from recommender_core.analysis.statistics.hypotheses.observations import column_for, compared_column
from recommender_core.analysis.variables import Variable
from recommender_core.experiment.plan.durations import shortest_seconds
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure, Plan
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.recommendations.compare import CompareScreen
from recommender_core.experiment.screens.sequence import Sequence as Screens

Levels = dict[str, Sequence[str]]
_YES = {"no": 0.0, "yes": 1.0}
_RESULTS: WeakKeyDictionary[Sample, list[hypotheses.Result]] = WeakKeyDictionary()
"""Several sections of a report need a sample's results, and a bootstrap is slow."""


def results(sample: Sample) -> list[hypotheses.Result]:
    """Of the declared hypotheses, in their order and with Holm's correction. A pilot has none."""
    if sample not in _RESULTS:
        declared = () if sample.is_pilot else sample.plan.hypotheses
        found = [hypotheses.test(each, observed(sample, each)) for each in declared]
        _RESULTS[sample] = hypotheses.holm(found)
    return _RESULTS[sample]


def kind_of(measure: Measure) -> Literal["number", "binary", "choice", "pick"]:
    return "binary" if set(measure.options) == set(_YES) else measure.type


def times_in(plan: Plan, hypothesis: Hypothesis) -> dict[str, float]:
    """The measures of a hypothesis that are times, each with the least that it counts as."""
    shortest = {
        name: shortest_seconds(plan.measures_named(name)[0]) for name in hypothesis.measures
    }
    return {name: seconds for name, seconds in shortest.items() if seconds}


def is_mirrored(plan: Plan, hypothesis: Hypothesis) -> bool:
    """Whether it compares two lists on a scale that runs from one of them to the other."""
    measure = plan.measures_named(hypothesis.outcome)[0]
    if not (measure.per_list and measure.type == "number" and RECOMMENDER in hypothesis.compare):
        return False
    screens = (s for s in Screens(plan, EXPERIMENT).screens if s.name == measure.step)
    return any(
        isinstance(s, CompareScreen) and measure.questionnaire in s.settings.ask for s in screens
    )


def observed(sample: Sample, hypothesis: Hypothesis) -> hypotheses.Observations:
    """The outcome's rows, skipped ones included, with what the hypothesis needs beside them."""
    measures = sample.plan.measures_named(hypothesis.outcome)
    rows = _values(sample, measures, with_skipped=True)
    caveats = list(_on_reverse_keys(sample, hypothesis))
    compared: Levels = {}
    for name in hypothesis.compare:
        if name in sample.all_factors:
            compared[name] = sample.all_factors[name]
        else:
            entry = [m for m in sample.plan.measures_named(name) if m.step in sample.untreated]
            caveats.append(f"`{name}` was not assigned at random, so it need not be the cause.")
            answers = observations(sample, entry[:1])
            rows[column_for(name)] = look_up(rows, answers, ["person"], "value").fillna("")
            compared[column_for(name)] = _options(sample, entry[0])
    for name in filter(None, [*hypothesis.covariates, hypothesis.through]):
        if column_for(name) not in compared:
            rows[column_for(name)] = _beside(sample, rows, name, caveats)
    if measures[0].per_list:
        rows = _shown_together(rows, hypothesis, measures[0], caveats)
    if measures[0].type == "pick":
        rows = rows.assign(choice_set=rows["step"])
    elif measures[0].per_list and "list_position" not in rows:
        rows = rows.rename(columns={"position": "list_position"})
    pairs = {compared_column(name, compared): pair for name, pair in hypothesis.compare.items()}
    factors = compared | _others(sample, rows[rows["value"].notna()], pairs, measures[0], caveats)
    kind = kind_of(measures[0])
    options = _options(sample, measures[0]) if kind == "choice" else ()
    times = {
        "value" if name == hypothesis.outcome else column_for(name): shortest
        for name, shortest in times_in(sample.plan, hypothesis).items()
    }
    mirrored = is_mirrored(sample.plan, hypothesis)
    return hypotheses.Observations(kind, factors, rows, options, tuple(caveats), times, mirrored)


def _on_reverse_keys(sample: Sample, hypothesis: Hypothesis) -> Iterator[str]:
    """Without these sentences, a reader could take an effect for its opposite."""
    for name in hypothesis.measures:
        measure = sample.plan.measures_named(name)[0]
        if not measure.question:
            continue
        variable = Variable.of(measure, sample.questionnaires)
        if variable.is_reversed:
            yield f"`{name}` is reverse-keyed, so a higher value means a lower answer."
        elif variable.question and variable.question.reverse:
            yield f"`{name}` is taken as given: its reverse key is for the score of its scale."


def _values(
    sample: Sample, measures: Sequence[Measure], *, with_skipped: bool = False
) -> pd.DataFrame:
    rows = observations(sample, measures, with_skipped=with_skipped)
    if kind_of(measures[0]) == "binary":
        return rows.assign(value=rows["value"].map(_YES).astype(float))
    return rows if measures[0].type == "choice" else rows.astype({"value": float})


def _options(sample: Sample, measure: Measure) -> Sequence[str]:
    """Those that an included person can have."""
    groups = sample.plan.groups
    if groups and measure.name == groups.question:
        return groups.labels
    if measure.questionnaire is None:
        return measure.options
    questions = sample.questionnaires[measure.questionnaire].questions
    return next(q.eligible_options for q in questions if q.name == measure.question)


def _beside(sample: Sample, rows: pd.DataFrame, name: str, caveats: list[str]) -> pd.Series:
    """A covariate or mediator for each row: of the same person, within levels and item."""
    measures = sample.plan.measures_named(name)
    other = _values(sample, measures)
    shared = [*sample.factors_within(measures[0]), "item"]
    keys = ["person", *(k for k in shared if (rows[k] != "").all() and (other[k] != "").all())]
    if other.duplicated(keys).any():
        values = other.groupby(keys)["value"]
        if pd.api.types.is_numeric_dtype(other["value"]):
            other, what = values.mean().reset_index(), "Their mean is used"
        else:
            other, what = other[values.transform("nunique") == 1], "They count where they agree"
        caveats.append(f"`{name}` has several values for one value of the outcome. {what}.")
    return look_up(rows, other, keys, "value")


def _shown_together(
    rows: pd.DataFrame, hypothesis: Hypothesis, measure: Measure, caveats: list[str]
) -> pd.DataFrame:
    """A list is judged against its neighbour, so a page counts if it shows both compared lists."""
    for factor in hypothesis.compare.keys() & measure.varied.keys():
        shown = rows[factor].isin(hypothesis.compare[factor])
        both = shown.groupby([rows["person"], rows["step"]]).transform("sum") > 1
        if both.any() and not both.all():
            first, second = hypothesis.compare[factor]
            caveats.append(f"Only the pages that showed {first} beside {second} count.")
            rows = rows[both]
    return rows


def _others(
    sample: Sample,
    rows: pd.DataFrame,
    compared: Mapping[str, Sequence[str]],
    measure: Measure,
    caveats: list[str],
) -> Levels:
    """The factors over which the comparison is averaged: those crossed with it in these rows."""
    for name, pair in compared.items():
        rows = rows[rows[name].isin(pair)]
    kept = dict(compared)
    others: Levels = {}
    for name, declared in factors_of(sample, rows, measure):
        levels = [level for level in declared if (rows[name] == level).any()]
        if name in compared or len(declared) < 2 or not levels:
            continue
        people = rows.groupby([*kept, name])["person"].nunique()
        cells = product(*kept.values(), levels) if kept else levels
        if all(people.get(cell, 0) >= 2 for cell in cells):
            kept[name] = others[name] = levels
            if len(levels) < len(declared):
                caveats.append(f"This holds for {name} = {' or '.join(levels)} only.")
        else:
            caveats.append(
                f"The levels of {name} are pooled, and do not count equally: some of their cells "
                "have fewer than two people."
            )
    return others


def factors_of(
    sample: Sample, rows: pd.DataFrame, measure: Measure
) -> Iterator[tuple[str, Sequence[str]]]:
    """The factors that apply to all of a measure's rows, with their levels.

    First comes what tells the options of a page apart. A factor cannot act before assignment.
    """
    if measure.step in sample.untreated:
        return
    for name, levels in (measure.varied | sample.all_factors | measure.varied).items():
        if (rows[name] != "").all():
            yield name, levels
