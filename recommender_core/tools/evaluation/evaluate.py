"""Do the work of `recstudy evaluate` for each kind of data.

Both public functions write their results into `out`, and return the lines for the terminal.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.reports.writer import ResultsWriter, writing_results
from recommender_core.files.training_data.groups import groups_from, read_users
from recommender_core.files.training_data.interactions import Interactions
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.settings import Centre, TrainingSettings
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.papers.debiasing.offline_evaluation.comparison import compare_methods_offline
from recommender_core.papers.debiasing.offline_evaluation.report import main_means, write_methods
from recommender_core.papers.debiasing.offline_evaluation.setup import set_up_evaluation
from recommender_core.tools.evaluation.arms import ArmComparison, arms_of, compare_arms
from recommender_core.tools.evaluation.arms_report import arms_table, describe_people, write_arms
from recommender_core.tools.evaluation.drift_report import describe_drift, rounds_in_brief
from recommender_core.tools.evaluation.people import hold_out_from_choices, hold_out_from_feedback
from recommender_core.tools.training import reading
from recommender_core.tools.training.sources import Sources
from recommender_core.tools.training.study_models import choice_model_needs, rating_model_needs


def evaluate_on_choices(
    out: Path,
    data: ChoiceData,
    catalogue: Catalogue,
    study: Study | None,
    training: TrainingSettings | None,
    centre: Centre | None,
    repetitions: int,
    seed: int,
    jobs: int,
) -> list[str]:
    """Compare the study's arms, if it has any, and then the methods of Krause et al. (2025)."""
    setup = set_up_evaluation(data, catalogue, study, training, centre)
    setup.check()
    arms = None
    if study and arms_of(study):
        study = replace(study, training=setup.training)
        arms = compare_arms(study, hold_out_from_choices(study, data, seed), seed)
    methods = compare_methods_offline(setup, repetitions, seed, jobs)

    lines = []
    title = _title(data.source, data.simulated)
    with writing_results(out, title, simulated=data.simulated) as results:
        if arms:
            write_arms(results, arms)
            lines += _lines_on_arms(arms)
        write_methods(results, setup, methods, seed)
    return [*lines, _format_table(main_means(methods)), *data.notes, *_closing_lines(results, out)]


def evaluate_study(out: Path, study: Study, sources: Sources) -> list[str]:
    """Compare the study's arms for the users of a table of ratings or clicks, or simulated ones."""
    if not arms_of(study):
        raise InputError(
            f"{study.name} shows no recommender's list, so it has no arms to compare. "
            "`recstudy train` says what a model's predictions are worth."
        )
    path = sources.ratings or sources.interactions
    held_out = None
    notes: list[str] = []
    if path:
        data = _read_feedback(study, sources, path)
        notes += data.notes
        groups = None
        if sources.users:
            labels = study.plan.groups.labels if study.plan.groups else ()
            groups = groups_from(read_users(sources.users), data.users, labels)
            notes += groups.notes
        held_out = hold_out_from_feedback(study, data, groups, path.name, sources.seed)
    elif sources.users or sources.simulated or sources.selection.selects_people:
        raise InputError(
            "--users, --simulated, --session, --include-tests and --leave-out describe data. "
            "Give those with --choices, --ratings or --interactions."
        )
    arms = compare_arms(study, held_out, sources.seed)

    title = _title(path.name if path else study.name, arms.simulated)
    with writing_results(out, title, simulated=arms.simulated) as results:
        write_arms(results, arms)
        for note in notes:
            results.report.text(note)
    return [*_lines_on_arms(arms), *notes, *_closing_lines(results, out)]


def _read_feedback(study: Study, sources: Sources, path: Path) -> Ratings | Interactions:
    """Read the ratings or clicks, after checking that one of the study's models can use them."""
    rating_needs = rating_model_needs(study)
    trains_rating_model = rating_needs and sources.ratings
    if not (choice_model_needs(study) or trains_rating_model):
        message = f"No recommender of {study.name} learns from such data. Evaluate it without them."
        raise InputError(message, file=path)
    selection = replace(sources.selection, study=study.name)
    data: Ratings | Interactions
    if sources.ratings:
        scale = rating_needs.scale if rating_needs else None
        data = reading.read_rating_data(path, study.catalogue.ids, selection, scale)
    else:
        data = reading.read_interaction_data(path, study.catalogue.ids, selection)
    return replace(data, simulated=sources.simulated or data.simulated)


def _title(source: str, simulated: bool) -> str:
    title = f"Offline evaluation of {source}"
    return f"{title} (simulated data)" if simulated else title


def _lines_on_arms(arms: ArmComparison) -> list[str]:
    figures_by_arm = arms_table(arms).set_index("recommender").drop(columns="people").T
    lines = [describe_people(arms), _format_table(figures_by_arm)]
    if arms.drift:
        by_round = rounds_in_brief(arms.drift).set_index(["recommender", "round"])
        lines += [describe_drift(arms.drift), _format_table(by_round)]
    return lines


def _format_table(table: pd.DataFrame) -> str:
    return table.rename_axis(columns=None).to_string(float_format="{:.3f}".format, na_rep="–")


def _closing_lines(results: ResultsWriter, out: Path) -> list[str]:
    """Return the report's warnings, and a line that names the files written."""
    warnings = [f"Warning: {warning}" for warning in results.report.warnings]
    return [*warnings, f"Wrote {', '.join(str(out / name) for name in results.captions)}."]
