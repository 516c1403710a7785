"""Scale scores with their reliability, and a summary of every question."""

import numpy as np
import pandas as pd

from recommender_core.analysis.observations import of_included
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.shared import percent
from recommender_core.analysis.report.validity import validity
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.reliability import cronbach_alpha, item_rest_correlation
from recommender_core.analysis.variables import AnswerSheet, Variable
from recommender_core.inference import Assessment, assess

_ALPHA = ["alpha", "alpha_low", "alpha_high"]


def scales(document: Document, sample: Sample) -> None:
    document.exploratory("Scales and questions")
    names = [name for name, scale in sample.questionnaires.items() if scale.score]
    if answered := {name: _first_answers(sample, name) for name in names}:
        keyed = {name: answers.drop(columns=name) for name, answers in answered.items()}
        found = assess(keyed)
        _reliability(document, sample, answered, found)
        _items(document, sample, keyed)
        if len(sample.included):
            validity(document, found)
    _other_questions(document, sample)


def _first_answers(sample: Sample, name: str) -> pd.DataFrame:
    """By person: the score and the keyed items, where they first answered this scale.

    Later answers would not be independent. Answers about a list's items are averaged.
    """
    scale, rows = sample.questionnaires[name], sample.export.answers
    rows = of_included(sample, rows[rows["questionnaire"] == name])
    first = rows.sort_values(["at", "list"]).groupby("person")[["step", "list"]].transform("first")
    is_first = (rows[["step", "list"]] == first.reindex(rows.index)).all(axis=1)
    sheet = AnswerSheet(rows, np.where(is_first, rows["person"], -1), len(sample.included))
    items = {
        question.name: scale.keyed(question, sheet.values(Variable(name, name, scale, question)))
        for question in scale.scored
    }
    return pd.DataFrame({name: sheet.values(Variable(name, name, scale)), **items})


def _reliability(
    document: Document, sample: Sample, answered: dict[str, pd.DataFrame], found: Assessment
) -> None:
    rows, problems = [], {}
    for name, answers in answered.items():
        row = {"scale": name, "items": answers.shape[1] - 1} | mean_of(answers[name])._asdict()
        try:
            row |= dict(zip(_ALPHA, cronbach_alpha(answers.drop(columns=name)), strict=True))
        except NotEstimable as why:
            problems[name] = why
        rows.append(row)
    table = pd.DataFrame(rows, columns=["scale", "items", "n", "mean", "sd", *_ALPHA])
    table = table.merge(found.scales[["scale", "omega", "ave"]])
    document.table("scales", table, "Scale scores after reverse keys, and their reliability")
    for row in table.to_dict("records"):
        if (name := row["scale"]) in problems:
            document.cannot(f"Cronbach's alpha of {name}", problems[name])
            continue
        omega = "" if pd.isna(row["omega"]) else f", and McDonald's ω = {apa.bounded(row['omega'])}"
        repeated = name not in sample.columns
        document.text(
            f"The {row['items']} items of {spoken(name)} (M = {apa.number(row['mean'])}, "
            f"SD = {apa.number(row['sd'])}) had Cronbach's α = {apa.bounded(row['alpha'])}, "
            f"{apa.bounded_interval(row['alpha_low'], row['alpha_high'])}{omega}."
            + " It was asked several times; this section uses each person's first."
            * repeated
        )
        if name in protocol_of(sample.description).per_item:
            with document.attempt(f"Cronbach's alpha of {name} for a single recommendation"):
                document.text(
                    "That is for each person's answers averaged over the recommendations. For a "
                    f"single recommendation, α = {apa.bounded(_alpha_per_item(sample, name))}."
                )


def _alpha_per_item(sample: Sample, name: str) -> float:
    """One row per person and recommended item. Such rows are dependent, so it has no interval."""
    answers, scale = sample.export.answers, sample.questionnaires[name]
    answers = sample.rows_of_included(answers[answers["questionnaire"] == name])
    wide = answers.pivot_table("value", ["person", "step", "item"], "question")
    wide = wide.reindex(columns=[q.name for q in scale.scored])
    keyed = pd.DataFrame({q.name: scale.keyed(q, wide[q.name]) for q in scale.scored})
    return cronbach_alpha(keyed)[0]


def _items(document: Document, sample: Sample, keyed: dict[str, pd.DataFrame]) -> None:
    rows = []
    for name, items in keyed.items():
        for question in sample.questionnaires[name].scored:
            n, mean, sd, *_ = mean_of(items[question.name])
            r = item_rest_correlation(items, question.name)
            rows.append((name, question.name, int(question.reverse), n, mean, sd, r))
    columns = ["scale", "question", "reversed", "n", "mean", "sd", "item_rest_r"]
    table, caption = pd.DataFrame(rows, columns=columns), "The scales' items after reverse keys"
    document.table("scale_items", table, caption, show=bool(len(sample.included)))


def _other_questions(document: Document, sample: Sample) -> None:
    numbers, choices, show = [], [], bool(len(sample.included))
    for variable in sample.variables.values():
        question, scale = variable.question, variable.questionnaire
        if (
            not question
            or question.is_attention_check
            or (scale.score and question in scale.scored)
        ):
            continue
        values = sample.included[variable.column]
        if not variable.options:
            numbers.append((variable.name, *mean_of(values)[:3], values.min(), values.max()))
        for option in variable.options:
            n = int((values == option).sum())
            choices.append((variable.name, option, n, percent(n, (values != "").sum())))
    table = pd.DataFrame(numbers, columns=["question", "n", "mean", "sd", "minimum", "maximum"])
    document.table("questions", table, "Questions answered with a number", show=show)
    table = pd.DataFrame(choices, columns=["question", "option", "n", "percent"])
    document.table("options", table, "Questions answered with an option", show=show)
