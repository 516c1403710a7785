"""Whether the recommender tells liked from disliked items: Table 3 of Krause et al. (2025)."""

from typing import Any

import pandas as pd

from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.f_tests import report_anova
from recommender_core.analysis.report.factor_columns import factor_column
from recommender_core.analysis.report.shared import (
    ONE_TAILED_COLUMNS,
    cells,
    cells_and_total,
    one_tailed_test,
)
from recommender_core.analysis.report.wording import cell_name
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.terms import LinearModel
from recommender_core.papers.debiasing.results.ancova import design_terms
from recommender_core.papers.debiasing.results.differences import differences


def top_hits(recommendations: pd.DataFrame) -> pd.DataFrame:
    """By participant: how many of k predicted-top items got ranks 1 to k, and the chance level."""
    ranked = recommendations[recommendations["role"].isin(("rerank_top", "rerank_bottom"))]
    top, person = ranked["role"] == "rerank_top", ranked["participant"]
    hit = top & (ranked["rank_given"] <= top.groupby(person).transform("sum"))
    tops = top.groupby(person)
    chance = tops.sum() ** 2 / tops.size()
    return pd.DataFrame({"top_hits": hit.groupby(person).sum(), "chance": chance}, dtype=float)


def accuracy(document: Document, sample: Sample) -> None:
    task = protocol_of(sample.description).ranks_once
    if task is None:
        return
    document.exploratory("Recommendation accuracy")
    if not (task.rerank_top and task.rerank_bottom):
        document.cannot("Accuracy", "the study has no ranking of both top and bottom items")
        return
    document.text(
        f"Each person ranked {task.rerank_top} items that their recommender placed near the top "
        f"and {task.rerank_bottom} from the bottom. The score counts the former among the person's "
        f"own top {task.rerank_top}."
    )
    people = sample.included[["participant", *sample.between]]
    scores = top_hits(sample.export.recommendations).rename(columns={"chance": "_chance"})
    people = people.join(scores, on="participant")
    _against_chance(document, sample, people)
    if len(people) and any(len(levels) > 1 for levels in sample.factors.values()):
        _between_arms(document, sample, people)


def _against_chance(document: Document, sample: Sample, people: pd.DataFrame) -> None:
    rows: list[dict[str, Any]] = []
    problems = {}
    for cell, own in cells_and_total(people, sample.factors):
        row = {**cell, **mean_of(own["top_hits"])._asdict(), "chance": own["_chance"].mean()}
        try:
            row |= one_tailed_test(own["top_hits"] - own["_chance"])
        except NotEstimable as why:
            problems[len(rows)] = why
        rows.append(row)
    places = [*(f"with {cell_name(cell)}" for cell, _ in cells(people, sample.factors)), "overall"]
    columns = [
        *map(factor_column, sample.factors),
        "n",
        "mean",
        "sd",
        "chance",
        *ONE_TAILED_COLUMNS,
    ]
    table = pd.DataFrame(rows, columns=columns)
    table["p_holm"] = holm(table["p"][:-1]).combine_first(table["p"])
    caption = "Predicted-top items that people ranked at the top, against chance"
    document.table("accuracy", table, caption)
    for number, found in (table if len(people) else table[-1:]).to_dict("index").items():
        if number in problems:
            document.cannot(f"The test against chance {places[number]}", problems[number])
            continue
        document.text(
            f"The score {places[number]} (M = {apa.number(found['mean'])}, "
            f"SD = {apa.number(found['sd'])}) was {apa.significantly(found['p_holm'])} above the "
            f"chance level of {found['chance']:.3g}, {apa.one_tailed(found)}."
        )


def _between_arms(document: Document, sample: Sample, people: pd.DataFrame) -> None:
    document.text(
        "Beating chance in one arm and not in another is no difference between them; the tests "
        "below compare the arms. Each arm was scored on its own items, so a higher score means "
        "that its top and bottom are further apart, not that its top is liked more."
    )
    terms = design_terms(sample)
    model = LinearModel(people, "top_hits", terms, sample.between)
    title = "ANOVA (type II) of the accuracy score"
    tests = report_anova(document, "accuracy_anova", title, lambda: model, terms)
    if tests is not None:
        differences(document, "accuracy_contrasts", sample, model, tests)
