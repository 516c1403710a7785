"""Scale scores with their reliability, and a summary of every question."""

from contextlib import suppress

import pandas as pd

from recommender_core.analysis.observations import of_included
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.shared import percent
from recommender_core.analysis.report.validity import validity
from recommender_core.analysis.report.wording import listed, spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.hypotheses import Assessment, assess
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.reliability import cronbach_alpha, item_rest_correlation
from recommender_core.analysis.variables import AnswerSheet, Variable

_ALPHA = ["alpha", "alpha_low", "alpha_high"]


def scales(document: Document, sample: Sample) -> None:
    document.exploratory("Scales and questions")
    names = [name for name, scale in sample.questionnaires.items() if scale.score]
    if answered := {name: _first_answers(sample, name) for name in names}:
        keyed = {name: _keyed_items(sample, name, rows) for name, rows in answered.items()}
        found = assess(keyed)
        _reliability(document, sample, answered, keyed, found)
        _by_version(document, sample, answered)
        _items(document, sample, keyed)
        if len(sample.included):
            validity(document, found)
    _other_questions(document, sample)


def _first_answers(sample: Sample, name: str) -> pd.DataFrame:
    """The rows with which each included person first answered this scale.

    Later answers would not be independent.
    """
    rows = sample.export.answers
    rows = of_included(sample, rows[rows["questionnaire"] == name])
    first = rows.sort_values(["at", "list"]).groupby("person")[["step", "list"]].transform("first")
    return rows[(rows[["step", "list"]] == first.reindex(rows.index)).all(axis=1)]


def _rescoring(sample: Sample, name: str) -> list[str]:
    """The other versions of the study that work out this scale's score in another way."""
    changes = sample.changes.items()
    return [version for version, found in changes if any(c.rescored == name for c in found)]


def _keyed_items(sample: Sample, name: str, answers: pd.DataFrame) -> pd.DataFrame:
    """By person, with the answers about a list's items averaged.

    Only answers to the scale as it is in the last version count: the step from 5 points to 7
    would pass for something that the items have in common.
    """
    answers = answers[~answers["version"].isin(_rescoring(sample, name))]
    scale = sample.questionnaires[name]
    sheet = AnswerSheet(answers, answers["person"].to_numpy(), len(sample.included))
    return pd.DataFrame({q.name: sheet.keyed(Variable(name, name, scale, q)) for q in scale.scored})


def _score_of(answers: pd.DataFrame) -> dict[str, float]:
    return mean_of(answers.groupby("person")["score"].mean())._asdict()


def _reliability(
    document: Document,
    sample: Sample,
    answered: dict[str, pd.DataFrame],
    keyed: dict[str, pd.DataFrame],
    found: Assessment,
) -> None:
    rows, problems = [], {}
    for name, items in keyed.items():
        row = {"scale": name, "items": items.shape[1]} | _score_of(answered[name])
        try:
            row |= dict(zip(_ALPHA, cronbach_alpha(items), strict=True))
        except NotEstimable as why:
            problems[name] = why
        rows.append(row)
    table = pd.DataFrame(rows, columns=["scale", "items", "n", "mean", "sd", *_ALPHA])
    table = table.merge(found.scales[["scale", "omega", "ave"]])
    document.table("scales", table, "Scale scores after reverse keys, and their reliability")
    for row in table.to_dict("records"):
        name = row["scale"]
        if _rescoring(sample, name):
            alike = keyed[name].notna().any(axis=1).sum()
            document.note(
                f"The scale {spoken(name)} changed during collection. Its M and SD pool all "
                f"{row['n']:,} people, each scored by the version that they met. Its reliability, "
                f"items and factor are those of the {alike:,} who met it as in the last version."
            )
        if name in problems:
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
    is_alike = ~answers["version"].isin(_rescoring(sample, name))
    answers = sample.rows_of_included(answers[(answers["questionnaire"] == name) & is_alike])
    keyed = answers.pivot_table("keyed", ["person", "step", "item"], "question")
    return cronbach_alpha(keyed.reindex(columns=[q.name for q in scale.scored]))[0]


def _by_version(document: Document, sample: Sample, answered: dict[str, pd.DataFrame]) -> None:
    rows = []
    for name in (name for name in answered if _rescoring(sample, name)):
        for version, own in answered[name].groupby("version"):
            items = own.dropna(subset="score").pivot_table("keyed", "person", "question")
            row = {"scale": name, "study_fingerprint": version, "items": items.shape[1]}
            row |= {"points": own["points"].max()} | _score_of(own)
            with suppress(NotEstimable):
                row |= dict(zip(_ALPHA, cronbach_alpha(items), strict=True))
            rows.append(row)
    if rows:
        columns = ["scale", "study_fingerprint", "items", "points", "n", "mean", "sd", *_ALPHA]
        table = pd.DataFrame(rows, columns=columns).astype({"points": "Int64"})
        document.table("scale_versions", table, "The scales that changed, in each version")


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
    caption = "Questions answered with a number"
    if turned := [each.name for each in sample.variables.values() if each.is_reversed]:
        caption += f", with {listed(turned)} reverse-keyed"
    document.table("questions", table, caption, show=show)
    table = pd.DataFrame(choices, columns=["question", "option", "n", "percent"])
    document.table("options", table, "Questions answered with an option", show=show)
