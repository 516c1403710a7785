"""Hash all that shapes what participants see, for a preregistration and for the export.

The hash is of content and not of bytes, so comments, line ends and separators make no difference.
Completion codes are left out, because they are filled in after preregistration.

Researchers have preregistered these values. A study that shows the same must keep its fingerprint,
so no key or order below may change.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recommender_core.experiment.content.images import image_path
from recommender_core.experiment.content.media import MEDIA
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.parts.item_notes import note_plugins
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.file_names import as_saved
from recommender_core.files.settings import column_name
from recommender_core.models.plugins.functions import files_of_plugins
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.study.recommending import rules_in_effect

_LENGTH = 12
_PREFIXES_OF_TRANSLATIONS = ("title_", "text_", "description_")
_TEXT_FILES = (".py", ".html", ".css", ".js", ".txt", ".csv", ".tsv", ".toml", ".json", ".vtt")


def fingerprint_of(study: Study, settings: Mapping[str, Any] | None = None) -> str:
    """Return the study's fingerprint.

    If `settings` are given, they are hashed in place of the plan, the models and further files.
    """
    content = _wording_and_items(study)
    if settings is None:
        content |= _design(study)
    else:
        content["config"] = settings
    if study.style.rules:
        content["style"] = study.style.rules
    digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode())
    for item in study.catalogue.items:
        if item.image:
            digest.update(image_path(study.folder, item.image).read_bytes())
    return digest.hexdigest()[:_LENGTH]


def _wording_and_items(study: Study) -> dict[str, Any]:
    """Return the questionnaires, texts, items, displays and the study's own de-biasing method."""
    catalogue = study.catalogue
    method = study.folder / "methods.py"
    return {
        "questionnaires": [
            questionnaire.model_dump_json(exclude_defaults=True)
            for questionnaire in study.questionnaires.values()
        ],
        "texts": {language: texts.entries for language, texts in study.texts.items()},
        "elicitation": catalogue.pool(ELICITATION),
        "items": [
            (item, catalogue.title(item, language), catalogue.description(item, language))
            for item in catalogue.ids
            for language in study.texts
        ],
        "displays": {name: display.source for name, display in study.displays.items()},
        "method": method.read_bytes().splitlines() if method.is_file() else [],
    }


def _design(study: Study) -> dict[str, Any]:
    """Return the plan with its hypotheses, the models, the catalogue's columns and other files."""
    plan = study.plan
    left_out = {"title", "labels", "measures", "recommending"}
    # Notes can tell of all that a person has said, whatever the recommender reads.
    rules_for_notes = {"separate_repeats": plan.recommending.separate_repeats}
    return {
        "plan": plan.model_dump(mode="json", exclude=left_out, exclude_defaults=True),
        # The keys are sorted before hashing, so their order has to be hashed apart.
        "factors": list(plan.factors),
        "compared": [list(hypothesis.compare) for hypothesis in plan.hypotheses],
        "columns": _catalogue_columns(study),
        "models": study.models.fingerprint,
        "files": _file_digests(study),
        **rules_in_effect(study),
        **(rules_for_notes if note_plugins(plan) else {}),
    }


def _catalogue_columns(study: Study) -> list[tuple[str, dict[str, str]]]:
    """Return each item's category, and its cells in the researcher's own columns."""
    ignored = _ignored_columns(study)
    return [
        (item.category, {name: cell for name, cell in item.cells.items() if name not in ignored})
        for item in study.catalogue.items
    ]


def _ignored_columns(study: Study) -> list[str]:
    """Return the columns that look like translations, such as `title_year`, if nothing reads them.

    They all count as soon as the study has a plug-in, or mentions one of them anywhere.
    """
    own_columns = study.catalogue.own_columns
    columns = [name for name in own_columns if name.startswith(_PREFIXES_OF_TRANSLATIONS)]
    if not columns or _plugin_files(study):
        return []
    written = [study.plan.model_dump(mode="json", exclude={"measures", "labels"})]
    written += [dict(texts.entries) for texts in study.texts.values()]
    words = column_name(str(written))
    if any(name in words for name in columns):
        return []
    return columns


def _file_digests(study: Study) -> dict[str, str]:
    """Return the hash of each plug-in and each file that a step shows, by its relative path."""
    folder = study.folder
    paths = [folder / path for path in study.files]
    paths += _plugin_files(study)
    # Sound and video were hashed when they were read.
    known = {folder / MEDIA / name: clip.digest for name, clip in study.clips.items()}
    return {
        path.relative_to(folder).as_posix(): known.get(path) or _hash_file(as_saved(path))
        for path in paths
    }


def _plugin_files(study: Study) -> list[Path]:
    """Return the files under plugins/, or none if no plug-in scores items or writes notes."""
    files = files_of_plugins(study.folder)
    types = [spec.type for spec in study.plan.recommenders.values()]
    return files if files and (any(map(is_plugin, types)) or note_plugins(study.plan)) else []


def _hash_file(path: Path) -> str:
    if path.suffix.lower() in _TEXT_FILES:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
