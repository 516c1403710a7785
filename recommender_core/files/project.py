"""Find and copy the oTree project's own files: its apps, templates and bundled studies."""

import shutil
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files import results
from recommender_core.files.layout import PROJECT_PARTS

_PACKAGE = Path(__file__).parent.parent
_NOT_COPIED = shutil.ignore_patterns("__pycache__", "_project")


def bundled_project() -> Path:
    """Return the project that came with this package: inside a wheel, or around a checkout."""
    packed = _PACKAGE / "_project"
    return packed if packed.is_dir() else _PACKAGE.parent


def current_project() -> Path:
    """Return the project in the working directory, or the bundled one if there is none.

    The researcher may have changed the templates of their own project.
    """
    return Path.cwd() if Path("study_pages").is_dir() else bundled_project()


def create_project(target: Path) -> None:
    """Copy out a project that runs on its own, as oTree's hosts require."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError("This is not an empty folder. Name a new one.", file=target)
    sources = {part: bundled_project() / part for part in PROJECT_PARTS}
    sources[_PACKAGE.name] = _PACKAGE
    with results.new_folder(target) as draft:
        for name, source in sources.items():
            if source.is_dir():
                shutil.copytree(source, draft / name, ignore=_NOT_COPIED)
            else:
                shutil.copy(source, draft / name)
