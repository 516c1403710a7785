"""Report whether a recommender tells liked from disliked items: Table 3 of Krause et al. (2025)."""

from typing import Any

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import cells, cells_and_total, factor_column
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.wording import cell_name
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.design_matrix import LinearModel
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.experiment.outline import occurs_once
from recommender_core.papers.classical_tests import (
    ONE_TAILED_COLUMNS,
    one_tailed_test,
    report_anova,
)
from recommender_core.papers.debiasing.results.ancova import design_terms
from recommender_core.papers.debiasing.results.contrasts import report_contrasts


def top_hits(recommendations: pd.DataFrame) -> pd.DataFrame:
    """Return each participant's accuracy score, and the score that chance would give.

    A person ranks k items from their recommender's top together with some from its bottom. The
    score counts how many of the k they put on the ranks 1 to k.
    """
    ranked = recommendations[recommendations["role"].isin(("rerank_top", "rerank_bottom"))]
    is_from_top = ranked["role"] == "rerank_top"
    by_person = is_from_top.groupby(ranked["participant"])
    is_hit = is_from_top & (ranked["rank_given"] <= by_person.transform("sum"))
    hits = is_hit.groupby(ranked["participant"]).sum()
    chance = by_person.sum() ** 2 / by_person.size()
    return pd.DataFrame({"top_hits": hits, "chance": chance}, dtype=float)


def report_accuracy(document: Document, sample: Sample) -> None:
    """Add the section on accuracy, if the study has a single ranking."""
    if not occurs_once(sample.plan, "ranking"):
        return
    ranking = sample.outline.first("ranking")
    document.exploratory_section("Recommendation accuracy")
    if not (ranking.rerank_top and ranking.rerank_bottom):
        cause = "the study has no ranking of both top and bottom items"
        document.cannot_estimate("Accuracy", cause)
        return
    document.text(
        f"Each person ranked {ranking.rerank_top} items that their recommender placed near the top "
        f"and {ranking.rerank_bottom} from the bottom. The score counts the former among the "
        f"person's own top {ranking.rerank_top}."
    )
    # A factor may be named `chance`, but no name begins with an underscore.
    scores = top_hits(sample.export.recommendations).rename(columns={"chance": "_chance"})
    people = sample.included[["participant", *sample.between]].join(scores, on="participant")
    _test_against_chance(document, sample, people)
    if len(people) and any(len(levels) > 1 for levels in sample.factors.values()):
        _compare_arms(document, sample, people)


def _test_against_chance(document: Document, sample: Sample, people: pd.DataFrame) -> None:
    """Test the score in each cell, with Holm's correction, and overall."""
    rows: list[dict[str, Any]] = []
    problems = {}
    for cell, own in cells_and_total(people, sample.factors):
        row = {**cell, **mean_of(own["top_hits"])._asdict(), "chance": own["_chance"].mean()}
        try:
            row |= one_tailed_test(own["top_hits"] - own["_chance"])
        except NotEstimable as why:
            problems[len(rows)] = why
        rows.append(row)
    columns = [*map(factor_column, sample.factors), "n", "mean", "sd", "chance"]
    table = pd.DataFrame(rows, columns=[*columns, *ONE_TAILED_COLUMNS])
    table["p_holm"] = holm(table["p"][:-1]).combine_first(table["p"])  # The last row is the total.
    caption = "Predicted-top items that people ranked at the top, against chance"
    document.table("accuracy", table, caption)
    places = [*(f"with {cell_name(cell)}" for cell, _ in cells(people, sample.factors)), "overall"]
    worded = table if len(people) else table.tail(1)  # With nobody, one note is enough.
    for number, row in worded.to_dict("index").items():
        if number in problems:
            document.cannot_estimate(f"The test against chance {places[number]}", problems[number])
            continue
        document.text(
            f"The score {places[number]} (M = {apa.number(row['mean'])}, "
            f"SD = {apa.number(row['sd'])}) was {apa.significantly(row['p_holm'])} above the "
            f"chance level of {row['chance']:.3g}, {apa.one_tailed(row)}."
        )


def _compare_arms(document: Document, sample: Sample, people: pd.DataFrame) -> None:
    document.text(
        "Beating chance in one arm and not in another is no difference between them; the tests "
        "below compare the arms. Each arm was scored on its own items, so a higher score means "
        "that its top and bottom are further apart, not that its top is liked more."
    )
    terms = design_terms(sample)
    model = LinearModel(people, "top_hits", terms, sample.between)
    title = "ANOVA (type II) of the accuracy score"
    f_tests = report_anova(document, "accuracy_anova", title, lambda: model, terms)
    if f_tests is not None:
        report_contrasts(document, "accuracy_contrasts", sample, model, f_tests)
