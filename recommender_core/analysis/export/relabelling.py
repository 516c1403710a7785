"""Give an export the labels that its study has now.

Authors reword labels after the data are in. A label is no part of the design, so the study's folder
may supply it, although all else in an analysis comes from the export.
"""

from dataclasses import replace
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.errors import InputError
from recommender_core.study import load_study
from recommender_core.study.loading import read_labels


def with_current_labels(export: Export, folder: Path | None) -> tuple[Export, list[str]]:
    """Return one study's export with the labels in its folder, and notes for the researcher.

    A `folder` that is named always counts. Otherwise the one under studies/ does, but only if it
    still holds a design that these people met: a name may since mean something else.
    """
    if not export.descriptions:
        return export, []
    stored = export.description
    is_named = folder is not None
    folder = folder or Path("studies", stored.name)
    if not (folder / "study.toml").is_file():
        if is_named:
            raise InputError("There is no study.toml here. Name the study's --folder.", file=folder)
        return export, []
    try:
        labels = read_labels(folder)
        if labels.model_dump() == stored.plan.labels.model_dump():
            return export, []
        study = load_study(folder)  # This also checks the labels.
    except InputError:
        if is_named:
            raise
        return export, [f"The labels are the export's, because {folder} has errors. Run `check`."]
    if not is_named and study.fingerprint not in {v.study_fingerprint for v in export.descriptions}:
        return export, [
            f"The labels are the export's, because {folder} has changed in more than its labels. "
            f"To use its labels all the same, add --folder {folder}."
        ]
    versions = tuple(version.with_labels(labels) for version in export.descriptions)
    return replace(export, descriptions=versions), [f"The labels are those that {folder} has now."]
