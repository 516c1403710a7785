"""Write what `recstudy evaluate` found about the de-biasing methods."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recommender_core.files.reports.report import Report, cell_text
from recommender_core.files.reports.writer import ResultsWriter
from recommender_core.papers.debiasing.offline_evaluation.comparison import (
    MIN_REPETITIONS_TO_TEST,
    MethodComparison,
    paired_tests,
)
from recommender_core.papers.debiasing.offline_evaluation.doubts import find_doubts
from recommender_core.papers.debiasing.offline_evaluation.figures import (
    MAX_CATEGORIES,
    category_figure,
    shift_figure,
)
from recommender_core.papers.debiasing.offline_evaluation.setup import EvaluationSetup

HEADINGS = {
    "ndcg": "nDCG",
    "u_par": "U_Par",
    "u_par_rank": "U_Par^rank",
    "dcc": "DCC",
    "ndcg_fold_in": "nDCG, folded in",
    "u_par_rank_fold_in": "U_Par^rank, folded in",
}
_MAIN_METRICS = ("ndcg", "u_par", "u_par_rank", "dcc")
_ITEMS_LISTED = 10
"""The report lists so many of the items that move most."""


def write_methods(
    results: ResultsWriter, setup: EvaluationSetup, comparison: MethodComparison, seed: int
) -> None:
    """Add the methods' sections to the report, and write metrics.csv."""
    report = results.report
    figures = comparison.figures
    for warning in find_doubts(setup, figures):
        report.warning(warning)
    _add_main_table(report, setup, figures)
    if setup.labels:
        _add_dcc_by_group(report, setup, figures)
    _add_newcomers(report, setup, figures)
    if setup.labels:
        _add_items(report, setup, comparison)
    _add_tests(report, figures, seed)
    _add_data_and_settings(report, setup, seed)
    results.write_table("metrics.csv", _long_table(figures))


def main_means(comparison: MethodComparison) -> pd.DataFrame:
    """Return the means of the main metrics, with one row per method."""
    return comparison.figures.mean().unstack(sort=False).filter(list(HEADINGS))


def _long_table(figures: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each split, method and metric."""
    rows = []
    for repetition, values in enumerate(figures.to_numpy().tolist(), start=1):
        for (method, metric), value in zip(figures.columns, values, strict=True):
            rows.append((repetition, method, metric, round(value, 6)))
    return pd.DataFrame(rows, columns=["repetition", "method", "metric", "value"])


def _summary_table(figures: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """Return a table of methods by the metrics in `headings`, with means and quartiles."""
    rows: dict[str, dict[str, str]] = {}
    for (method, metric), values in figures.items():
        if metric in headings:
            row = rows.setdefault(method, {"Method": method})
            row[headings[metric]] = _mean_and_quartiles(values)
    table = pd.DataFrame(list(rows.values()))
    return table[[name for name in ("Method", *headings.values()) if name in table]]


def _mean_and_quartiles(values: pd.Series) -> str:
    if values.isna().all():
        return "undefined"
    lower, upper = values.quantile([0.25, 0.75])
    return f"{cell_text(values.mean())} [{cell_text(lower)}, {cell_text(upper)}]"


def _add_main_table(report: Report, setup: EvaluationSetup, figures: pd.DataFrame) -> None:
    """Add the counterpart of the paper's Table 1."""
    report.section("Accuracy and bias" if setup.labels else "Accuracy")
    judged = "held-out choices" if setup.data.rankings is None else "own rankings"
    known = "elicitation-pool choices" if setup.known.by_pool else "earlier half of choices"
    report.text(
        f"Each of {len(figures)} splits sets a third of the users aside. Of these users, the "
        f"models know only their {known}, and nDCG scores their {judged}. Higher is better."
    )
    if setup.labels:
        report.text(
            "U_Par and U_Par^rank are the gap between the groups' mean scores and mean ranks of an "
            "item; lower is fairer. DCC is near 1 if a method changes nothing but the bias."
        )
    else:
        report.note("There are no groups, so only accuracy is reported. Give them with --users.")
    if setup.parity_rows:
        report.text(
            "The method parity is not one of the paper's. It is made for people who are folded "
            "in, so it is trained without these users, who are then folded in from those same "
            "choices. The other methods' models are trained on them. “New participants” below "
            "serves everyone in the same way."
        )
    headings = {metric: HEADINGS[metric] for metric in _MAIN_METRICS}
    report.table(_summary_table(figures, headings), "Mean [quartiles] over the splits")
    report.note(
        "Repeated splits of one sample are not independent. The quartiles and tests show how "
        "results vary between splits of these people, not between samples of people."
    )


def _add_dcc_by_group(report: Report, setup: EvaluationSetup, figures: pd.DataFrame) -> None:
    report.section("DCC by group")
    report.text(
        "The biased model is what the experiment's other arm sees, so that comparison is the one "
        "that matters for a study. A DCC is undefined if no rank moves."
    )
    if setup.parity_rows:
        report.text("For parity, the users are folded into the biased model too.")
    captions = {
        "dcc": "DCC against the biased model",
        "dcc_own": "DCC of deconfounding against itself with the group terms on",
    }
    for metric, caption in captions.items():
        names = [f"Group {label}" for label in setup.labels]
        headings = dict(zip(setup.dcc_names(metric), names, strict=True))
        report.table(_summary_table(figures, headings | {metric: "Mean of both"}), caption)


def _add_newcomers(report: Report, setup: EvaluationSetup, figures: pd.DataFrame) -> None:
    """Add the figures for users whom the models have never seen."""
    report.section("New participants")
    top = min(setup.top, len(setup.pool))
    text = (
        "As in the live study, the models are trained without these users, who are then folded in "
        f"from their first {setup.fold_in_sets} known choices. If the ratio of their "
        "embeddings' length to trained ones is near 1, they are served as personally as trained "
        "users."
    )
    if setup.labels:
        text += (
            f" How many of the top {top} differ from the biased arm's is the strength of the "
            "manipulation. Even a fair method leaves a U_Par^rank at about the level of chance, "
            "which is its mean with these users dealt to the groups at random."
        )
    report.text(text)
    headings = {
        "ndcg_fold_in": HEADINGS["ndcg_fold_in"],
        "u_par_rank_fold_in": HEADINGS["u_par_rank_fold_in"],
        "u_par_rank_chance_fold_in": "Its level of chance",
        "length_ratio": "Length ratio",
        "top_changed": f"Of the top {top}, differing",
    }
    report.table(_summary_table(figures, headings), "New participants: mean [quartiles]")


def _add_items(report: Report, setup: EvaluationSetup, comparison: MethodComparison) -> None:
    """Add the two figures, and for each group the items that the study's method moves most."""
    catalogue = setup.catalogue
    method = setup.row_of_study
    report.section("What the groups choose, and what moves")
    categories = {item.category for item in catalogue.items} - {""}
    if categories:
        most = f" (the {MAX_CATEGORIES} most shown)" if len(categories) > MAX_CATEGORIES else ""
        report.figure(category_figure(setup), f"Choice ratios by category{most} and group")
    else:
        report.note("The items have no `category` column, so choice ratios by category are absent.")
    report.text(
        "Each point is an item. De-biasing should move down what a group favours, so the points "
        "should fall from left to right."
    )
    report.figure(shift_figure(setup, comparison.rank_shifts), "Rank shift against choice ratio")
    titles = [catalogue.title(setup.data.choices.items[row]) for row in setup.pool_rows]
    for label, shift in zip(setup.labels, comparison.rank_shifts[method], strict=True):
        table = pd.DataFrame({"Item": titles, "Places moved up": shift})
        for name, ratios in zip(setup.labels, setup.choice_ratios, strict=True):
            table[f"Choice ratio, {name}"] = ratios
        moved_most = np.argsort(-np.abs(shift), kind="stable")[:_ITEMS_LISTED]
        report.table(
            table.iloc[moved_most].sort_values("Places moved up", ascending=False),
            f"The items that {method} moves most for the group {label}",
            {"Places moved up": 1},
        )


def _add_tests(report: Report, figures: pd.DataFrame, seed: int) -> None:
    report.section("Tests between methods")
    if len(figures) < MIN_REPETITIONS_TO_TEST:
        report.note(f"The tests need at least {MIN_REPETITIONS_TO_TEST} repetitions.")
        return
    tests = paired_tests(figures, seed)
    report.text(
        "Two-sided bootstrapped t-tests, paired by split. The difference is the second method's "
        f"mean minus the first's, and p_holm is corrected for all {len(tests)} tests. Splits are "
        "not independent: with enough of them, any difference becomes significant."
    )
    tests["metric"] = tests["metric"].map(HEADINGS)
    report.table(tests, "Differences between methods", {"difference": 4})


def _add_data_and_settings(report: Report, setup: EvaluationSetup, seed: int) -> None:
    report.section("Data and settings")
    choices = setup.data.choices
    facts: dict[str, object] = {"Choices": len(choices), "Users": len(choices.users)}
    for label, size in setup.group_sizes.items():
        facts[f"Users in the group {label}"] = size
    facts |= {
        "Users kept for tuning, and never scored": setup.kept_for_tuning.sum(),
        "Items": len(choices.items),
        "Items to recommend": len(setup.pool),
        "seed": seed,
        **setup.training.model_dump(),
        "fold_in_penalty": setup.debiasing.fold_in_penalty or "found in training",
    }
    if setup.labels:
        facts["centre"] = setup.debiasing.centre
    facts |= {row: str(settings).strip("()") for row, settings in setup.parity_rows.items()}
    rows = [(name, str(value)) for name, value in facts.items()]
    report.table(pd.DataFrame(rows, columns=["Name", "Value"]), "What was evaluated")
    for note in setup.data.notes:
        report.text(note)
