"""A hash of all that shapes what participants see, for preregistration and for the export.

It hashes content, not bytes: comments, line ends and separators make no difference. Completion
codes are filled in after preregistration, so they are left out.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from recommender_core.experiment.content.media import MEDIA
from recommender_core.experiment.loaded_study import Study
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.file_names import as_saved
from recommender_core.models.recommenders import plugin_files
from recommender_core.study.recommending import rules_in_effect

_LENGTH = 12
_LIKE_TRANSLATIONS = ("title_", "text_", "description_")
_TEXT_FILES = (".py", ".html", ".css", ".js", ".txt", ".csv", ".tsv", ".toml", ".json", ".vtt")


def _shared_content(study: Study) -> dict[str, Any]:
    catalogue, method = study.catalogue, study.folder / "methods.py"
    return {
        "questionnaires": [
            q.model_dump_json(exclude_defaults=True) for q in study.questionnaires.values()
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


def _digest(content: dict[str, Any], study: Study) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode())
    for image in filter(None, map(study.catalogue.image, study.catalogue.ids)):
        digest.update(as_saved(study.folder / "images" / image).read_bytes())
    return digest.hexdigest()[:_LENGTH]


def released_fingerprint(config: BaseModel, study: Study) -> str:
    """Of format 1. Researchers have preregistered these values, so they never change."""
    unseen = {"prolific", "panel", "training", "title"}
    settings = config.model_dump(mode="json", exclude=unseen, exclude_defaults=True)
    return _digest(_shared_content(study) | {"config": settings}, study)


def fingerprint_of(study: Study) -> str:
    """It also covers the hypotheses, the models, every column of the catalogue, and plug-ins."""
    plan, folder = study.plan, study.folder
    files = [*(folder / path for path in study.files), *plugin_files(plan.recommenders, folder)]
    known = {folder / MEDIA / name: clip.digest for name, clip in study.clips.items()}
    digests = {path: known.get(path) or _file_digest(as_saved(path)) for path in files}
    unseen = {"title", "measures", "recommending"}
    content = {
        "plan": plan.model_dump(mode="json", exclude=unseen, exclude_defaults=True),
        "factors": list(plan.factors),
        "compared": [list(hypothesis.compare) for hypothesis in plan.hypotheses],
        "columns": _columns(study),
        "models": study.models.fingerprint,
        "files": {path.relative_to(folder).as_posix(): digest for path, digest in digests.items()},
    }
    return _digest(_shared_content(study) | content | rules_in_effect(study), study)


def _columns(study: Study) -> list[tuple[str, dict[str, str]]]:
    """Each item's category and own columns.

    A column such as `title_year` counts only if the study can read it. Version 0.2.0 left such
    columns out, and a preregistered fingerprint must not change while the study shows the same.
    """
    catalogue, plan = study.catalogue, study.plan
    unread = [name for name in catalogue.own_columns if name.startswith(_LIKE_TRANSLATIONS)]
    if unread:
        written = [plan.model_dump(mode="json", exclude={"measures"})]
        written += [dict(texts.entries) for texts in study.texts.values()]
        words = re.sub(r"[\s_-]+", "_", str(written).lower())  # As a header is read.
        if plugin_files(plan.recommenders, study.folder) or any(name in words for name in unread):
            unread = []
    return [
        (item.category, {name: cell for name, cell in item.cells.items() if name not in unread})
        for item in catalogue.items
    ]


def _file_digest(path: Path) -> str:
    if path.suffix.lower() in _TEXT_FILES:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
