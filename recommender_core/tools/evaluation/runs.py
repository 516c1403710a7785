"""What `recstudy evaluate` does with each kind of data, and the files that it writes."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.project import new_folder
from recommender_core.files.reports.progress import with_progress
from recommender_core.files.reports.report import Report
from recommender_core.files.tables.writing import write_table
from recommender_core.files.training_data.groups import groups_from, read_users
from recommender_core.files.training_data.interactions import Interactions, read_interactions
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.settings import Centre, TrainingSettings
from recommender_core.papers.debiasing.offline_evaluation.offline import gather, outcomes
from recommender_core.papers.debiasing.offline_evaluation.report import HEADINGS, add_methods
from recommender_core.papers.debiasing.offline_evaluation.setup import protocol_for
from recommender_core.study.tasks import tasks_of
from recommender_core.tools.evaluation import arms_report, held_out
from recommender_core.tools.evaluation.arms import ArmComparison, compare_arms
from recommender_core.tools.training import inputs
from recommender_core.tools.training.needs import needs_of
from recommender_core.tools.training.sources import Sources


@dataclass
class Results:
    report: Report
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By file name."""
    lines: list[str] = field(default_factory=list)
    """For the terminal."""

    def add_table(self, name: str, table: pd.DataFrame, simulated: bool) -> None:
        self.tables[name] = table.assign(simulated=1) if simulated else table

    def add_arms(self, comparison: ArmComparison) -> None:
        arms_report.add_arms(self.report, comparison)
        table = arms_report.arms_table(comparison)
        self.add_table("arms.csv", table.round(6), comparison.simulated)
        if comparison.pairs:
            pairs = arms_report.pairs_table(comparison)
            self.add_table("pairs.csv", pairs.round(6), comparison.simulated)
        figures = table.set_index("recommender").drop(columns="people").T
        self.lines += [arms_report.whose_lists(comparison), _printed(figures)]

    def write(self, out: Path) -> list[str]:
        """Write the report and the tables, and return the files' names."""
        with new_folder(out) as draft:
            self.report.write(draft / "report.html")
            for name, table in self.tables.items():
                write_table(draft / name, list(table), table.itertuples(index=False))
        return ["report.html", *self.tables]


def _printed(table: pd.DataFrame) -> str:
    return table.rename_axis(columns=None).to_string(float_format="{:.3f}".format, na_rep="–")


def _report_on(source: str, simulated: bool) -> Report:
    return Report(f"Offline evaluation of {source}{' (simulated data)' * simulated}")


def on_choices(
    data: inputs.ChoiceData,
    catalogue: Catalogue,
    study: Study | None,
    training: TrainingSettings | None,
    centre: Centre | None,
    repetitions: int,
    seed: int,
    jobs: int,
) -> Results:
    """The study's arms if there are any, and then the comparison of Krause et al. (2025)."""
    protocol = protocol_for(data, catalogue, study, training, centre)
    protocol.check()
    results = Results(_report_on(data.source, data.simulated))
    if study and tasks_of(study.plan).recommenders_shown:
        study = replace(study, training=protocol.training)
        results.add_arms(compare_arms(study, held_out.from_choices(study, data, seed), seed))
    splits = with_progress(outcomes(protocol, repetitions, seed, jobs), repetitions, "Splits")
    evaluation = gather(protocol, splits)
    add_methods(results.report, protocol, evaluation, seed)
    metrics = pd.DataFrame(evaluation.rows(), columns=["repetition", "method", "metric", "value"])
    results.add_table("metrics.csv", metrics, data.simulated)
    means = evaluation.figures.mean().unstack(sort=False).filter(list(HEADINGS))
    results.lines += [_printed(means), *data.notes]
    return results


def on_study(study: Study, sources: Sources) -> Results:
    """The study's arms, for the people of a table of ratings or clicks, or for simulated ones."""
    if not tasks_of(study.plan).recommenders_shown:
        raise InputError(
            f"{study.name} shows no recommender's list, so it has no arms to compare. "
            "`recstudy train` says what a model's predictions are worth."
        )
    path = sources.ratings or sources.interactions
    if path is None:
        if sources.users or sources.simulated or sources.selection.is_given:
            raise InputError(
                "--users, --simulated, --session, --include-tests and --leave-out describe data. "
                "Give those with --choices, --ratings or --interactions."
            )
        results = Results(_report_on(study.name, simulated=True))
        results.add_arms(compare_arms(study, None, sources.seed))
        return results

    data = _read_feedback(study, sources, path)
    groups = None
    if sources.users:
        labels = study.plan.groups.labels if study.plan.groups else ()
        groups = groups_from(read_users(sources.users), data.users, labels)
    people = held_out.from_feedback(study, data, groups, path.name, sources.seed)
    results = Results(_report_on(path.name, data.simulated))
    results.add_arms(compare_arms(study, people, sources.seed))
    for note in (*data.notes, *(inputs.notes_on(groups) if groups else ())):
        results.report.text(note)
        results.lines.append(note)
    return results


def _read_feedback(study: Study, sources: Sources, path: Path) -> Ratings | Interactions:
    choice, rating = needs_of(study)
    if not (choice or (rating and sources.ratings)):
        message = f"No recommender of {study.name} learns from such data. Evaluate it without them."
        raise InputError(message, file=path)
    selection = replace(sources.selection, study=study.name)
    data: Ratings | Interactions
    if sources.ratings:
        scale = rating.scale if rating else None
        data = inputs.read_rating_data(path, study.catalogue.ids, selection, scale)
    else:
        inputs.refuse_export_options(path, selection)
        data = read_interactions(path, study.catalogue.ids, selection.leave_out)
    return replace(data, simulated=sources.simulated or data.simulated)
