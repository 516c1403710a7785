"""Find, for each value of an outcome, the predictor's value or the answer that goes with it.

Where a person has several to choose from, a sentence on that is appended to `caveats`.
"""

from collections.abc import Sequence

import pandas as pd

from recommender_core.analysis.observations import look_up, observations
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.timeline import in_different_repeats, step_and_repeat


def matching_values(
    sample: Sample, rows: pd.DataFrame, name: str, values: pd.DataFrame, caveats: list[str]
) -> pd.Series:
    """Return one of the `values` of the measure `name` for each of the outcome's `rows`.

    The value is of the same person and, as far as both have them, the same levels, round and item.
    """
    keys = ["person"]
    for key in (*sample.factors_within(sample.plan.measures_named(name)[0]), "item"):
        if (rows[key] != "").all() and (values[key] != "").all():
            keys.append(key)
    if values.duplicated(keys).any():
        grouped = values.groupby(keys)["value"]
        if pd.api.types.is_numeric_dtype(values["value"]):
            values = grouped.mean().reset_index()
            remedy = "Their mean is used"
        else:
            values = values[grouped.transform("nunique") == 1]
            remedy = "They count where they agree"
        caveats.append(f"`{name}` has several values for one value of the outcome. {remedy}.")
    return look_up(rows, values, keys, "value")


def groups_by_answer(
    sample: Sample, rows: pd.DataFrame, question: str, caveats: list[str]
) -> pd.Series:
    """Return the answer to a single choice that puts each row into its group, or "" for none."""
    measures = sample.plan.measures_named(question)
    steers = question in sample.plan.answer_options
    if not steers:  # An answer from before assignment is the one that no condition can have moved.
        measures = [each for each in measures if each.step in sample.untreated][:1] or measures
    answers = observations(sample, measures)
    if answers["person"].is_unique:
        groups = look_up(rows, answers, ["person"], "value")
    elif steers:
        groups = _answers_in_force(sample, rows, answers, measures)
    else:
        groups = matching_values(sample, rows, question, answers, caveats)
    return groups.astype(object).where(groups.notna(), "")


def _answers_in_force(
    sample: Sample, rows: pd.DataFrame, answers: pd.DataFrame, measures: Sequence[Measure]
) -> pd.Series:
    """Return the answer by which each row's page was drawn, which is the latest one before it.

    An answer on the page itself counts only if it is a control, as that redraws the page.
    """
    outline = sample.outline
    controlled = {
        step.name
        for step in outline.steps
        for ask in outline.asks_of(step)
        if ask.is_control and ask.questionnaire == measures[0].questionnaire
    }
    timeline = [placed.name for placed in outline.placed]
    by_step = dict(list(answers.groupby("step")))
    in_force = pd.Series(None, rows.index, dtype=object)
    for step, own_rows in rows[rows["step"].isin(timeline)].groupby("step"):
        end = timeline.index(step) + (step_and_repeat(step)[0] in controlled)
        earlier = [
            by_step[other]
            for other in reversed(timeline[:end])
            if other in by_step and not in_different_repeats(sample.plan, step, other)
        ]
        if earlier:  # `look_up` takes a person's first row, and the latest step comes first.
            in_force[own_rows.index] = look_up(own_rows, pd.concat(earlier), ["person"], "value")
    return in_force
