"""The whole shared folder, from an export."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from recommender_core.analysis import inclusion
from recommender_core.analysis.export.reader import read_export
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.hypotheses import observed
from recommender_core.analysis.report.document import CONTENTS
from recommender_core.analysis.report.writing import write_analysis
from recommender_core.analysis.sample import Sample
from recommender_core.errors import InputError
from recommender_core.files.project import check_folder, new_folder
from recommender_core.files.tables.writing import write_table
from recommender_core.files.training_data.leaving_out import unmatched
from recommender_core.study.loading import inspect_study
from recommender_core.tools.sharing import materials
from recommender_core.tools.sharing.anonymous import write_anonymous
from recommender_core.tools.sharing.data_package import write_data_package
from recommender_core.tools.sharing.r_script import SCRIPT, write_r_script
from recommender_core.tools.sharing.rarity import (
    Protected,
    questions_analysed,
    rare_answers_left,
    without_rare_answers,
)
from recommender_core.tools.sharing.readme import write_readme
from recommender_core.tools.sharing.secrets import Secrets
from recommender_core.tools.sharing.withholding import without_answers_of, without_questions

EXPORT = "export.csv"


@dataclass(frozen=True)
class ShareOptions:
    leave_out: Collection[str] = ()
    drop: Sequence[str] = ()
    """Questions whose answers stay out."""
    with_text: bool = False
    with_catalogue: bool = False
    folder: Path | None = None
    with_rare_answers: bool = False


def write_package(whole: Export, selected: Export, wishes: ShareOptions, out: Path) -> list[str]:
    """`selected` is one study's part of `whole`. Returns what the researcher should hear."""
    check_folder(out)
    if out.exists() and any(out.iterdir()):
        # A file of an earlier package could hold someone who has withdrawn since.
        raise InputError("This folder is not empty. Name a new one with --out.", file=out)
    if selected.participants.empty:
        raise InputError("There is nobody to share. Test sessions count with --include-tests.")
    left_out = inclusion.named(selected, wishes.leave_out)
    export = without_questions(without_answers_of(selected, left_out), wishes.drop)
    protected = Protected(export) if wishes.with_rare_answers else without_rare_answers(export)
    export = protected.export
    folder = _study_folder(export, wishes)
    secrets = Secrets(whole, materials.panel_secrets(folder) if folder else ())
    with new_folder(out) as draft:
        write_anonymous(export, draft / EXPORT, secrets, with_text=wishes.with_text)
        # All else is made from the anonymous file, so it can hold nothing more than that does.
        shared = read_export(draft / EXPORT)
        write_analysis(shared, shared, (), draft)
        sample = Sample(shared)
        description = sample.description
        tables = {EXPORT: "All data, and the study's design"} | _tables(draft, sample)
        if folder:
            materials.copy_study(folder, draft / "study", secrets, wishes.with_catalogue)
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
            with_text=wishes.with_text,
            with_catalogue=wishes.with_catalogue,
            dropped=wishes.drop,
            thinned=protected.thinned,
            outside_groups=protected.outside_groups,
        )
    warnings = [*_warnings(whole, export, wishes, folder), *protected.warnings]
    warnings += rare_answers_left(export)
    return [*_notes(wishes), *(f"Warning: {warning}" for warning in warnings)]


def _study_folder(export: Export, wishes: ShareOptions) -> Path | None:
    folder = wishes.folder or Path("studies", export.description.name)
    if (folder / "study.toml").is_file():
        return folder
    if wishes.folder or wishes.with_catalogue:
        raise InputError("There is no study.toml here. Name the study's --folder.", file=folder)
    return None


def _tables(draft: Path, sample: Sample) -> dict[str, str]:
    """Adds the R script, and gives every table's path with what it holds."""
    contents = dict(pd.read_csv(draft / CONTENTS, dtype=str, keep_default_na=False).values)
    declared = () if sample.is_pilot else sample.plan.hypotheses
    reported = pd.read_csv(draft / "tables/hypotheses.csv")["p"] if declared else ()
    untestable = [h.name for h, p in zip(declared, reported, strict=True) if pd.isna(p)]
    tested = [(h, observed(sample, h)) for h in declared if h.name not in untestable]
    if tested:
        contents |= write_r_script(draft, tested, untestable, sample.export.simulated)
        write_table(draft / CONTENTS, ["file", "content"], contents.items())
    return {path: about for path, about in contents.items() if path.endswith(".csv")}


def _notes(wishes: ShareOptions) -> Iterator[str]:
    if not wishes.with_catalogue:
        yield "Catalogue and models are left out. If you may publish them, use --with-catalogue."
    if not wishes.leave_out:
        yield "If anyone has withdrawn, run this again with --leave-out withdrawn.txt."


def _warnings(
    whole: Export, export: Export, wishes: ShareOptions, folder: Path | None
) -> Iterator[str]:
    yield from unmatched(wishes.leave_out, inclusion.known_names(whole))
    description = export.description
    if folder is None:
        yield f"There is no studies/{description.name} here, so study/ is missing. Use --folder."
    else:
        study = inspect_study(folder)[0]
        if study is None or study.fingerprint != description.study_fingerprint:
            yield f"{folder} has changed since these people took part. study/ holds it as of now."
    if wishes.with_text:
        yield f"People may have named themselves in free text. Read the column `text` of {EXPORT}."
    for question in sorted(questions_analysed(Sample(export)).intersection(wishes.drop)):
        yield f"The analysis uses `{question}`, so the shared results differ from yours."
