"""Put a command's results into their folder, without harm to any file that is not its own.

A command writes into a draft folder (`new_folder`), whose files move into place only on success.
The folder's `.recstudy.json` records which command wrote each file. A command may replace or
remove the files that are recorded as its own, and no others.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError

RECORD = ".recstudy.json"
"""Each results folder records in this file which command wrote which of its files."""

_USUAL_FILES = {
    "adjust": ("report.html", "tables/slopes.csv"),
    "analyse": ("report.html", "contents.csv", "tables/slopes.csv"),
    "evaluate": ("report.html", "metrics.csv", "arms.csv"),
    "import jester": ("items.csv", "ratings.csv"),
    "import movielens": ("items.csv", "ratings.csv", "users.csv"),
    "payments": ("approve.txt", "statuses.csv", "mismatches.csv", "withdrawn.txt"),
    "power": ("report.html", "power.csv", "scenario_used.toml"),
    "preview": ("preview.html", "preregistration.md"),
    "recruit": ("sheet.txt", "draft.json"),
    "share": ("README.md", "export.csv", "datapackage.json"),
    "simulate": ("scenario_used.toml",),
    "tune": ("training.toml", "trials.csv"),
}
"""These files are checked before a command starts its work. All others are checked after it."""

_COMMANDS_WITH_PERSONAL_DATA = ("adjust", "analyse", "evaluate", "payments")
"""The results of these commands can hold participants' answers or IDs."""
_GIT_IGNORE = ".gitignore"


class _RunningCommand(NamedTuple):
    """The command of this name is at work, and its results go to the folder `out`."""

    name: str
    out: Path | None
    """Without --out this is None, and the command chooses its folder."""


_running: ContextVar[_RunningCommand | None] = ContextVar("running", default=None)


@contextmanager
def written_by(command: str, out: Path | None) -> Iterator[None]:
    """Record whatever `new_folder` puts into `out` during this block as the work of `command`."""
    token = _running.set(_RunningCommand(command, out))
    try:
        yield
    finally:
        _running.reset(token)


def check_folder(target: Path) -> None:
    """Check that results can go to `target`. A long command calls this before it starts work."""
    _refuse_file_in_the_way(target)
    command = _command_writing_to(target)
    if command in _USUAL_FILES:
        _refuse_files_of_others(target, command, _USUAL_FILES[command])


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Yield an empty draft folder, whose files go to `target` only if the block succeeds."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, target.resolve().name)
        draft.mkdir()
        yield draft
        if command := _command_writing_to(target):
            _make_room_and_record(target, draft, command)
        shutil.copytree(draft, target, dirs_exist_ok=True)
    personal = [
        name for name, owner in owners(target).items() if owner in _COMMANDS_WITH_PERSONAL_DATA
    ]
    if personal:
        _keep_from_git(target, [*personal, RECORD])


def owners(folder: Path) -> dict[str, str]:
    """Return the command that wrote each file of the folder, for the files that are recorded."""
    if not (folder / RECORD).is_file():
        return {}
    try:
        recorded = dict(json.loads((folder / RECORD).read_bytes()))
        return {name: command for name, command in recorded.items() if (folder / name).is_file()}
    except (ValueError, TypeError):
        message = "This record of the folder's results is damaged. Name another --out."
        raise InputError(message, file=folder / RECORD) from None


def _command_writing_to(folder: Path) -> str | None:
    """Return the name of the running command, if this is the folder for its results."""
    running = _running.get()
    if running is None:
        return None
    if running.out is None or running.out.resolve() == folder.resolve():
        return running.name
    return None


def _make_room_and_record(folder: Path, draft: Path, command: str) -> None:
    """Check that the draft's files may go to `folder`, and add the folder's record to the draft.

    Files that an earlier run of the command wrote and this run does not replace are removed,
    because they would pass for a part of the new results.
    """
    names = sorted(p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file())
    _refuse_files_of_others(folder, command, names)
    for name, owner in owners(folder).items():
        is_inside = (folder / name).resolve().is_relative_to(folder.resolve())
        if owner == command and name not in names and is_inside:
            (folder / name).unlink()
    record = owners(folder) | dict.fromkeys(names, command)
    (draft / RECORD).write_text(json.dumps(record, indent=1, sort_keys=True) + "\n", "utf-8")


def _refuse_file_in_the_way(folder: Path) -> None:
    nearest_existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest_existing.is_dir():
        raise InputError("A file is in the way. Name a folder with --out.", file=folder)


def _refuse_files_of_others(folder: Path, command: str, names: Iterable[str]) -> None:
    """Raise an InputError if one of these files exists and is not recorded as the command's."""
    recorded = owners(folder)
    for name in names:
        path, owner = folder / name, recorded.get(name)
        _refuse_file_in_the_way(path.parent)
        if owner == command or not os.path.lexists(path):
            continue
        if owner:
            message = (
                f"`recstudy {owner}` wrote this file, and `recstudy {command}` would replace it. "
                "Name another --out."
            )
        else:
            message = (
                f"This file exists, and `recstudy {command}` would replace it. Nothing records it "
                "as that command's result. Name another --out, or move the old files away."
            )
        raise InputError(message, file=path)


def _keep_from_git(folder: Path, names: list[str]) -> None:
    """List these files in the folder's own .gitignore, which moves along if the folder is renamed.

    Each file is named, because the folder may also hold a study, or be the project itself.
    """
    rules_file = folder / _GIT_IGNORE
    old_rules = rules_file.read_bytes().splitlines() if rules_file.is_file() else []
    if not old_rules:
        names = [*names, _GIT_IGNORE]
    new_rules = []
    for name in sorted(names):
        rule = b"/" + re.sub(r"([][*?\\])", r"\\\1", name).encode()
        if rule not in old_rules:
            new_rules.append(rule)
    if new_rules:
        heading = b"# These files may hold participants' data."
        rules_file.write_bytes(b"\n".join([*old_rules, heading, *new_rules, b""]))
