"""A project made by the first release serves its studies with that release's own code.

That code refuses any setting or text that came later, whatever today's commands accept.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files.toml_file import read_toml

TOO_OLD = (
    "This project's own copy of the code is too old to serve format 2. Run `recstudy init` for a "
    "new project, and copy studies/ and the database into it."
)
_LOADING = """
import pathlib, sys
from recommender_core.errors import InputError
from recommender_core.study import load_study
try:
    load_study(pathlib.Path(sys.argv[1]))
except InputError as error:
    sys.exit(str(error.problems[0]))
"""


def _project_of(folder: Path) -> Path:
    return folder.resolve().parent.parent


def has_released_server(folder: Path) -> bool:
    """Of a study's folder. No later version has this module."""
    return (_project_of(folder) / "recommender_core" / "study" / "text_keys.py").is_file()


def released_server_problems(folder: Path) -> Iterator[InputError]:
    if not has_released_server(folder):
        return
    if read_toml(folder / "study.toml")["format"] != 1:
        yield InputError(TOO_OLD, file=folder)
        return
    project = _project_of(folder)
    # As under oTree, the working directory's copy of the core comes before the installed one.
    command = [sys.executable, "-c", _LOADING, str(folder.resolve().relative_to(project))]
    loading = subprocess.run(command, cwd=project, capture_output=True, text=True, errors="replace")
    if loading.returncode:
        reason = loading.stderr.strip().rpartition("\n")[2]
        yield InputError(
            f"This project holds the server of an earlier recstudy, which says: “{reason}” Run "
            "`recstudy init` for a new project, and copy studies/ and the database into it.",
            file=folder,
        )
