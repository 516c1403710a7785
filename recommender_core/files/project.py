"""Where the oTree project's own files are: apps, templates and the bundled studies."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files import results
from recommender_core.files.layout import PROJECT_PARTS

_PACKAGE = Path(__file__).parent.parent
_NOT_COPIED = shutil.ignore_patterns("__pycache__", "_project")
_WRITE_PERSONAL_DATA = ("adjust", "analyse", "evaluate", "payments")
"""The commands whose results can hold participants' answers or IDs."""
_GIT_IGNORE = ".gitignore"


def bundled_project() -> Path:
    """The project that came with this package: inside a wheel, or around a checkout."""
    packed = _PACKAGE / "_project"
    return packed if packed.is_dir() else _PACKAGE.parent


def current_project() -> Path:
    """The project in the working directory, whose templates a researcher may have changed."""
    return Path.cwd() if Path("study_pages").is_dir() else bundled_project()


def create_project(target: Path) -> None:
    """Copy out a project that runs on its own, as oTree's hosts require."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError("This is not an empty folder. Name a new one.", file=target)
    sources = {part: bundled_project() / part for part in PROJECT_PARTS}
    with new_folder(target) as draft:
        for name, source in (sources | {_PACKAGE.name: _PACKAGE}).items():
            if source.is_dir():
                shutil.copytree(source, draft / name, ignore=_NOT_COPIED)
            else:
                shutil.copy(source, draft / name)


def check_folder(target: Path) -> None:
    """For a long command to call before its work, so that none of it is lost."""
    if not next(path for path in (target, *target.resolve().parents) if path.exists()).is_dir():
        raise InputError("A file is in the way. Name a folder with --out.", file=target)
    results.check_ahead(target)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A draft whose content moves to `target` only if all goes well."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, target.resolve().name)
        draft.mkdir()
        yield draft
        results.claim(target, draft)
        shutil.copytree(draft, target, dirs_exist_ok=True)
    owners = results.owners(target)
    if personal := [name for name, command in owners.items() if command in _WRITE_PERSONAL_DATA]:
        keep_from_git(target, [*personal, results.RECORD])


def keep_from_git(folder: Path, names: Iterable[str]) -> None:
    """List these files in the folder's own .gitignore, which moves along if it is renamed.

    Each is named, because the folder may also hold a study, or be the project itself.
    """
    rules = folder / _GIT_IGNORE
    known = rules.read_bytes().splitlines() if rules.is_file() else []
    if not known:
        names = [*names, _GIT_IGNORE]
    escaped = (re.sub(r"([][*?\\])", r"\\\1", name) for name in sorted(names))
    if lines := [line for name in escaped if (line := f"/{name}".encode()) not in known]:
        heading = b"# These files may hold participants' data."
        rules.write_bytes(b"\n".join([*known, heading, *lines, b""]))
