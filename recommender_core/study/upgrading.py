"""Rewriting a study's folder from format 1 in format 2, so that participants notice nothing."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.sequence import sequences_of
from recommender_core.files.catalogue import read_catalogue, write_catalogue
from recommender_core.files.toml_file import read_toml
from recommender_core.migrations.format_1.rewriting import rewritten
from recommender_core.migrations.format_1.texts import SILENT_TEXTS
from recommender_core.study.loading import inspect_study, load_study
from recommender_core.study.released_server import TOO_OLD, has_released_server
from recommender_core.study.schema import with_schema_line

BACKUP = "before-upgrade"


class Upgrade(NamedTuple):
    before: Study
    after: Study
    files: list[Path]
    """Those that were rewritten, within the folder. The backup holds them as they were."""


def upgrade_study(folder: Path) -> Upgrade | None:
    """None if it is in format 2. Nothing is written until a copy has proved to be the same."""
    before = load_study(folder)
    if read_toml(folder / "study.toml")["format"] != 1:
        return None
    if has_released_server(folder):
        raise InputError(f"Nothing was changed. {TOO_OLD}", file=folder)
    if (folder / BACKUP).exists():
        message = "This holds an earlier backup. Move it out of the study, and try again."
        raise InputError(message, file=folder / BACKUP)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(shutil.copytree(folder, Path(scratch, before.name)))
        files = [path.relative_to(draft) for path in _rewrite(draft, before)]
        after = _same_study(draft, before)
        for source, target in ((folder, folder / BACKUP), (draft, folder)):
            for file in files:
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / file, target / file)
    return Upgrade(before, after, files)


def _rewrite(draft: Path, study: Study) -> Iterator[Path]:
    """study.toml comes last: the other files are right in either format."""
    sequence = sequences_of(study.plan)[0]
    # Format 1 halved a catalogue without pools, and format 2 does not.
    if study.plan.recommenders and not study.catalogue.pools_given:
        write_catalogue(read_catalogue(draft / "items.csv"), draft / "items.csv")
        yield draft / "items.csv"
    shown = {key for screen in sequence.screens for key in screen.disclosures}
    shown |= {f"debrief.{passage.name}" for passage in study.plan.debrief}
    shown |= {"debrief.compared"} if len(study.plan.between.get("recommender", ())) > 1 else set()
    for language, texts in study.texts.items():
        silent = [key for key in SILENT_TEXTS if key in shown and key not in texts.entries]
        if silent:
            yield _with_empty_texts(draft / "texts" / f"{language}.toml", silent)
    settings = draft / "study.toml"
    text = rewritten(settings.read_text("utf-8-sig"))
    settings.write_text(with_schema_line(text, study.folder), "utf-8")
    yield settings


def _with_empty_texts(path: Path, keys: list[str]) -> Path:
    """Format 2 would show a default where format 1 showed nothing."""
    document: Any = tomlkit.parse(path.read_text("utf-8-sig"))
    for key in keys:
        section, name = key.split(".")
        document[section][name] = ""
    path.write_text(tomlkit.dumps(document), "utf-8")
    return path


def _same_study(draft: Path, before: Study) -> Study:
    after, problems, _ = inspect_study(draft)
    if after is None:
        cause = "Nothing was changed, since format 2 refuses what follows. Mend it, and try again."
        here = [problem.located_in(draft) for problem in problems]
        raise InputErrors([InputError(cause, file=before.folder), *here])
    # Format 1 read some questionnaires that no page asked.
    unasked = before.questionnaires.keys() - after.questionnaires.keys()
    unseen = {key for name in unasked for key, _ in before.questionnaires[name].wordings(name)}
    if _as_met(after, unseen) != _as_met(before, unseen):
        cause = "Nothing was changed, since format 2 would run this study differently."
        raise InputError(f"{cause} It goes on working in format 1.", file=before.folder)
    return after


def _as_met(study: Study, unseen: set[str]) -> list[Any]:
    catalogue = study.catalogue
    words = [
        {k: text for k, text in t.entries.items() if text and k not in unseen}
        for t in study.texts.values()
    ]
    items = [(i.id, i.titles, i.descriptions, i.image, i.category) for i in catalogue.items]
    return [study.plan, list(study.plan.factors), study.panel, study.training, words, items]
