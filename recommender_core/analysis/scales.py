"""Work out each scale's score and reliability, and the factor analysis of all scales together."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from recommender_core.analysis.observations import included_rows
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.scales import Assessment, assess, cronbach_alpha
from recommender_core.analysis.variables import AnswerSheet, Variable

_ALPHA_COLUMNS = ["alpha", "alpha_low", "alpha_high"]


@dataclass(frozen=True)
class ScaleResults:
    """ScaleResults holds what the report and the methods section say about a study's scales."""

    table: pd.DataFrame
    """This has a row per scale, with its mean, Cronbach's α, McDonald's ω and its AVE."""
    why_no_alpha: dict[str, NotEstimable]
    keyed_items: dict[str, pd.DataFrame]
    """Each scale has a table here, with a row per included person and a column per item."""
    factor_analysis: Assessment


def scale_names(sample: Sample) -> list[str]:
    """Return the names of the questionnaires that have a score."""
    return [name for name, questionnaire in sample.questionnaires.items() if questionnaire.score]


def assess_scales(sample: Sample) -> ScaleResults:
    """Return the results for the scales of a study that has at least one."""
    return sample.compute_once(_assess_scales)


def _assess_scales(sample: Sample) -> ScaleResults:
    rows, why_no_alpha, keyed_items = [], {}, {}
    for name in scale_names(sample):
        answers = _first_answers(sample, name)
        items = keyed_items[name] = _keyed_items(sample, name, answers)
        row = {"scale": name, "items": items.shape[1]} | _mean_score(answers)
        try:
            row |= dict(zip(_ALPHA_COLUMNS, cronbach_alpha(items), strict=True))
        except NotEstimable as why:
            why_no_alpha[name] = why
        rows.append(row)
    factor_analysis = assess(keyed_items)
    table = pd.DataFrame(rows, columns=["scale", "items", "n", "mean", "sd", *_ALPHA_COLUMNS])
    table = table.merge(factor_analysis.scales[["scale", "omega", "ave"]])
    return ScaleResults(table, why_no_alpha, keyed_items, factor_analysis)


def versions_that_rescore(sample: Sample, scale: str) -> list[str]:
    """Return the other versions of the study that work out this scale's score in another way."""
    return [
        version
        for version, changes in sample.changes.items()
        if any(change.rescored == scale for change in changes)
    ]


def scales_by_version(sample: Sample) -> pd.DataFrame:
    """Return the score and α of each scale that changed during collection, in each version."""
    rows = []
    for name in scale_names(sample):
        if not versions_that_rescore(sample, name):
            continue
        for version, answers in _first_answers(sample, name).groupby("version"):
            items = answers.dropna(subset="score").pivot_table("keyed", "person", "question")
            row = {"scale": name, "study_fingerprint": version, "items": items.shape[1]}
            row |= {"points": answers["points"].max()} | _mean_score(answers)
            with suppress(NotEstimable):
                row |= dict(zip(_ALPHA_COLUMNS, cronbach_alpha(items), strict=True))
            rows.append(row)
    columns = ["scale", "study_fingerprint", "items", "points", "n", "mean", "sd", *_ALPHA_COLUMNS]
    return pd.DataFrame(rows, columns=columns).astype({"points": "Int64"})


def alpha_per_item(sample: Sample, scale: str) -> float:
    """Return α over one row per person and recommended item.

    Such rows depend on each other, so this α has no interval.
    """
    answers = sample.export.answers
    is_alike = ~answers["version"].isin(versions_that_rescore(sample, scale))
    answers = sample.rows_of_included(answers[(answers["questionnaire"] == scale) & is_alike])
    keyed = answers.pivot_table("keyed", ["person", "step", "item"], "question")
    items = [question.name for question in sample.questionnaires[scale].scored]
    return cronbach_alpha(keyed.reindex(columns=items))[0]


def _first_answers(sample: Sample, scale: str) -> pd.DataFrame:
    """Return the rows with which each included person first answered this scale.

    Later answers would not be independent.
    """
    rows = sample.export.answers
    rows = included_rows(sample, rows[rows["questionnaire"] == scale])
    first = rows.sort_values(["at", "list"]).groupby("person")[["step", "list"]].transform("first")
    return rows[(rows[["step", "list"]] == first.reindex(rows.index)).all(axis=1)]


def _keyed_items(sample: Sample, scale: str, answers: pd.DataFrame) -> pd.DataFrame:
    """Return each person's keyed answer to each item, averaged over the things that they judged.

    Only answers to the scale as it is in the last version count: the step from 5 points to 7
    would pass for something that the items have in common.
    """
    answers = answers[~answers["version"].isin(versions_that_rescore(sample, scale))]
    sheet = AnswerSheet(answers, answers["person"].to_numpy(), len(sample.included))
    questionnaire = sample.questionnaires[scale]
    columns = {
        question.name: sheet.keyed_values(Variable(question.name, scale, questionnaire, question))
        for question in questionnaire.scored
    }
    return pd.DataFrame(columns)


def _mean_score(answers: pd.DataFrame) -> dict[str, float]:
    return mean_of(answers.groupby("person")["score"].mean())._asdict()
