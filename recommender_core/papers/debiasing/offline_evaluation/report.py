"""What `recstudy evaluate` says of the de-biasing methods."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recommender_core.files.reports.report import Report, shown
from recommender_core.papers.debiasing.offline_evaluation.doubts import warnings_of
from recommender_core.papers.debiasing.offline_evaluation.figures import (
    MAX_CATEGORIES,
    category_figure,
    shift_figure,
)
from recommender_core.papers.debiasing.offline_evaluation.offline import Evaluation
from recommender_core.papers.debiasing.offline_evaluation.setup import EvaluationSetup
from recommender_core.papers.debiasing.offline_evaluation.significance import (
    MIN_REPETITIONS,
    compare_methods,
)

HEADINGS = {
    "ndcg": "nDCG",
    "u_par": "U_Par",
    "u_par_rank": "U_Par^rank",
    "dcc": "DCC",
    "ndcg_fold_in": "nDCG, folded in",
}
_MOVERS = 10


def summary(figures: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """Methods by metrics: the mean, and in brackets the quartiles."""
    cells: dict[str, dict[str, str]] = {}
    for (method, metric), values in figures.items():
        if metric in headings:
            quartiles = ", ".join(map(shown, values.quantile([0.25, 0.75])))
            text = f"{shown(values.mean())} [{quartiles}]" if values.notna().any() else "undefined"
            cells.setdefault(method, {"Method": method})[headings[metric]] = text
    table = pd.DataFrame(list(cells.values()))
    return table[[name for name in ("Method", *headings.values()) if name in table]]


def add_methods(
    report: Report, protocol: EvaluationSetup, evaluation: Evaluation, seed: int
) -> None:
    figures = evaluation.figures
    for warning in warnings_of(protocol, figures):
        report.warning(warning)
    _main_table(report, protocol, figures)
    if protocol.labels:
        _dcc_by_group(report, protocol, figures)
    _newcomers(report, protocol, figures)
    if protocol.labels:
        _items(report, protocol, evaluation)
    _tests(report, figures, seed)
    _about(report, protocol, seed)


def _main_table(report: Report, protocol: EvaluationSetup, figures: pd.DataFrame) -> None:
    report.section("Accuracy and bias" if protocol.labels else "Accuracy")
    judged = "held-out choices" if protocol.data.rankings is None else "own rankings"
    known = "elicitation-pool choices" if protocol.known.by_pool else "earlier half of choices"
    report.text(
        f"Each of {len(figures)} splits sets a third of the users aside. Of these users, the "
        f"models know only their {known}, and nDCG scores their {judged}. Higher is better."
    )
    if protocol.labels:
        report.text(
            "U_Par and U_Par^rank are the gap between the groups' mean scores and mean ranks of an "
            "item; lower is fairer. DCC is near 1 if a method changes nothing but the bias."
        )
    else:
        report.note("There are no groups, so only accuracy is reported. Give them with --users.")
    headings = {metric: name for metric, name in HEADINGS.items() if metric != "ndcg_fold_in"}
    report.table(summary(figures, headings), "Mean [quartiles] over the splits")
    report.note(
        "Repeated splits of one sample are not independent. The quartiles and tests show how "
        "results vary between splits of these people, not between samples of people."
    )


def _dcc_by_group(report: Report, protocol: EvaluationSetup, figures: pd.DataFrame) -> None:
    report.section("DCC by group")
    report.text(
        "The biased model is what the experiment's other arm sees, so that comparison is the one "
        "that matters for a study. A DCC is undefined if no rank moves."
    )
    captions = {
        "dcc": "DCC against the biased model",
        "dcc_own": "DCC of deconfounding against itself with the group terms on",
    }
    for reference, caption in captions.items():
        names = [f"Group {label}" for label in protocol.labels]
        headings = dict(zip(protocol.dcc_names(reference), names, strict=True))
        report.table(summary(figures, headings | {reference: "Mean of both"}), caption)


def _newcomers(report: Report, protocol: EvaluationSetup, figures: pd.DataFrame) -> None:
    report.section("New participants")
    top = min(protocol.top, len(protocol.pool))
    report.text(
        "As in the live study, the models are trained without these users, who are then folded in "
        f"from their first {protocol.fold_in_sets} known choices. A length ratio near 1 means "
        "that they are served as personally as trained users."
        + f" How many of the top {top} differ from the biased arm's is the strength of the "
        "manipulation." * bool(protocol.labels)
    )
    headings = {
        "ndcg_fold_in": HEADINGS["ndcg_fold_in"],
        "length_ratio": "Embedding length, folded in / trained",
        "top_changed": f"Of the top {top}, differing",
    }
    report.table(summary(figures, headings), "New participants: mean [quartiles]")


def _items(report: Report, protocol: EvaluationSetup, evaluation: Evaluation) -> None:
    catalogue, method = protocol.catalogue, protocol.debiasing.method
    report.section("What the groups choose, and what moves")
    if categories := {item.category for item in catalogue.items} - {""}:
        most = f" (the {MAX_CATEGORIES} most shown)" * (len(categories) > MAX_CATEGORIES)
        report.figure(category_figure(protocol), f"Choice ratios by category{most} and group")
    else:
        report.note("The items have no `category` column, so choice ratios by category are absent.")
    report.text(
        "Each point is an item. De-biasing should move down what a group favours, so the points "
        "should fall from left to right."
    )
    report.figure(shift_figure(protocol, evaluation.shifts), "Rank shift against choice ratio")
    titles = [catalogue.title(protocol.data.choices.items[row]) for row in protocol.pool_rows]
    for label, shift in zip(protocol.labels, evaluation.shifts[method], strict=True):
        columns = {"Item": titles, "Places moved up": shift} | {
            f"Choice ratio, {name}": ratio
            for name, ratio in zip(protocol.labels, protocol.ratios, strict=True)
        }
        movers = pd.DataFrame(columns).iloc[np.argsort(-np.abs(shift), kind="stable")[:_MOVERS]]
        report.table(
            movers.sort_values("Places moved up", ascending=False),
            f"The items that {method} moves most for the group {label}",
            {"Places moved up": 1},
        )


def _tests(report: Report, figures: pd.DataFrame, seed: int) -> None:
    report.section("Tests between methods")
    if len(figures) < MIN_REPETITIONS:
        report.note(f"The tests need at least {MIN_REPETITIONS} repetitions.")
        return
    tests = compare_methods(figures, seed)
    report.text(
        "Two-sided bootstrapped t-tests, paired by split. The difference is the second method's "
        f"mean minus the first's, and p_holm is corrected for all {len(tests)} tests. Splits are "
        "not independent: with enough of them, any difference becomes significant."
    )
    tests["metric"] = tests["metric"].map(HEADINGS)
    report.table(tests, "Differences between methods", {"difference": 4})


def _about(report: Report, protocol: EvaluationSetup, seed: int) -> None:
    report.section("Data and settings")
    choices = protocol.data.choices
    facts: dict[str, object] = {"Choices": len(choices), "Users": len(choices.users)}
    for own, label in zip((1, -1), protocol.labels, strict=False):
        facts[f"Users in the group {label}"] = (protocol.sign == own).sum()
    facts |= {
        "Users kept for tuning, and never scored": protocol.kept_for_tuning.sum(),
        "Items": len(choices.items),
        "Items to recommend": len(protocol.pool),
        "seed": seed,
        **protocol.training.model_dump(),
        "fold_in_penalty": protocol.debiasing.fold_in_penalty or "found in training",
    }
    if protocol.labels:
        facts["centre"] = protocol.debiasing.centre
    rows = [(name, str(value)) for name, value in facts.items()]
    report.table(pd.DataFrame(rows, columns=["Name", "Value"]), "What was evaluated")
    for note in protocol.data.notes:
        report.text(note)
