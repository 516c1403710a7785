"""Report whether a recommender tells liked from disliked items: Table 3 of Krause et al. (2025)."""

from typing import Any

import pandas as pd

from recommender_core.analysis.observations import accuracy_scores
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import cells, cells_and_total, factor_column
from recommender_core.analysis.report.document import Document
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
from recommender_core.papers.debiasing.results.published import PAPER, report_published_accuracy
from recommender_core.papers.wording import ModelWords, begin_section


def top_hits(sample: Sample) -> pd.Series:
    """Return the accuracy score of everyone who ranked, by their participant code."""
    scores = accuracy_scores(sample.export.recommendations, ["participant"])
    return scores.set_index("participant")["value"].rename("top_hits")


def _chance_scores(sample: Sample) -> pd.Series:
    """Return each person's score under a random order, from the numbers of items that they got."""
    rows = sample.export.recommendations
    ranked = rows[rows["role"].isin(("rerank_top", "rerank_bottom"))]
    from_top = (ranked["role"] == "rerank_top").groupby(ranked["participant"])
    # A factor may be named `chance`, but no name begins with an underscore.
    return (from_top.sum() ** 2 / from_top.size()).astype(float).rename("_chance")


def report_accuracy(document: Document, sample: Sample) -> None:
    """Add the section on accuracy, if the study has a single ranking."""
    if not occurs_once(sample.plan, "ranking"):
        return
    ranking = sample.outline.first("ranking")
    begin_section(document, sample, "Ranking accuracy", f"section 5.1 of {PAPER}")
    if not (ranking.rerank_top and ranking.rerank_bottom):
        cause = "the study has no ranking of both top and bottom items"
        document.cannot_estimate("Accuracy", cause)
        return
    document.text(
        f"Each person ranked {ranking.rerank_top} items that their recommender placed near the top "
        f"and {ranking.rerank_bottom} from the bottom. The score counts the former among the "
        f"person's own top {ranking.rerank_top}."
    )
    scores = pd.concat([top_hits(sample), _chance_scores(sample)], axis=1)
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
    report_published_accuracy(document, sample, table)
    words = ModelWords(sample)
    places = [
        " and ".join(words.where(factor, level) for factor, level in cell.items())
        for cell, _ in cells(people, sample.factors)
    ]
    places.append("overall")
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
    words = ModelWords(sample, {"top_hits": "the accuracy score"})
    f_tests = report_anova(document, "accuracy_anova", title, lambda: model, terms, words)
    if f_tests is not None:
        report_contrasts(document, "accuracy_contrasts", sample, model, f_tests, words)
