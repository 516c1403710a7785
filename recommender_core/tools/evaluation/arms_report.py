"""What `recstudy evaluate` says of a study's own arms."""

from dataclasses import asdict

import pandas as pd

from recommender_core.files.reports.report import Report
from recommender_core.models.recommenders.manipulation import (
    PARITY_MEANING,
    barely_differing,
    meanings,
)
from recommender_core.study.popularity import why_unknown
from recommender_core.tools.evaluation.arms import ArmComparison

_LISTS = {
    "overlap": "Overlap with the others",
    "popularity": "Popularity",
    "diversity": "Diversity",
    "coverage": "Coverage",
    "utility": "Predicted utility",
}
_PARITY = {
    "parity": "Parity of the lists",
    "parity_chance": "By chance",
    "u_par_rank": "U_Par^rank",
    "u_par_rank_chance": "By chance",
}


def arms_table(comparison: ArmComparison) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(comparison.figures, orient="index")
    return table.reset_index(names="recommender")


def pairs_table(comparison: ArmComparison) -> pd.DataFrame:
    return pd.DataFrame([asdict(pair) for pair in comparison.pairs])


def whose_lists(comparison: ArmComparison) -> str:
    count = int(arms_table(comparison)["people"].max())
    if comparison.held_out is None:
        who = f"{count:,} simulated people"
    else:
        users = "simulated users" if comparison.simulated else "users"
        who = f"{count:,} {users} of {comparison.held_out.source}, who were left out of training"
    return f"Each arm's list of {comparison.length} for the same {who}."


def add_arms(report: Report, comparison: ArmComparison) -> None:
    study, table = comparison.study, arms_table(comparison)
    trained_here = comparison.held_out.models if comparison.held_out else {}
    saved = [model for name, model in study.models.found.items() if name not in trained_here]
    for model in saved:
        for caution in model.provenance.cautions:
            report.warning(caution)
    if study.dropped_arms:
        report.warning(f"Left out, as the model has no groups: {', '.join(study.dropped_arms)}.")
    for warning in barely_differing(
        comparison.pairs, "simulated " * comparison.simulated + "people"
    ):
        report.warning(warning)

    report.section(f"The arms of {study.name}")
    report.text(whose_lists(comparison))
    for model in saved:
        report.text(f"The study's model comes from {model.provenance.summary()}.")
    if comparison.held_out is None:
        report.note(
            "Simulated people have the tastes that the model expects, or made-up ones if there is "
            "none. For real people, give the training data with --choices, --ratings or "
            "--interactions."
        )
    else:
        report.note("What the data do not hold, such as answers to questions, is simulated.")
    report.text(meanings(study.plan.recommending))
    if study.models.found and not study.resources.popularity:
        report.warning(f"The lists' popularity is not known. {why_unknown(study)}")
    _table(report, table, _LISTS, "The lists of each arm")
    if "parity" in table:
        ranks = "U_Par^rank is the gap between the groups' mean ranks of an item."
        report.text(f"{PARITY_MEANING} {ranks}")
        _table(report, table, _PARITY, "Parity between the groups")
    if comparison.pairs:
        pairs = pairs_table(comparison).drop(columns="lists")
        headers = ["Arm", "Other arm", "Overlap", "Share of people with the same items"]
        report.table(pairs, "Each pair of arms", {"overlap": 2, "identical": 2}, headers)


def _table(report: Report, table: pd.DataFrame, headings: dict[str, str], caption: str) -> None:
    columns = {"recommender": "Arm"} | {
        name: text for name, text in headings.items() if name in table
    }
    decimals = dict.fromkeys(columns, 2) | {"popularity": 0, "utility": 3}
    report.table(table[list(columns)], caption, decimals, list(columns.values()))
