"""Write the whole shared folder, from an export."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from recommender_core.analysis import inclusion
from recommender_core.analysis.export.reader import read_export
from recommender_core.analysis.export.relabelling import with_current_labels
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.free_text import has_notes_by_plugin
from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.report.writing import write_analysis
from recommender_core.analysis.sample import Sample
from recommender_core.errors import InputError
from recommender_core.files.reports.writer import CONTENTS
from recommender_core.files.results import check_folder, new_folder
from recommender_core.files.tables.writing import write_table
from recommender_core.papers.registry import PAPERS
from recommender_core.study.loading import inspect_study
from recommender_core.tools.sharing.anonymous import write_anonymous
from recommender_core.tools.sharing.documentation import write_data_package, write_readme
from recommender_core.tools.sharing.materials import copy_materials, panel_secrets
from recommender_core.tools.sharing.r_script import SCRIPT, write_r_script
from recommender_core.tools.sharing.rarity import (
    ProtectedExport,
    questions_analysed,
    warnings_of_rare_answers,
    without_rare_answers,
)
from recommender_core.tools.sharing.secrets import Secrets
from recommender_core.tools.sharing.withholding import without_answers_of, without_questions

EXPORT = "export.csv"


@dataclass(frozen=True)
class ShareOptions:
    """The options of `recstudy share` say what goes into the shared folder, and what stays out."""

    leave_out: Collection[str] = ()
    """The IDs of the people whose answers stay out."""
    drop: Sequence[str] = ()
    """The questions whose answers stay out."""
    with_text: bool = False
    with_catalogue: bool = False
    folder: Path | None = None
    """The study's folder, if it is not under studies/."""
    with_rare_answers: bool = False


def write_package(whole: Export, selected: Export, options: ShareOptions, out: Path) -> list[str]:
    """Write the folder `out`, and return the notes and warnings to print for the researcher.

    `selected` is the part of the `whole` export that is shared. The IDs in all of it are secret.
    """
    check_folder(out)
    if out.exists() and any(out.iterdir()):
        # A file of an earlier package could hold someone who has withdrawn since.
        raise InputError("This folder is not empty. Name a new one with --out.", file=out)
    if selected.participants.empty:
        raise InputError("There is nobody to share. Test sessions count with --include-tests.")
    selected, notes_on_labels = with_current_labels(selected, options.folder)
    if not options.with_catalogue:
        versions = tuple(version.without_catalogue() for version in selected.descriptions)
        selected = replace(selected, descriptions=versions)
    left_out = inclusion.is_named_in(selected, options.leave_out)
    export = without_questions(without_answers_of(selected, left_out), options.drop)
    if options.with_rare_answers:
        protected = ProtectedExport(export)
    else:
        protected = without_rare_answers(export)
    export = protected.export
    folder = _find_study_folder(export, options)
    secrets = Secrets(whole, panel_secrets(folder) if folder else ())
    with new_folder(out) as draft:
        write_anonymous(export, draft / EXPORT, secrets, with_text=options.with_text)
        # All else is made from the anonymous file, so it can hold nothing more than that does.
        shared = read_export(draft / EXPORT)
        write_analysis(shared, shared, (), draft, PAPERS)
        sample = Sample(shared)
        description = sample.description
        tables = {EXPORT: "All data, and the study's design"}
        for path, content in _add_r_script(draft, sample).items():
            if path.endswith(".csv"):
                tables[path] = content
        if folder:
            copy_materials(folder, draft / "study", secrets, options.with_catalogue)
        write_data_package(draft, description.name, description.plan.title, tables)
        write_readme(
            draft,
            title=description.plan.title,
            fingerprint=description.study_fingerprint,
            simulated=shared.simulated,
            arrived=len(sample.people),
            included=len(sample.included),
            left_out=int(left_out.sum()),
            has_script=(draft / SCRIPT).exists(),
            has_study=folder is not None,
            has_tests=len(shared.select().participants) < len(shared.participants),
            with_text=options.with_text,
            has_searches=bool((shared.interactions["action"] == "search").any()),
            has_notes_by_plugin=has_notes_by_plugin(shared),
            with_catalogue=options.with_catalogue,
            dropped=options.drop,
            thinned=protected.thinned,
            outside_groups=protected.outside_groups,
        )
    with_own_codes = Sample(export)
    warnings = [
        *_warnings(whole, with_own_codes, options, folder),
        *protected.warnings,
        *warnings_of_rare_answers(with_own_codes),
    ]
    return [*_notes(options), *notes_on_labels, *(f"Warning: {warning}" for warning in warnings)]


def _find_study_folder(export: Export, options: ShareOptions) -> Path | None:
    """Return the study's folder, or None if it is missing and no option needs it."""
    folder = options.folder or Path("studies", export.description.name)
    if (folder / "study.toml").is_file():
        return folder
    if options.folder or options.with_catalogue:
        raise InputError("There is no study.toml here. Name the study's --folder.", file=folder)
    return None


def _add_r_script(draft: Path, sample: Sample) -> dict[str, str]:
    """Add the R script if a hypothesis can be tested. Return what each file of results holds."""
    contents = dict(pd.read_csv(draft / CONTENTS, dtype=str, keep_default_na=False).values)
    if sample.is_pilot or not sample.plan.hypotheses:
        return contents
    tested, untestable = [], []
    reported = pd.read_csv(draft / "tables/hypotheses.csv")["p"]
    for hypothesis, p in zip(sample.plan.hypotheses, reported, strict=True):
        if pd.isna(p):
            untestable.append(hypothesis.name)
        else:
            tested.append((hypothesis, observations_for(sample, hypothesis)))
    if tested:
        contents |= write_r_script(draft, tested, untestable, sample.export.simulated)
        write_table(draft / CONTENTS, ["file", "content"], contents.items())
    return contents


def _notes(options: ShareOptions) -> Iterator[str]:
    """Yield reminders of the options that were not used."""
    if not options.with_catalogue:
        yield "Catalogue and models are left out. If you may publish them, use --with-catalogue."
    if not options.leave_out:
        yield "If anyone has withdrawn, run this again with --leave-out withdrawn.txt."


def _warnings(
    whole: Export, sample: Sample, options: ShareOptions, folder: Path | None
) -> Iterator[str]:
    """Yield what the researcher should check before they publish the folder."""
    yield from inclusion.notes_on_unmatched(options.leave_out, whole)
    description = sample.stored.description
    if folder is None:
        yield f"There is no studies/{description.name} here, so study/ is missing. Use --folder."
    else:
        study = inspect_study(folder)[0]
        if study is None or study.fingerprint != description.study_fingerprint:
            yield f"{folder} has changed since these people took part. study/ holds it as of now."
    if options.with_text:
        yield f"People may have named themselves in free text. Read the column `text` of {EXPORT}."
        if has_notes_by_plugin(sample.stored):
            yield "A plug-in's notes may quote any answer, even a withheld one. Read `note` too."
    for question in sorted(questions_analysed(sample).intersection(options.drop)):
        yield f"The analysis uses `{question}`, so the shared results differ from yours."
    for question in sorted(sample.plan.answer_options.keys() & set(options.drop)):
        yield f"`{question}` decided what people met, so their steps still tell its answer."
