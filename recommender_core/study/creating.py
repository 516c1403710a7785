"""Write into study folders: a new study from a design or another study, and a new language."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tomlkit

from recommender_core.errors import InputError
from recommender_core.experiment.content.images import IMAGE_TYPES, IMAGES
from recommender_core.experiment.content.media import MEDIA, media_columns
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import PLACEHOLDER, Prolific
from recommender_core.experiment.records import COMPLETED, EXITS
from recommender_core.experiment.step_types import default_texts
from recommender_core.files.catalogue import Catalogue, write_catalogue
from recommender_core.files.file_names import as_saved
from recommender_core.files.results import new_folder
from recommender_core.files.settings import LANGUAGE_PATTERN
from recommender_core.files.toml_file import read_toml
from recommender_core.migrations import looks_current
from recommender_core.study.folders import is_design
from recommender_core.study.languages import texts_in_use
from recommender_core.study.left_out import words_in
from recommender_core.study.loading import read_source
from recommender_core.study.own_items import fit_facts, fit_filters
from recommender_core.study.upgrading import BACKUP

_COMMON = "common"
"""The folder, beside the designs, with the questionnaires, items and model that they share."""
_ITEM_TEXTS = "item_texts"
"""Beside a design's items.csv, this folder has the wording that is true only of those items."""
_FILES_ABOUT_ITEMS = ("items.csv", IMAGES, MEDIA, "model.npz", "models")


def create_study(
    target: Path, source: Path, catalogue: Catalogue | None = None, images: Path = Path()
) -> list[str]:
    """Make the study folder `target` from the design or the study in `source`.

    With a `catalogue`, the source's items, images, media and models are not copied. The files that
    the new items name are then looked for in the folder `images`. The result has a sentence on
    each filter that was fitted to them.
    """
    if target.exists():
        raise InputError("This exists already. Choose another name.", file=target)
    content = read_toml(source / "study.toml")
    # Unlike `content`, this document keeps the comments.
    settings = tomlkit.parse((source / "study.toml").read_text("utf-8-sig"))
    _reset_completion_codes(settings)
    skipped = ["__pycache__", BACKUP, _ITEM_TEXTS]
    if catalogue:
        skipped += _FILES_ABOUT_ITEMS
        settings.pop("item", None)  # The new items need not be films, or whatever the source has.
        if looks_current(content):
            fit_facts(settings, catalogue)
    remarks = []
    with new_folder(target) as draft:
        if is_design(source):
            _copy_common_files(source, draft, set(words_in(content)), with_items=catalogue is None)
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns(*skipped), dirs_exist_ok=True)
        for path in draft.glob("texts/*.toml"):
            if is_design(source):
                _write_out_consent(path)
                if catalogue is None:
                    _add_item_texts(path, _folder_with_items(source) / _ITEM_TEXTS / path.name)
            elif catalogue:
                _ask_for_rewording(path, source.name)
        if catalogue:
            with_pools = catalogue.pools_given or _needs_pools(source)
            write_catalogue(catalogue, draft / "items.csv", with_pools)
            clips = _clips_named_in(catalogue, tuple(content.get("languages", ())))
            _copy_named_files(_images_named_in(catalogue), images, draft / IMAGES)
            _copy_named_files(clips, images, draft / MEDIA)
            if is_design(source):
                remarks = fit_filters(settings, draft, catalogue)
            if is_design(source) and not any(clips):
                for step in _steps_in(settings):
                    step.pop("listen", None)
        (draft / "study.toml").write_text(tomlkit.dumps(settings), "utf-8")
    return remarks


def _reset_completion_codes(settings: Any) -> None:
    """Put in placeholders, since another study's codes would send people to the wrong study."""
    if "panel" in settings:
        kept = {key: value for key, value in settings["panel"].items() if key not in EXITS}
        settings["panel"] = kept | {COMPLETED: PLACEHOLDER}
        settings.pop("prolific", None)
    else:
        settings["prolific"] = Prolific().model_dump()


def _copy_common_files(design: Path, target: Path, names: set[str], with_items: bool) -> None:
    """Copy the shared questionnaires with these names, and the made-up films if they are needed."""
    common = design.resolve().parent / _COMMON
    files = [path for path in common.glob("questionnaires/*.toml") if path.stem in names]
    if with_items and _folder_with_items(design) == common:
        files += [common / "items.csv", common / "model.npz", *common.glob(f"{IMAGES}/*")]
    for path in files:
        copy = target / path.relative_to(common)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)


def _folder_with_items(design: Path) -> Path:
    """Return the folder of a design's made-up items: its own, or the one that designs share."""
    return design if (design / "items.csv").exists() else design.resolve().parent / _COMMON


def _add_item_texts(path: Path, about_items: Path) -> None:
    """Add to a language file the sections of another, which say what the made-up items are."""
    path.write_text(f"{path.read_text('utf-8')}\n{about_items.read_text('utf-8')}", "utf-8")


def _images_named_in(catalogue: Catalogue) -> list[str]:
    """Return the items' covers, and the images that any other column names, such as badges."""
    cells = [cell for item in catalogue.items for cell in item.cells.values()]
    others = [cell for cell in cells if cell.lower().endswith(IMAGE_TYPES)]
    return [*map(catalogue.image, catalogue.ids), *others]


def _steps_in(table: Any) -> Iterator[Any]:
    """Yield the steps of an unchecked study.toml, including those inside blocks."""
    steps = table.get("steps")
    if isinstance(steps, list):
        for step in steps:
            if isinstance(step, dict):
                yield step
                yield from _steps_in(step)


def _needs_pools(folder: Path) -> bool:
    """Tell whether the study's items should be split into two pools.

    With two pools, a list holds no item that the person has just seen in a choice set.
    """
    try:
        source = read_source(folder)
    except InputError:
        return False  # The new study gets the same fault, and `check` reports it there.
    has_choices = any(step.get("type") == "choices" for step in _steps_in(source.settings))
    return has_choices or source.halves_catalogue


def _clips_named_in(catalogue: Catalogue, languages: tuple[str, ...]) -> list[str]:
    columns = media_columns(catalogue, languages)
    return [item.cells[column] for item in catalogue.items for column in columns]


def _write_out_consent(path: Path) -> None:
    """Put the default consent into a language file, so that its placeholder is easy to fill in."""
    if "consent" not in read_toml(path):
        texts = tomlkit.parse(path.read_text("utf-8-sig"))
        body = default_texts(path.stem).text("consent.body")
        texts["consent"] = {"body": tomlkit.string(f"{body}\n", multiline=True)}
        path.write_text(tomlkit.dumps(texts), "utf-8")


def _ask_for_rewording(path: Path, source_name: str) -> None:
    """Add a placeholder, so that `check` does not pass texts about another study's items."""
    if isinstance(read_toml(path).get("consent", {}).get("body"), str):
        texts: Any = tomlkit.parse(path.read_text("utf-8-sig"))
        note = (
            f"[{PLACEHOLDER}: this file and the questionnaires were written for `{source_name}`. "
            "Reword them for your items, then delete this note.]"
        )
        body = f"\n{note}\n\n{texts['consent']['body']}"
        texts["consent"]["body"] = tomlkit.string(body, multiline=True)
        path.write_text(tomlkit.dumps(texts), "utf-8")


def _copy_named_files(names: Iterable[str], source: Path, target: Path) -> None:
    """Copy these files from `source`, or from its subfolder that is named like `target`.

    A file that is not found is skipped, and `check` lists it later.
    """
    for name in set(names):
        if not name or Path(name).name != name:
            continue
        for folder in (source, source / target.name):
            file = as_saved(folder / name)
            if file.is_file():
                target.mkdir(exist_ok=True)
                shutil.copyfile(file, target / name)


def add_language(study: Study, language: str) -> Path:
    """Add a language to the study, and return the path of its new file.

    The file holds all that must be translated, including the wording of the questionnaires.
    """
    path = study.folder / "texts" / f"{language}.toml"
    if not re.fullmatch(LANGUAGE_PATTERN, language):
        raise InputError(f"`{language}` is no language code. Write one like fr or pt-br.")
    if path.exists():
        raise InputError("This exists already. Name it under `languages` to use it.", file=path)
    sections: dict[str, Any] = {}
    for key, text in texts_in_use(study, language).items():
        section, *inner = key.split(".")
        if isinstance(text, str) and "\n" in text:
            text = tomlkit.string(text, multiline=True)
        sections.setdefault(section, tomlkit.table()).append(tomlkit.key(inner), text)
    settings_file = study.folder / "study.toml"
    settings = tomlkit.parse(settings_file.read_text("utf-8-sig"))
    settings["languages"] = [*study.plan.languages, language]
    path.parent.mkdir(exist_ok=True)
    path.write_text(tomlkit.dumps(sections), "utf-8")
    settings_file.write_text(tomlkit.dumps(settings), "utf-8")
    return path
