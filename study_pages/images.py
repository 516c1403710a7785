"""Serving the images that pages show, and nothing else of a study's folder."""

import os
from functools import lru_cache
from pathlib import Path

from otree.common2 import static_files_app
from otree.database import dbq
from otree.models import Session
from starlette.responses import Response
from starlette.types import Scope

from recommender_core.files.file_names import as_saved
from recommender_core.study import Study
from study_pages.enrolment import HIDES_IMAGE_NAMES
from study_pages.responses import public_image_name
from study_pages.versions import versions_in_use

_RELEASED_PATH = "study-images"
_lookup_static = static_files_app.lookup_path


def image_response(study_name: str, public_name: str, scope: Scope) -> Response | None:
    """None if no version of the study shows such an image."""
    for study in versions_in_use(study_name):
        if file := _file_of(study, _by_public_name(study).get(public_name, "")):
            return static_files_app.file_response(file, file.stat(), scope)
    return None


@lru_cache(maxsize=32)
def _by_public_name(study: Study) -> dict[str, str]:
    return {public_image_name(study.name, image): image for image in study.images}


def _file_of(study: Study, image: str) -> Path | None:
    if image not in study.images:
        return None
    file = as_saved(study.folder / "images" / image)
    return file if file.is_file() else None


async def lookup_path(path: str) -> tuple[str, os.stat_result | None]:
    """oTree's static files, and the images of pages that a release before 0.3.0 has sent.

    Those pages ask for an image by its own name. In any other study nothing answers to that name,
    so that trying names tells nobody their condition.
    """
    match Path(path).parts:
        case [prefix, name, image] if prefix == _RELEASED_PATH and _has_released_session(name):
            for study in versions_in_use(name):
                if file := _file_of(study, image):
                    return str(file), file.stat()
    return await _lookup_static(path)


def _has_released_session(study_name: str) -> bool:
    sessions = (session for session in dbq(Session) if session.config["name"] == study_name)
    return not all(session._vars.get(HIDES_IMAGE_NAMES) for session in sessions)
