"""Writing study folders: a new one from another, and a new language for one."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tomlkit

from recommender_core.errors import InputError
from recommender_core.experiment.content.media import MEDIA, media_columns
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import PLACEHOLDER, Prolific
from recommender_core.experiment.records import COMPLETED, EXITS
from recommender_core.files.catalogue import Catalogue, write_catalogue
from recommender_core.files.file_names import as_saved
from recommender_core.files.names import LANGUAGE_PATTERN
from recommender_core.files.project import new_folder
from recommender_core.files.toml_file import read_toml
from recommender_core.study.designs import copy_common_parts, is_design
from recommender_core.study.languages import default_texts, texts_in_use
from recommender_core.study.upgrading import BACKUP


def create_study(
    target: Path, source: Path, catalogue: Catalogue | None = None, images: Path = Path()
) -> None:
    """With a catalogue, the source's own, its images and its model stay behind."""
    if target.exists():
        raise InputError("This exists already. Choose another name.", file=target)
    read_toml(source / "study.toml")
    settings = tomlkit.parse((source / "study.toml").read_text("utf-8-sig"))
    # Another study's codes would send participants to the wrong study on the panel.
    if "panel" in settings:
        written: Any = settings["panel"]
        kept = {key: value for key, value in written.items() if key not in EXITS}
        settings["panel"] = kept | {COMPLETED: PLACEHOLDER}
        settings.pop("prolific", None)
    else:
        settings["prolific"] = Prolific().model_dump()
    left_behind = ("items.csv", "images", "media", "model.npz", "models") if catalogue else ()
    with new_folder(target) as draft:
        if is_design(source):
            copy_common_parts(source, draft, with_catalogue=catalogue is None)
        ignore = shutil.ignore_patterns("__pycache__", BACKUP, *left_behind)
        shutil.copytree(source, draft, ignore=ignore, dirs_exist_ok=True)
        for path in draft.glob("texts/*.toml") if is_design(source) else ():
            _write_out_consent(path)
        if catalogue:
            with_pools = catalogue.pools_given or _needs_pools(settings)
            write_catalogue(catalogue, draft / "items.csv", with_pools)
            _copy_files(map(catalogue.image, catalogue.ids), images, draft / "images")
            columns = media_columns(catalogue, tuple(settings.get("languages", ())))
            clips = [item.cells[column] for item in catalogue.items for column in columns]
            _copy_files(clips, images, draft / MEDIA)
            for step in _steps_in(settings) if is_design(source) and not any(clips) else ():
                step.pop("listen", None)
            for path in () if is_design(source) else draft.glob("texts/*.toml"):
                _ask_for_rewording(path, source.name)
        (draft / "study.toml").write_text(tomlkit.dumps(settings), "utf-8")


def _steps_in(table: Any) -> Iterator[Any]:
    steps = table.get("steps")
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict):
            yield from (step, *_steps_in(step))


def _needs_pools(settings: Any) -> bool:
    """With two pools, a list holds no item that the person has just seen in a choice set."""
    has_choices = any(step.get("type") == "choices" for step in _steps_in(settings))
    return has_choices or settings.get("format") == 1


def _write_out_consent(path: Path) -> None:
    """The default has a placeholder, which is easier to fill in than to write around."""
    if "consent" not in read_toml(path):
        texts = tomlkit.parse(path.read_text("utf-8-sig"))
        body = default_texts(path.stem).text("consent.body")
        texts["consent"] = {"body": tomlkit.string(f"{body}\n", multiline=True)}
        path.write_text(tomlkit.dumps(texts), "utf-8")


def _ask_for_rewording(path: Path, source: str) -> None:
    """So that `check` does not pass a study that still speaks of another's items."""
    if isinstance(read_toml(path).get("consent", {}).get("body"), str):
        texts: Any = tomlkit.parse(path.read_text("utf-8-sig"))
        note = (
            f"[{PLACEHOLDER}: this file and the questionnaires were written for `{source}`. "
            "Reword them for your items, then delete this note.]"
        )
        body = f"\n{note}\n\n{texts['consent']['body']}"
        texts["consent"]["body"] = tomlkit.string(body, multiline=True)
        path.write_text(tomlkit.dumps(texts), "utf-8")


def _copy_files(names: Iterable[str], beside: Path, target: Path) -> None:
    """From the spreadsheet's folder, or its images/ or media/. `check` lists any not found."""
    for name in set(names):
        for folder in (beside, beside / target.name):
            if name and Path(name).name == name and (source := as_saved(folder / name)).is_file():
                target.mkdir(exist_ok=True)
                shutil.copyfile(source, target / name)


def add_language(study: Study, language: str) -> Path:
    """A copy of the first language's texts, with the questionnaires' wording among them."""
    path, settings_file = study.folder / "texts" / f"{language}.toml", study.folder / "study.toml"
    if not re.fullmatch(LANGUAGE_PATTERN, language):
        raise InputError(f"`{language}` is no language code. Write one like fr or pt-br.")
    if path.exists():
        raise InputError("This exists already. Name it under `languages` to use it.", file=path)
    sections: dict[str, Any] = {}
    for key, text in texts_in_use(study, language).items():
        section, *inner = key.split(".")
        long = isinstance(text, str) and "\n" in text
        entry = tomlkit.string(str(text), multiline=True) if long else text
        sections.setdefault(section, tomlkit.table()).append(tomlkit.key(inner), entry)
    settings = tomlkit.parse(settings_file.read_text("utf-8-sig"))
    settings["languages"] = [*study.plan.languages, language]
    path.parent.mkdir(exist_ok=True)
    path.write_text(tomlkit.dumps(sections), "utf-8")
    settings_file.write_text(tomlkit.dumps(settings), "utf-8")
    return path
