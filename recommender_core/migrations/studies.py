"""Find out the format of a study.toml, and bring its content into today's."""

from pathlib import Path
from typing import Any

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.migrations.format_1.rewriting import rewrite_folder
from recommender_core.migrations.format_1.settings import OWN_KEYS
from recommender_core.migrations.format_1.translating import translate_study
from recommender_core.migrations.source import CURRENT_FORMAT, StudySource


def looks_current(content: dict[str, Any]) -> bool:
    """Tell whether a study.toml is laid out in today's format, which alone has steps."""
    return "steps" in content


def migrate_study(
    content: dict[str, Any],
    path: Path,
    catalogue: Catalogue,
    problems: list[InputError],
    doubts: list[InputError],
) -> StudySource:
    """Return the `content` of the study.toml at `path` in today's format.

    Errors are added to `problems` and warnings to `doubts`. An InputError is raised only if the
    file is too faulty for the rest of it to be checked.
    """
    stored_format = content.get("format")
    if type(stored_format) is int and stored_format > CURRENT_FORMAT:
        raise InputError("This format is newer. Upgrade recstudy.", file=path)
    if stored_format == 1:
        return translate_study(content, path, catalogue, problems, doubts, rewrite_folder)
    if stored_format != CURRENT_FORMAT:
        message = f"Write format = {CURRENT_FORMAT} at the top of the file."
        error = InputError(message, file=path, place="format")
        if not looks_current(content):
            raise error
        problems.append(error)  # The rest of the file can still be checked.
        content = content | {"format": CURRENT_FORMAT}
    for key in sorted(content.keys() & OWN_KEYS):
        cure = "Write it as [[steps]], or let `recstudy upgrade` do that for a file of format 1."
        problems.append(InputError(f"This belongs to format 1. {cure}", file=path, place=key))
    return StudySource({key: value for key, value in content.items() if key not in OWN_KEYS})
