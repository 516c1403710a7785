"""Find the folders of a project's studies, and of the designs that `recstudy new` starts from."""

import re
from pathlib import Path

from recommender_core import __version__
from recommender_core.errors import InputError
from recommender_core.files.project import bundled_project

STUDY_NAME = re.compile(r"[A-Za-z0-9_]{1,60}")
"""The names that oTree accepts for a session config, and so for a study."""
NAME_RULE = "A study's name may hold letters, digits and _ only."
DESIGNS = "designs"


def study_folders(project: Path) -> list[Path]:
    """Return the folders under the project's studies/ that hold a study.toml."""
    return sorted(path.parent for path in (project / "studies").glob("[!.]*/study.toml"))


def find_study(name_or_folder: str | Path) -> Path:
    """Return a study's folder, given either its name under studies/ or its path."""
    for folder in (Path("studies", name_or_folder), Path(name_or_folder)):
        if (folder / "study.toml").is_file():
            return folder
    names = ", ".join(folder.name for folder in study_folders(Path()))
    cure = f"The studies here are: {names}." if names else "Run this in the project's folder."
    raise InputError(f"There is no study `{name_or_folder}`. {cure}")


def design_folders() -> dict[str, Path]:
    """Return the folder of each design by its name. A project's own design hides a bundled one."""
    folders = {}
    for place in (bundled_project() / DESIGNS, Path(DESIGNS)):
        for path in place.glob("[!.]*/study.toml"):
            folders[path.parent.name] = path.parent
    return dict(sorted(folders.items()))


def find_source(name: str) -> Path:
    """Return the folder of the study with this name, or else that of the design."""
    try:
        return find_study(name)
    except InputError as error:
        designs = design_folders()
        if name in designs:
            return designs[name]
        raise InputError(f"{error.message} The designs are: {', '.join(designs)}.") from None


def is_design(folder: Path) -> bool:
    return folder.resolve().parent.name == DESIGNS


def project_of(folder: Path) -> Path | None:
    """Return the project whose studies/ holds this folder, or None if the folder lies elsewhere."""
    parent = folder.resolve().parent
    return parent.parent if parent.name == "studies" else None


def other_code_in_project(folder: Path) -> InputError | None:
    """Return a warning if the study's project holds another version of the code than this one.

    `recstudy init` copies the code into a project, and oTree's server runs that copy. It may refuse
    what this version writes, or run the study differently.
    """
    project = project_of(folder)
    if project is None or not (project / "recommender_core" / "__init__.py").is_file():
        return None
    code = (project / "recommender_core" / "__init__.py").read_text("utf-8", errors="replace")
    stated = re.search(r'^__version__ = "(.+)"', code, re.MULTILINE)
    own_version = stated[1] if stated else "0"
    if own_version == __version__:
        return None
    if _numbers_in(own_version) > _numbers_in(__version__):
        age, cure = "newer", "Upgrade recstudy."
    else:
        age = "older"
        cure = "Run `recstudy init` for a new project, and copy studies/ and the database into it."
    cause = f"This project's own copy of the code, which its server runs, is {age} than recstudy"
    return InputError(f"{cause} {__version__}. {cure}")


def _numbers_in(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
