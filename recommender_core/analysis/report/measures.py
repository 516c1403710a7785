"""Describe every measure by the levels of each factor, and the picks by their position."""

from collections import Counter
from collections.abc import Iterator
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recommender_core.analysis.hypotheses import kind_of
from recommender_core.analysis.observations import declared_steps, observations
from recommender_core.analysis.predictors import groups_by_answer
from recommender_core.analysis.randomisation import FIXED_ORDER, not_randomised
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.design_matrix import ALL
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.result import Result
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import ROUND, Measure
from recommender_core.experiment.prose import spoken

_LEVEL_COLUMNS = [
    *("measure", "option", "factor", "level"),
    *("n", "mean", "sd", "ci_low", "ci_high", "median", "skipped"),
]
_POSITION_COLUMNS = ["measure", "options", "position", "n", "share", "ci_low", "ci_high"]


class DescribedMeasure(NamedTuple):
    """A DescribedMeasure holds a measure's observations, skipped ones included."""

    name: str
    """This is the measure's name, with its step if several steps record it."""
    measure: Measure
    rows: pd.DataFrame
    values_by_option: dict[str, np.ndarray]
    """A number stands under "". A choice has a 1 or 0 per row under each of its options."""


def described_measures(sample: Sample) -> list[DescribedMeasure]:
    """Return the measures after assignment that have rows, without the items of scales."""
    return sample.compute_once(_described_measures)


def _described_measures(sample: Sample) -> list[DescribedMeasure]:
    measures = [measure for measure in sample.measures if _is_described(sample, measure)]
    rows = observations(sample, measures, with_skipped=True)
    row_numbers = rows.groupby([rows["measure"], declared_steps(rows)]).indices
    name_counts = Counter(measure.name for measure in sample.measures)
    described = []
    for measure in measures:
        if (measure.name, measure.step) in row_numbers:
            own = rows.iloc[row_numbers[measure.name, measure.step]]
            name, values = (
                _unique_name(measure, name_counts),
                _numbers_by_option(measure, own["value"]),
            )
            described.append(DescribedMeasure(name, measure, own, values))
    return described


def report_measures(document: Document, sample: Sample) -> None:
    """Add the mean of each measure after assignment, at each level of each factor."""
    described = []
    for each in described_measures(sample):
        described += [{"measure": each.name} | row for row in _describe_by_level(sample, each)]
    table = pd.DataFrame(described, columns=_LEVEL_COLUMNS)
    if described:
        document.exploratory_section("Measures by condition")
        document.text(
            "Each person counts once per level, with the mean of their values there. For an option "
            "or a pick, the mean is a share. The other factors are pooled, and nothing is tested. "
            "Everyone who answered at a level counts there, so where values were skipped, the "
            "levels hold different people."
        )
    for factor in table["factor"].unique():
        if factor in sample.plan.answer_options:
            document.note(not_randomised(sample.plan, factor))
        elif factor == ROUND and sample.plan.has_rounds:
            document.note(FIXED_ORDER)
    document.table("measures_by_level", table, "Every measure by level")


def _is_described(sample: Sample, measure: Measure) -> bool:
    """Tell whether a measure belongs in the table of measures by level."""
    steps = sample.steps_asking(measure.questionnaire) if measure.questionnaire else [measure.step]
    if sample.untreated.issuperset(steps):
        return False
    if measure.source == "choices":  # Picks of items are described by their position.
        return False
    if measure.question is None:
        return True
    scale = sample.questionnaires[str(measure.questionnaire)]
    question = next(q for q in scale.questions if q.name == measure.question)
    is_item = scale.score and question in scale.scored  # It is described with its scale.
    return not is_item and not question.is_attention_check


def _unique_name(measure: Measure, name_counts: Counter[str]) -> str:
    """Return the measure's name, with its step if several steps record it."""
    if name_counts[measure.name] == 1:
        return measure.name
    name = f"{measure.step}.{measure.name}"
    # The step's own `offer.diversity` may stand beside a question `diversity` that it asks.
    return f"{name} (answer)" if name in name_counts else name


def _describe_by_level(sample: Sample, described: DescribedMeasure) -> Iterator[dict[str, Any]]:
    """Yield a row per option of the measure and level of each factor that varies in its rows.

    A question whose answer decides what a person meets counts as a factor here.
    """
    _, measure, rows, values_by_option = described
    columns = {factor: (rows[factor], levels) for factor, levels in sample.all_factors.items()}
    for question, options in sample.plan.answer_options.items():
        if question != measure.question and not sample.is_pilot:
            columns[question] = groups_by_answer(sample, rows, question, []), options
    splits = {}
    for factor, (column, levels) in columns.items():
        if column.nunique() > 1:
            splits[factor] = {level: column.to_numpy() == level for level in levels}
    if not splits:
        splits[ALL] = {ALL: np.full(len(rows), True)}
    person = rows["person"].to_numpy()
    for option, values in values_by_option.items():
        for factor, masks in splits.items():
            for level, is_at_level in masks.items():
                if is_at_level.any():
                    summary = summary_of(measure, values[is_at_level], person[is_at_level])
                    yield {"option": option, "factor": factor, "level": level} | summary


def _numbers_by_option(measure: Measure, values: pd.Series) -> dict[str, np.ndarray]:
    """Return a number as it is, under "", or else a column of 1 and 0 for each option."""
    options = ["yes"] if kind_of(measure) == "binary" else measure.options
    if not options:
        return {"": values.to_numpy(float)}
    skipped = values.isna().to_numpy()
    return {option: np.where(skipped, nan, values.to_numpy() == option) for option in options}


def summary_of(measure: Measure, values: np.ndarray, person: np.ndarray) -> dict[str, float]:
    """Sum up values, among which NaN is a skipped one, so that each person counts once."""
    is_given = ~np.isnan(values)
    counts = np.bincount(person[is_given])
    sums = np.bincount(person[is_given], values[is_given])
    personal_means = sums[counts > 0] / counts[counts > 0]
    summary = mean_of(personal_means)._asdict()
    summary |= {"median": nan, "skipped": int((~is_given).sum())}
    if measure.type != "number":  # The mean is a share.
        summary["ci_low"] = max(summary["ci_low"], 0)
        summary["ci_high"] = min(summary["ci_high"], 1)
    elif len(personal_means):
        summary["median"] = np.median(personal_means)
    return summary


def report_pick_positions(document: Document, sample: Sample) -> None:
    """Add whether the place of an item or a list on its page draws picks."""
    rows, sentences = [], []
    for measure in sample.measures:
        if measure.type != "pick":
            continue
        shown = observations(sample, [measure])
        shown["options"] = shown.groupby(["person", "step"])["value"].transform("size")
        for options, picks in shown[shown["value"] == 1].groupby("options"):
            result = _test_equal_shares(measure, picks, options)
            for cell in result.cells:
                figures = cell.n, cell.estimate, cell.ci_low, cell.ci_high
                rows.append((measure.name, options, int(cell.option), *figures))
            if result.estimable:
                sentences.append(
                    f"In the step “{spoken(measure.step)}”, the {options} positions were "
                    f"{apa.significantly(result.p)} different in their share of the picks, "
                    f"{apa.p_value(result.p)}."
                )
    if not rows:
        return
    document.exploratory_section("Picks by position")
    document.text(
        "Lists stand side by side in random order, so a difference between their positions is an "
        "effect of the side. Within a list, position and the recommender's rank go together."
    )
    table = pd.DataFrame(rows, columns=_POSITION_COLUMNS)
    document.table("picks_by_position", table, "Picks by position")
    for sentence in sentences:
        document.text(sentence)


def _test_equal_shares(measure: Measure, picks: pd.DataFrame, options: int) -> Result:
    """Test whether each of so many positions gets the same share of the picks."""
    positions = [str(position) for position in range(1, options + 1)]
    rows = picks[["person"]].assign(value=picks["position"].astype(int).astype(str))
    equal = Hypothesis(name="position", outcome=measure.name)
    return run_test(equal, Observations("choice", {}, rows, positions))
