"""Rewrite a study's folder in today's format, and prove that participants will notice nothing."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.loaded_study import Study
from recommender_core.study.folders import other_code_in_project
from recommender_core.study.loading import inspect_study, load_study, read_source
from recommender_core.study.schema import with_schema_line

BACKUP = "before-upgrade"
"""The folder, inside the study's, that keeps the rewritten files as they were."""


class Upgrade(NamedTuple):
    """An Upgrade holds the study before and after, and the files that were rewritten."""

    before: Study
    after: Study
    files: list[Path]
    """The paths are relative to the study's folder."""


def upgrade_study(folder: Path) -> Upgrade | None:
    """Rewrite the study in today's format, or return None if it is in that format already.

    Nothing is written until a rewritten copy has proved to be the same study.
    """
    before = load_study(folder)
    source = read_source(folder)
    if source.rewrite is None:
        return None
    if other_code := other_code_in_project(folder):
        raise InputError(f"Nothing was changed. {other_code.message}", file=folder)
    if (folder / BACKUP).exists():
        message = "This holds an earlier backup. Move it out of the study, and try again."
        raise InputError(message, file=folder / BACKUP)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(shutil.copytree(folder, Path(scratch, before.name)))
        files = [path.relative_to(draft) for path in source.rewrite(draft, before)]
        settings_file = draft / "study.toml"
        settings_file.write_text(
            with_schema_line(settings_file.read_text("utf-8"), folder), "utf-8"
        )
        after = _load_rewritten(draft, folder)
        if not _runs_the_same(before, after):
            cause = "Nothing was changed, since format 2 would run this study differently."
            comfort = f"It goes on working in format {source.stored_format}."
            raise InputError(f"{cause} {comfort}", file=folder)
        _copy_files(files, folder, folder / BACKUP)
        _copy_files(files, draft, folder)
    return Upgrade(before, after, files)


def _load_rewritten(draft: Path, folder: Path) -> Study:
    study, problems, _ = inspect_study(draft)
    if study is None:
        cause = "Nothing was changed, since format 2 refuses what follows. Mend it, and try again."
        relative = [problem.located_in(draft) for problem in problems]
        raise InputErrors([InputError(cause, file=folder), *relative])
    return study


def _runs_the_same(before: Study, after: Study) -> bool:
    # The wording of a questionnaire that no step asks may go, since nobody sees it.
    unseen_texts: set[str] = set()
    for name in before.questionnaires.keys() - after.questionnaires.keys():
        unseen_texts.update(key for key, _ in before.questionnaires[name].wordings(name))
    return _what_matters(before, unseen_texts) == _what_matters(after, unseen_texts)


def _what_matters(study: Study, unseen_texts: set[str]) -> list[Any]:
    """Return all of the study that an upgrade must leave as it is."""
    wording = [
        {key: text for key, text in texts.entries.items() if text and key not in unseen_texts}
        for texts in study.texts.values()
    ]
    items = [
        (item.id, item.titles, item.descriptions, item.image, item.category)
        for item in study.catalogue.items
    ]
    # Equal plans can differ in the order of their factors, which names the cells.
    return [study.plan, list(study.plan.factors), study.panel, study.training, wording, items]


def _copy_files(files: list[Path], source: Path, target: Path) -> None:
    for file in files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target / file)
