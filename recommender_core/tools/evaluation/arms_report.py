"""Write what `recstudy evaluate` found about a study's own arms."""

from dataclasses import asdict

import pandas as pd

from recommender_core.experiment.trained_models import TrainedModel
from recommender_core.files.reports.report import Report
from recommender_core.files.reports.writer import ResultsWriter
from recommender_core.models.plugins.budget import stand_in_remarks
from recommender_core.models.recommenders.manipulation_check import (
    PARITY_MEANING,
    STEREOTYPY_MEANING,
    explain_figures,
    warnings_of_similar_arms,
)
from recommender_core.study.popularity import explain_unknown_popularity
from recommender_core.tools.evaluation.arms import ArmComparison
from recommender_core.tools.evaluation.drift_report import write_drift

_LIST_HEADINGS = {
    "overlap": "Overlap with the others",
    "popularity": "Popularity",
    "diversity": "Diversity",
    "coverage": "Coverage",
    "utility": "Predicted utility",
    "stereotypy": "Stereotypy",
}
_PARITY_HEADINGS = {
    "parity": "Parity of the lists",
    "parity_chance": "By chance",
    "u_par_rank": "U_Par^rank",
    "u_par_rank_chance": "By chance",
}


def write_arms(results: ResultsWriter, comparison: ArmComparison) -> None:
    """Add the arms' section to the report, and write arms.csv, pairs.csv and any rounds.csv."""
    report = results.report
    _add_warnings(report, comparison)
    _add_introduction(report, comparison)

    arms = arms_table(comparison)
    results.write_table("arms.csv", arms.round(6))
    if "stereotypy" in arms:
        report.text(STEREOTYPY_MEANING)
    _add_table(report, arms, _LIST_HEADINGS, "The lists of each arm")
    if "parity" in arms:
        rank_meaning = "U_Par^rank is the gap between the groups' mean ranks of an item."
        report.text(f"{PARITY_MEANING} {rank_meaning}")
        _add_table(report, arms, _PARITY_HEADINGS, "Parity between the groups")

    if comparison.pairs:
        pairs = pd.DataFrame([asdict(pair) for pair in comparison.pairs])
        results.write_table("pairs.csv", pairs.round(6))
        headings = ["Arm", "Other arm", "Overlap", "Share of people with the same items"]
        decimals = {"overlap": 2, "identical": 2}
        report.table(pairs.drop(columns="lists"), "Each pair of arms", decimals, headings)
    if comparison.drift:
        write_drift(results, comparison.drift)


def arms_table(comparison: ArmComparison) -> pd.DataFrame:
    """Return one row per arm, with its name in the column `recommender`."""
    table = pd.DataFrame.from_dict(comparison.figures, orient="index")
    return table.reset_index(names="recommender")


def describe_people(comparison: ArmComparison) -> str:
    """Return a sentence that says whose lists were compared."""
    count = int(max(figures["people"] for figures in comparison.figures.values()))
    if comparison.held_out is None:
        who = f"{count:,} simulated people"
    else:
        users = "simulated users" if comparison.simulated else "users"
        who = f"{count:,} {users} of {comparison.held_out.source}, who were left out of training"
    return f"Each arm's list of {comparison.length} for the same {who}."


def _saved_models(comparison: ArmComparison) -> list[TrainedModel]:
    """Return the models that came from the study's folder, and were not trained for this report."""
    trained_here = comparison.held_out.models if comparison.held_out else {}
    models = comparison.study.models.found
    return [model for model_type, model in models.items() if model_type not in trained_here]


def _add_warnings(report: Report, comparison: ArmComparison) -> None:
    study = comparison.study
    for model in _saved_models(comparison):
        for caution in model.provenance.cautions:
            report.warning(caution)
    for remark in stand_in_remarks():
        report.warning(remark)
    if study.dropped_arms:
        report.warning(f"Left out, as the model has no groups: {', '.join(study.dropped_arms)}.")
    people = "simulated people" if comparison.simulated else "people"
    for warning in warnings_of_similar_arms(comparison.pairs, people):
        report.warning(warning)
    if study.models.found and not study.resources.popularity:
        report.warning(f"The lists' popularity is not known. {explain_unknown_popularity(study)}")


def _add_introduction(report: Report, comparison: ArmComparison) -> None:
    report.section(f"The arms of {comparison.study.name}")
    report.text(describe_people(comparison))
    for model in _saved_models(comparison):
        report.text(f"The study's model comes from {model.provenance.summary()}.")
    if comparison.held_out is None:
        report.note(
            "Simulated people have the tastes that the model expects, or made-up ones if there is "
            "none. For real people, give the training data with --choices, --ratings or "
            "--interactions."
        )
    else:
        report.note("What the data do not hold, such as answers to questions, is simulated.")
    report.text(explain_figures(comparison.study.plan.recommending))


def _add_table(report: Report, arms: pd.DataFrame, headings: dict[str, str], caption: str) -> None:
    """Add a table with those of the `headings` for which the arms have a figure."""
    columns = {"recommender": "Arm"}
    columns |= {name: heading for name, heading in headings.items() if name in arms}
    decimals = dict.fromkeys(columns, 2) | {"popularity": 0, "utility": 3}
    report.table(arms[list(columns)], caption, decimals, list(columns.values()))
